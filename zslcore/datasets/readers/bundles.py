"""Files of named arrays (NumPy, HDF5 and safetensors), and those arrays as the columns of a table."""

import math
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets import files, limits
from zslcore.datasets.choices import ChoiceNeeded, Column, Reading
from zslcore.datasets.names import join_list, key, listed
from zslcore.datasets.readers import titles
from zslcore.datasets.readers.arrays import TEXT, as_array, npy_header, read_npy, read_numpy
from zslcore.datasets.readers.matlab import check_hdf5
from zslcore.datasets.readers.tables import Table, as_column, stacked
from zslcore.errors import ZslError

SUFFIXES = (".npz", ".npy", ".h5", ".hdf5", ".safetensors")
PICKLES = (".pt", ".pth", ".pkl", ".pickle")
_POSITIONS = ("", "idx", "idxs", "index", "indices", "ind", "loc", "rows", "mask")  # as in train_idx

Arrays = dict[str, np.ndarray]


def read_arrays(path: Path, reading: Reading) -> Arrays:
    """Return a file's lists and tables by name. An ``.npy`` file is the array ``features``."""
    suffix = path.suffix.lower()
    if suffix in PICKLES:
        raise pickled(path)
    if suffix == ".npy":
        return {"features": read_npy(path)}
    if suffix == ".npz":
        return _read_npz(path, reading)
    with files.reading(path, "a safetensors file" if suffix == ".safetensors" else "an HDF5 file"):
        return _read_safetensors(path) if suffix == ".safetensors" else _read_hdf5(path)


def pickled(path: Path) -> ZslError:
    """Return the error for a pickle, with the line that converts it."""
    if path.suffix.lower() in (".pt", ".pth"):
        opening = f"import torch, numpy; d = torch.load({path.name!r}, 'cpu', weights_only=True)"
    else:
        opening = f"import pickle, numpy; d = pickle.load(open({path.name!r}, 'rb'))"
    saving = f"numpy.savez({path.stem + '.npz'!r}, **(d if isinstance(d, dict) else dict(features=d)))"
    return ZslError(
        f"{path.name} is a pickle, which could run code and is never opened; "
        f'if you trust it, convert it with python -c "{opening}; {saving}"'
    )


def _is_flat(shape: tuple[int, ...]) -> bool:
    """Say whether an array is a list or a table. Pooled features often end in axes of length 1."""
    return len(shape) > 0 and sum(length > 1 for length in shape[1:]) <= 1


def _read_npz(path: Path, reading: Reading) -> Arrays:
    """An array that is no list or table, or is pickled and not needed, is not read and comes back empty."""
    wanted, size = [], 0
    with files.reading(path, "a NumPy file"), zipfile.ZipFile(path) as archive:
        names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
        answers = reading.answers("samples", names)
        for place, name in enumerate(names):
            with archive.open(f"{name}.npy") as member:
                shape, dtype = npy_header(member)
            unused = answers.get(place) == "ignore" or not (key(name) in titles.KNOWN or _is_about_split(name))
            if name == "features" or (_is_flat(shape) and not (dtype.hasobject and unused)):
                wanted.append(name)
                size += limits.numbers_in(math.prod(shape), dtype.itemsize)
    limits.within(size, limits.NUMBERS, path.name, "numbers")
    return dict.fromkeys(names, np.empty(0)) | read_numpy(path, wanted)


def _read_safetensors(path: Path) -> Arrays:
    from safetensors import safe_open

    limits.within(path.stat().st_size // 4, limits.NUMBERS, path.name, "numbers")
    with safe_open(path, framework="pt") as file:  # NumPy has no bfloat16
        return {name: as_array(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118 (it is no mapping)


def _read_hdf5(path: Path) -> Arrays:
    import h5py

    nodes: dict[str, Any] = {}
    with h5py.File(path) as file:
        file.visititems(nodes.__setitem__)  # follows no link to another file
        wanted = {name: node for name, node in nodes.items() if _is_flat(getattr(node, "shape", None) or ())}
        for node in wanted.values():
            check_hdf5(node, path)
        limits.within(sum(node.size for node in wanted.values()), limits.NUMBERS, path.name, "numbers")
        return {name: node[()] for name, node in wanted.items()}


def marks_rows(name: str) -> bool:
    """Say whether a name, such as ``train_idx`` or ``is_test``, is that of an array which picks a split's rows."""
    split, rest = titles.split_in(name)
    return bool(split) and (rest in _POSITIONS[1:] or rest == "is")


def _is_about_split(name: str) -> bool:
    return bool(titles.split_in(name)[0]) or "split" in name.lower()


def as_table(arrays: Arrays, name: str, reading: Reading) -> Table:
    """Return arrays with one entry a sample as a table. ``X_train`` and ``X_test``, and their like, are joined."""
    ignored = [place for place, role in reading.answers("samples", list(arrays)).items() if role == "ignore"]
    arrays = {title: _squeezed(array) for place, (title, array) in enumerate(arrays.items()) if place not in ignored}
    parts: dict[str, Arrays] = defaultdict(dict)
    for title, array in arrays.items():
        split, rest = titles.split_in(title)
        if split:
            group = split if split != "test" else next((w for w in ("unseen", "seen") if w in title.lower()), split)
            parts[group][rest or "features"] = array
    shared = {title: array for title, array in arrays.items() if not titles.split_in(title)[0]}
    tabled = [group for group, part in parts.items() if any(map(_is_table, part.values()))]
    if not tabled or ("features" in arrays and "train" in tabled):
        return _one_table(arrays, name, reading)
    if any(map(_is_table, shared.values())) and "train" not in parts:  # as features beside test_features
        parts, shared = {"train": shared, **parts}, {}
    shared = {title: array for title, array in shared.items() if not _is_table(array)}
    tables = [(group, _one_table(part | shared, f"{name} ({group})", reading)) for group, part in parts.items()]
    return stacked([(titles.split_named(group) or "test", table) for group, table in tables], name)


def _squeezed(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), -1) if array.ndim > 2 and _is_flat(array.shape) else array


def _is_table(array: np.ndarray) -> bool:
    return array.ndim == 2 and array.dtype.kind in "biuf" and array.size > 0


def _one_table(arrays: Arrays, name: str, reading: Reading) -> Table:
    if len(arrays) == 1 and (alone := next(iter(arrays.values()))).ndim == 1 and alone.dtype.kind in "iuf":
        arrays = {"features": alone[None]}  # one sample
    tables = {title: array for title, array in arrays.items() if _is_table(array)}
    main = "features" if "features" in arrays else max(tables, key=lambda title: tables[title].size, default=None)
    if main is None:
        found = f", only {listed(map(repr, arrays))}" if arrays else ""
        raise ZslError(f"{name} has no table of numbers{found}; save one row a sample as the array 'features'.")
    if main not in tables:
        shape, kind = arrays[main].shape, arrays[main].dtype.name
        raise ZslError(f"The features in {name} must be numbers with one row a sample, not {kind} of shape {shape}.")

    count, columns, others = len(tables[main]), {}, {}
    for title, array in arrays.items():
        is_list = title != main and array.size == count and count in array.shape
        if is_list or (title in tables and len(array) == count):
            columns[title] = as_column(array.ravel() if is_list else array, f"{title!r} in {name}")
        elif (
            array.size
            and key(title) in titles.KNOWN
            and key(title) not in ("classes", "classnames", "categories", "labelname")
        ):
            raise ZslError(
                f"There are {array.size:,} entries of {title} in {name} but features of shape {tables[main].shape}; "
                "give one row and one entry a sample."
            )
        else:
            others[title] = array
    table = Table(name, list(columns), list(columns.values()), range(1, count + 1), reading, of_arrays=True)
    return _with_others(table, others)


def _with_others(table: Table, others: Arrays) -> Table:
    """Use the arrays that do not have one entry a sample: the classes that labels number, or the rows of a split."""
    columns = dict(zip(table.header, table.columns, strict=True))
    naming = next((title for title in others if key(title) in ("classes", "classnames", "targetnames")), None)
    labels = next((title for title in columns if key(title) in titles.CLASS), None)
    if naming and labels and columns[labels].dtype.kind in "iu":
        names, numbers = np.append(as_column(others.pop(naming).ravel(), naming), ""), columns[labels]
        if numbers.min() < -1 or numbers.max() >= len(names) - 1:
            raise ZslError(f"The {labels} in {table.name} must count its {len(names) - 1} {naming} from 0.")
        columns[labels] = names[numbers]

    marks = {title: others.pop(title) for title in list(others) if _is_about_split(title)}
    marks |= {title: columns[title] for title in columns if titles.split_in(title)[0] and columns[title].dtype == bool}
    if marks and "split" not in columns:
        columns["split"] = split_from(marks, table)
        columns = {title: cells for title, cells in columns.items() if title not in marks}
    unused = [title for title in others if title != "feature_names"]
    notes: tuple[str, ...] = ()
    if unused:
        notes = (f"{table.name}: arrays that are pickled or have other shapes are not used: {listed(unused)}.",)
    return replace(table, header=list(columns), columns=list(columns.values()), notes=notes)


def split_from(marks: Arrays, table: Table) -> np.ndarray:
    """Return the split that arrays such as ``train_idx`` and ``test_mask`` give."""
    count, positions = len(table.rows), {}
    for title, array in marks.items():
        split, rest = titles.split_in(title)
        is_mask = array.dtype == bool or (array.size == count and np.isin(array, (0, 1)).all())
        if not split or not (is_mask or (rest in _POSITIONS and array.dtype.kind in "iu")):
            raise _unclear(title, table)
        positions[title] = np.flatnonzero(array) if is_mask else array.ravel().astype(np.int64)
    every = np.concatenate(list(positions.values()))
    first = int(every.max(initial=0) == count)  # MATLAB counts from 1
    named = {titles.split_in(title)[0] for title in positions}
    unnamed = "unused" if {"train", "test"} <= named else "test" if "train" in named else "train"
    unsure = any(array.dtype != bool for array in marks.values()) and not first and every.min(initial=0) > 0
    if every.min(initial=first) < first or every.max(initial=0) > count or len(set(every.tolist())) < len(every):
        raise _unclear(next(iter(marks)), table)
    if unsure and any(titles.split_in(title)[1] == "loc" for title in marks):
        first = 1
    split_of = np.full(count, unnamed, dtype=TEXT)
    for title, rows in positions.items():
        split_of[rows - first] = titles.split_in(title)[0]
    return split_of


def _unclear(title: str, table: Table) -> ChoiceNeeded:
    problem = f"{table.name}: {title!r} looks like a split, but does not give each sample one"
    column = Column("samples", table.name, title, "ignore", (), "looks like a split", in_doubt=True)
    remedy = (
        f"save an array 'split' with train or test for each sample, or leave it out with --ignore {join_list([title])}"
    )
    return ChoiceNeeded(f"{problem}; {remedy}.", f"{problem}.", "columns", [title], columns=[column])
