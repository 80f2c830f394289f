"""A dataset from arrays, tensors and data frames that are in memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from zslcore.datasets.assemble import assemble, require_vectors
from zslcore.datasets.choices import Ignore, Reading, Roles
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.names import key
from zslcore.datasets.readers import arrays
from zslcore.datasets.readers.arrays import matrix, text
from zslcore.datasets.readers.classes import Classes, checked_classes, numbered_attributes, read_classes
from zslcore.datasets.readers.samples import from_lists, from_table, list_columns
from zslcore.datasets.readers.tables import Table, from_frame
from zslcore.datasets.splits import Unseen, choose_unseen, is_drawn, named_positions
from zslcore.errors import ZslError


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
    texts: Any = None,
    same_space: bool = False,
    ignore: Ignore | None = None,
    columns: Roles | None = None,
) -> Dataset:
    """Make a dataset from arrays, tensors or data frames.

    Parameters
    ----------
    features : (N, D)
        A data frame may be laid out as ``samples.csv`` is, and then ``labels`` can be left out.
    labels : (N,)
        Class names, with None or "" for an unlabelled sample; or row numbers of ``class_vectors``, with -1.
        Without any label, every class is unseen.
    class_vectors : (C, A)
        An array, a mapping from names to vectors, or a data frame indexed by class or laid out as ``classes.csv`` is.
    unseen
        The unseen classes, written as ``labels`` are, ``"all"``, or how many to draw. Not needed with roles or a
        ``split``.
    classes : (C,)
        The names of an array's rows; by default their numbers.
    split : (N,)
        ``train`` or ``test``. A training sample of a class that ``unseen`` names is a labelled sample of that class.
    texts : (N,)
        The texts that the features stand for, to show in their place.
    same_space
        Says that one encoder made both the features and the class vectors.
    ignore, columns
        As for ``load``, for the columns of data frames.

    Examples
    --------
    >>> vectors = {"horse": [1, 0], "tiger": [0, 1], "zebra": [1, 1]}
    >>> from_arrays([[0, 1], [1, 0], [1, 1]], ["horse", "tiger", None], vectors, unseen=["zebra"])
    Dataset('arrays': 3 samples x 2 dimensions; classes: 2 seen, 1 unseen)
    """
    if class_vectors is None:
        raise ZslError("from_arrays needs class_vectors, one row a class.")
    reading = Reading.of(ignore=ignore, columns=columns)
    described = _classes(class_vectors, classes, attribute_names, reading)
    labels = None if labels is None else _as_names(labels, described.names, "The labels")
    lists = {"labels": labels, "split": split, "names": sample_names, "texts": texts}
    if hasattr(features, "columns"):
        samples = from_table(_with_lists(from_frame(features, "the samples", reading), lists), described)
    else:
        samples = from_lists("the arrays", features, **lists)
    reading.require_met()
    if not samples.features.shape[1]:
        raise ZslError("The samples are texts without features; save them as samples.csv, or use from_names.")
    # The caller may change its arrays later, and cached results rely on a dataset that stays as it is.
    described = replace(described, vectors=described.vectors.copy())
    samples = replace(samples, features=samples.features.copy())

    if unseen is not None and not isinstance(unseen, str | int | np.integer):
        unseen = _as_names(unseen, described.names, "unseen")
    if samples.split and unseen is not None and described.roles is None and not is_drawn(unseen):
        described = replace(described, roles=_stated_roles(described, unseen))
    dataset = assemble(name, described, samples, will_choose=unseen is not None)
    require_vectors(dataset, "class_vectors")
    dataset = replace(dataset, same_space=same_space)
    return dataset if unseen is None else choose_unseen(dataset, unseen)


def _with_lists(table: Table, lists: Mapping[str, Any]) -> Table:
    """Return a data frame's table in which the lists that were given replace its own columns of that meaning."""
    given = list_columns(table.name, (len(table.rows), len(table.header)), **lists)
    kept = [column for column, title in enumerate(table.header) if key(title) not in given]
    header, columns = [table.header[column] for column in kept], [table.columns[column] for column in kept]
    return replace(table, header=[*header, *given], columns=[*columns, *given.values()])


def _stated_roles(classes: Classes, unseen: Any) -> np.ndarray:
    """Return the roles with the named classes unseen from the start, so that their training samples stay such."""
    roles = np.full(len(classes.names), "seen", dtype="U9")
    roles[named_positions(unseen, classes.names, roles)] = "unseen"
    return roles


def _as_names(values: Any, classes: tuple[str, ...], what: str) -> list[str]:
    """Return labels as class names. Numbers are row numbers, unless some class has a number for its name."""
    given = arrays.texts(list(values) if isinstance(values, set | range) else values, what)
    if any(name.isdigit() for name in classes):
        return ["" if label == "-1" and label not in classes else label for label in given]
    by_row = {"": "", "-1": ""} | {str(row): name for row, name in enumerate(classes)}
    if not all(label.removeprefix("-").isdigit() or not label for label in given):
        return given
    if strays := sorted(set(given) - set(by_row)):
        raise ZslError(f"{what} hold {strays[0]}, but the class vectors' rows count from 0 to {len(classes) - 1}.")
    return [by_row[label] for label in given]


def _classes(vectors: Any, names: Any, attributes: Any, reading: Reading) -> Classes:
    owner = "class_vectors"
    if hasattr(vectors, "columns"):
        if not any(text(title).lower() == "class" for title in vectors.columns):
            vectors = vectors.rename_axis("class") if names is None else vectors.assign(**{"class": list(names)})
        return read_classes(from_frame(vectors, owner, reading))
    if isinstance(vectors, Mapping):
        names, vectors = list(vectors), [np.asarray(vector).tolist() for vector in vectors.values()]
    values = matrix(vectors, "The class vectors", "class")
    names = arrays.texts(range(len(values)) if names is None else names, "classes")
    titles = numbered_attributes(values.shape[1]) if attributes is None else arrays.texts(attributes, "attribute_names")
    return Classes(owner, checked_classes(names, "classes").names, values, tuple(titles))
