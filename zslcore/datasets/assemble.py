"""Joining classes and samples into a ``Dataset``, from files or from Python."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from zslcore.datasets.dataset import UNLABELLED, Dataset
from zslcore.datasets.names import Names, listed
from zslcore.datasets.readers.arrays import matrix, text, texts
from zslcore.datasets.readers.classes import Classes, read_classes
from zslcore.datasets.readers.numeric import numbers
from zslcore.datasets.readers.samples import Samples, from_lists, from_table
from zslcore.datasets.readers.tables import TEXT, Table, from_frame
from zslcore.datasets.splits import Unseen, ask_for_unseen, choose_unseen
from zslcore.errors import ZslError, first_true


def assemble(name: str, classes: Classes, samples: Samples, *, will_choose: bool = False) -> Dataset:
    """Match the samples to the classes and settle the split.

    Without roles, a split makes the classes that have training samples seen. If the caller ``will_choose`` the unseen
    classes, the roles are only a start, and give way to the split.
    """
    if len(classes.names) != len(classes.vectors):
        raise ZslError(f"There are {len(classes.names)} class names for {len(classes.vectors)} class vectors.")
    table = samples.table
    labels = _labels(classes, samples)
    if not will_choose:
        classes, labels = _without_empty(classes, labels)
    split = np.array(samples.split or [""] * len(labels))
    trained = np.isin(np.arange(len(classes.names)), labels[split == "train"])
    roles = np.where(trained | (not trained.any()), "seen", "unseen") if classes.roles is None else classes.roles
    if will_choose:
        roles = np.where(trained & (roles == "unseen"), "seen", roles)
    elif classes.roles is None and "unseen" not in roles:
        ask_for_unseen(classes.names)

    sample_roles = np.append(roles, "unlabelled")[labels]
    seen = sample_roles == "seen"
    if (row := first_true((split == "train") & ~seen)) is not None:
        if labels[row] == UNLABELLED:
            raise ZslError(f"{table.at(row)} is for training but has no class; name its class or mark it as test.")
        raise ZslError(
            f"{table.at(row)} is for training, which makes class {classes.names[labels[row]]!r} both seen and "
            f"{sample_roles[row]}; mark the sample as test or the class as seen."
        )
    if (split[seen] == "train").any() and (row := first_true(seen & (split == ""))) is not None:
        raise ZslError(f"{table.at(row)} is of a seen class but has no split; write train or test.")
    train = seen & np.isin(split, ("train", ""))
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
        feature_names=samples.columns,
        notes=classes.notes + samples.notes,
    )


def _labels(classes: Classes, samples: Samples) -> np.ndarray:
    if samples.labels is None:
        if samples.columns:
            samples.table.require("class")
        raise ZslError(f"There are no labels in {samples.table.name}; add 'labels', one class name a sample.")
    lookup = Names(classes.names, classes.owner)
    positions = {"": UNLABELLED}
    for row, label in enumerate(samples.labels):
        if label not in positions:
            positions[label] = lookup.find(label, samples.table.at(row), "give it a row and a vector there")
    return np.array([positions[label] for label in samples.labels], dtype=np.int64)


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
        raise ZslError(f"{owner} has no numeric columns; add one column an attribute, or use --class-vectors names.")


def from_arrays(
    features: Any,
    labels: Any = None,
    class_vectors: Any = None,
    *,
    unseen: Unseen | None = None,
    classes: Any = None,
    split: Any = None,
    attribute_names: Any = None,
    sample_names: Any = None,
    name: str = "arrays",
) -> Dataset:
    """Make a dataset from arrays, tensors or data frames.

    Parameters
    ----------
    features : (N, D)
        A data frame may be laid out as ``samples.csv`` is, and then ``labels`` can be left out.
    labels : (N,)
        Class names, with None or "" for an unlabelled sample; or row numbers of ``class_vectors``, with -1.
    class_vectors : (C, A)
        An array, a mapping from names to vectors, or a data frame indexed by class or laid out as ``classes.csv`` is.
    unseen
        The unseen classes, written as ``labels`` are, or how many to draw. Not needed with roles or a ``split``.
    classes : (C,)
        The names of an array's rows; by default their numbers.
    split : (N,)
        ``train`` or ``test``.

    Examples
    --------
    >>> vectors = {"horse": [1, 0], "tiger": [0, 1], "zebra": [1, 1]}
    >>> from_arrays([[0, 1], [1, 0], [1, 1]], ["horse", "tiger", None], vectors, unseen=["zebra"])
    Dataset('arrays': 3 samples x 2 dimensions; classes: 2 seen, 1 unseen)
    """
    if class_vectors is None:
        raise ZslError("from_arrays needs class_vectors, one row a class.")
    described = _classes(class_vectors, classes, attribute_names)
    if hasattr(features, "columns") and labels is None:
        samples = from_table(from_frame(features, "the samples"))
    else:
        columns: tuple[str, ...] = ()
        if hasattr(features, "columns"):
            table = from_frame(features, "the features")
            table.take("class")
            found = numbers(table)
            features, columns = found.values, found.names
            described = replace(described, notes=described.notes + found.notes)
        labels = None if labels is None else _as_names(labels, described.names, "The labels")
        samples = from_lists("the arrays", features, labels=labels, split=split, names=sample_names)
        samples = replace(samples, columns=columns)
    # The caller may change its arrays later, and cached results rely on a dataset that stays as it is.
    described = replace(described, vectors=described.vectors.copy())
    samples = replace(samples, features=samples.features.copy())
    dataset = assemble(name, described, samples, will_choose=unseen is not None)
    require_vectors(dataset, "class_vectors")
    if unseen is None:
        return dataset
    listing = not isinstance(unseen, str | int | np.integer)
    return choose_unseen(dataset, _as_names(unseen, described.names, "unseen") if listing else unseen)


def _as_names(values: Any, classes: tuple[str, ...], what: str) -> list[str]:
    """Return labels as class names. Numbers are row numbers, unless some class has a number for its name."""
    given = texts(list(values) if isinstance(values, set | range) else values, what)
    if any(name.isdigit() for name in classes):
        return ["" if label == "-1" and label not in classes else label for label in given]
    by_row = {"": "", "-1": ""} | {str(row): name for row, name in enumerate(classes)}
    if not all(label.removeprefix("-").isdigit() or not label for label in given):
        return given
    if strays := sorted(set(given) - set(by_row)):
        raise ZslError(f"{what} hold {strays[0]}, but the class vectors' rows count from 0 to {len(classes) - 1}.")
    return [by_row[label] for label in given]


def _classes(vectors: Any, names: Any, attributes: Any) -> Classes:
    owner = "class_vectors"
    if hasattr(vectors, "columns"):
        if not any(text(title).lower() == "class" for title in vectors.columns):
            vectors = vectors.rename_axis("class") if names is None else vectors.assign(**{"class": list(names)})
        return read_classes(from_frame(vectors, owner))
    if isinstance(vectors, Mapping):
        names, vectors = list(vectors), [np.asarray(vector).tolist() for vector in vectors.values()]
    values = matrix(vectors, "The class vectors", "class")
    names = texts(range(len(values)) if names is None else names, "classes")
    numbered = (f"attribute {number + 1}" for number in range(values.shape[1]))
    titles = tuple(numbered if attributes is None else texts(attributes, "attribute_names"))
    checked = read_classes(Table("classes", ["class"], [np.array(names, dtype=TEXT)], range(1, len(names) + 1)))
    return Classes(owner, checked.names, values, titles)
