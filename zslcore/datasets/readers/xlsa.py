"""The layout of Xian et al.'s xlsa17 archive: a features file and a split file, both MATLAB."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.files import Folder
from zslcore.datasets.names import listed
from zslcore.datasets.readers import matlab, plain, store
from zslcore.datasets.readers.arrays import matrix
from zslcore.datasets.readers.classes import numbered_attributes
from zslcore.errors import ZslError, first_true

_VECTORS = ("att", "original_att", "att_original")
_ROWS = ("trainval_loc", "test_seen_loc", "test_unseen_loc")  # train_loc and val_loc overlap the test samples


def sort_files(folder: Folder) -> tuple[list[Path], list[Path]]:
    """Return a folder's features files and its split files, told apart by their variables."""
    held = {path: set(matlab.shapes(path)) for path in folder.files(".mat")}
    features = [path for path in held if "features" in held[path]]
    return features, [path for path in held if held[path].intersection(_ROWS)]


def read_features(path: Path) -> store.Arrays:
    """Return ``features`` (N, D), ``labels`` from 0 and ``names``, which is empty without ``image_files``."""
    read = matlab.variables(path, ("features", "labels", "image_files"))
    _require(read, ("features", "labels"), path, "features")
    labels = _positions(read["labels"], "labels", path, from_zero=bool((read["labels"] == 0).any()))
    features = read.pop("features")
    if features.ndim != 2 or len(labels) not in features.shape:
        raise ZslError(
            f"{path.name} has {len(labels):,} labels but features of shape {features.shape}; "
            "they must be dimensions by samples."
        )
    features = matrix(features.T if features.shape[1] == len(labels) else features, f"The features in {path.name}")
    files = matlab.strings(read["image_files"]) if "image_files" in read else []
    names = ["/".join(re.split(r"[/\\]+", file)[-2:]) for file in files] if len(files) == len(labels) else []
    return {"features": features, "labels": labels, "names": np.array(names, dtype=str)}


def read_xlsa(folder: Folder, features_file: Path, split_file: Path, encoding: str | None = None) -> Dataset:
    """Read a features file under a split file."""
    split = matlab.variables(split_file, (*_VECTORS, *_ROWS, "allclasses_names"))
    _require(split, ("trainval_loc", "test_unseen_loc"), split_file, "split")
    samples = store.converted(features_file, read_features)
    labels = samples["labels"]
    classes, vectors = _classes(split, split_file, int(labels.max()) + 1)
    misfit = f"use the split file that belongs to {features_file.name}"
    if labels.max() >= len(classes):
        raise ZslError(f"{split_file.name} has {len(classes)} classes, but labels reach {labels.max() + 1}; {misfit}.")

    train, test_seen, test_unseen = masks = np.zeros((3, len(labels)), dtype=bool)
    listing = [split[name] for name in _ROWS if name in split]
    from_zero = any((rows == 0).any() for rows in listing) and not any((rows == len(labels)).any() for rows in listing)
    for mask, name in zip(masks, _ROWS, strict=True):
        rows = _positions(split[name], name, split_file, from_zero) if name in split else np.empty(0, dtype=int)
        if rows.max(initial=0) >= len(labels):
            raise ZslError(f"{split_file.name}: {name} names sample {rows.max() + 1:,} of {len(labels):,}; {misfit}.")
        mask[rows] = True
    test = test_seen | test_unseen
    if (row := first_true(train & test)) is not None:
        raise ZslError(f"{split_file.name}: sample {row + 1} is in both the training and the test set; keep it in one.")
    if len(both := np.intersect1d(labels[train | test_seen], labels[test_unseen])):
        raise ZslError(
            f"{split_file.name} makes class {classes[both[0]]!r} both seen and unseen; correct it or {misfit}."
        )
    roles = np.full(len(classes), "unrelated")
    roles[labels[train | test_seen]] = "seen"
    roles[labels[test_unseen]] = "unseen"

    attributes, notes = attribute_names([folder], vectors.shape[1], encoding)
    is_usual = split_file.stem.lower() in ("att_splits", "proposed", "standard")
    if unused := int((roles == "unrelated").sum()):
        notes.append(f"{split_file.name} uses no sample of {unused} of its classes, so they are left out.")
    return Dataset(
        name=folder.path.name,
        features=samples["features"],
        labels=labels,
        classes=classes,
        roles=roles,
        class_vectors=vectors,
        attribute_names=attributes,
        train=train,
        test=test,
        sample_names=samples["names"].tolist() or None,
        split_name=split_file.stem,
        vectors_name="attributes" if is_usual else f"att in {split_file.name}",
        notes=tuple(notes),
    )


def _require(read: dict[str, np.ndarray], names: tuple[str, ...], path: Path, kind: str) -> None:
    for name in names:
        if name not in read or not read[name].size:
            raise lacking(path, names, kind, [held for held in matlab.shapes(path) if held != name])


def lacking(path: Path, names: tuple[str, ...], kind: str, found: Iterable[str]) -> ZslError:
    """Return the error for a file that has other variables than the ``names`` that its ``kind`` needs."""
    found = list(found)
    missing = " and no ".join(repr(name) for name in names if name not in found)
    return ZslError(
        f"{path.name} has no {missing}, only {listed(map(repr, found), 10) or 'empty variables'}; "
        f"a {kind} file holds {' and '.join(names)}, so rename or add them."
    )


def _positions(values: np.ndarray, name: str, path: Path, from_zero: bool) -> np.ndarray:
    """Turn positions, which may be doubles and start at 1 unless Python wrote them ``from_zero``, into Python's."""
    flat, first = values.ravel(), 0 if from_zero else 1
    if flat.dtype.kind not in "iuf" or not ((flat >= first) & (flat < 2**31) & (flat == flat.round())).all():
        raise ZslError(f"{path.name}: {name} must hold whole numbers that start at 1, as in MATLAB.")
    return flat.astype(np.int64) - first


def read_vectors(path: Path, count: int) -> tuple[list[str], np.ndarray]:
    """Return the class names, if the file has any, and the vectors of about ``count`` classes."""
    held = [name for name, shape in matlab.shapes(path).items() if count in shape and min(shape) > 1]
    read = matlab.variables(path, (*_VECTORS, "allclasses_names", *(held if len(held) == 1 else ())))
    if len(held) == 1 and not read.keys() & set(_VECTORS):
        read["att"] = read[held[0]]
    names, vectors = _classes(read, path, count)
    return list(names) if "allclasses_names" in read else [], vectors


def _classes(split: dict[str, np.ndarray], path: Path, labelled: int) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the class names and the (C, A) class vectors, whichever way round they are stored."""
    stored = next((split[name] for name in _VECTORS if name in split), None)
    if stored is None:
        raise lacking(path, ("att",), "split or class vector", matlab.shapes(path))
    names = matlab.strings(split["allclasses_names"]) if "allclasses_names" in split else []
    count = len(names) or labelled
    transposed = stored.shape[0] == count != stored.shape[-1]
    vectors = matrix(stored if transposed else stored.T, f"The class vectors in {path.name}", "class")
    limits.within(len(vectors), limits.CLASSES, path.name, "classes")
    if names and len(names) != len(vectors):
        raise ZslError(f"{path.name} has {len(names)} class names but 'att' has shape {stored.shape}; make them agree.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ZslError(f"{path.name} names two classes {twice!r}; rename one.")
    return tuple(names or (f"class {number + 1}" for number in range(len(vectors)))), vectors


def attribute_names(folders: Sequence[Folder], count: int, encoding: str | None) -> tuple[tuple[str, ...], list[str]]:
    """Return the names in CUB's ``attributes.txt`` or AwA's ``predicates.txt``, and a note if they do not fit."""
    notes = []
    for folder, stem in product(folders, ("attributes.txt", "predicates.txt")):
        for path in folder.files(".txt", stem=stem):
            names = plain.read_names(path, encoding)
            if len(names) == count:
                return tuple(names), []
            notes.append(f"{path.name} has {len(names)} names for {count} attributes, so it is not used.")
    return numbered_attributes(count), notes
