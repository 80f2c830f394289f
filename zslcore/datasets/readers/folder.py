"""A user's own dataset: a folder with a table of classes, a file of samples and, optionally, ``dataset.json``."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.assemble import assemble
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.export import write_table
from zslcore.datasets.files import AnyPath, Folder, new_folder, reading
from zslcore.datasets.names import listed
from zslcore.datasets.readers import tables
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.images import save_thumbnail, thumbnail
from zslcore.datasets.readers.samples import read_sample_file
from zslcore.errors import ZslError

_ABOUT = "dataset.json"
_ABOUT_TYPES = {"description": str, "split_name": str, "vectors_name": str, "encoder": dict}


def sample_files(folder: Folder) -> list[Path]:
    """List the files whose names start with ``samples``."""
    return folder.files(*tables.SUFFIXES, ".npz", stem="samples")


def class_file(folder: Folder) -> Path | None:
    """Return the folder's table of classes, if it has one."""
    found = folder.files(*tables.SUFFIXES, stem="classes")
    found = [path for path in found if path.stem.lower() == "classes"] or found
    if len(found) > 1:
        raise ZslError(f"{folder.path.name} holds {listed(path.name for path in found)}; keep one table of classes.")
    return found[0] if found else None


def read_folder(folder: Folder, classes: Classes, samples_file: Path, *, will_choose: bool) -> Dataset:
    """Read a file of samples under a table of classes."""
    samples = read_sample_file(samples_file)
    dataset = assemble(folder.path.name, classes, samples, will_choose=will_choose)
    images: list[Path | None] | None = None
    notes = dataset.notes
    if samples.images and any(samples.images):
        images = [_image_path(folder, name) for name in samples.images]
        if lost := [name for name, path in zip(samples.images, images, strict=True) if name and not path]:
            notes += (f"{samples_file.name} names images that were not found: {listed(lost, 3)}.",)
    return replace(dataset, images=images, notes=notes, **_about(folder))


def _image_path(folder: Folder, name: str) -> Path | None:
    if not name or "\0" in name:
        return None
    path = folder.allowed(folder.path / name.replace("\\", "/"))
    return path if os.path.isfile(path) else None  # noqa: PTH113 (unlike Path.is_file, it takes any name)


def _about(folder: Folder) -> dict[str, Any]:
    for path in folder.files(".json", stem=_ABOUT):
        limits.within(path.stat().st_size, limits.ABOUT_BYTES, path.name, "bytes")
        with reading(path, "JSON"):
            about = {name: value for name, value in json.loads(path.read_bytes()).items() if value is not None}
        for name, value in about.items():
            if not isinstance(value, _ABOUT_TYPES.get(name, ())):
                raise ZslError(f"{path.name} has an unusable entry {name!r}; its entries are {listed(_ABOUT_TYPES)}.")
        return about
    return {}


def write_folder(dataset: Dataset, path: AnyPath) -> Path:
    """Write a dataset as a new folder that ``load`` opens, with thumbnails if it has images. Returns the folder."""
    with new_folder(path) as folder:
        images = None
        if dataset.images is not None:
            images = []
            for row in range(len(dataset.labels)):
                picture = thumbnail(dataset, row)
                images.append(save_thumbnail(picture, folder, row) if picture else "")
        write_files(dataset, folder, images)
    return Path(path).expanduser().resolve()


def write_files(
    dataset: Dataset, folder: Path, images: list[str] | None, descriptions: dict[str, str] | None = None
) -> None:
    """Write the three files into an existing folder. ``images`` are paths inside it."""
    import pandas as pd

    known = pd.DataFrame({"class": dataset.classes, "role": dataset.roles})
    if descriptions:
        known["description"] = known["class"].map(descriptions)
    vectors = pd.DataFrame(dataset.class_vectors, columns=list(dataset.attribute_names))
    write_table(pd.concat([known, vectors], axis=1), folder / "classes.csv")

    # Without a split array every sample of a seen class is for training, whichever classes are chosen as seen later.
    plain = np.array_equal(dataset.train, dataset.sample_roles == "seen") and (dataset.train | dataset.test).all()
    lists = {
        "labels": np.append(dataset.classes, "")[dataset.labels],
        "split": None if plain else np.select([dataset.train, dataset.test], ["train", "test"], "unused"),
        "names": dataset.sample_names,
        "images": images,
    }
    arrays = {name: np.array(list(cells), dtype=str) for name, cells in lists.items() if cells is not None}
    np.savez(folder / "samples.npz", allow_pickle=False, features=dataset.features, **arrays)
    about = {name: getattr(dataset, name) for name in _ABOUT_TYPES}
    (folder / _ABOUT).write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")
