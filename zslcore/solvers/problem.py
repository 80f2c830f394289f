"""A task moved into a feature space and onto a device: what every method fits."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from zslcore.cache import cached, fingerprint
from zslcore.datasets.task import Task
from zslcore.features.spaces import Space, whiten
from zslcore.tensors import group_means, unit


@dataclass(frozen=True, eq=False)
class Problem:
    """Unit-length samples, centres and class vectors. The tensors are shared through the cache: do not change them.

    Parameters
    ----------
    train : (n, d)
    labels : (n,) in 0..S-1
    seen_means, seen_centres : (S, d)
        The seen classes' means, as they are and at unit length.
    vectors : (S + U, A), seen classes first
    pool : (m, d)
    train_key, class_key, key
        Cache keys for work that reads the training samples; those and the class vectors; and the pool as well.
    """

    space: Space
    train: Tensor
    labels: Tensor
    seen_means: Tensor
    seen_centres: Tensor
    vectors: Tensor
    pool: Tensor
    generalized: bool
    train_key: str
    class_key: str
    key: str

    @classmethod
    def of(cls, task: Task, features: str, dimensions: int, shrinkage: float | None, device: torch.device) -> "Problem":
        """Fit the feature space on the task's training samples and move the task into it."""
        options = (dimensions, shrinkage) if features == "whitened" else ()
        train_key = fingerprint(task.train_key, options, str(device))

        def fit_space() -> tuple[Space, Tensor, Tensor, Tensor]:
            labels = torch.as_tensor(task.labels, device=device)
            if features == "whitened":
                space, train = whiten(task.train, labels, dimensions, shrinkage)
            else:
                space, train = Space(), Space()(task.train, device)
            return space, train, labels, group_means(train, labels, task.n_seen)

        space, train, labels, means = cached(("space", train_key), fit_space)
        pool = cached(("pool", train_key, task.pool.key), lambda: space(task.pool, device))
        vectors = unit(torch.tensor(task.vectors, dtype=torch.float32, device=device))
        class_key = fingerprint(train_key, task.vectors)
        key = fingerprint(class_key, task.pool.key, task.generalized)
        return cls(space, train, labels, means, unit(means), vectors, pool, task.generalized, train_key, class_key, key)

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
        return self.seen_centres[: None if self.generalized else 0]

    def gram(self) -> Tensor:
        """(d, d) X'X of the training samples."""
        return cached(("gram", self.train_key), lambda: self.train.T @ self.train)

    def keeping(self, kept: Tensor) -> "Problem":
        """Return the problem with only the pool samples that the mask keeps."""
        if kept.all():
            return self
        return replace(self, pool=self.pool[kept], key=fingerprint(self.key, kept.cpu().numpy()))
