"""New samples for a fitted model to classify."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets.choices import ChoiceNeeded, Reading, overruled
from zslcore.datasets.encoded import sample_kind
from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.names import key
from zslcore.datasets.readers import bundles, matching, tables, totals
from zslcore.datasets.readers.arrays import matrix
from zslcore.datasets.readers.photographs import read_photographs
from zslcore.datasets.readers.samples import Samples, from_table, gathered, sample_table, survey_samples
from zslcore.datasets.readers.tables import Table, from_frame
from zslcore.datasets.readers.texts import encode_texts
from zslcore.errors import ZslError
from zslcore.progress import Progress

FILE_SUFFIXES = (*tables.SUFFIXES, *bundles.SUFFIXES, *bundles.PICKLES, ".txt")


@dataclass(frozen=True)
class NewSamples:
    """(N, D) float32 features, and each sample's row in the input, with its name and text if it has them."""

    names: Sequence[str] | None
    rows: Sequence[int]
    features: np.ndarray
    texts: Sequence[str] | None = None
    notes: tuple[str, ...] = ()


def new_samples(
    given: Any,
    encoder: Mapping[str, Any] | None = None,
    *,
    dimensions: int | None = None,
    feature_names: Sequence[str] = (),
    device: str = "auto",
    progress: Progress | None = None,
    note: Callable[[str], object] = warnings.warn,
    confine: bool = False,
    **options: Any,
) -> NewSamples:
    """Read new samples as a model's own were read.

    Parameters
    ----------
    given
        An array, a data frame or a list of texts; or the path of a table, a file of arrays, a text file, a photograph,
        or a folder or zip file of photographs.
    encoder
        The ``Dataset.encoder`` of the data that the model learned from; photographs and texts need it.
    dimensions
        The number of features that the model expects.
    feature_names
        The ``Dataset.feature_names`` that the model learned from. A table with titles must have these columns, in any
        order, and its other columns are passed over.
    note
        Called with a sentence for each column or file that is left out.
    **options
        ``encoding``, ``ignore``, ``columns`` and ``sheet``, as for ``load``; and ``header``, which says whether a
        first row such as 1, 2, 3 holds titles.
    """
    wants_texts = sample_kind(encoder) == "texts"
    reading = replace(Reading.of(**options), expected=frozenset(map(key, feature_names)))
    table, called = None, "The input"
    if isinstance(given, str | PathLike):
        path = existing(given)
        called = path.name
        if path.is_file() and path.suffix.lower() in FILE_SUFFIXES:
            table = sample_table(path, reading, prose=wants_texts)
        else:
            found = _from_photographs(path, encoder, device, progress, confine)
    elif hasattr(given, "columns"):
        table = from_frame(given, "the data frame", reading)
    elif _are_texts(given):
        import pandas as pd

        table = from_frame(pd.DataFrame({"text": list(given)}), "the texts")
    else:
        features = matrix(given, "The samples")
        found = NewSamples(None, range(1, len(features) + 1), features)

    if table is not None:
        found = _from_table(table, encoder, feature_names, dimensions, device=device, progress=progress)
    for sentence in (*found.notes, *(f"{unmet}." for unmet in reading.unmet())):
        note(sentence)
    if dimensions not in (None, found.features.shape[1]):
        raise ZslError(
            f"{called} gives {found.features.shape[1]:,} features a sample, but the run learned from {dimensions:,}; "
            "give features made as the run's own were."
        )
    return found


def read_samples(path: AnyPath, encoder: Mapping[str, Any] | None = None, **more: Any) -> tuple[list[str], np.ndarray]:
    """Return just the names and the features of ``new_samples``."""
    found = new_samples(path, encoder, **more)
    return list(found.names or map(str, range(1, len(found.rows) + 1))), found.features


def _are_texts(given: Any) -> bool:
    is_list = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
    return is_list and isinstance(next(iter(given), None), str)


def _from_table(
    table: Table, encoder: Mapping[str, Any] | None, names: Sequence[str], dimensions: int | None, **encoding: Any
) -> NewSamples:
    samples = _texts_alone(table) if sample_kind(encoder) == "texts" else None
    samples = samples or _features(table, names, dimensions)
    features = samples.features
    if samples.texts and not features.shape[1]:
        if not encoder or sample_kind(encoder) != "texts":
            raise ZslError(
                f"{table.name} holds texts, but the run did not learn from texts; give samples like its own."
            )
        features = encode_texts(samples.texts, encoder, **encoding)[0]
    return NewSamples(samples.names, samples.table.rows, features, samples.texts, samples.notes)


def _texts_alone(table: Table) -> Samples | None:
    """Read the texts of a table that has some, whatever else it holds."""
    survey = survey_samples(table)
    if survey.find("text") is None:
        return None
    return gathered(survey, np.empty((len(survey.table.rows), 0), dtype=np.float32))


def _features(table: Table, names: Sequence[str], dimensions: int | None) -> Samples:
    """Read the features by name where both the table and the model have names for them, and otherwise in order."""
    numbered = [str(number) for number in range(dimensions or len(names))]
    if list(names) == numbered or all(re.fullmatch(r"column \d+", name) for name in names):
        names = numbered if set(numbered) <= set(table.header) else ()
    if names and not table.of_arrays and (table.titled or set(names) <= set(table.header)):
        return _by_name(table, names)
    try:
        return from_table(table)
    except ChoiceNeeded:  # the doubted columns are features if the model needs exactly them
        trusting = replace(table.reading, roles=overruled({"*": "feature"}, table.reading.roles), met=set())
        with suppress(ChoiceNeeded):
            samples = from_table(replace(table, reading=trusting))
            if samples.features.shape[1] == dimensions:
                return samples
        raise


def _by_name(table: Table, names: Sequence[str]) -> Samples:
    """Read the columns that a model learned from, in its order, and pass over the others."""
    places = matching.find_places(table, names)
    survey = survey_samples(table, features=frozenset(column for column, _ in places))
    table = survey.table
    for column in survey.open():
        survey.settle(column, "ignore", "is not among the run's features" if table.header[column] else "")
    survey.read_numbers()
    last, labels = len(table.rows) - 1, survey.cells("class")
    if not (labels and labels[last]) and totals.sums_up(survey.values, last):
        return _by_name(totals.without_totals(table, [last]), names)
    return gathered(survey, matching.in_order(table, {column: survey.values[column] for column, _ in places}, places))


def _from_photographs(
    path: Path, record: Mapping[str, Any] | None, device: str, progress: Progress | None, confine: bool
) -> NewSamples:
    if not record or sample_kind(record) != "photographs":
        raise ZslError(
            f"{path.name} is not a table or a NumPy file, and this run records no encoder for photographs; "
            "give features made as the run's own were."
        )
    names, features, notes = read_photographs(path, record, device, progress, confine)
    return NewSamples(names, range(1, len(names) + 1), features, notes=tuple(notes))
