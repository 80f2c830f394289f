"""Samples from a table, from arrays or from a file of texts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslcore.datasets.choices import Column, Reading
from zslcore.datasets.names import Names, whole_number
from zslcore.datasets.readers import bundles, delimited, numeric, plain, titles, totals
from zslcore.datasets.readers.arrays import TEXT, matrix, texts
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.columns import Survey
from zslcore.datasets.readers.tables import Table, read_table
from zslcore.datasets.readers.vetting import vet_features
from zslcore.errors import ZslError

_ARRAYS = {"labels": "class", "split": "split", "names": "sample", "images": "image", "texts": "text"}  # array: column
_FLAGS = ("train", "test")


@dataclass(frozen=True)
class Samples:
    """(N, D) features and what is said about each sample. ``table`` says where a row is, for messages.

    Texts that are still to be encoded have features of width 0. ``split`` is ``train``, ``val``, ``test``, ``unused``
    or empty.
    """

    table: Table
    features: np.ndarray
    labels: list[str] | None
    split: list[str] | None
    names: list[str] | None
    images: list[str] | None
    texts: list[str] | None = None
    notes: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()


def from_table(table: Table, classes: Classes | None = None) -> Samples:
    """Read a table of samples. The ``classes``, if they are known, help to tell what its columns are."""
    survey = survey_samples(table, classes)
    table, labels = survey.table, survey.cells("class")
    if labels is None and classes and classes.roles is not None and "seen" in classes.roles and not survey.doubts:
        raise survey.lacking("class")
    split = _split(survey)
    survey.read_numbers()
    for row in (len(table.rows) - 1, 0):
        if not (labels and _is_class(labels[row], classes)) and totals.sums_up(survey.values, row):
            return from_table(totals.without_totals(table, [row]), classes)
    vet_features(survey, labels, split, classes)
    survey.conclude()
    if not survey.values and survey.find("text") is None:
        remedy = "add one column a feature, or name a column of texts with --columns NAME=text"
        raise survey.question(f"{table.name} has no numeric columns", remedy)
    return gathered(survey, *survey.matrix(), split)


def survey_samples(table: Table, classes: Classes | None = None, features: frozenset[int] = frozenset()) -> Survey:
    """Find the columns that say what a sample is, in a table without its totals. ``features`` are known already."""
    survey = Survey(table, "samples")
    for column in features:
        survey.settle(column, "feature")
    survey.by_title("split", titles.SPLIT)
    survey.by_title("image", titles.IMAGE)
    survey.by_title("text", ("text",))
    survey.by_title("text", titles.TEXT, survey.open_text())
    survey.by_title("class", ("class",))
    survey.by_title("sample", titles.SAMPLE)
    if survey.find("class") is None:
        _find_labels(survey, classes)
    survey.by_words("split", titles.split_named, _FLAGS)
    if survey.find("sample") is None and survey.find("image") is None:
        _find_names(survey)

    labels = survey.cells("class")
    naming = {0, survey.find("class"), survey.find("sample")} - {survey.find("text")}
    called = totals.called_total(table, (column for column in naming if column is not None))
    if rows := [row for row in called if not (labels and _is_class(labels[row], classes))]:
        return survey_samples(totals.without_totals(table, rows), classes, features)
    return survey


def _is_class(label: str, classes: Classes | None) -> bool:
    """Say whether a row's label makes it a sample for certain."""
    if classes is None:
        return bool(label) and not titles.is_total(label)
    return bool(label) and (bool(whole_number(label)) or Names(classes.names, classes.owner).has(label))


def _find_labels(survey: Survey, classes: Classes | None) -> None:
    """Find the labels in a table that has no column named ``class``."""
    table, worded = survey.table, survey.open_text()
    naming = []
    if classes:
        lookup = Names(classes.names, classes.owner)
        for column in worded:
            filled = table.columns[column][table.columns[column] != ""][:200].tolist()
            if filled and np.mean([lookup.has(cell) for cell in filled]) >= 0.8:
                naming.append(column)
    survey.by_title("class", titles.CLASS, naming)
    if survey.find("class") is None and len(naming) == 1 and not table.header[naming[0]]:
        survey.settle(naming[0], "class")
    elif survey.find("class") is None and naming:
        survey.doubt(naming[0], "class", "holds class names")
    else:
        titled = [column for column in survey.open() if survey.keys[column] in titles.CLASS]
        if "x" in survey.keys and not table.of_arrays:  # then y is a coordinate
            titled = [column for column in titled if survey.keys[column] != "y"]
        fitting = [column for column in titled if column in worded or _holds_whole_numbers(table, column)]
        survey.by_title("class", titles.CLASS, fitting)


def _holds_whole_numbers(table: Table, column: int) -> bool:
    return table.columns[column].ndim == 1 and all(whole_number(cell) for cell in set(table.cells(column)) if cell)


def _find_names(survey: Survey) -> None:
    """Take the first column of different words, such as file names, for the samples' names.

    Beside texts, different whole numbers serve too, in the first column or under a title such as ``Ticket ID``.
    """
    table, has_texts = survey.table, survey.find("text") is not None
    for column in survey.open():
        may_identify = has_texts and (column == 0 or titles.IDENTIFIER.fullmatch(table.header[column]))
        if may_identify and _holds_whole_numbers(table, column) and _all_different(table.cells(column)):
            survey.settle(column, "sample", "is read as the samples' names")
            return
    for column in survey.open_text():
        cells = table.columns[column].tolist()
        if _all_different(cells) and max(map(len, cells)) < 200 and not numeric.hides_vectors(table.columns[column]):
            survey.settle(column, "sample")
            return


def _all_different(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _split(survey: Survey) -> list[str] | None:
    return survey.words("split", titles.split_of, _FLAGS, "train or test or unused")


def gathered(
    survey: Survey, features: np.ndarray, feature_names: tuple[str, ...] = (), split: list[str] | None = None
) -> Samples:
    """Return the samples of a finished survey."""
    table, images, written = survey.table, survey.cells("image"), survey.cells("text")
    names = survey.cells("sample") or images
    if written and not features.shape[1] and not all(written):
        raise ZslError(f"{table.at(written.index(''))} has no text; write one or remove the row.")
    return Samples(
        table=table,
        features=features,
        labels=survey.cells("class"),
        split=split,
        names=[name or str(row + 1) for row, name in enumerate(names)] if names else None,
        images=images,
        texts=written,
        notes=survey.notes(),
        feature_names=feature_names if table.titled and not table.of_arrays else (),
        columns=survey.columns(),
    )


def from_lists(name: str, features: object, **lists: object) -> Samples:
    """Gather features with any of ``labels``, ``split``, ``names``, ``images`` and ``texts``, one entry a sample."""
    values = matrix(features, f"The features in {name}")
    columns = list_columns(name, values.shape, **lists)
    survey = Survey(Table(name, list(columns), list(columns.values()), range(1, len(values) + 1)), "samples")
    for column, role in enumerate(columns):
        survey.settle(column, role)
    return gathered(survey, values, split=_split(survey))


def list_columns(name: str, shape: tuple[int, ...], **lists: object) -> dict[str, np.ndarray]:
    """Return the lists that go with features of this ``shape`` as columns of text, by their titles."""
    columns = {}
    for array, entries in lists.items():
        if entries is not None:
            cells = texts(entries, f"The {array} in {name}")
            if len(cells) != shape[0]:
                raise ZslError(
                    f"There are {len(cells):,} entries of {array} in {name} but features of shape {shape}; "
                    "give one row and one entry a sample."
                )
            columns[_ARRAYS[array]] = np.array(cells, dtype=TEXT)
    return columns


def sample_table(path: Path, reading: Reading, *, prose: bool = False) -> Table:
    """Read a table, a file of arrays, or a text file with one sample a line, which ``prose`` says to expect."""
    suffix = path.suffix.lower()
    if suffix in (*bundles.SUFFIXES, *bundles.PICKLES):
        return bundles.as_table(bundles.read_arrays(path, reading), path.name, reading)
    if suffix == ".txt" and not delimited.holds_table(path, reading, by_numbers=not prose):
        plain.check_size(path)
        lines = {number: line.strip() for number, line in enumerate(plain.lines(path, reading.encoding), 1)}
        rows = [number for number, line in lines.items() if line]
        return Table(path.name, ["text"], [np.array([lines[row] for row in rows], dtype=TEXT)], rows, reading)
    return read_table(path, reading)
