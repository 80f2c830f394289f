"""Logistic regression: among classes, and for many yes-or-no questions at once."""

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.progress import Progress
from zslcore.solvers import linear
from zslcore.tensors import total


@stage
def among_classes(x: Tensor, labels: Tensor, penalty: float, progress: Progress, tolerance: float = 2e-4) -> Tensor:
    """(C, d + 1) Softmax classifiers, the intercept last."""
    count = int(labels.max()) + 1
    loss = linear.Structured(labels, x.new_zeros(count, count), temperature=1.0)
    start = x.new_zeros(count, x.shape[1] + 1)
    return linear.minimise(linear.design_of(x), loss, penalty, start, tolerance=tolerance, progress=progress)


class YesOrNo:
    """``sum log(1 + exp(s)) - t s``, over the scores s and the (A, n) targets t of 0 and 1."""

    separable = True
    curvature = 0.15

    def __init__(self, targets: Tensor) -> None:
        self.targets = targets

    def value(self, scores: Tensor) -> Tensor:
        """Return the loss."""
        return total(torch.nn.functional.binary_cross_entropy_with_logits(scores, self.targets, reduction="none"))

    def gradient(self, scores: Tensor) -> Tensor:
        """(A, n) Its derivative."""
        return scores.sigmoid().sub_(self.targets)


def yes_or_no(x: Tensor, targets: Tensor, penalty: float, progress: Progress) -> Tensor:
    """(A, d + 1) One classifier for each row of the (A, n) targets, the intercept last."""
    start = x.new_zeros(len(targets), x.shape[1] + 1)
    if len(targets) == 0:
        return start
    return linear.minimise(linear.design_of(x), YesOrNo(targets), penalty, start, tolerance=3e-3, progress=progress)
