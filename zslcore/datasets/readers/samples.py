"""Samples from a table or a NumPy file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslcore.datasets.readers.arrays import matrix, read_numpy, texts
from zslcore.datasets.readers.numeric import numbers
from zslcore.datasets.readers.tables import NAME_COLUMNS, TEXT, Table, read_table
from zslcore.errors import ZslError

NUMPY_SUFFIXES = (".npz", ".npy")
SPLITS = ("train", "test", "unused")
_ARRAYS = {"labels": "class", "split": "split", "names": "sample", "images": "image"}  # array: column


@dataclass(frozen=True)
class Samples:
    """(N, D) features and what is said about each sample. ``table`` says where a row is, for messages."""

    table: Table
    features: np.ndarray
    labels: list[str] | None
    split: list[str] | None
    names: list[str] | None
    images: list[str] | None
    notes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


def from_table(table: Table, features: np.ndarray | None = None) -> Samples:
    """Read a table of samples, whose numeric columns are the features unless those are given."""
    labels, split, images = table.take("class"), table.choices("split", SPLITS), table.take("image")
    names = table.take(*NAME_COLUMNS) or images
    names = [name or str(row + 1) for row, name in enumerate(names)] if names else None
    if features is not None:
        return Samples(table, features, labels, split, names, images)
    found = numbers(table)
    if not found.names:
        raise ZslError(f"{table.name} has no numeric columns; add one column a feature.")
    return Samples(table, found.values, labels, split, names, images, found.notes, found.names)


def from_lists(name: str, features: object, **lists: object) -> Samples:
    """Gather features with any of ``labels``, ``split``, ``names`` and ``images``, one entry a sample."""
    values = matrix(features, f"The features in {name}")
    columns = {}
    for array, entries in lists.items():
        if entries is not None:
            cells = texts(entries, f"The {array} in {name}")
            if len(cells) != len(values):
                raise ZslError(
                    f"There are {len(cells):,} entries of {array} in {name} but features of shape {values.shape}; "
                    "give one row and one entry a sample."
                )
            columns[_ARRAYS[array]] = np.array(cells, dtype=TEXT)
    return from_table(Table(name, list(columns), list(columns.values()), range(1, len(values) + 1)), values)


def read_sample_file(path: Path) -> Samples:
    """Read samples from a table, an ``.npz`` file or an ``.npy`` file."""
    if path.suffix.lower() not in NUMPY_SUFFIXES:
        return from_table(read_table(path))
    arrays = read_numpy(path, ("features", *_ARRAYS))
    if "features" not in arrays:
        raise ZslError(f"{path.name} has no array named 'features'; save it with np.savez(file, features=...).")
    features = arrays.pop("features")
    alone = features.ndim == 1 and not arrays
    return from_lists(path.name, features[None] if alone else features, **arrays)
