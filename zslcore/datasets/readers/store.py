"""A bounded folder of converted features, so that a large file is slow to open only once."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from zslcore.cache import fingerprint
from zslcore.paths import atomic, home

SMALLEST_BYTES = 16 * 2**20  # smaller features are read quickly enough
BUDGET_BYTES = 4 * 2**30

Arrays = dict[str, np.ndarray]


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Return what changes when a file does."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def converted(path: Path, convert: Callable[[Path], Arrays]) -> Arrays:
    """Return ``convert(path)``. Its ``features`` are mapped from disk if the file is unchanged since last time."""
    large = home() / "cache" / "features" / f"{fingerprint(stamp(path))}.npy"
    small = large.with_suffix(".npz")
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(small) as rest:
        arrays = {**rest, "features": np.asarray(np.load(large, mmap_mode="r"))}
        large.touch()
        return arrays
    arrays = convert(path)
    if SMALLEST_BYTES <= arrays["features"].nbytes <= BUDGET_BYTES:
        with suppress(OSError):  # a full or read-only disk only costs time
            with atomic(large) as temporary:
                np.save(temporary, arrays["features"])
            with atomic(small) as temporary:
                others = {name: array for name, array in arrays.items() if name != "features"}
                np.savez(temporary, allow_pickle=False, **others)
            trim(large.parent)
    return arrays


def trim(folder: Path) -> None:
    """Delete the least recently used entries of a cache folder until it fits the budget."""
    total = 0
    for path in sorted(folder.glob("[!.]*.np[yz]"), key=lambda path: -path.stat().st_mtime_ns):
        total += path.stat().st_size
        if total > BUDGET_BYTES:
            path.unlink(missing_ok=True)
