"""The bilinear model ``x W a``, which scores a sample against a class vector, trained on random batches."""

from collections.abc import Callable

import torch
from torch import Tensor

from zslcore.progress import Progress
from zslcore.solvers.descent import decayed
from zslcore.tensors import total

MOMENTUM = 0.9


def violations(scores: Tensor, labels: Tensor) -> Tensor:
    """(n, S) By how much each wrong class comes within a margin of 1 of the right one; 0 for the right one."""
    own = labels[:, None]
    return (1 + scores - scores.gather(1, own)).scatter(1, own, 0.0).relu()


def descend(loss: Callable[[Tensor], Tensor], weights: Tensor, steps: int, rate: float, progress: Progress) -> Tensor:
    """Return the weights after some steps of gradient descent with momentum. ``loss`` draws its own batch.

    Every gradient is scaled to unit length, so that one ``rate`` suits every loss and any number of classes.
    """
    velocity = torch.zeros_like(weights)
    for step in range(steps):
        progress("Training", step / steps)
        with torch.enable_grad():
            variable = weights.detach().requires_grad_()
            (gradient,) = torch.autograd.grad(loss(variable), variable)
        velocity = MOMENTUM * velocity + gradient / total(gradient.square()).sqrt().clamp(min=1e-12)
        weights = weights - decayed(rate, step / steps) * velocity
    return weights
