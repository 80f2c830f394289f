"""The cache on disk: arrays that were slow to make, kept within a budget and checked whenever they are read.

An entry is one file of arrays in NumPy's format, one after another: the largest first, so that it can be mapped into
memory, and last a checksum with the arrays' names.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from zslcore.cache import fingerprint
from zslcore.paths import atomic, home

LARGE_BYTES = 16 * 2**20  # smaller features are converted quickly enough, and smaller arrays are not mapped
BUDGET_BYTES = 4 * 2**30  # for each kind of entry

Arrays = dict[str, np.ndarray]

_until_trim: Counter[Path] = Counter()  # the bytes that may go into each folder before it is measured again


def read(kind: str, key: str) -> Arrays | None:
    """Return the arrays that ``write`` kept, or None if they are missing or damaged."""
    path = _path(kind, key)
    try:
        *arrays, index = _arrays_in(path)
        checksum, *names = index.tolist()
        if checksum != fingerprint(key, names, *arrays):
            return None
    except Exception:  # damage can make NumPy raise nearly anything
        return None
    with suppress(OSError):
        path.touch()  # marks it as recently used
    return dict(zip(names, arrays, strict=True))


def write(kind: str, key: str, arrays: Arrays) -> None:
    """Keep arrays under a key. ``kind`` names their folder. A full or read-only disk only costs time."""
    path = _path(kind, key)
    names = sorted(arrays, key=lambda name: -arrays[name].nbytes)
    ordered = [np.asarray(arrays[name], order="C") for name in names]
    size = sum(array.nbytes for array in ordered)
    if size > BUDGET_BYTES:
        return
    with suppress(OSError):
        with atomic(path) as temporary, temporary.open("wb") as file:
            for array in (*ordered, np.array([fingerprint(key, names, *ordered), *names])):
                np.save(file, array, allow_pickle=False)
        _until_trim[path.parent] -= size
        if _until_trim[path.parent] < 0:
            _until_trim[path.parent] = BUDGET_BYTES // 100
            _trim(path.parent)


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Return what changes when a file does."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def converted(path: Path, convert: Callable[[Path], Arrays]) -> Arrays:
    """Return ``convert(path)``. Large ``features`` come from the cache if the file is unchanged since last time."""
    key = fingerprint(stamp(path))
    if (arrays := read("features", key)) is None:
        arrays = convert(path)
        if arrays["features"].nbytes >= LARGE_BYTES:
            write("features", key, arrays)
    return arrays


def _path(kind: str, key: str) -> Path:
    return home() / "cache" / kind / f"{key}.arrays"


def _arrays_in(path: Path) -> list[np.ndarray]:
    size = path.stat().st_size
    arrays = []
    with path.open("rb") as file:
        if size >= LARGE_BYTES:
            mapped = np.lib.format.open_memmap(path, mode="r")
            arrays.append(np.asarray(mapped))
            file.seek(mapped.offset + mapped.nbytes)
        while file.tell() < size:
            arrays.append(np.lib.format.read_array(file, allow_pickle=False))
    return arrays


def _trim(folder: Path) -> None:
    """Delete the least recently used entries of a folder until it fits the budget."""
    total = 0
    for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime_ns):
        total += path.stat().st_size
        if total > BUDGET_BYTES:
            path.unlink(missing_ok=True)
