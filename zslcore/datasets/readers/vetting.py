"""Looking among the features of a table of samples for columns that are something else."""

from collections.abc import Sequence

import numpy as np

from zslcore.datasets.names import Names, title_words
from zslcore.datasets.readers import suspects, titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.columns import Survey

_FEW_FEATURES = 16  # fewer numbers beside a text are more likely its length or a rating than its features
_FEW_FLAGS = 3  # among more columns of yes and no, one could look like a split by chance
_MARKS_SPLIT, _GIVES_CLASS = "may mark the split", "gives the class away"


def vet_features(survey: Survey, labels: list[str] | None, split: list[str] | None, classes: Classes | None) -> None:
    """Leave out or doubt the columns that mark the split, number the rows or give the class away."""
    survey.suspect_titles(titles.ABOUT_SPLIT, _MARKS_SPLIT)
    if not split and labels:
        _vet_for_split_words(survey)
        _vet_for_split(survey, labels, classes)
    survey.suspect_beside_vectors()
    survey.suspect_counters()
    survey.suspect(suspects.keeps_time, "numbers the rows")
    if split:
        survey.suspect(_groups(split).given_away_by, "gives the split away")
    if labels:
        _vet_for_labels(survey, labels, split)
    survey.suspect_titles(titles.ABOUT_CLASS, "may be a label")
    survey.suspect_titles(titles.ABOUT_IDENTITY, "may be an identifier")
    if survey.find("text") is not None and len(survey.values) < _FEW_FEATURES:
        for column in survey.unconfirmed():
            survey.doubt(column, "ignore", "would be used in place of the texts")


def _groups(cells: Sequence[str]) -> suspects.Groups:
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))} | {"": -1}
    return suspects.Groups(np.array([numbers[cell] for cell in cells]))


def _unused_words(survey: Survey) -> list[int]:
    """List the columns of text that are at most the samples' names, and about which the user has said nothing."""
    unused = [column for column, role in survey.roles.items() if role in ("ignore", "sample")]
    unused = [column for column in unused if column not in survey.answered and column not in survey.doubts]
    return [column for column in unused if survey.table.columns[column].dtype == TEXT]


def _vet_for_split_words(survey: Survey) -> None:
    """Doubt a column that has both train and test among other words, or as folders in its paths."""
    for column in _unused_words(survey):
        cells = survey.table.columns[column]
        if (np.strings.find(np.strings.lower(cells), "train") >= 0).any():
            splits = set(map(titles.split_of, set(cells.tolist())))
            if "train" in splits and splits & {"test", "val"}:
                survey.doubt(column, "ignore" if "" in splits else "split", _MARKS_SPLIT)


def _vet_for_split(survey: Survey, labels: list[str], classes: Classes | None) -> None:
    """Doubt a column whose few values fall among the classes as those of a split do."""
    worded = {column: survey.table.columns[column] for column in _unused_words(survey) if column not in survey.values}
    flags = {
        column: cells for column, cells in (survey.unconfirmed() | worded).items() if suspects.has_few_values(cells)
    }
    unseen = _unseen_rows(labels, classes) if flags else None
    if flags and (unseen is not None or len(flags) <= _FEW_FLAGS):
        by_class = _groups(labels)
        for column, cells in flags.items():
            if by_class.split_by(cells, unseen):
                survey.doubt(column, "ignore", _MARKS_SPLIT)


def _unseen_rows(labels: list[str], classes: Classes | None) -> np.ndarray | None:
    if classes is None or classes.roles is None:
        return None
    lookup = Names([name for name, role in zip(classes.names, classes.roles, strict=True) if role != "seen"], "")
    unseen = {label for label in set(labels) if lookup.has(label)}
    return np.array([label in unseen for label in labels]) if unseen else None


def _vet_for_labels(survey: Survey, labels: list[str], split: list[str] | None) -> None:
    def named_as_label(column: int) -> bool:
        return bool(titles.ABOUT_CLASS.intersection(title_words(survey.titles[column])))

    by_class = _groups(labels)
    survey.suspect(by_class.counted_by, "numbers the rows of each class")
    survey.suspect(by_class.given_away_by, _GIVES_CLASS, named_as_label)
    if split:  # a copy of the labels may hide those of the test samples
        trained = _groups([label if part == "train" else "" for label, part in zip(labels, split, strict=True)])
        survey.suspect(lambda cells: suspects.is_whole(cells) and trained.given_away_by(cells), _GIVES_CLASS)

    for column, vectors in survey.values.items():  # as numpy.c_[X, y] makes them
        if vectors.ndim == 2 and vectors.shape[1] > 2 and column not in survey.answered:
            if suspects.is_whole(vectors[:, vectors.shape[1] // 2]):
                continue
            for end, cells in (("first", vectors[:, 0]), ("last", vectors[:, -1])):
                if suspects.is_whole(cells) and (by_class.given_away_by(cells) or suspects.counts_rows(cells)):
                    survey.doubt(column, "feature", f"has a {end} number that {_GIVES_CLASS} or counts the rows")
                    break
