"""Putting uploaded files on disk, where the readers expect them."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from zslcore.cache import fingerprint
from zslcore.datasets import encoded, limits, unzip
from zslcore.datasets.files import Folder, hidden, innermost, new_folder
from zslcore.datasets.readers import tables
from zslcore.datasets.readers.compressed import check_unpacked_size
from zslcore.datasets.readers.folder import read_about
from zslcore.errors import ZslError
from zslcore.ui import access, links, visits

TABLES = [suffix.removeprefix(".") for suffix in tables.SUFFIXES]
CLASSROOM_MEGABYTES = 200  # of one file


def uploader(label: str, key: str, types: list[str] | None = None, many: Any = True, **more: Any) -> list[UploadedFile]:
    """Draw a place to drop files, and return those in it."""
    most = CLASSROOM_MEGABYTES if access.classroom() else None
    given: Any = st.file_uploader(label, types, many, key, max_upload_size=most, **more)
    if given is None:
        return []
    return given if many else [given]


def _room() -> int:
    """Return how many more bytes the visitor may store."""
    if not access.classroom():
        return limits.ARCHIVE_BYTES
    held = sum(file.stat().st_size for file in access.scratch().rglob("*") if file.is_file())
    return max(visits.ALLOWANCE_BYTES - held, 1)


def store(files: Sequence[UploadedFile], *, unpack: bool = True, version: object = None) -> Path:
    """Write uploads into a folder of this visit, and return where the contents begin. A lone zip is unpacked.

    They are written once for each ``version``. The folder's name is fit to appear in messages.
    """
    folder = access.scratch() / "uploads" / fingerprint([file.file_id for file in files], version) / "The upload"
    if not folder.is_dir():
        room = _room()
        limits.within(sum(file.size for file in files), room, "This upload", "bytes")
        with new_folder(folder) as written:
            for file in files:
                name = PureWindowsPath(file.name)  # understands both kinds of slash
                if name.anchor or ".." in name.parts or "\0" in file.name or not name.parts:
                    raise ZslError(f"{file.name!r} is not a usable file name; rename the file.")
                if (target := written.joinpath(*name.parts)).exists():
                    raise ZslError(f"Two uploads are named {file.name}; remove or rename one.")
                if not any(map(hidden, name.parts[:-1])):  # a folder with only a hidden file can name a class
                    target.parent.mkdir(parents=True, exist_ok=True)
                if not any(map(hidden, name.parts)):
                    target.write_bytes(file.getvalue())
            if unpack and len(inside := list(written.iterdir())) == 1 and inside[0].suffix.lower() == ".zip":
                unzip(inside[0], written / links.folder_name(inside[0].stem), _room())
                inside[0].unlink()
            if access.classroom():
                check_unpacked_size(written, room)
                _check_encoders(written)
    return innermost(folder)


def _check_encoders(folder: Path) -> None:
    """An uploaded dataset names the models that will encode its texts and names, and a model's name can be a path."""
    for place in [folder, *filter(Path.is_dir, folder.rglob("*"))]:
        for model in encoded.models(read_about(Folder(place)).get("encoder")):
            access.check_model(model)


def one(file: UploadedFile) -> Path:
    """Write one upload as it is, and return its path."""
    written = list(store([file], unpack=False).iterdir())
    if not written:
        raise ZslError(f"{file.name} is a hidden file; rename it.")
    return written[0]


def unused(name: str) -> Path:
    """Return a new folder for a dataset, named as nearly ``name`` as possible."""
    stem = candidate = links.folder_name(name)
    taken, number = {name.lower() for name in access.datasets()}, 1
    while candidate.lower() in taken or (access.uploads_folder() / candidate).exists():
        number += 1
        candidate = f"{stem}-{number}"
    return access.uploads_folder() / candidate
