"""New samples for a fitted model to classify."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.names import key
from zslcore.datasets.readers import tables
from zslcore.datasets.readers.photographs import read_photographs
from zslcore.datasets.readers.samples import NUMPY_SUFFIXES, read_sample_file
from zslcore.errors import ZslError
from zslcore.progress import Progress


def read_samples(
    path: AnyPath,
    encoder: Mapping[str, Any] | None = None,
    *,
    dimensions: int | None = None,
    feature_names: Sequence[str] = (),
    device: str = "auto",
    progress: Progress | None = None,
    note: Callable[[str], object] = warnings.warn,
    confine: bool = False,
) -> tuple[list[str], np.ndarray]:
    """Return the names and the (N, D) float32 features of new samples.

    Parameters
    ----------
    path
        A table, an ``.npz`` or ``.npy`` file, a photograph, or a folder or zip file of photographs.
    encoder
        The ``Dataset.encoder`` of the data that the model learned from; photographs need it.
    dimensions
        The number of features that the model expects.
    feature_names
        The ``Dataset.feature_names`` that the model learned from. A table with these columns is read in this order.
    note
        Called with a sentence for each column or file that is left out.
    """
    path = existing(path)
    if path.is_file() and path.suffix.lower() in (*tables.SUFFIXES, *NUMPY_SUFFIXES, ".txt"):
        samples = read_sample_file(path)
        features, notes = samples.features, samples.notes
        columns, wanted = (
            {key(title): column for column, title in enumerate(samples.columns)},
            list(map(key, feature_names)),
        )
        if len(columns) == features.shape[1] and sorted(wanted) == sorted(columns):
            features = features.take([columns[title] for title in wanted], axis=1)
        names = samples.names or [str(row + 1) for row in range(len(features))]
    elif not encoder:
        raise ZslError(
            f"{path.name} is not a table or a NumPy file, and this run records no encoder for photographs; "
            "give features made as the run's own were."
        )
    else:
        names, features, notes = read_photographs(path, encoder, device, progress, confine)
    for sentence in notes:
        note(sentence)
    if dimensions not in (None, features.shape[1]):
        raise ZslError(
            f"{path.name} gives {features.shape[1]:,} features a sample, but the run learned from {dimensions:,}; "
            "give features made as the run's own were."
        )
    return names, features
