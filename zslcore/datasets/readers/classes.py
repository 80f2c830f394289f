"""The table of classes, and swapping its vectors into a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.choices import Column
from zslcore.datasets.dataset import EDITED, ROLES, Dataset
from zslcore.datasets.encoded import without_names
from zslcore.datasets.names import Names, suggestion, whole_number
from zslcore.datasets.readers import suspects, titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.datasets.readers.columns import Survey
from zslcore.datasets.readers.tables import Table
from zslcore.datasets.readers.totals import sums_up, without_totals
from zslcore.errors import ZslError

_FLAGS = ("seen", "unseen")
_SURE_CLASSES = 20  # among fewer, an attribute could follow the roles by chance


@dataclass(frozen=True)
class Classes:
    """Class names with their (C, A) vectors. ``owner`` is what messages call the table; ``roles`` may be unknown."""

    owner: str
    names: tuple[str, ...]
    vectors: np.ndarray
    attributes: tuple[str, ...]
    roles: np.ndarray | None = None
    descriptions: Mapping[str, str] | None = None
    notes: tuple[str, ...] = ()
    edited: bool = False  # whether the table says that it was edited with the test labels in view
    numberings: tuple[tuple[str, ...], ...] = ()  # numbers that the table gives its classes, such as an id
    columns: tuple[Column, ...] = ()

    def called(self, name: str) -> str:
        """Return what results call these vectors: ``name``, and the table's own word on how it was made."""
        return f"{name.removesuffix(EDITED).rstrip(', ')}, {EDITED}" if self.edited else name

    def describing(self, dataset: Dataset) -> dict[str, str]:
        """Return the descriptions of the classes that a dataset kept."""
        return {name: self.descriptions[name] for name in dataset.classes} if self.descriptions else {}


def read_classes(table: Table) -> Classes:
    """Read the columns ``class``, ``role`` and ``description``; the numeric ones are the attributes."""
    limits.within(len(table.rows), limits.CLASSES, table.name, "classes")
    survey = Survey(table, "classes")
    survey.by_title("role", ("role", "roles"))
    survey.by_title("description", ("description", "descriptions"))
    survey.by_title("class", ("class",))
    survey.by_words("role", titles.role_named, _FLAGS)
    _find_names(survey)
    names = survey.cells("class") or []
    if totals := _total_rows(survey, names):
        return read_classes(without_totals(table, totals))
    roles = survey.words("role", titles.role_named, _FLAGS, " or ".join(ROLES))
    _check_rows(table, names, roles)

    survey.read_numbers(np.array(roles) != "unrelated" if roles else None)
    if titles.is_total(names[-1]) and sums_up(survey.values, len(names) - 1):
        return read_classes(without_totals(table, [len(names) - 1]))
    _suspect_attributes(survey, roles)
    survey.conclude()
    vectors, attributes = survey.matrix()
    descriptions = survey.cells("description")
    return Classes(
        owner=table.name,
        names=tuple(names),
        vectors=vectors,
        attributes=attributes,
        roles=np.array(roles) if roles else None,
        descriptions=dict(zip(names, descriptions, strict=True)) if descriptions else None,
        notes=survey.notes(),
        edited=any(EDITED in str(cells[0]) for cells in table.columns),
        numberings=_numberings(survey),
        columns=survey.columns(),
    )


def _find_names(survey: Survey) -> None:
    """Find the class names in a table that has no column named ``class``."""
    if survey.find("class") is not None:
        return
    table, worded = survey.table, survey.open_text()
    survey.by_title("class", ("classname", "name", *titles.CLASS, "names", "word"), worded)
    worded = [column for column in worded if (table.columns[column] != "").any()]
    if survey.find("class") is None and worded and (len(worded) == 1 or not table.header[worded[0]]):
        survey.settle(worded[0], "class")
    survey.by_title("class", ("classname", "classid", "label"))
    if survey.find("class") is None and table.titled and not table.header[0] and 0 in survey.open():
        survey.settle(0, "class")
    if survey.find("class") is None:
        raise survey.lacking("class")


def _total_rows(survey: Survey, names: list[str]) -> list[int]:
    """List the rows that are called Total or the like and, unlike the classes, have no role."""
    column = survey.find("role", *_FLAGS)
    roles = [] if column is None else survey.table.cells(column)
    return [row for row, role in enumerate(roles) if not role and titles.is_total(names[row])] if any(roles) else []


def _check_rows(table: Table, names: list[str], roles: list[str] | None) -> None:
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise ZslError(f"{table.at(row)} has no class name; write one or remove the row.")
        if roles and not roles[row]:
            raise ZslError(f"{table.at(row)}: class {name!r} has no role; write {' or '.join(ROLES)}.")
        if (earlier := first.setdefault(name, row)) != row:
            twice = f"both {roles[earlier]} and {roles[row]}" if roles and roles[earlier] != roles[row] else "repeated"
            raise ZslError(f"{table.at(row)}: class {name!r} is {twice} (see row {table.rows[earlier]}); keep one row.")


def _suspect_attributes(survey: Survey, roles: list[str] | None) -> None:
    """Look for columns of numbers that describe the table, and not the classes."""
    survey.suspect_counters()
    survey.suspect_titles(titles.ABOUT_SPLIT, "may mark the split")
    for column in survey.unconfirmed():
        if titles.ABOUT_TABLE.fullmatch(survey.keys[column]):
            survey.doubt(column, "ignore", "may number the classes or count their samples")
    if roles and len(roles) >= _SURE_CLASSES:
        by_role = suspects.Groups(np.unique(roles, return_inverse=True)[1])
        survey.suspect(by_role.given_away_by, "tells the seen classes from the unseen ones")
    survey.suspect_beside_vectors()


def _numberings(survey: Survey) -> tuple[tuple[str, ...], ...]:
    """Return the columns, such as ``id``, whose numbers the samples' labels may refer to."""
    found = []
    for column, role in survey.roles.items():
        if role == "ignore" and titles.CLASS_NUMBER.fullmatch(survey.keys[column]):
            cells = tuple(map(whole_number, survey.table.cells(column)))
            if all(cells) and len(set(cells)) == len(cells):
                found.append(cells)
    return tuple(found)


def numbered_attributes(count: int) -> tuple[str, ...]:
    """Return the titles of attributes that have no names."""
    return tuple(f"attribute {number + 1}" for number in range(count))


def checked_classes(names: Sequence[str], owner: str) -> Classes:
    """Check a list of class names, and return them without vectors."""
    return read_classes(Table(owner, ["class"], [np.array(names, dtype=TEXT)], range(1, len(names) + 1)))


def rows_for(names: tuple[str, ...], roles: np.ndarray | None, table: Classes) -> dict[int, int]:
    """Match classes, except unrelated ones, to the rows of another table by name, one row a class."""
    lookup = Names(table.names, table.owner)
    classes: dict[int, int] = {}
    for position, name in enumerate(names):
        if roles is not None and roles[position] == "unrelated":
            continue
        if not lookup.has(name):
            hint = suggestion(name, set(table.names) - set(names))
            raise ZslError(f"Class {name!r} has no row in {table.owner}{hint}; add one or correct the name.")
        row = lookup.find(name, table.owner)
        if classes.setdefault(row, position) != position:
            raise ZslError(f"Classes {names[classes[row]]!r} and {name!r} match one row of {table.owner}; add another.")
    return {position: row for row, position in classes.items()}


def vectors_for(names: tuple[str, ...], roles: np.ndarray | None, table: Classes) -> np.ndarray:
    """Return the table's vectors in the order of ``names``."""
    if not table.attributes:
        raise ZslError(f"{table.owner} has no numeric columns; add one column an attribute.")
    rows = rows_for(names, roles, table)
    vectors = np.zeros((len(names), len(table.attributes)), dtype=np.float32)
    vectors[list(rows)] = table.vectors[list(rows.values())]
    return vectors


def with_vectors(dataset: Dataset, table: Classes, vectors_name: str) -> Dataset:
    """Return a copy of the dataset whose class vectors come from the table."""
    return replace(
        dataset,
        class_vectors=vectors_for(dataset.classes, dataset.roles, table),
        attribute_names=table.attributes,
        vectors_name=table.called(vectors_name),
        notes=dataset.notes + table.notes,
        same_space=False,
        encoder=without_names(dataset.encoder),
        columns=(*(column for column in dataset.columns if column.role != "attribute"), *table.columns),
    )
