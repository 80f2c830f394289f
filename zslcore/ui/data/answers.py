"""Keeping what a visitor answered about a dataset's files with that dataset, once it has opened with the answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from zslcore.datasets import Dataset
from zslcore.datasets.files import Folder
from zslcore.datasets.readers.folder import ANSWERS, keep_answers, kept_answers
from zslcore.errors import ZslError
from zslcore.ui import access, links, state


def own_folder(source: Mapping[str, Any]) -> Path | None:
    """Return the folder of a dataset, if the visitor may write in it."""
    folder = Path(access.load_arguments({"source": source["source"]})["source"])
    allowed = folder.parent == access.uploads_folder() or not access.classroom()
    return folder if folder.is_absolute() and allowed else None


def give(source: Mapping[str, Any], answered: Mapping[str, Any]) -> None:
    """Open the dataset again with more arguments. They stay in the address until they have proved right."""
    new = {name for name in ANSWERS if answered.get(name) != source.get(name)}
    st.session_state.setdefault("answered", {}).setdefault(source["source"], set()).update(new)
    state.put(**links.of_source(answered))
    st.rerun()


def keep(source: Mapping[str, Any], dataset: Dataset) -> None:
    """Move the answers with which a dataset has opened from the address into its folder, where that is possible."""
    names = st.session_state.get("answered", {}).pop(source["source"], set()) & source.keys() & dataset.source.keys()
    if not names or not (folder := own_folder(source)):
        return
    try:
        kept = keep_answers(folder, {name: dataset.source[name] for name in names})
    except ZslError:
        return  # the address goes on holding them
    state.put(**dict.fromkeys(kept))
    st.rerun()


def forget_button(source: Mapping[str, Any]) -> None:
    """Draw the button that deletes the answers which are kept with a dataset, if there are any."""
    folder = own_folder(source)
    try:
        kept = kept_answers(Folder(folder)) if folder else {}
    except ZslError:
        kept = dict.fromkeys(ANSWERS)
    titles = ", ".join(dict.fromkeys(links.OPTIONS[name] for name in kept))
    if folder and kept and st.button("Forget my answers", icon=":material/undo:", help=f"About the {titles}."):
        keep_answers(folder, dict.fromkeys(ANSWERS))
        st.rerun()
