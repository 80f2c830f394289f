"""The table of classes, and swapping its vectors into a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.dataset import EDITED, ROLES, Dataset
from zslcore.datasets.names import Names, suggestion
from zslcore.datasets.readers.numeric import numbers
from zslcore.datasets.readers.tables import Table
from zslcore.errors import ZslError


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

    def called(self, name: str) -> str:
        """Return what results call these vectors: ``name``, and the table's own word on how it was made."""
        return f"{name.removesuffix(EDITED).rstrip(', ')}, {EDITED}" if self.edited else name

    def describing(self, dataset: Dataset) -> dict[str, str]:
        """Return the descriptions of the classes that a dataset kept."""
        return {name: self.descriptions[name] for name in dataset.classes} if self.descriptions else {}


def read_classes(table: Table) -> Classes:
    """Read the columns ``class``, ``role`` and ``description``; the numeric ones are the attributes."""
    names = table.require("class")
    limits.within(len(names), limits.CLASSES, table.name, "classes")
    roles = table.choices("role", ROLES)
    descriptions = table.take("description")
    edited = any(EDITED in str(cells[0]) for cells in table.columns)
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise ZslError(f"{table.at(row)} has no class name; write one or remove the row.")
        if roles and not roles[row]:
            raise ZslError(f"{table.at(row)}: class {name!r} has no role; write {' or '.join(ROLES)}.")
        if (earlier := first.setdefault(name, row)) != row:
            twice = f"both {roles[earlier]} and {roles[row]}" if roles and roles[earlier] != roles[row] else "repeated"
            raise ZslError(f"{table.at(row)}: class {name!r} is {twice} (see row {table.rows[earlier]}); keep one row.")
    found = numbers(table, np.array(roles) != "unrelated" if roles else None)
    return Classes(
        owner=table.name,
        names=tuple(names),
        vectors=found.values,
        attributes=found.names,
        roles=np.array(roles) if roles else None,
        descriptions=dict(zip(names, descriptions, strict=True)) if descriptions else None,
        notes=found.notes,
        edited=edited,
    )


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
    )
