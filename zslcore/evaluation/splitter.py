"""Class-wise validation: folds in which some seen classes are treated as unseen. No test label is involved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslcore.datasets.readers.arrays import as_array, texts
from zslcore.datasets.task import Rows, Task, held_out, is_missing
from zslcore.errors import ZslError

FOLDS = 3
FEWEST_CLASSES = 4
_LARGEST_SHARE = 1 / 3


def why_no_validation(n_seen: int) -> str:
    """Say why class-wise validation is impossible with so few seen classes; nothing if it is possible."""
    if n_seen >= FEWEST_CLASSES:
        return ""
    return f"Class-wise validation needs at least {FEWEST_CLASSES} seen classes, and there are {n_seen}."


def _hidden_classes(n_seen: int, share: float, count: int) -> Iterator[np.ndarray]:
    """Yield the classes that each fold hides. No class is hidden twice before every class has been once."""
    if reason := why_no_validation(n_seen):
        raise ZslError(reason)
    size, order = max(2, round(share * n_seen)), np.random.default_rng(0).permutation(n_seen)
    for fold in range(count):
        yield np.sort(order.take(np.arange(fold * size, (fold + 1) * size), mode="wrap"))


@dataclass(frozen=True)
class ClassWiseSplit:
    """A scikit-learn splitter whose every fold tests on a ``share`` of the classes and trains on the others.

    Unlabelled rows stay on the training side, where they are the pool.

    Examples
    --------
    >>> y = [0, 0, 1, 1, 2, 2, 3, 3, -1]
    >>> [test.tolist() for _, test in ClassWiseSplit(2).split(y, y)]
    [[0, 1, 4, 5], [2, 3, 6, 7]]
    """

    n_splits: int = FOLDS
    share: float = _LARGEST_SHARE

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each fold's training rows and test rows."""
        labels = np.array(texts(y, "The labels"))
        classes = np.unique(labels[~is_missing(as_array(y))])
        for hidden in _hidden_classes(len(classes), self.share, self.n_splits):
            tested = np.isin(labels, classes[hidden])
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


@dataclass(frozen=True, eq=False)
class Fold:
    """A validation task, the classes of its pool, and all the samples that it did not train on, with their classes."""

    task: Task
    truth: np.ndarray
    held_out: Rows
    held_out_truth: np.ndarray


def folds_of(task: Task, count: int = FOLDS) -> Iterator[Fold]:
    """Make smaller tasks from a task's seen classes, each hiding about the same share of classes as the task does.

    A fifth of every class that stays seen is held out of a fold's training samples, and joins a generalized pool.
    """
    hidings = list(_hidden_classes(task.n_seen, min(task.n_unseen / len(task.vectors), _LARGEST_SHARE), count))
    held = held_out(task.labels)
    for hidden in hidings:
        classes = np.concatenate([np.setdiff1d(np.arange(task.n_seen), hidden), hidden])
        labels, n_seen = np.argsort(classes)[task.labels], task.n_seen - len(hidden)
        unseen = labels >= n_seen
        train, test = ~unseen & ~held, unseen | held
        pool = test if task.generalized else unseen
        samples = task.train.subset
        kind = (task.generalized, task.same_space)
        smaller = Task(samples(train), labels[train], task.vectors[classes], n_seen, samples(pool), *kind)
        yield Fold(smaller, labels[pool], samples(test), labels[test])
