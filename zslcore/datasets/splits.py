"""Deciding which classes are unseen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.names import Names, join_list, listed, split_list
from zslcore.datasets.readers.classes import Classes, rows_for
from zslcore.errors import ZslError

#: Class names, as a list or between commas; ``"all"``; or a number to draw: 8, ``"random:8"`` or ``"random:8:SEED"``.
Unseen = Sequence[str] | str | int


def ask_for_unseen(classes: Sequence[str]) -> NoReturn:
    """Say that the user must pick the unseen classes."""
    raise ChoiceNeeded(
        "Nothing says which classes are unseen; add a role column to the classes, "
        f"name some with --unseen (from {listed(classes, 3)}, or all) or draw them with --unseen random:COUNT.",
        "Which classes are unseen?",
        "unseen",
        classes,
    )


def storable(unseen: Unseen) -> list[str] | str:
    """Return ``unseen`` as a JSON value with the same meaning."""
    if isinstance(unseen, int | np.integer):
        return f"random:{unseen}"
    if isinstance(unseen, str):
        return unseen
    names = [str(name) for name in unseen]
    spelled = join_list(names)
    return names if spelled == ",".join(names) else spelled  # a command joins a list with commas


def choose_unseen(dataset: Dataset, unseen: Unseen) -> Dataset:
    """Return a copy with the named or drawn classes unseen. A class without labelled samples is always unseen."""
    unseen = storable(unseen)
    empty = np.setdiff1d(np.flatnonzero(dataset.roles != "unrelated"), dataset.labels[dataset.train | dataset.test])
    if isinstance(unseen, str) and is_drawn(unseen):
        if not (drawn := re.fullmatch(r"random:(\d{1,9})(?::(\d{1,18}))?", unseen)):
            raise ZslError(
                f"{unseen!r} does not say how many classes to draw; write random:COUNT or random:COUNT:SEED."
            )
        chosen = dataset.with_random_split(int(drawn[2] or 0), int(drawn[1]) + len(empty))
    else:
        named = named_positions(unseen, dataset.classes, dataset.roles)
        empty = np.setdiff1d(empty, named)
        if not len(named) + len(empty):
            raise ZslError("No class is named as unseen; name at least one.")
        chosen = dataset.with_unseen([*named, *empty], "chosen classes")
    if len(empty) and "seen" in chosen.roles:
        note = f"Classes without labelled samples are unseen too: {listed(dataset.classes[c] for c in empty)}."
        chosen = replace(chosen, notes=(*chosen.notes, note))
    return chosen


def is_drawn(unseen: Unseen) -> bool:
    """Say whether ``unseen`` asks for a random draw, and does not name classes."""
    return isinstance(unseen, int | np.integer) or (isinstance(unseen, str) and unseen.startswith("random:"))


def named_positions(unseen: Sequence[str] | str, classes: Sequence[str], roles: np.ndarray) -> list[int]:
    """Return the positions of the classes that ``unseen`` names."""
    lookup = Names(classes, "the dataset")
    if isinstance(unseen, str):
        if unseen.lower() == "all" and not lookup.has(unseen):
            return np.flatnonzero(roles != "unrelated").tolist()
        unseen = [unseen] if lookup.has(unseen) else split_list(unseen)
    named = [lookup.find(name, "Unseen classes", "correct the name") for name in unseen]
    for position in named:
        if roles[position] == "unrelated":
            raise ZslError(f"Class {classes[position]!r} is unrelated and has no vector; choose another.")
    return named


def with_roles(dataset: Dataset, table: Classes, split_name: str) -> Dataset:
    """Return a copy whose classes have the roles in another table."""
    if table.roles is None:
        raise ZslError(f"{table.owner} has no 'role' column; a split is a table of class and role, or a .mat file.")
    rows = rows_for(dataset.classes, dataset.roles, table)
    roles = np.full(len(dataset.classes), "unrelated")
    roles[list(rows)] = table.roles[list(rows.values())]
    split = dataset.with_unseen(np.flatnonzero(roles != "seen"), split_name)
    return split.unlisting(np.flatnonzero(roles == "unrelated"), split_name)


def with_fold(dataset: Dataset, fold: int, folds: int, split_name: str) -> Dataset:
    """Return a copy in which one of ``folds`` disjoint, seeded groups of classes is unseen. They count from 1."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(dataset.roles != "unrelated"))
    return dataset.with_unseen(np.array_split(order, folds)[fold - 1], split_name, keep_labels=False)
