"""A few labelled samples of unseen classes, and how they speak for the samples around them."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.solvers import clustering
from zslcore.tensors import group_sums, one_thread

MOST_SPREAD = 1000  # labelled samples; with more, the classes' means say enough
RIDGE, LINEAR_RIDGE = 0.3, 1.0


@dataclass(frozen=True, eq=False)
class Labels:
    """Unit samples (k, d) and their classes (k,) in 0..count-1. There may be none."""

    samples: Tensor
    classes: Tensor
    count: int

    def __len__(self) -> int:
        return len(self.classes)

    def counts(self, weights: Tensor | float = 1.0) -> Tensor:
        """(C,) The weight of each class's labels."""
        return group_sums((weights * self.samples.new_ones(len(self)))[:, None], self.classes, self.count)[:, 0]

    def sums(self, weights: Tensor | float = 1.0) -> Tensor:
        """(C, d) The weighted sum of each class's samples."""
        return group_sums((weights * self.samples.T).T, self.classes, self.count)

    def spread(self, x: Tensor, reach: float, values: Tensor | float = 1.0) -> Tensor:
        """(n, C) What the labels say of other samples: near a label's value beside it, in its class's column.

        A label's voice falls by the factor e for each ``1 / reach`` of cosine.
        """

        def nearness(a: Tensor, b: Tensor) -> Tensor:
            return (a @ b.T).sub_(1).mul_(reach).exp_()

        samples, coefficients = self._regression(values, nearness, RIDGE)
        return nearness(x, samples) @ coefficients

    def turns(self, values: Tensor) -> Tensor:
        """(C, d) Linear classifiers that score each label's sample towards its value for its class, and else 0."""
        samples, coefficients = self._regression(values, lambda a, b: a @ b.T, LINEAR_RIDGE)
        return coefficients.T @ samples

    def _regression(
        self, values: Tensor | float, kernel: Callable[[Tensor, Tensor], Tensor], ridge: float
    ) -> tuple[Tensor, Tensor]:
        """Kernel ridge regression, so that labels which lie together do not add up, and ones that disagree cancel."""
        marks = (values * torch.nn.functional.one_hot(self.classes, self.count).T).T
        samples, marks = (clustering.thinned(rows, MOST_SPREAD) for rows in (self.samples, marks))
        gram = kernel(samples, samples) + ridge * torch.eye(len(samples), device=samples.device)
        with one_thread():
            return samples, torch.linalg.solve(gram, marks)
