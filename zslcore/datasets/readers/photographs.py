"""From photographs to features."""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from zslcore.cache import fingerprint
from zslcore.datasets.encoded import EncoderRecord, edition, remembered
from zslcore.datasets.files import Folder, reading
from zslcore.datasets.readers.albums import Album, open_album
from zslcore.datasets.readers.archives import unpacked
from zslcore.datasets.readers.images import open_image, save_thumbnail
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting

if TYPE_CHECKING:
    from zslcore.features.encoders.images import ImageEncoder, Prepared

BATCH = 16
_MOST_THREADS = 4  # each holds one whole photograph in memory


@dataclass(frozen=True)
class Encoded:
    """The positions of the photographs that could be read, their features, and a sentence for each other one."""

    kept: list[int]
    features: np.ndarray
    thumbnails: list[str]
    unreadable: list[str]


@dataclass(frozen=True)
class _Ready:
    """A photograph as the model takes it, a hash of that, and its thumbnail's path."""

    inputs: "Prepared"
    contents: str
    thumbnail: str


def album_at(path: Path, confine: bool = False) -> Album:
    """Return the album of a folder, or of a single photograph."""
    return open_album(Folder(path, confine)) if path.is_dir() else Album(path.parent, [path], [], [])


def read_photographs(
    path: Path, record: EncoderRecord, device: str = "auto", progress: Progress | None = None, confine: bool = False
) -> tuple[list[str], np.ndarray, tuple[str, ...]]:
    """Return the names and features of a photograph, or of a folder or zip file of them, and the unreadable files."""
    from zslcore.features.encoders import ImageEncoder

    with unpacked(path) as top, reporting(progress) as report:
        album = album_at(top, confine)
        encoded = encode_photographs(album, ImageEncoder(record, device), report)
    names = album.names
    return [names[position] for position in encoded.kept], encoded.features, tuple(encoded.unreadable)


def encode_photographs(album: Album, encoder: "ImageEncoder", progress: Progress, out: Path | None = None) -> Encoded:
    """Encode photographs in batches, while threads open the next batch.

    Each batch is kept on disk, so that work that was interrupted resumes. If ``out`` is given, thumbnails are saved
    in that folder.
    """
    paths, names = album.paths, album.names
    kept, features, thumbnails, unreadable = [], [], [], []
    model = fingerprint(encoder.record, edition(encoder.record["model"]), encoder.precision)
    threads = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))

    def open_batch(start: int) -> Sequence[Future[_Ready]]:
        batch = enumerate(paths[start : start + BATCH], start)
        return [threads.submit(_prepare, path, position, encoder, out) for position, path in batch]

    with warnings.catch_warnings(), threads:  # the threads silence Pillow, and can leave that in force
        upcoming = open_batch(0)
        for start in range(0, len(paths), BATCH):
            progress("Encoding photographs", start / len(paths))
            opened, upcoming = upcoming, open_batch(start + BATCH)
            batch = []
            for position, future in enumerate(opened, start):
                try:
                    batch.append(future.result())
                    kept.append(position)
                except ZslError as error:
                    unreadable.append(str(error).replace(paths[position].name, names[position], 1))
            if batch:
                key = fingerprint(model, [ready.contents for ready in batch])
                features.append(remembered(key, partial(encoder, [ready.inputs for ready in batch])))
                thumbnails += [ready.thumbnail for ready in batch]
    if not kept:
        raise ZslError(unreadable[0] if len(paths) == 1 else f"No photograph could be read: {unreadable[0]}")
    return Encoded(kept, np.concatenate(features), thumbnails, unreadable)


def _prepare(path: Path, position: int, encoder: "ImageEncoder", out: Path | None) -> _Ready:
    image = open_image(path, encoder.enough_pixels)
    with reading(path, "a photograph"):
        inputs = encoder.prepare(image)
    contents = fingerprint(*(tensor.numpy() for tensor in inputs.values()))
    return _Ready(inputs, contents, save_thumbnail(image, out, position) if out else "")
