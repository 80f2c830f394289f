"""Samples from a table, from arrays or from a file of texts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslcore.datasets.choices import Column, Reading
from zslcore.datasets.names import Names, title_words, whole_number
from zslcore.datasets.readers import bundles, delimited, plain, suspects, titles, totals
from zslcore.datasets.readers.arrays import TEXT, matrix, texts
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.columns import Survey
from zslcore.datasets.readers.tables import Table, read_table
from zslcore.errors import ZslError

_ARRAYS = {"labels": "class", "split": "split", "names": "sample", "images": "image", "texts": "text"}  # array: column
_FLAGS = ("train", "test")
_FEW_FEATURES = 16  # fewer numbers beside a text are more likely its length or a rating than its features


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
    _suspect_features(survey, labels, split, classes)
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
    """Take the first column of different words, such as file names, for the samples' names."""
    for column in survey.open_text():
        cells = survey.table.columns[column].tolist()
        if all(cells) and len(set(cells)) == len(cells) and max(map(len, cells)) < 200:
            survey.settle(column, "sample")
            return


def _split(survey: Survey) -> list[str] | None:
    return survey.words("split", titles.split_named, _FLAGS, "train or test or unused")


def _suspect_features(
    survey: Survey, labels: list[str] | None, split: list[str] | None, classes: Classes | None
) -> None:
    """Look for columns that number the rows, give the class away or mark the split."""
    table = survey.table
    survey.suspect_titles(titles.ABOUT_SPLIT, "may mark the split")
    by_class = _groups(labels) if labels else None
    if by_class and labels and classes and classes.roles is not None and not split:
        lookup = Names([name for name, role in zip(classes.names, classes.roles, strict=True) if role != "seen"], "")
        is_unseen = {label: lookup.has(label) for label in set(labels)}
        unseen = np.array([is_unseen[label] for label in labels])
        survey.suspect(lambda cells: by_class.split_by(cells, unseen), "may mark the split")
        for column in [column for column in survey.reasons if table.columns[column].dtype == TEXT]:
            if column not in survey.doubts and by_class.split_by(table.columns[column], unseen):
                survey.doubt(column, "ignore", "may mark the split")
    survey.suspect_beside_vectors()
    survey.suspect_counters()

    def named_as_label(column: int) -> bool:
        return bool(titles.ABOUT_CLASS.intersection(title_words(survey.titles[column])))

    if by_class:
        survey.suspect(by_class.counted_by, "numbers the rows of each class")
        survey.suspect(by_class.given_away_by, "gives the class away", named_as_label)
    survey.suspect_titles(titles.ABOUT_CLASS, "may be a label")
    if split:
        survey.suspect(_groups(split).given_away_by, "gives the split away")
    if survey.find("text") is not None and len(survey.values) < _FEW_FEATURES:
        for column in survey.unconfirmed():
            survey.doubt(column, "ignore", "would be used in place of the texts")


def _groups(cells: list[str]) -> suspects.Groups:
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))} | {"": -1}
    return suspects.Groups(np.array([numbers[cell] for cell in cells]))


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


def read_sample_file(path: Path, reading: Reading | None = None, classes: Classes | None = None) -> Samples:
    """Read the samples in one file."""
    return from_table(sample_table(path, reading or Reading()), classes)
