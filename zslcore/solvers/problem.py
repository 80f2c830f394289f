"""A task moved into a feature space and onto a device: what every method fits."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.datasets.task import Rows, Task
from zslcore.errors import ZslError
from zslcore.features import noise
from zslcore.features.spaces import Space, centred, moments
from zslcore.features.whitening import whiten
from zslcore.solvers import units
from zslcore.tensors import group_means, unit

MOST_COPIES = 8  # further copies of one pool sample are not learned from, or they would pass for a class
WIDEST_GRAM = 16_384
_OF_THE_POOL = ("pool", "is_noise", "usable", "labelled", "labelled_classes")

_Seen = tuple[Space, Tensor, Tensor, Tensor, Tensor]  # the first five fields of a problem


@dataclass(frozen=True)
class SpacePlan:
    """The common settings that choose a feature space. Those that have no effect keep these values."""

    features: str
    feature_units: str = "shared"
    dimensions: int = 0
    shrinkage: float | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """Unit-length samples, centres and class vectors.

    Parameters
    ----------
    train : (n, d)
    labels : (n,) in 0..S-1
    seen_means, seen_centres : (S, d)
        The seen classes' means, as they are and at unit length.
    vectors : (S + U, A), seen classes first
    pool : (m, d)
    generalized
        Whether the pool may hold samples of seen classes too.
    is_noise, usable : (m,) bool
        The pool samples that are blank or noise; and those that are neither that nor one of many copies.
    treatment
        How the units of features and attributes were read.
    labelled, labelled_classes : (k, d), (k,) in S..S+U-1
        The labelled samples of unseen classes; there may be none.
    same_space
        Whether the vectors lie in the space of the samples, which are then only scaled to unit length. S may be 0.
    """

    space: Space
    train: Tensor
    labels: Tensor
    seen_means: Tensor
    seen_centres: Tensor
    vectors: Tensor
    pool: Tensor
    generalized: bool
    is_noise: Tensor
    usable: Tensor
    treatment: units.Treatment
    labelled: Tensor
    labelled_classes: Tensor
    same_space: bool = False

    @classmethod
    def of(cls, task: Task, plan: SpacePlan, attribute_units: str, device: torch.device) -> "Problem":
        """Fit the feature space on the task's training samples and move the task into it."""
        if plan.feature_units == "auto":
            chosen = units.of_features(task.train, task.labels, task.vectors[: task.n_seen], str(device))
            plan = replace(plan, feature_units=chosen)
        space, train, labels, means, centres = _seen_part(task.train, task.labels, plan, str(device))
        vectors, attribute_units, strays = units.class_vectors(task.vectors, means, attribute_units)
        treatment = units.Treatment.of(plan.features, plan.feature_units, space, attribute_units, strays)
        return cls._with_pool(task, (space, train, labels, means, centres), vectors, treatment)

    @classmethod
    def of_names(cls, task: Task, device: torch.device) -> "Problem":
        """Scale the samples and the class vectors of a task, which lie in one space, to unit length."""
        vectors = unit(torch.tensor(task.vectors, dtype=torch.float32, device=device))
        seen = _unit_part(task.train, task.labels, task.n_seen, str(device))
        return replace(cls._with_pool(task, seen, vectors, units.Treatment({}, "")), same_space=True)

    @classmethod
    def _with_pool(cls, task: Task, seen: _Seen, vectors: Tensor, treatment: units.Treatment) -> "Problem":
        space, device = seen[0], vectors.device
        pool, is_noise, usable = _pool_part(task.pool, space, str(device))
        labelled, classes = pool[:0], torch.zeros(0, dtype=torch.long, device=device)
        if task.labelled is not None:
            labelled, classes = space(task.labelled, device), torch.tensor(task.labelled_classes, device=device)
        return cls(*seen, vectors, pool, task.generalized, is_noise, usable, treatment, labelled, classes)

    @property
    def n_seen(self) -> int:
        """S, the number of seen classes."""
        return len(self.seen_centres)

    @property
    def seen_vectors(self) -> Tensor:
        """(S, A) The seen classes' vectors."""
        return self.vectors[: self.n_seen]

    @property
    def unseen_vectors(self) -> Tensor:
        """(U, A) The unseen classes' vectors."""
        return self.vectors[self.n_seen :]

    @property
    def rivals(self) -> Tensor:
        """The seen centres that compete for the pool's samples: all in a generalized problem, else none."""
        return self.seen_centres if self.generalized else self.seen_centres[:0]

    def gram(self) -> Tensor:
        """(d, d) X'X of the training samples."""
        if (width := self.train.shape[1]) > WIDEST_GRAM:
            raise ZslError(f"This method takes at most {WIDEST_GRAM:,} dimensions, not {width:,}; use fewer features.")
        return _gram(self.train)

    def spreads(self) -> Tensor:
        """The mean squared distance from its centre of each seen class that has more than one sample."""
        counts = torch.bincount(self.labels, minlength=self.n_seen)
        spreads = (1 - self.seen_means.square().sum(1)).clamp(min=0) * counts / (counts - 1)
        return spreads[counts > 1]

    def keeping(self, kept: Tensor) -> "Problem":
        """Return the problem with only the pool samples that the mask keeps."""
        if kept.all():
            return self
        return replace(self, pool=self.pool[kept], is_noise=self.is_noise[kept], usable=self.usable[kept])

    def without_pool(self) -> "Problem":
        """Return what an inductive stage needs, so that its result serves every pool."""
        empty = {name: getattr(self, name)[:0] for name in _OF_THE_POOL}
        return replace(self, generalized=False, **empty)


@stage
def _unit_part(samples: Rows, classes: np.ndarray, n_seen: int, device: str) -> _Seen:
    space, labels = Space(blank_is_noise=True), torch.tensor(classes, device=device)
    train = space(samples, labels.device)
    means = group_means(train, labels, n_seen)
    return space, train, labels, means, unit(means)


@stage
def _seen_part(samples: Rows, classes: np.ndarray, plan: SpacePlan, device: str) -> _Seen:
    labels = torch.tensor(classes, device=device)
    if plan.features == "whitened":
        start = units.first_steps(samples, labels, plan.feature_units)
        space, train = whiten(samples, labels, plan.dimensions, plan.shrinkage, start)
    else:
        start = Space()
        if plan.features != "l2":
            mean, variance, _ = moments(samples, labels)
            start = centred(mean, variance if plan.features == "standardized" else None)
        space, train = start.placing(start.projected(samples, labels.device))
    means = group_means(train, labels, int(classes.max()) + 1)
    return noise.with_profile(space, samples, labels), train, labels, means, unit(means)


@stage
def _pool_part(samples: Rows, space: Space, device: str) -> tuple[Tensor, Tensor, Tensor]:
    place = torch.device(device)
    is_noise = noise.is_noise(space, samples, place)
    repeated = torch.tensor(samples.copies_before() >= MOST_COPIES, device=place)
    return space(samples, place), is_noise, ~is_noise & ~repeated


@stage
def _gram(train: Tensor) -> Tensor:
    return train.T @ train
