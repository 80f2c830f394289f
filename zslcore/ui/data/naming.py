"""The Data page's From names: photographs or texts, and the names of their classes, with no labelled sample."""

from pathlib import Path
from typing import Any

import streamlit as st

from zslcore import datasets
from zslcore.datasets.names import split_list
from zslcore.datasets.readers import tables
from zslcore.ui import access, current, state
from zslcore.ui.data import uploads
from zslcore.ui.data.forms import Form, encoder_box

_FORM = Form("naming", "names")


def draw() -> None:
    """Draw the form, and open Explore once the samples and the names are encoded."""
    status = st.container()
    samples, classes = st.columns([3, 2], gap="large")
    with samples:
        files, path, typed = _samples()
    with classes:
        about = "One a line, or between commas. Everyday words work best."
        written = st.text_area(
            "Class names", placeholder="heron\nfinch\nrobin", height=160, help=about, **_FORM.input("classes")
        )
        name = st.text_input("Name of the dataset", "my samples", **_FORM.input("name"))
        model = encoder_box(
            _FORM, (datasets.JOINT_MODEL, datasets.TEXT_MODEL), "SigLIP for photographs, MiniLM for texts"
        )
        pressed = st.button("Classify", type="primary", icon=":material/label:")

    # The button is never disabled: a text box hands over what was typed only when something else is clicked.
    names = _class_names(written)
    if pressed and not (files or path or typed):
        status.warning("Drop in some photographs or texts first.")
    elif pressed and len(names) < 2:
        status.warning("Type at least two class names.")
    elif pressed:
        source = _uploaded(files) if files else path or typed
        _FORM.start(source=source, classes=names, encoder=model, out=uploads.unused(name), confine=access.classroom())
    with status:
        found = _FORM.result(datasets.from_names, "Encoding")
    if found:
        st.session_state.notes = {found.fingerprint: found.notes}
        if found.notes:
            more = f" The Data page lists all {len(found.notes):,} notes." if len(found.notes) > 1 else ""
            st.session_state.news = found.notes[-1] + more
        chosen = current.dataset_choices({"source": found.source["source"]})
        state.go("explore", **chosen, tab=None, method=None, panel="Samples")


def _samples() -> tuple[list[Any], str, list[str]]:
    """Draw the ways to give samples, and return the uploads, the path and the typed texts."""
    loose, folder = st.columns(2)
    with loose:
        about = (
            "Photographs or a zip file of them; a text file with one sample a line; or a table with a `text` column."
        )
        files = _FORM.files("files", "Photographs, or a file of texts", help=about)
    with folder:
        files = files or _FORM.files("folder", "Or a folder of photographs", many="directory")
    if files:
        return files, "", []
    typed = st.text_area("Or type texts, one a line", height=100, **_FORM.input("texts"))
    path = "" if typed.strip() else _FORM.path("Or a folder or file on this machine")
    return [], path, [line.strip() for line in typed.splitlines() if line.strip()]


def _uploaded(files: list[Any]) -> Path:
    is_text = len(files) == 1 and files[0].name.lower().endswith((*tables.SUFFIXES, ".txt"))
    return uploads.one(files[0]) if is_text else uploads.store(files)


def _class_names(written: str) -> list[str]:
    lines = [line.strip() for line in written.splitlines() if line.strip()]
    return split_list(lines[0]) if len(lines) == 1 else [line.rstrip(",") for line in lines]
