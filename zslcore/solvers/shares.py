"""The steps that every mixture of the pool takes. A sample's *shares* are its soft assignment to the classes."""

import torch
from torch import Tensor

from zslcore.solvers import clustering
from zslcore.solvers.kernel import weighted_update

MOST_SHARES = 2**27  # samples times components


def learned_from(pool: Tensor, components: int, most_shares: int = MOST_SHARES) -> Tensor:
    """Return as many evenly spaced samples as a mixture needs, and as memory allows."""
    return clustering.thinned(pool, min(clustering.SAMPLES_PER_CLUSTER * components, most_shares // components))


def softmax(logits: Tensor) -> Tensor:
    """The floor keeps the shares out of the subnormal range, where a CPU is many times slower."""
    shares = (logits - logits.amax(1, keepdim=True)).clamp_(min=-30).exp_()
    return shares.div_(shares.sum(1, keepdim=True))


def left_out_cosines(x: Tensor, centres: Tensor, own: Tensor) -> Tensor:
    """(n, C) Each unit sample's cosine to each centre less its ``own`` part in it, so it cannot vote for itself."""
    dots = x @ centres.T
    others = dots - own
    squared_lengths = dots.add_(others).mul_(own).neg_().add_(centres.square().sum(1))
    return others.div_(squared_lengths.clamp_(min=1e-8).sqrt_())


def balancing(logits: Tensor, strength: float, known: Tensor | float = 0.0, slack: float = 1.0) -> Tensor:
    """(C,) Offsets that move the components part of the way to equal sizes: unbalanced Sinkhorn scaling.

    ``known`` (C,) counts each component's labelled samples. Counts that differ by less than ``slack`` hardly matter.
    """
    shares = softmax(logits)
    even, scale = (shares.sum(0) + known).mean(), torch.ones_like(shares[0])
    for _ in range(5):
        counts = scale * (shares.T @ (1 / (shares @ scale))) + known
        scale = (scale * (even + slack) / (counts + slack)) ** strength
    return scale.log()


def gain(covariance: Tensor, weights: Tensor) -> Tensor:
    """(C, C) How far each centre of a Gaussian process follows each class's mean, whose precisions are ``weights``."""
    return covariance @ weighted_update(covariance, weights, weights.diag())
