"""A few labels for test samples, which make them training samples."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from zslcore.datasets.choices import Reading
from zslcore.datasets.dataset import NONE_OF_THESE, Dataset
from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.names import Names, key, listed, whole_number
from zslcore.datasets.readers.arrays import TEXT, texts
from zslcore.datasets.readers.tables import Table, from_frame, read_table
from zslcore.errors import ZslError

if TYPE_CHECKING:
    import pandas as pd

Labels: TypeAlias = "AnyPath | Mapping[Any, Any] | pd.DataFrame | pd.Series"


def with_labels(dataset: Dataset, labels: Labels) -> Dataset:
    """See ``Dataset.with_labels``. A sample that is labelled as unrelated, or as none of these, is left out."""
    path = existing(labels) if isinstance(labels, str | PathLike) else None
    table = read_table(path, Reading(dataset.source.get("encoding"))) if path else _as_table(labels)
    if table is None:
        return dataset
    given = _read(dataset, table)
    rows, classes = np.array(list(given), dtype=int), np.array(list(given.values()), dtype=int)
    usable = np.append(dataset.roles, "unrelated")[classes] != "unrelated"

    known, train, test = dataset.labels.copy(), dataset.train.copy(), dataset.test.copy()
    known[rows], train[rows], test[rows] = classes, usable, False
    notes = dataset.notes
    if not usable.all():
        notes += (f"{table.name}: samples that belong to no listed class are left out ({(~usable).sum():,}).",)
    labelled = replace(dataset, labels=known, train=train, test=test, notes=notes)
    if path and dataset.source and "labels" not in dataset.source:
        return labelled.opened_from({**dataset.source, "labels": str(path)})
    return labelled


def _as_table(labels: Any) -> Table | None:
    name = "the labels"
    if not len(labels):
        return None
    if hasattr(labels, "columns"):
        return from_frame(labels, name)
    entries = [(*(sample if isinstance(sample, tuple) else (sample, None)), label) for sample, label in labels.items()]
    columns = [np.array(texts(list(cells), name), dtype=TEXT) for cells in zip(*entries, strict=True)]
    return Table(name, ["sample", "row", "class"], columns, range(1, len(entries) + 1))


def _read(dataset: Dataset, table: Table) -> dict[int, int]:
    """Return the class, or -1 for none, of each sample that the table labels, both as positions."""
    samples, classes = table.require("sample"), table.require("class")
    rows = table.named("row") or [""] * len(samples)
    filled = [entry for entry, label in enumerate(classes) if label]
    finder, lookup = _Samples(dataset), Names(dataset.classes, "the dataset")
    if unknown := [repr(samples[entry]) for entry in filled if not finder.called(samples[entry])]:
        example = dataset.identify(np.flatnonzero(dataset.test)[:1])["sample"].tolist()
        raise ZslError(
            f"{table.name}: the dataset has no sample {listed(unknown)}; "
            f"name samples as the predictions do, such as {listed(map(repr, example))}."
        )
    given: dict[int, int] = {}
    for entry in filled:
        where, name = table.at(entry), classes[entry]
        position = finder.find(samples[entry], rows[entry], where)
        name = name if lookup.has(name) else whole_number(name) or name
        label = -1 if key(name) == key(NONE_OF_THESE) and not lookup.has(name) else lookup.find(name, where)
        if given.setdefault(position, label) != label:
            raise ZslError(f"{where}: sample {samples[entry]!r} has two different classes; keep one.")
        if dataset.train[position] and dataset.labels[position] != label:
            own = dataset.classes[dataset.labels[position]]
            raise ZslError(
                f"{where}: {samples[entry]!r} is a training sample of class {own!r}; correct it in the data."
            )
    return given


class _Samples:
    """Finds a sample by what ``Dataset.identify`` says of it."""

    def __init__(self, dataset: Dataset) -> None:
        identity = dataset.identify(np.arange(len(dataset.labels)))
        self.rows, self.test = identity["row"], dataset.test
        self.by_name: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(identity["sample"].tolist()):
            self.by_name[str(name).strip()].append(position)

    def called(self, name: str) -> list[int]:
        """List the samples of this name. A spreadsheet may have written 7 as 7.0."""
        return self.by_name.get(name) or self.by_name.get(whole_number(name), [])

    def find(self, name: str, row: str, where: str) -> int:
        """Return the position of the one sample with this name and, if it is given, this row."""
        named = self.called(name)
        rows = listed(str(self.rows[position]) for position in named)
        found = [position for position in named if not row or str(self.rows[position]) == whole_number(row)]
        if not found:
            raise ZslError(f"{where}: sample {name!r} is in row {rows} of the data, not in row {row}; correct the row.")
        found = [position for position in found if self.test[position]] or found
        if len(found) > 1:
            raise ZslError(f"{where}: several samples are named {name!r} (rows {rows}); say which in a column 'row'.")
        return found[0]
