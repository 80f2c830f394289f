"""The Data page's view of the chosen dataset: what it holds, what is wrong with it, and what can be swapped."""

import shutil
from pathlib import Path
from typing import Any

import streamlit as st

from zslcore import plots
from zslcore.datasets import Dataset, Problem, check
from zslcore.datasets.files import new_folder
from zslcore.ui import access, current, jobs, links, state, widgets
from zslcore.ui.data import uploads
from zslcore.ui.text import escape

_MOST_PROBLEMS = 8


def draw() -> None:
    """Draw the check of the chosen dataset."""
    data = current.dataset()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape(data.name), anchor=False)
        _changes(data)
        _removal(data)
        if st.button("Explore it", type="primary", icon=":material/scatter_plot:"):
            state.go("explore", tab=None)
    if data.description:
        st.caption(escape(data.description))
    if not (
        report := jobs.result(
            "check", ("check", data.fingerprint, repr(data.source)), lambda _: check(data), "Checking"
        )
    ):
        return
    unread = [note for note in st.session_state.get("notes", {}).get(data.fingerprint, ()) if note not in data.notes]
    _problems([*report.problems, *(Problem("note", note) for note in unread)])
    with st.container(horizontal=True, gap="small", horizontal_alignment="distribute", border=True):
        for label, value in report.summary.items():
            if label != "Dataset":
                st.markdown(f":gray[:small[{label}]]  \n{escape(value)}", width="content")
    classes, attributes = st.columns([2, 3], gap="medium")
    classes.dataframe(report.classes, hide_index=True, height=420)
    with attributes:
        widgets.figure(plots.attribute_matrix(data, 420), "attributes")


def _problems(problems: list[Problem]) -> None:
    def show(problem: Problem) -> None:
        {"error": st.error, "warning": st.warning, "note": st.info}[problem.level](escape(problem.message))

    if not problems:
        st.badge("No problems found", icon=":material/check_circle:", color="green")
    for problem in problems[:_MOST_PROBLEMS]:
        show(problem)
    if rest := problems[_MOST_PROBLEMS:]:
        st.expander(f"{len(rest):,} more").text("\n".join(problem.message for problem in rest))


def _change(**options: Any) -> None:
    state.put(**current.dataset_choices(current.source() | options))
    st.rerun()


def _kept(files: list[Any]) -> str:
    """Keep an uploaded table beside the visitor's datasets, and return the path by which a link finds it."""
    path = uploads.one(files[0])
    folder = access.uploads_folder() / ".tables" / path.parent.name
    if not folder.is_dir():
        with new_folder(folder) as written:
            shutil.copy(path, written)
    return (folder / path.name).relative_to(access.uploads_folder()).as_posix()


def _changes(data: Dataset) -> None:
    with st.popover("Unseen classes", icon=":material/call_split:"):
        described = [name for name, role in zip(data.classes, data.roles, strict=True) if role != "unrelated"]
        if (answer := widgets.unseen_classes(described, "change")) and st.button("Use these", type="primary"):
            _change(unseen=answer)
        about = "An xlsa17 split file, or a table of `class` and `role`."
        files = uploads.uploader("Or a split file", "split-file", [*uploads.TABLES, "mat"], many=False, help=about)
        if files and st.button("Use this split"):
            _change(splits=_kept(files), unseen=None)
    with st.popover("Class vectors", icon=":material/swap_horiz:"):
        about = "A `class` column and one number a dimension. Classes are matched by name."
        files = uploads.uploader(
            "A table of other class vectors", "vectors-file", uploads.TABLES, many=False, help=about
        )
        if files and st.button("Use this table", type="primary"):
            _change(class_vectors=_kept(files))
        if st.button("Encode the class names", help="With a sentence encoder. Names say less than attributes do."):
            _change(class_vectors="names")


def _removal(data: Dataset) -> None:
    folder = Path(data.source["source"])
    if folder.parent == access.uploads_folder():
        with st.popover("Remove", icon=":material/delete:"):
            if st.button("Delete the app's copy of this dataset"):
                shutil.rmtree(folder)
                state.put(**current.dataset_choices({"source": links.DEFAULT_DATASET}))
                st.rerun()
