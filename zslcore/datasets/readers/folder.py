"""A user's own dataset: a folder with a table of classes, a file of samples and, optionally, ``dataset.json``."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.assemble import assemble
from zslcore.datasets.choices import Reading, overruled, spell_roles
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import TEXT_MODEL
from zslcore.datasets.encoded import models
from zslcore.datasets.export import write_table
from zslcore.datasets.files import AnyPath, Folder, existing, new_folder, reading
from zslcore.datasets.names import listed
from zslcore.datasets.readers import tables, titles
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.images import save_thumbnail, thumbnail
from zslcore.datasets.readers.samples import Samples
from zslcore.datasets.readers.texts import encode_texts
from zslcore.errors import ZslError
from zslcore.paths import atomic
from zslcore.progress import Progress

ABOUT = "dataset.json"
#: The arguments of ``load`` that ``dataset.json`` can hold, so that they need not be given again.
FILE_ANSWERS = ("features_file", "classes_file", "splits")
ANSWERS = (*FILE_ANSWERS, "unseen", "encoding", "ignore", "columns", "sheet", "classes_sheet")
_FACTS = {"description": str, "split_name": str, "vectors_name": str, "encoder": dict, "same_space": bool}
_ENTRIES = _FACTS | {"answers": dict}
_LISTS = "lists.json"  # what an array of fixed width holds badly: the texts and the features' titles


def class_file(folder: Folder) -> Path | None:
    """Return the folder's table of classes, if it has one."""
    found = folder.files(*tables.SUFFIXES, stem="classes")
    found = [path for path in found if path.stem.lower() == "classes"] or found
    if len(found) > 1:
        raise ZslError(f"{folder.path.name} holds {listed(path.name for path in found)}; keep one table of classes.")
    return found[0] if found else None


def read_folder(
    folder: Folder, classes: Classes, samples: Samples, will_choose: bool, progress: Progress | None
) -> Dataset:
    """Join a folder's classes and samples. Texts that have no features are encoded."""
    facts = {name: value for name, value in read_about(folder).items() if name in _FACTS}
    if samples.texts and not samples.features.shape[1]:
        blank = np.zeros((len(samples.texts), 1), dtype=np.float32)
        assemble("", classes, replace(samples, features=blank), will_choose=will_choose)  # mistakes show first
        if folder.confined and set(models(facts.get("encoder"))) - {TEXT_MODEL}:
            raise ZslError(f"{ABOUT} names an encoder, which someone else's files may not do; remove that entry.")
        features, facts["encoder"] = encode_texts(samples.texts, facts.get("encoder") or TEXT_MODEL, progress=progress)
        samples = replace(samples, features=features)
    dataset = assemble(folder.path.name, classes, samples, will_choose=will_choose)
    if samples.table.name == "samples.npz":
        facts |= _lists(folder, dataset)
    images: list[Path | None] | None = None
    notes = dataset.notes
    if samples.images and any(samples.images):
        images = [_image_path(folder, name) for name in samples.images]
        if lost := [name for name, path in zip(samples.images, images, strict=True) if name and not path]:
            notes += (f"{samples.table.name} names images that were not found: {listed(lost, 3)}.",)
    return replace(dataset, images=images, notes=notes, **facts)


def _image_path(folder: Folder, name: str) -> Path | None:
    if not name or "\0" in name:
        return None
    path = folder.allowed(folder.path / name.replace("\\", "/"))
    return path if os.path.isfile(path) else None  # noqa: PTH113 (unlike Path.is_file, it takes any name)


def read_about(folder: Folder) -> dict[str, Any]:
    """Return the entries of a folder's ``dataset.json``; none if it has no such file."""
    path = folder.optional(ABOUT)
    if path is None:
        return {}
    limits.within(path.stat().st_size, limits.ABOUT_BYTES, path.name, "bytes")
    with reading(path, "JSON"):
        about = {name: value for name, value in json.loads(path.read_bytes()).items() if value is not None}
    for name, value in about.items():
        if not isinstance(value, _ENTRIES.get(name, ())):
            raise ZslError(f"{path.name} has an unusable entry {name!r}; its entries are {listed(_ENTRIES)}.")
    return about


def _lists(folder: Folder, dataset: Dataset) -> dict[str, Any]:
    """Return the texts and the features' titles that ``write_files`` kept, if they still fit the samples."""
    path = folder.optional(_LISTS)
    if path is None:
        return {}
    limits.within(path.stat().st_size, limits.TABLE_BYTES, path.name, "bytes")
    sizes = {"texts": len(dataset.labels), "feature_names": dataset.features.shape[1]}
    with reading(path, "JSON"):
        kept = json.loads(path.read_bytes())
        return {name: tuple(map(str, kept[name])) for name in sizes if len(kept.get(name) or ()) == sizes[name]}


def kept_answers(folder: Folder) -> dict[str, Any]:
    """Return the arguments of ``load`` that are kept with a dataset. The files that they name lie in its folder."""
    answers = read_about(folder).get("answers", {})
    for name, value in answers.items():
        if name not in ANSWERS or not isinstance(value, str | list if name == "unseen" else str):
            raise ZslError(f"{ABOUT} has an unusable answer {name!r}; it can hold texts for {listed(ANSWERS, 10)}.")
        if name in FILE_ANSWERS and not Folder(folder.path, confined=True).allowed(folder.path / value).is_file():
            raise ZslError(f"{ABOUT} names {value}, which is not in {folder.path.name}; restore it or that entry.")
    return answers


def keep_answers(folder: AnyPath, arguments: Mapping[str, Any]) -> list[str]:
    """Write those arguments of ``load`` that a dataset can keep into its ``dataset.json``; return their names.

    An argument that is None is forgotten.
    """
    home = existing(folder).resolve()
    about = read_about(Folder(home))
    answers = about.get("answers", {})
    earlier, later = (
        Reading.of(ignore=each.get("ignore"), columns=each.get("columns")) for each in (answers, arguments)
    )
    if later.roles:
        arguments = {**arguments, "ignore": None, "columns": spell_roles(overruled(earlier.roles, later.roles))}
    for name in [name for name in ANSWERS if name in arguments]:
        value = arguments[name]
        if value and name in FILE_ANSWERS:
            if not (home / value).is_relative_to(home):
                continue
            value = (home / value).relative_to(home).as_posix()
        answers[name] = value
    about["answers"] = {name: value for name, value in answers.items() if value}
    try:
        with atomic(home / ABOUT) as temporary:
            temporary.write_text(json.dumps(about, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    except OSError as error:
        raise ZslError(f"{ABOUT} cannot be written in {home.name} ({error.strerror}); copy the folder.") from error
    return [name for name in about["answers"] if name in arguments]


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
    """Write a dataset's files into an existing folder. ``images`` are paths inside it."""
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
    if dataset.texts is not None or dataset.feature_names:
        kept = {"texts": list(dataset.texts or ()), "feature_names": dataset.feature_names}
        (folder / _LISTS).write_text(json.dumps(kept, indent=0) + "\n", encoding="utf-8")
    about = {name: getattr(dataset, name) for name in _FACTS}
    if answers := _odd_attributes(dataset):
        about["answers"] = answers
    (folder / ABOUT).write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")


def _odd_attributes(dataset: Dataset) -> dict[str, str]:
    """Return the answers that make attributes of the written columns whose titles say that they are something else."""
    odd = [name for name in dataset.attribute_names if titles.IDENTIFIER.fullmatch(name) or titles.flag_named(name)]
    return {"columns": spell_roles({f"classes:{name}": "attribute" for name in odd})} if odd else {}


def settled_roles(folder: Folder) -> dict[str, str]:
    """Return the roles that hold in a folder which ``write_files`` made: its numbers were looked into before."""
    is_written = "split_name" in read_about(folder) and (folder.path / "samples.npz").is_file()
    return {"classes:*": "attribute", "samples:features": "feature", "samples:names": "sample"} if is_written else {}
