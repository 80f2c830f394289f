"""Checked conversion of arrays from files or from Python."""

import math
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.files import reading
from zslcore.errors import ZslError, first_true

TEXT = np.dtypes.StringDType()


def as_array(values: Any) -> np.ndarray:
    """Return a tensor, a sparse matrix or anything that NumPy takes as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def matrix(values: Any, name: str, row: str = "sample") -> np.ndarray:
    """Return finite numbers as a C-contiguous float32 matrix, one ``row`` a row."""
    try:
        array = as_array(values)
    except ValueError as error:
        raise ZslError(f"{name} must have the same length for every {row}.") from error
    if array.ndim != 2 or not array.size:
        raise ZslError(f"{name} must be a table with one row a {row}, not of shape {array.shape}.")
    if array.dtype.kind not in "biuf":
        raise ZslError(f"{name} must be real numbers, not {array.dtype.name}; convert them.")
    limits.within(array.size, limits.NUMBERS, name, "numbers")
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.ascontiguousarray(array, dtype=np.float32)
        if (bad := first_true(~np.isfinite(array.sum(1)))) is not None:
            raise ZslError(f"{name} hold NaN or infinity for {row} {bad + 1}; fill in or remove that {row}.")
    return array


def texts(values: Any, name: str) -> list[str]:
    """Return one text an entry: whole numbers without a point, and missing values as empty."""
    import pandas as pd

    array = np.array(values, dtype=object) if isinstance(values, list | tuple) else as_array(values)
    if array.size not in array.shape:
        raise ZslError(f"{name} must be a list, not of shape {array.shape}.")
    return ["" if pd.isna(value) else text(value) for value in array.ravel().tolist()]


def text(value: Any) -> str:
    """Return a cell's value as a spreadsheet shows it."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def read_numpy(path: Path, wanted: Iterable[str]) -> dict[str, np.ndarray]:
    """Read the ``wanted`` arrays that an ``.npz`` file has."""
    with reading(path, "a NumPy file"):
        arrays = {}
        with zipfile.ZipFile(path) as archive:
            for name in wanted:
                if f"{name}.npy" in archive.namelist():
                    with archive.open(f"{name}.npy") as member:
                        arrays[name] = _read_array(member, f"{name!r} in {path.name}")
        return arrays


def read_npy(path: Path) -> np.ndarray:
    """Read the one array of an ``.npy`` file."""
    with reading(path, "a NumPy file"), path.open("rb") as file:
        return _read_array(file, path.name)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Return the shape and type of a stored array without reading its values."""
    npy = np.lib.format
    header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    return shape, dtype


def _read_array(file: IO[bytes], name: str) -> np.ndarray:
    shape, dtype = npy_header(file)
    if dtype.hasobject:
        raise ZslError(f"{name} holds pickled Python objects, which are never opened; save it with .astype(str).")
    limits.within(limits.numbers_in(math.prod(shape), dtype.itemsize), limits.NUMBERS, name, "numbers")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)
