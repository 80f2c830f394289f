"""What a method is allowed to see: no test label, and no row order that could stand in for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslcore.cache import cached_property, fingerprint
from zslcore.datasets.dataset import UNLABELLED, Dataset
from zslcore.datasets.readers.arrays import as_array, matrix
from zslcore.errors import ZslError

HELD_OUT_SHARE = 0.2


class Rows:
    """Some rows of a feature matrix, copied only a slice at a time."""

    def __init__(self, features: np.ndarray, hashes: np.ndarray, index: np.ndarray) -> None:
        self._matrix, self._hashes, self._index = features, hashes, index
        self.shape = (len(index), features.shape[1])

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self._matrix[self._index[rows]]

    def subset(self, rows: np.ndarray) -> "Rows":
        """Select rows without copying them."""
        return Rows(self._matrix, self._hashes, self._index[rows])

    @cached_property
    def key(self) -> str:
        """A hash of the contents."""
        return fingerprint(self._hashes[self._index])


@dataclass(frozen=True, eq=False)
class Task:
    """Labelled seen samples, class vectors and one shuffled pool of unlabelled samples.

    Parameters
    ----------
    train : (n, D)
    labels : (n,) in 0..S-1
    vectors : (S + U, A)
        The S seen classes come first.
    pool : (m, D)
    generalized
        Whether the pool may hold samples of seen classes too.
    """

    train: Rows
    labels: np.ndarray
    vectors: np.ndarray
    n_seen: int
    pool: Rows
    generalized: bool = False

    @property
    def n_unseen(self) -> int:
        """U, the number of unseen classes."""
        return len(self.vectors) - self.n_seen

    @cached_property
    def train_key(self) -> str:
        """A hash of the labelled samples."""
        return fingerprint(self.train.key, self.labels)

    def folds(self, count: int, seen_in_pool: bool) -> Iterator["Fold"]:
        """Make smaller tasks from the seen classes alone, each treating other classes as unseen.

        A fold hides about the same share of classes as this task does. A fifth of every class that stays seen is
        held out of its training samples, and joins its pool if ``seen_in_pool``.
        """
        if self.n_seen < 4:
            raise ZslError(f"Class-wise validation needs at least 4 seen classes, and there are {self.n_seen}.")
        share = min(self.n_unseen / len(self.vectors), 1 / 3)
        size = max(2, round(share * self.n_seen))
        order = np.random.default_rng(0).permutation(self.n_seen)
        held = _held_out(self.labels)
        for fold in range(count):
            hidden = np.sort(order.take(np.arange(fold * size, (fold + 1) * size), mode="wrap"))
            classes = np.concatenate([np.setdiff1d(order, hidden), hidden])
            labels = np.argsort(classes)[self.labels]
            n_seen = self.n_seen - size
            unseen = labels >= n_seen
            train, test = ~unseen & ~held, unseen | held
            pool = test if seen_in_pool else unseen
            task = Task(
                self.train.subset(train),
                labels[train],
                self.vectors[classes],
                n_seen,
                self.train.subset(pool),
                seen_in_pool,
            )
            yield Fold(task, labels[pool], self.train.subset(test), labels[test])


@dataclass(frozen=True, eq=False)
class Fold:
    """A validation task, the classes of its pool, and all the samples that it did not train on, with their classes."""

    task: Task
    truth: np.ndarray
    held_out: Rows
    held_out_truth: np.ndarray


@dataclass(frozen=True, eq=False)
class Answers:
    """What evaluation keeps to itself about a task.

    ``rows`` are the pool's positions in the dataset and ``classes`` the task's classes' positions there. ``truth``
    gives each pool sample's class in the task's numbering, and -1 for an unlabelled or unrelated one.
    """

    rows: np.ndarray
    classes: np.ndarray
    truth: np.ndarray
    notes: tuple[str, ...]


def make_task(dataset: Dataset, generalized: bool = False, unrelated_fraction: float = 0.0) -> tuple[Task, Answers]:
    """Split a dataset into what a method sees and what scores it."""
    order = np.argsort(dataset.row_hashes, kind="stable")
    train, test = order[dataset.train[order]], order[dataset.test[order]]
    seen, unseen = np.flatnonzero(dataset.roles == "seen"), np.flatnonzero(dataset.roles == "unseen")
    if len(seen) < 2 or not len(unseen):
        raise ZslError(f"At least 2 seen classes and 1 unseen class are needed, not {len(seen)} and {len(unseen)}.")
    for missing in np.setdiff1d(seen, dataset.labels[train])[:1]:
        raise ZslError(f"Seen class {dataset.classes[missing]!r} has no training samples; make it unseen or add some.")

    notes = []
    roles = dataset.sample_roles[test]
    pool = test[(roles == "unseen") | (roles == "unlabelled") | ((roles == "seen") & generalized)]
    if generalized and "unseen" in roles and "seen" not in roles:
        held = _held_out(dataset.labels[train])
        train, pool = train[~held], np.concatenate([pool, train[held]])
        notes.append(f"The split has no seen test samples, so {held.sum():,} training samples were held out as such.")
    if unrelated_fraction:
        unrelated = test[roles == "unrelated"]
        wanted = round(len(pool) * unrelated_fraction / (1 - unrelated_fraction))
        if not len(unrelated):
            raise ZslError(f"unrelated_fraction needs classes whose role is 'unrelated', and {dataset.name} has none.")
        if wanted > len(unrelated):
            share = len(unrelated) / (len(pool) + len(unrelated))
            notes.append(
                f"All {len(unrelated):,} unrelated samples are in the pool, of which they are only {share:.0%}."
            )
        pool = np.concatenate([pool, unrelated[:wanted]])
    pool = pool[np.argsort(dataset.row_hashes[pool], kind="stable")]
    pool = pool[np.random.default_rng(0).permutation(len(pool))]  # the unrelated ones were taken from the low hashes

    classes = np.concatenate([seen, unseen])
    numbering = np.full(len(dataset.classes) + 1, UNLABELLED)
    numbering[classes] = np.arange(len(classes))
    train_rows, pool_rows = (Rows(dataset.features, dataset.row_hashes, rows) for rows in (train, pool))
    labels = numbering[dataset.labels]
    task = Task(train_rows, labels[train], dataset.class_vectors[classes], len(seen), pool_rows, generalized)
    return task, Answers(pool, classes, labels[pool], tuple(notes))


def task_from_arrays(
    features: Any, labels: Any, class_vectors: Any, pool: Any = None, generalized: bool = False
) -> tuple[Task, np.ndarray]:
    """Make a task in which ``labels`` are row numbers of ``class_vectors`` and the other rows are unseen classes.

    Also returns the row number of each of the task's classes.
    """
    features, vectors = matrix(features, "The features"), matrix(class_vectors, "The class vectors", "class")
    pool = features[:0] if pool is None else matrix(pool, "The pool's samples")
    labels = as_array(labels)
    if pool.shape[1] != features.shape[1]:
        raise ZslError(f"The pool has {pool.shape[1]} dimensions but the features have {features.shape[1]}.")
    if labels.shape != (len(features),) or not np.isin(labels, np.arange(len(vectors))).all():
        raise ZslError(f"The labels must be {len(features)} row numbers of the class vectors, counted from 0.")
    train = np.arange(len(features) + len(pool)) < len(features)
    dataset = Dataset(
        name="arrays",
        features=np.concatenate([features, pool]),
        labels=np.concatenate([labels, np.full(len(pool), UNLABELLED)]).astype(np.int64),
        classes=tuple(map(str, range(len(vectors)))),
        roles=np.where(np.isin(np.arange(len(vectors)), labels), "seen", "unseen"),
        class_vectors=vectors,
        attribute_names=tuple(map(str, range(vectors.shape[1]))),
        train=train,
        test=~train,
    )
    task, answers = make_task(dataset, generalized)
    return task, answers.classes


def _held_out(labels: np.ndarray) -> np.ndarray:
    """Mark the last fifth of each class's already shuffled samples, but never a class's only one."""
    order = np.argsort(labels, kind="stable")
    counts = np.bincount(labels)
    from_end = np.empty(len(labels), dtype=int)
    from_end[order] = np.cumsum(counts)[labels[order]] - np.arange(len(labels))
    return from_end <= np.minimum(np.ceil(HELD_OUT_SHARE * counts), counts - 1)[labels]
