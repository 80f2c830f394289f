"""How large compressed files become when they are read, found without holding their contents."""

import math
import struct
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from zslcore.datasets import limits
from zslcore.datasets.files import reading
from zslcore.datasets.readers.archives import unzip
from zslcore.datasets.readers.tables import parquet_size

_NUMBER_BYTES = 4  # features are held as float32, however few bytes their file spends on one
_MATLAB_HEADER_BYTES = 128
_MATLAB_COMPRESSED = 15
_CHUNK_BYTES = 2**14


def check_unpacked_size(folder: Path, most_bytes: int) -> None:
    """Refuse a folder whose files, once each is unpacked or decompressed, hold more than ``most_bytes``."""
    total = 0
    for path in _files(folder):
        with reading(path, f"a {path.suffix} file"):
            if path.suffix.lower() == ".zip":  # it may hold compressed files in turn
                with TemporaryDirectory(prefix="zsl-") as scratch:
                    contents = unzip(path, Path(scratch, "contents"), max(most_bytes - total, 1))
                    total += sum(_unpacked_size(inner, most_bytes) for inner in _files(contents))
            else:
                total += _unpacked_size(path, most_bytes)
        limits.within(total, most_bytes, "This upload", "bytes or more when unpacked")


def _files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


def _unpacked_size(path: Path, enough: int) -> int:
    """Return a file's size in bytes when it is read. Counting may stop once it is past ``enough``."""
    import h5py

    sizes, suffix = [path.stat().st_size], path.suffix.lower()
    if zipfile.is_zipfile(path):  # .npz, .xlsx and .zsl are zip files too
        with zipfile.ZipFile(path) as archive:
            sizes.append(sum(entry.file_size for entry in archive.infolist()))
    if h5py.is_hdf5(path):
        sizes.append(_hdf5_size(path))
    elif suffix == ".mat":
        sizes.append(_matlab_size(path, enough))
    elif suffix == ".parquet":
        cells, size = parquet_size(path)
        sizes += [cells * _NUMBER_BYTES, size]
    return max(sizes)


def _hdf5_size(path: Path) -> int:
    import h5py

    sizes = []

    def measure(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset):
            sizes.append((node.size or 0) * max(node.dtype.itemsize, _NUMBER_BYTES))

    with h5py.File(path) as file:
        file.visititems(measure)
    return sum(sizes)


def _matlab_size(path: Path, enough: int) -> int:
    """Shapes tell the size of sparse matrices, and only decompressing tells that of cells and structures."""
    from scipy.io import whosmat

    declared = _NUMBER_BYTES * sum(math.prod(shape) for _, shape, _ in whosmat(str(path)))
    inflated = 0
    with path.open("rb") as file:
        byte_order = ">" if file.read(_MATLAB_HEADER_BYTES).endswith(b"MI") else "<"
        while max(declared, inflated) <= enough and len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(f"{byte_order}II", tag)
            end = file.tell() + length
            if kind == _MATLAB_COMPRESSED:
                inflated += _inflated_size(file, enough)
            file.seek(end)
    return max(declared, inflated)


def _inflated_size(file: IO[bytes], enough: int) -> int:
    stream, size = zlib.decompressobj(), 0
    while size <= enough and not stream.eof and (chunk := file.read(_CHUNK_BYTES)):
        size += len(stream.decompress(chunk))
    return size
