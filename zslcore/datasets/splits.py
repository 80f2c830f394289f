"""Deciding which classes are unseen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.names import Names, listed
from zslcore.datasets.readers.classes import Classes, rows_for
from zslcore.errors import ZslError

#: Class names, as a list or separated by commas; or a number to draw: 8, ``"random:8"`` or ``"random:8:SEED"``.
Unseen = Sequence[str] | str | int


def ask_for_unseen(classes: Sequence[str]) -> NoReturn:
    """Say that the user must pick the unseen classes."""
    raise ChoiceNeeded(
        "Nothing says which classes are unseen; add a role column to the classes, "
        f"name some with --unseen (from {listed(classes, 3)}) or draw them with --unseen random:COUNT.",
        "Which classes are unseen?",
        "unseen",
        classes,
    )


def storable(unseen: Unseen) -> list[str] | str:
    """Return ``unseen`` as a JSON value with the same meaning."""
    if isinstance(unseen, int | np.integer):
        return f"random:{unseen}"
    return unseen if isinstance(unseen, str) else [str(name) for name in unseen]


def choose_unseen(dataset: Dataset, unseen: Unseen) -> Dataset:
    """Return a copy with the named or drawn classes unseen. A class without labelled samples is always unseen."""
    unseen = storable(unseen)
    lookup = Names(dataset.classes, "the dataset")
    empty = np.setdiff1d(np.flatnonzero(dataset.roles != "unrelated"), dataset.labels[dataset.train | dataset.test])
    if isinstance(unseen, str) and unseen.startswith("random:"):
        if not (drawn := re.fullmatch(r"random:(\d{1,9})(?::(\d{1,18}))?", unseen)):
            raise ZslError(
                f"{unseen!r} does not say how many classes to draw; write random:COUNT or random:COUNT:SEED."
            )
        chosen = dataset.with_random_split(int(drawn[2] or 0), int(drawn[1]) + len(empty))
    else:
        if isinstance(unseen, str):
            unseen = [unseen] if lookup.has(unseen) else [name.strip() for name in unseen.split(",") if name.strip()]
        named = [lookup.find(name, "Unseen classes", "correct the name") for name in unseen]
        for position in named:
            if dataset.roles[position] == "unrelated":
                raise ZslError(f"Class {dataset.classes[position]!r} is unrelated and has no vector; choose another.")
        empty = np.setdiff1d(empty, named)
        if not len(named) + len(empty):
            raise ZslError("No class is named as unseen; name at least one.")
        chosen = dataset.with_unseen([*named, *empty], "chosen classes")
    if len(empty):
        note = f"Classes without labelled samples are unseen too: {listed(dataset.classes[c] for c in empty)}."
        chosen = replace(chosen, notes=(*chosen.notes, note))
    return chosen


def with_roles(dataset: Dataset, table: Classes, split_name: str) -> Dataset:
    """Return a copy whose classes have the roles in another table."""
    if table.roles is None:
        raise ZslError(f"{table.owner} has no 'role' column; a split is a table of class and role, or a .mat file.")
    rows = rows_for(dataset.classes, dataset.roles, table)
    roles = np.full(len(dataset.classes), "unrelated")
    roles[list(rows)] = table.roles[list(rows.values())]
    return replace(dataset.with_unseen(np.flatnonzero(roles != "seen"), split_name), roles=roles)


def with_fold(dataset: Dataset, fold: int, folds: int, split_name: str) -> Dataset:
    """Return a copy in which one of ``folds`` disjoint, seeded groups of classes is unseen. They count from 1."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(dataset.roles != "unrelated"))
    return dataset.with_unseen(np.array_split(order, folds)[fold - 1], split_name)
