"""A task moved into a feature space and onto a device: what every method fits."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.datasets.task import Rows, Task
from zslcore.features.spaces import Space, whiten
from zslcore.tensors import group_means, unit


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
    """

    space: Space
    train: Tensor
    labels: Tensor
    seen_means: Tensor
    seen_centres: Tensor
    vectors: Tensor
    pool: Tensor
    generalized: bool

    @classmethod
    def of(cls, task: Task, features: str, dimensions: int, shrinkage: float | None, device: torch.device) -> "Problem":
        """Fit the feature space on the task's training samples and move the task into it."""
        whitening = (dimensions, shrinkage) if features == "whitened" else None
        space, train, labels, means, centres = _seen_part(task.train, task.labels, whitening, str(device))
        vectors, pool = _unit_vectors(task.vectors, str(device)), _moved(task.pool, space, str(device))
        return cls(space, train, labels, means, centres, vectors, pool, task.generalized)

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
        return _gram(self.train)

    def keeping(self, kept: Tensor) -> "Problem":
        """Return the problem with only the pool samples that the mask keeps."""
        return self if kept.all() else replace(self, pool=self.pool[kept])

    def without_pool(self) -> "Problem":
        """Return what an inductive stage needs, so that its result serves every pool."""
        return replace(self, pool=self.pool[:0], generalized=False)


@stage
def _seen_part(
    samples: Rows, classes: np.ndarray, whitening: tuple[int, float | None] | None, device: str
) -> tuple[Space, Tensor, Tensor, Tensor, Tensor]:
    labels = torch.tensor(classes, device=device)
    if whitening:
        space, train = whiten(samples, labels, *whitening)
    else:
        space, train = Space(), Space()(samples, labels.device)
    means = group_means(train, labels, int(classes.max()) + 1)
    return space, train, labels, means, unit(means)


@stage
def _moved(samples: Rows, space: Space, device: str) -> Tensor:
    return space(samples, torch.device(device))


@stage
def _unit_vectors(vectors: np.ndarray, device: str) -> Tensor:
    return unit(torch.tensor(vectors, dtype=torch.float32, device=device))


@stage
def _gram(train: Tensor) -> Tensor:
    return train.T @ train
