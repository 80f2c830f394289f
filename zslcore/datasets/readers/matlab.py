"""Variables of MATLAB files, in the classic format and in 7.3, which is HDF5."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.files import reading
from zslcore.errors import ZslError

_HDF5 = b"\x89HDF"


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(516)
    return _HDF5 in (start[:4], start[512:])


def shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Return the name and shape of each variable without reading its values."""
    with reading(path, "a MATLAB file"):
        if not _is_hdf5(path):
            from scipy.io import whosmat

            return {name: shape for name, shape, _ in whosmat(str(path))}
        import h5py

        with h5py.File(path) as file:
            stored = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
            return {name: file[name].shape[::-1] for name in stored if isinstance(file[name], h5py.Dataset)}


def variables(path: Path, wanted: Iterable[str]) -> dict[str, np.ndarray]:
    """Read those of the ``wanted`` variables that the file has, in MATLAB's orientation."""
    present = shapes(path)
    names = [name for name in wanted if name in present]
    for name in names:
        limits.within(math.prod(present[name]), limits.NUMBERS, f"{name!r} in {path.name}", "numbers")
    with reading(path, "a MATLAB file"):
        if not _is_hdf5(path):
            from scipy.io import loadmat

            read = loadmat(str(path), variable_names=names)
            return {name: read[name].toarray() if hasattr(read[name], "toarray") else read[name] for name in names}
        import h5py

        with h5py.File(path) as file:
            return {name: _from_hdf5(file[name], path) for name in names}


def check_hdf5(node: Any, path: Path) -> None:
    """Refuse an HDF5 array that is too large, or whose values lie in another file."""
    if node.external or node.is_virtual:
        raise ZslError(f"{path.name} keeps {node.name} in another file; save it as one file.")
    size = limits.numbers_in(node.size or 0, node.dtype.itemsize)
    limits.within(size, limits.NUMBERS, f"{node.name} in {path.name}", "numbers")


def _from_hdf5(node: Any, path: Path) -> np.ndarray:
    import h5py

    check_hdf5(node, path)
    if node.attrs.get("MATLAB_empty"):
        return np.empty(0)
    values = node[()].T
    if h5py.check_ref_dtype(node.dtype):  # a cell array
        return np.array([_text(_from_hdf5(node.file[cell], path)) for cell in values.ravel()], dtype=object)
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in np.atleast_2d(values)])
    return values


def _text(cell: Any) -> str:
    while isinstance(cell, np.ndarray):
        cell = cell.flat[0] if cell.size else ""
    return (cell.decode() if isinstance(cell, bytes) else str(cell)).strip()


def strings(values: np.ndarray) -> list[str]:
    """Return the texts of a cell array or a character matrix."""
    return [_text(cell) for cell in values.ravel()]
