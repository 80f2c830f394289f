"""What a method is allowed to see: no test label, and no row order that could stand in for one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zslcore.cache import cached_property, fingerprint
from zslcore.datasets.dataset import UNLABELLED, Dataset, hash_rows
from zslcore.datasets.readers.arrays import as_array, matrix, texts
from zslcore.datasets.same_space import shows_same_space
from zslcore.errors import ZslError

HELD_OUT_SHARE = 0.2


class Rows:
    """Some rows of a feature matrix, copied only a slice at a time."""

    def __init__(self, features: np.ndarray, hashes: np.ndarray, index: np.ndarray) -> None:
        self._matrix, self._hashes, self._index = features, hashes, index
        self.shape = (len(index), features.shape[1])

    @classmethod
    def of(cls, features: np.ndarray) -> "Rows":
        """Take all the rows of a matrix."""
        return cls(features, hash_rows(features), np.arange(len(features)))

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self._matrix[self._index[rows]]

    def subset(self, rows: np.ndarray) -> "Rows":
        """Select rows without copying them."""
        return Rows(self._matrix, self._hashes, self._index[rows])

    def order(self) -> np.ndarray:
        """Return the order of the rows' hashes, which is random and owes nothing to their present order."""
        return np.argsort(self._hashes[self._index], kind="stable")

    def copies_before(self) -> np.ndarray:
        """Return, for each row, how many earlier rows are equal to it."""
        order = self.order()
        hashes = self._hashes[self._index][order]
        return (np.arange(len(order)) - np.searchsorted(hashes, hashes))[np.argsort(order)]

    def shuffled(self) -> "Rows":
        """Return the rows in the order of a pool."""
        return self.subset(_shuffle(self._hashes[self._index]))

    def joined(self, features: np.ndarray) -> "Rows":
        """Return these rows and those of ``features`` that are not among them, shuffled."""
        new = features[~np.isin(hash_rows(features), self._hashes[self._index])]
        return Rows.of(np.concatenate([self[:], new])).shuffled() if len(new) else self

    @cached_property
    def key(self) -> str:
        """A hash of the contents, and of the width, which is all that tells two empty tables apart."""
        return fingerprint(self._hashes[self._index], self.shape[1])


def _shuffle(hashes: np.ndarray) -> np.ndarray:
    """Order a pool by its contents alone. Sorting is not enough, as unrelated samples are taken from the low hashes."""
    return np.argsort(hashes, kind="stable")[np.random.default_rng(0).permutation(len(hashes))]


@dataclass(frozen=True, eq=False)
class Task:
    """Labelled seen samples, class vectors and one shuffled pool of unlabelled samples.

    Parameters
    ----------
    train : (n, D)
    labels : (n,) in 0..S-1
    vectors : (S + U, A)
        The S seen classes come first. There may be none.
    pool : (m, D)
    generalized
        Whether the pool may hold samples of seen classes, or of no listed class.
    same_space
        Whether the class vectors lie in the samples' space, as names do that the samples' encoder has read.
    labelled, labelled_classes : (k, D), (k,) in S..S+U-1
        The few labelled samples of unseen classes; None in a zero-shot task. They are not in the pool.
    """

    train: Rows
    labels: np.ndarray
    vectors: np.ndarray
    n_seen: int
    pool: Rows
    generalized: bool = False
    same_space: bool = False
    labelled: Rows | None = None
    labelled_classes: np.ndarray | None = None

    @property
    def n_labelled(self) -> int:
        """k, the number of labelled samples of unseen classes."""
        return 0 if self.labelled is None else len(self.labelled)

    @property
    def n_unseen(self) -> int:
        """U, the number of unseen classes."""
        return len(self.vectors) - self.n_seen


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
    given = train[dataset.sample_roles[train] == "unseen"]
    train = train[dataset.sample_roles[train] == "seen"]
    if len(bare := np.setdiff1d(seen, dataset.labels[train])):
        raise ZslError(f"Seen class {dataset.classes[bare[0]]!r} has no training samples; make it unseen or add some.")

    notes = []
    roles = dataset.sample_roles[test]
    pool = test[(roles == "unseen") | (roles == "unlabelled") | ((roles == "seen") & generalized)]
    if generalized and len(seen) and "unseen" in roles and "seen" not in roles:
        held = held_out(dataset.labels[train])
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
    pool = pool[_shuffle(dataset.row_hashes[pool])]

    classes = np.concatenate([seen, unseen])
    numbering = np.full(len(dataset.classes) + 1, UNLABELLED)
    numbering[classes] = np.arange(len(classes))
    samples = Rows(dataset.features, dataset.row_hashes, np.arange(len(dataset.labels))).subset
    labels, vectors = numbering[dataset.labels], dataset.class_vectors[classes]
    task = Task(samples(train), labels[train], vectors, len(seen), samples(pool), generalized)
    task = _placed(task, dataset.same_space)
    if len(given):
        task = replace(task, labelled=samples(given), labelled_classes=labels[given])
    return task, Answers(pool, classes, labels[pool], tuple(notes))


def is_missing(labels: np.ndarray) -> np.ndarray:
    """Mark the labels that stand for an unlabelled sample: -1, None, NaN or an empty text."""
    return np.isin(texts(labels, "The labels"), ("", "-1"))


def task_from_arrays(
    features: Any, labels: Any, class_vectors: Any, pool: Any = None, generalized: bool = False
) -> tuple[Task, np.ndarray]:
    """Make a task of the arguments of ``Method.fit``. Also return the label of each of the task's classes."""
    features = matrix(features, "The features")
    labels = np.full(len(features), UNLABELLED) if labels is None else as_array(labels)
    names, vectors = _named_vectors(class_vectors, labels)
    pool = features[:0] if pool is None else matrix(pool, "The pool's samples")
    if pool.shape[1] != features.shape[1]:
        raise ZslError(f"The pool has {pool.shape[1]} dimensions but the features have {features.shape[1]}.")
    if labels.shape != (len(features),):
        raise ZslError(f"There must be one label for each of the {len(features)} samples, not of shape {labels.shape}.")

    unlabelled = is_missing(labels)
    row_of = {name: row for row, name in enumerate(texts(names, "The classes"))}
    given = texts(labels[~unlabelled], "The labels")
    if unknown := sorted(set(given) - row_of.keys()):
        raise ZslError(
            f"The label {unknown[0]!r} has no class vector; labels are row numbers of the class vectors, counted "
            "from 0, or names if the class vectors are a dict or a data frame indexed by class."
        )
    rows = np.array([row_of[label] for label in given], dtype=np.int64)
    seen = np.unique(rows)
    classes = np.concatenate([seen, np.setdiff1d(np.arange(len(vectors)), seen)])

    train = Rows.of(features[~unlabelled])
    order, numbers = train.order(), np.searchsorted(seen, rows)
    pool = Rows.of(np.concatenate([features[unlabelled], pool])).shuffled()
    task = Task(train.subset(order), numbers[order], vectors[classes], len(seen), pool, generalized)
    return _placed(task, one_encoder=False), names[classes]


def _named_vectors(class_vectors: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what the labels call each class, and the (C, A) vectors."""
    names = None
    if isinstance(class_vectors, Mapping):
        names, class_vectors = list(class_vectors), [as_array(vector) for vector in class_vectors.values()]
    elif hasattr(class_vectors, "columns") and (labels.dtype.kind in "OUT" or class_vectors.index.dtype.kind in "iu"):
        names = class_vectors.index.tolist()
    vectors = matrix(class_vectors, "The class vectors", "class")
    return np.arange(len(vectors)) if names is None else np.array(names), vectors


def _placed(task: Task, one_encoder: bool) -> Task:
    """Decide whether the class vectors lie in the samples' space, and refuse a task that nothing can be learned of."""
    widths = task.vectors.shape[1], task.pool.shape[1]
    same_space = widths[0] == widths[1] and (
        one_encoder or not task.n_seen or shows_same_space(task.train, task.labels, task.vectors)
    )
    if not task.n_unseen:
        raise ZslError("No class is unseen; at least one must be.")
    if not task.n_seen and not same_space:
        raise ZslError(
            f"No class is seen, so the class vectors must lie in the samples' space, but they have {widths[0]:,} "
            f"dimensions and the samples {widths[1]:,}; encode both with one model, or mark some classes as seen."
        )
    if task.n_seen == 1 and not same_space:
        raise ZslError("Only 1 class is seen, and at least 2 are needed to learn what the class vectors mean.")
    return replace(task, same_space=same_space)


def held_out(labels: np.ndarray) -> np.ndarray:
    """Mark the last fifth of each class's already shuffled samples, but never a class's only one."""
    order = np.argsort(labels, kind="stable")
    counts = np.bincount(labels)
    from_end = np.empty(len(labels), dtype=int)
    from_end[order] = np.cumsum(counts)[labels[order]] - np.arange(len(labels))
    return from_end <= np.minimum(np.ceil(HELD_OUT_SHARE * counts), counts - 1)[labels]
