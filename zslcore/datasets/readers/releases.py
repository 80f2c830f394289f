"""Classes and labels that are kept in small files of their own, as in the text releases of AwA and CUB."""

import re
from pathlib import Path

import numpy as np

from zslcore.datasets.choices import Reading
from zslcore.datasets.files import Folder
from zslcore.datasets.names import Names, key
from zslcore.datasets.readers import plain, titles
from zslcore.datasets.readers.arrays import TEXT, read_npy
from zslcore.datasets.readers.classes import Classes, checked_classes
from zslcore.datasets.readers.tables import read_table
from zslcore.datasets.readers.vectors import unnamed_vectors
from zslcore.datasets.readers.xlsa import attribute_names
from zslcore.errors import ZslError

_MATRICES = ("predicate-matrix-continuous", "class_attribute_labels_continuous", "predicate-matrix-binary")
_FEATURES = re.compile(r"(.*?)(features?|feats?|embeddings?|samples|x)")
#: What a list beside the features is called, and the column that it becomes.
_LISTS = {
    "class": ("labels", "label", "y", "targets", "imageclasslabels"),
    "split": ("split", "splits"),
    "is_training_image": ("traintestsplit",),
    "sample": ("names", "filenames", "images"),
}


def read_class_list(path: Path, folder: Folder, reading: Reading) -> Classes:
    """Read ``classes.txt``, with the attributes and the lists of seen and unseen classes that lie beside it."""
    names, numbers = plain.read_numbered(path, reading.encoding)
    if not names:
        raise ZslError(f"{path.name} is empty; write one class name a line.")
    checked = checked_classes(names, path.name)
    vectors, attributes = checked.vectors, checked.attributes
    notes: list[str] = []
    places = [*(child for child in folder.below(1) if child.path.name.lower() == "attributes"), folder]
    beside = {file.stem.lower(): file for place in places for file in place.files(".txt")}
    if source := next((beside[stem] for stem in _MATRICES if stem in beside), None):
        vectors = unnamed_vectors(read_table(source, Reading(reading.encoding, {"*": "attribute"}, header=False)))
        if len(vectors) != len(names):
            raise ZslError(f"{source.name} has {len(vectors)} rows for the {len(names)} classes of {path.name}.")
        attributes, notes = attribute_names(places, vectors.shape[1], reading.encoding)
    return Classes(
        owner=path.name,
        names=checked.names,
        vectors=vectors,
        attributes=attributes,
        roles=_listed_roles(beside, Names(names, path.name), reading),
        notes=tuple(notes),
        numberings=(tuple(map(str, numbers)),) if numbers else (),
    )


def _listed_roles(beside: dict[str, Path], lookup: Names, reading: Reading) -> np.ndarray | None:
    """Return the roles that ``testclasses.txt``, or else ``trainvalclasses.txt`` or ``trainclasses.txt``, gives."""
    by_key = {key(stem): path for stem, path in beside.items()}
    for stem in ("testclasses", "unseenclasses", "trainvalclasses", "trainclasses", "seenclasses"):
        if path := by_key.get(stem):
            named = [lookup.find(name, path.name) for name in plain.read_numbered(path, reading.encoding)[0]]
            is_named = np.isin(np.arange(len(lookup.names)), named)
            return np.where(is_named == stem.startswith(("test", "unseen")), "unseen", "seen")
    return None


def is_features_name(path: Path) -> bool:
    """Say whether a file is called as bare features are: ``features.npy``, ``X_train.npy``, ``AwA2-features.txt``."""
    found = _FEATURES.fullmatch(titles.split_in(path.stem)[1])
    return found is not None and not (found[1] and found[2] == "x")


def lists_beside(path: Path, folder: Folder, count: int, reading: Reading) -> dict[str, np.ndarray]:
    """Return the labels, split and names that files beside some bare features give their ``count`` samples."""
    split, rest = titles.split_in(path.stem)
    prefix = found[1] if (found := _FEATURES.fullmatch(rest)) else ""
    columns = {}
    for file in folder.files(".npy", ".txt", ".csv"):
        its_split, its_rest = ("", key(file.stem)) if key(file.stem) == "traintestsplit" else titles.split_in(file.stem)
        for title, stems in _LISTS.items():
            if its_split == split and its_rest.removeprefix(prefix) in stems and file != path and title not in columns:
                entries = _read_list(file, count, reading)
                if entries is not None and entries.size == count:
                    columns[title] = entries.ravel()
                elif entries is not None and title != "sample":
                    raise ZslError(
                        f"{file.name} has {entries.size:,} entries for the {count:,} samples of {path.name}."
                    )
    return columns


def _read_list(path: Path, count: int, reading: Reading) -> np.ndarray | None:
    if path.suffix.lower() == ".npy":
        return read_npy(path)
    entries = [entry.strip('"') for entry in plain.read_numbered(path, reading.encoding)[0]]
    if entries and key(entries[0]).startswith(("sample,", "class,")):  # a table for --labels or for --splits
        return None
    return np.array(entries[1:] if len(entries) == count + 1 and key(entries[0]) in titles.KNOWN else entries, TEXT)
