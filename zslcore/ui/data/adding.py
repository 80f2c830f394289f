"""The Data page's ways to add a dataset: tables, photographs and the standard benchmarks."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from zslcore import datasets
from zslcore.datasets import BENCHMARKS, ChoiceNeeded, Dataset
from zslcore.datasets.builtin import benchmarks
from zslcore.datasets.files import new_folder
from zslcore.progress import Progress
from zslcore.ui import access, current, jobs, state, widgets
from zslcore.ui.data import uploads
from zslcore.ui.text import escape

_FORMAT = """
| File | Columns |
|---|---|
| `classes.csv` | `class`; `role` (`seen`, `unseen` or `unrelated`); one number an attribute |
| `samples.csv` | `class`, empty if unknown; optionally `split` (`train` or `test`); one number a feature |

TSV, Excel, Parquet and `samples.npz` work too, and so do the `.mat` files of the xlsa17 layout. Without roles, you
pick the unseen classes next.
"""
_PHOTOGRAPHS = """
```text
photographs/
├── horse/       one folder a class
├── zebra/
├── IMG_1.jpg    loose ones have no label
└── classes.csv  optional
```
The table of classes gives roles and attributes. Without it you pick the unseen classes, and the class names are encoded
as class vectors, which is less accurate. Encoding resumes where it was interrupted.
"""


def _show(source: str | Path) -> None:
    """Choose a dataset and open its check."""
    state.put(**current.dataset_choices({"source": str(source)}), tab=None)
    st.rerun()


def _path_box(label: str, key: str) -> str:
    if access.classroom():
        return ""
    return st.text_input(label, key=key, placeholder="/path/to/folder", help="It is read where it is.").strip()


def tables() -> None:
    """Draw the form that adds a dataset of tables or arrays."""
    form, about = st.columns(2, gap="large")
    with about:
        st.markdown(_FORMAT)
        st.download_button(
            "Template", datasets.template_zip, "template.zip", icon=":material/download:", on_click="ignore"
        )
    with form:
        types = [*uploads.TABLES, "npz", "mat", "txt", "json", "zip"]
        files = uploads.uploader("The dataset's files, or one zip file of them", "table-files", types)
        name = st.text_input("Name", "my data", key="table-name") if files else ""
        path = "" if files else _path_box("Or its folder on this machine", "table-path")
        if st.button("Open the dataset", type="primary", disabled=not (files or path)):
            st.session_state.adding = (uploads.store(files), uploads.unused(name)) if files else (Path(path), None)
            st.session_state.attempt = uuid4()
        if (files or path) and (adding := st.session_state.get("adding")):
            (given, target), confine = adding, access.classroom()
            key = ("add", st.session_state.attempt)
            if folder := jobs.result("add", key, lambda _: _adopt(given, target, confine), "Reading the files"):
                del st.session_state["adding"]
                _show(folder)


def _adopt(given: Path, target: Path | None, confine: bool) -> Path:
    """Check that a folder holds a dataset, and copy it to ``target`` if there is one."""
    if target:
        with new_folder(target) as folder:
            shutil.copytree(given, folder, dirs_exist_ok=True)
    try:
        with suppress(ChoiceNeeded):  # the check asks
            datasets.load(target or given, confine=confine)
    except Exception:
        if target:
            shutil.rmtree(target)
        raise
    return target or given.expanduser().resolve()


def photographs() -> None:
    """Draw the form that encodes photographs as a dataset."""
    form, about = st.columns(2, gap="large")
    about.markdown(_PHOTOGRAPHS)
    with form:
        zipped, loose = st.columns(2)
        with zipped:
            files = uploads.uploader("A zip file of photographs", "photo-zip", ["zip"], many=False)
        with loose:
            files = files or uploads.uploader("Or their folder", "photo-folder", many="directory")
        path = "" if files else _path_box("Or a folder or zip file on this machine", "photo-path")
        table = uploads.uploader("Table of classes (optional)", "photo-classes", uploads.TABLES, many=False)
        with st.container(horizontal=True):
            name = st.text_input("Name", "my photographs", key="photo-name")
            hint = "A vision model on Hugging Face, or its folder. It is downloaded once."
            free = not access.classroom()
            model = st.selectbox(
                "Encoder", access.IMAGE_MODELS, key="photo-encoder", accept_new_options=free, help=hint
            )
        if st.button("Encode the photographs", type="primary", disabled=not (files or path)):
            access.check_model(model)
            jobs.forget("encode")
            st.session_state.encoding = {
                "source": uploads.store(files) if files else path,
                "out": uploads.unused(name),
                "classes": uploads.one(table[0]) if table else None,
                "encoder": model,
                "confine": access.classroom(),
            }
        if arguments := st.session_state.get("encoding"):
            _encode(arguments)


def _encode(arguments: dict[str, Any]) -> None:
    def work(progress: Progress) -> Dataset | ChoiceNeeded:
        try:
            return datasets.from_images(**arguments, progress=progress)
        except ChoiceNeeded as question:
            return question

    key = ("encode", st.session_state.setdefault("encodings", uuid4()), repr(arguments))
    found = jobs.result("encode", key, work, "Encoding photographs")
    if isinstance(found, ChoiceNeeded):
        if (answer := widgets.ask(found, "encode")) is not None:
            st.session_state.encoding = arguments | {found.argument: answer}
            st.rerun()
    elif found:
        del st.session_state["encoding"], st.session_state["encodings"]
        st.session_state.notes = {found.fingerprint: found.notes}
        _show(arguments["out"])


def standard() -> None:
    """Draw the benchmarks, and the button that downloads them."""
    ready = datasets.fetched()
    for name, benchmark in BENCHMARKS.items():
        with st.container(horizontal=True, vertical_alignment="center", border=True, width=720):
            st.markdown(f"**{benchmark.title}** · {escape(benchmark.about)}", width="stretch")
            if name not in ready:
                st.badge("Not downloaded", color="gray")
            elif st.button("Open", key=f"open-{name}"):
                _show(name)
    if access.classroom():
        st.caption("In a classroom, only the host can download the benchmarks, with `zsl data fetch all`.")
        return
    if st.button("Download all five (879 MB)", type="primary", icon=":material/download:"):
        st.session_state.fetching = uuid4()
    st.caption(
        f"From {escape(benchmarks.ADDRESS)}, once. Offline, put `xlsa17.zip` and `standard_split.zip` in "
        f"{escape(benchmarks.downloads())} and press the button."
    )
    if attempt := st.session_state.get("fetching"):
        said = jobs.result("fetch", attempt, lambda progress: datasets.fetch(progress=progress), "Fetching")
        if said and datasets.fetched() != ready:
            st.rerun()
        for sentence in said or ():
            st.caption(escape(sentence))
