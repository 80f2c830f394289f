"""The Data page's view of the chosen dataset: what it holds, what is wrong with it, and what can be swapped."""

import shutil
from pathlib import Path
from typing import Any

import streamlit as st

from zslcore import plots
from zslcore.cache import fingerprint
from zslcore.datasets import Dataset, Problem, check
from zslcore.datasets.files import new_folder
from zslcore.ui import access, current, figures, jobs, links, state
from zslcore.ui.data import answers, asking, preview, uploads
from zslcore.ui.text import escape

_MOST_PROBLEMS = 8
_VECTOR_FILES = [*uploads.TABLES, "txt", "vec", "npy", "npz", "h5", "safetensors", "mat"]


def draw() -> None:
    """Draw the check of the chosen dataset."""
    source = current.source()
    with st.container(horizontal=True, vertical_alignment="center"):
        title, changes = st.container(width="stretch"), st.container(horizontal=True, width="content")
    with title:
        st.subheader(escape(Path(source["source"]).name.partition(":")[0]), anchor=False)
    with changes:  # before the dataset is opened, since a faulty one needs these most
        _removal(source)
        answers.forget_button(source)
    data = current.dataset()
    with changes:
        _changes(data)
        if st.button("Explore it", type="primary", icon=":material/scatter_plot:"):
            state.go("explore", tab=None)
    if data.description:
        st.caption(escape(data.description))
    key = ("check", data.fingerprint, repr(data.source))
    report = jobs.result("check", key, lambda _: check(data), "Checking")
    if not report:
        return
    unread = [note for note in st.session_state.get("notes", {}).get(data.fingerprint, ()) if note not in data.notes]
    _problems([*report.problems, *(Problem("note", note) for note in unread)])
    with st.container(horizontal=True, gap="small", horizontal_alignment="distribute", border=True):
        for label, value in report.summary.items():
            if label != "Dataset" and not label.endswith("columns"):
                st.markdown(f":gray[:small[{label}]]  \n{escape(value)}", width="content")
    if data.columns:
        _columns(data)
    classes, attributes = st.columns([2, 3], gap="medium")
    classes.dataframe(report.classes, hide_index=True, height=420)
    with attributes:
        figures.figure(plots.attribute_matrix(data, 420), "attributes")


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
    folder = access.uploads_folder() / ".tables" / fingerprint(files[0].file_id)
    if not folder.is_dir():
        with new_folder(folder) as written:
            shutil.copy(path, written)
    return (folder / path.name).relative_to(access.uploads_folder()).as_posix()


def _changes(data: Dataset) -> None:
    with st.popover("Unseen classes", icon=":material/call_split:"):
        answer = asking.unseen_classes(data.classes_of("seen", "unseen"), "change", data.classes_of("unseen"))
        if st.button("Use these", type="primary", disabled=answer is None):
            _change(unseen=answer)
        about = "An xlsa17 split file, or a table of `class` and `role`."
        files = uploads.uploader("Or a split file", "split-file", [*uploads.TABLES, "mat"], many=False, help=about)
        if files and st.button("Use this split"):
            _change(splits=_kept(files), unseen=None)
    with st.popover("Class vectors", icon=":material/swap_horiz:"):
        about = "A table with a `class` column and columns of numbers, word vectors, a NumPy file or a split file."
        files = uploads.uploader("A file of other class vectors", "vectors-file", _VECTOR_FILES, many=False, help=about)
        if files and st.button("Use this file", type="primary"):
            _change(class_vectors=_kept(files))
        if st.button("Encode the class names", help="With a sentence encoder. Names say less than attributes do."):
            _change(class_vectors="names")


def _columns(data: Dataset) -> None:
    """Draw what each column was taken for. It starts open for a dataset that was just added."""
    is_new = st.session_state.get("just_added") == data.source["source"]
    with st.expander("Columns: check what each was taken for", is_new, icon=":material/view_column:"):
        changed = preview.roles(data.columns, "columns")
        if st.button("Use these roles" if changed else "These are right", type="primary"):
            source = current.source()
            if changed:
                answers.give(source, source | {"columns": asking.with_roles(source, changed)})
            st.session_state.pop("just_added", None)
            st.rerun()


def _removal(source: dict[str, Any]) -> None:
    folder = answers.own_folder(source)
    if folder and folder.parent == access.uploads_folder() and folder.is_dir():
        with st.popover("Remove", icon=":material/delete:"):
            if st.button("Delete the app's copy of this dataset"):
                shutil.rmtree(folder)
                st.session_state.get("left", {}).pop(source["source"], None)
                state.put(**current.dataset_choices({"source": links.DEFAULT_DATASET}))
                st.rerun()
