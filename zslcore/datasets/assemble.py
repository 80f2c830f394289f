"""Joining classes and samples into a ``Dataset``."""

from dataclasses import replace
from itertools import compress

import numpy as np

from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import UNLABELLED, Dataset
from zslcore.datasets.names import Names, key, listed, whole_number
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.samples import Samples
from zslcore.datasets.readers.tables import Table
from zslcore.datasets.splits import ask_for_unseen
from zslcore.errors import ZslError, first_true


def assemble(name: str, classes: Classes, samples: Samples, *, will_choose: bool = False) -> Dataset:
    """Match the samples to the classes and settle the split.

    Without roles, the classes that have training samples are seen. If the caller ``will_choose`` the unseen classes,
    the roles are only a start.
    """
    if len(classes.names) != len(classes.vectors):
        raise ZslError(f"There are {len(classes.names)} class names for {len(classes.vectors)} class vectors.")
    labels, notes = _labels(classes, samples)
    if not will_choose:
        classes, labels = _without_empty(classes, labels)
    split = np.array(samples.split or [""] * len(labels), dtype="U6")
    roles = _roles(classes, labels, split, will_choose) if classes.roles is None else classes.roles
    sample_roles = np.append(roles, "unlabelled")[labels]
    seen = sample_roles == "seen"
    if (validation := split == "val").any():
        split[validation] = np.where(seen[validation], "train", "test")
        notes += (f"{samples.table.name}: the val rows of seen classes are used for training, and any others to test.",)
    _check_split(samples.table, split, sample_roles)

    train = (split == "train") | (seen & (split == ""))
    if labelled := int((train & ~seen).sum()):
        notes += (f"{samples.table.name}: {labelled:,} samples of unseen classes are for training, and not scored.",)
    return Dataset(
        name=name,
        features=samples.features,
        labels=labels,
        classes=classes.names,
        roles=roles,
        class_vectors=classes.vectors,
        attribute_names=classes.attributes,
        train=train,
        test=~train & (split != "unused"),
        sample_names=samples.names,
        vectors_name=classes.called("attributes"),
        feature_names=samples.feature_names,
        notes=classes.notes + samples.notes + notes,
        texts=samples.texts,
        file_rows=samples.table.rows,
        columns=classes.columns + samples.columns,
    )


def _roles(classes: Classes, labels: np.ndarray, split: np.ndarray, will_choose: bool) -> np.ndarray:
    """Return the roles that the samples imply for classes that have none."""
    trained = np.isin(np.arange(len(classes.names)), labels[split == "train"])
    if not trained.any() and ((labels == UNLABELLED) | (split != "")).all() and not will_choose:
        return np.full(len(classes.names), "unseen")
    roles = np.where(trained | (not trained.any()), "seen", "unseen")
    if "unseen" not in roles and not will_choose:
        ask_for_unseen(classes.names)
    return roles


def _check_split(table: Table, split: np.ndarray, sample_roles: np.ndarray) -> None:
    if (row := first_true((split == "train") & (sample_roles == "unlabelled"))) is not None:
        raise ZslError(f"{table.at(row)} is for training but has no class; name its class or mark it as test.")
    if (row := first_true((split == "train") & (sample_roles == "unrelated"))) is not None:
        raise ZslError(f"{table.at(row)} is for training, but its class is unrelated; mark the sample as test.")
    seen = sample_roles == "seen"
    if (split[seen] == "train").any() and (row := first_true(seen & (split == ""))) is not None:
        raise ZslError(f"{table.at(row)} is of a seen class but has no split; write train or test.")


def _labels(classes: Classes, samples: Samples) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return each sample's class as a position, and a note if numbers had to be interpreted."""
    if samples.labels is None:
        if classes.roles is not None and "seen" in classes.roles:
            raise ZslError(f"There are no labels in {samples.table.name}; add 'labels', one class name a sample.")
        return np.full(len(samples.features), UNLABELLED, dtype=np.int64), ()
    lookup = Names(classes.names, classes.owner)
    first_rows = {label: row for row, label in reversed(list(enumerate(samples.labels)))}
    named = [label for label in first_rows if lookup.has(label) or not _says_unknown(label)]
    positions = dict.fromkeys(first_rows, UNLABELLED)
    notes: tuple[str, ...] = ()
    by_number = {whole_number(name): place for place, name in enumerate(classes.names) if whole_number(name)}
    if named and all(map(whole_number, named)) and not by_number:
        numbering, note = _numbering(classes, {whole_number(label) for label in named}, samples.table.name)
        by_number, notes = numbering, (note,)
    for label in sorted(named, key=first_rows.__getitem__):
        if not lookup.has(label) and whole_number(label) in by_number:
            positions[label] = by_number[whole_number(label)]
        else:
            positions[label] = lookup.find(
                label, samples.table.at(first_rows[label]), "give it a row and a vector there"
            )
    return np.array([positions[label] for label in samples.labels], dtype=np.int64), notes


def _says_unknown(label: str) -> bool:
    return key(label) in ("", "nan", "na", "n/a", "#n/a", "null", "<na>") or whole_number(label) == "-1"


def _numbering(classes: Classes, numbers: set[str], where: str) -> tuple[dict[str, int], str]:
    """Return the class of each whole-number label: by the table's own numbers, or else its rows from 0 or from 1."""
    count = len(classes.names)
    own = dict.fromkeys(classes.numberings, f"the numbers of the classes in {classes.owner}")
    by_row = {
        tuple(map(str, range(first, first + count))): f"rows of {classes.owner}, from {first}" for first in (0, 1)
    }
    ways = {cells: how for cells, how in own.items() if numbers <= set(cells)}
    ways = ways or {cells: how for cells, how in by_row.items() if numbers <= set(cells)}
    if len(ways) > 1 and classes.roles is not None:  # a seen class has samples
        seen = classes.roles == "seen"
        ways = {cells: how for cells, how in ways.items() if set(compress(cells, seen)) <= numbers} or ways
    if len(ways) != 1:
        span = f"{min(map(int, numbers))} to {max(map(int, numbers))}"
        problem = f"could be {' or '.join(ways.values())}" if ways else f"do not fit its {count} classes"
        raise ZslError(
            f"The labels in {where} are numbers ({span}) that {problem}; "
            f"write class names, or give each class its number in a column 'id' of {classes.owner}."
        )
    ((cells, how),) = ways.items()
    return {number: place for place, number in enumerate(cells)}, f"{where}: the labels are read as {how}."


def _without_empty(classes: Classes, labels: np.ndarray) -> tuple[Classes, np.ndarray]:
    """Leave out, with a note, the seen classes that have no samples: a table may list more than were collected."""
    if classes.roles is None:
        return classes, labels
    kept = (classes.roles != "seen") | np.isin(np.arange(len(classes.names)), labels)
    if kept.all():
        return classes, labels
    note = f"Seen classes without samples are left out: {listed(compress(classes.names, ~kept))}."
    fewer = replace(
        classes,
        names=tuple(compress(classes.names, kept)),
        vectors=classes.vectors[kept],
        roles=classes.roles[kept],
        notes=(*classes.notes, note),
    )
    return fewer, np.append(np.cumsum(kept) - 1, UNLABELLED)[labels]


def require_vectors(dataset: Dataset, owner: str) -> None:
    """Refuse a dataset whose classes have no vectors."""
    if not dataset.attribute_names:
        raise ChoiceNeeded(
            f"{owner} has no numeric columns; add one column an attribute, or use --class-vectors names.",
            f"{owner} gives the classes no attributes. What should describe them?",
            "class_vectors",
            ["names"],
            examples={"names": "Their names, encoded by a language model"},
        )
