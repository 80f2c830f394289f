"""The Data page's ways to add a dataset: tables, photographs and the standard benchmarks."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import streamlit as st

from zslcore import datasets
from zslcore.datasets import BENCHMARKS, ChoiceNeeded
from zslcore.datasets.builtin import benchmarks
from zslcore.datasets.files import Folder, hidden, new_folder
from zslcore.datasets.layout import SAMPLE_SUFFIXES
from zslcore.datasets.names import split_list
from zslcore.datasets.readers.albums import open_album
from zslcore.datasets.readers.folder import keep_answers
from zslcore.errors import ZslError
from zslcore.progress import Progress
from zslcore.ui import access, current, jobs, state
from zslcore.ui.data import uploads
from zslcore.ui.data.forms import Form, encoder_box
from zslcore.ui.text import escape

_TABLES, _PHOTOS = Form("add", "table"), Form("encode", "photo")
_FORMAT = """
| File | Columns |
|---|---|
| `classes.csv` | `class`; `role` (`seen`, `unseen` or `unrelated`); a column of numbers for each attribute |
| `samples.csv` | `class`, empty if unknown; perhaps `split` (`train` or `test`); a column of numbers for each feature |

Excel, Parquet, NumPy, HDF5 and MATLAB files work too, under any name. Next you see what each column was taken for, and
are asked about anything that is unclear.
"""
_PHOTOGRAPHS = """
```text
photographs/
├── horse/       a class
├── zebra/
├── IMG_1.jpg    no label
└── classes.csv  optional
```
Each class has a folder. The table of classes gives roles and attributes. Without it, the class names are encoded and
you pick the unseen classes. Encoding resumes where it was interrupted.

If no photograph has a label, use **From names**.
"""


def _show(source: str | Path) -> None:
    """Choose a dataset and open its check."""
    state.put(**current.dataset_choices({"source": str(source)}), tab=None)
    st.rerun()


def tables() -> None:
    """Draw the form that adds a dataset of tables or arrays."""
    form, about = st.columns(2, gap="large")
    with about:
        st.markdown(_FORMAT)
        st.download_button(
            "Template", datasets.template_zip, "template.zip", icon=":material/download:", on_click="ignore"
        )
    with form:
        types = [suffix[1:] for suffix in (*SAMPLE_SUFFIXES, ".mat", ".json", ".zip")]
        files = _TABLES.files("files", "The dataset's files, or one zip file of them", types)
        name = st.text_input("Name", "my data", **_TABLES.input("name")) if files else ""
        path = "" if files else _TABLES.path("Or its folder on this machine")
        if st.button("Open the dataset", type="primary", disabled=not (files or path)):
            given, target = (uploads.store(files), uploads.unused(name)) if files else (Path(path), None)
            _TABLES.start(given=given, target=target, confine=access.classroom())
        if folder := _TABLES.result(_adopt, "Reading the files"):
            st.session_state.just_added = str(folder)
            _show(folder)


def _adopt(given: Path, target: Path | None, confine: bool, progress: Progress) -> Path:
    """Check that a folder holds a dataset, and copy it to ``target`` if there is one."""
    with suppress(ChoiceNeeded):  # the check asks
        datasets.load(given, confine=confine, progress=progress)
    if target is None:
        return given.expanduser().resolve()
    progress("Copying the files", 0.5)
    with new_folder(target) as folder:
        shutil.copytree(given, folder, dirs_exist_ok=True)
        keep_answers(folder, {})  # its dataset.json puts it in the list, whatever its other files are called
    return target


def photographs() -> None:
    """Draw the form that encodes photographs as a dataset."""
    status = st.container()  # above the form, which a list of files makes taller than the window
    form, about = st.columns([3, 2], gap="large")
    about.markdown(_PHOTOGRAPHS)
    with form:
        zipped, loose = st.columns(2)
        with zipped:
            archive = _PHOTOS.files("zip", "A zip file of photographs", ["zip"], many=False)
        with loose:
            folder = [] if archive else _PHOTOS.files("folder", "Or their folder", many="directory")
        path = "" if archive or folder else _PHOTOS.path("Or a folder or zip file on this machine")
        label = "New classes that have no photographs, between commas. A browser does not send empty folders."
        new = split_list(st.text_input(label, placeholder="okapi, quagga", **_PHOTOS.input("new"))) if folder else []
        table = _PHOTOS.files("classes", "Table of classes (optional)", uploads.TABLES, many=False)
        with st.container(horizontal=True):
            name = st.text_input("Name", "my photographs", **_PHOTOS.input("name"))
            model = encoder_box(_PHOTOS, access.IMAGE_MODELS, "ResNet-50 for classes with attributes, else SigLIP")
        if st.button("Encode the photographs", type="primary", disabled=not (archive or folder or path)):
            _PHOTOS.start(
                source=path or _with_empty_folders(uploads.store(archive or folder, version=new), new),
                out=uploads.unused(name),
                classes=uploads.one(table[0]) if table else None,
                encoder=model,
                confine=access.classroom(),
            )
    with status:
        if found := _PHOTOS.result(datasets.from_images, "Encoding photographs"):
            st.session_state.notes = {found.fingerprint: found.notes}
            _show(found.source["source"])


def _with_empty_folders(album: Path, names: list[str]) -> Path:
    """Put back, beside the other classes' folders, the empty ones that a browser leaves out."""
    if not names:
        return album
    classes = Path(os.path.commonpath([path.parent for path in open_album(Folder(album)).paths]))
    for name in names:
        if hidden(name) or re.search(r'[\\/:*?"<>|\x00-\x1f]', name) or len(name.encode()) > 200:
            raise ZslError(f"{name!r} cannot be a folder's name; list such a class in a table of classes.")
        if not (classes / name).exists():
            (classes / name).mkdir()
    return album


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
        st.caption("In a classroom, only the host can download the benchmarks.")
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
