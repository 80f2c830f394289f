"""Which unseen classes a lopsided pool holds.

A large class always loses some samples to the centres of absent classes. If those centres followed such fragments,
they would split the class. So the more lopsided the pool, the larger a group must be to count as a class.
"""

import math

import torch
from torch import Tensor

from zslcore.solvers import clustering
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_means

EVEN_ENOUGH = 1 / 3  # the errors of synthetic centres alone make an even pool look nearly this lopsided
WIDER = 1.1  # an unseen class may be this much wider than the widest seen one


def widest_class(problem: Problem) -> float:
    """Return the mean squared distance from its centre that a single class can have."""
    spreads = problem.spreads()
    return WIDER * float(spreads.max()) if len(spreads) else math.inf


def lopsidedness(counts: Tensor) -> tuple[Tensor, Tensor]:
    """Return a number from 0 for even groups to 1 for a single one, and how many others share a typical sample's group.

    >>> [round(float(number), 2) for number in lopsidedness(torch.tensor([101.0, 101, 0, 0]))]
    [0.66, 100.0]
    """
    typical = (counts.square().sum() / counts.sum().clamp(min=1e-6) - 1).clamp(min=1e-6)
    share = (1 - counts.mean() / typical) * len(counts) / max(len(counts) - 1, 1)
    return share.clamp(0, 1), typical


def belief(counts: Tensor, means: Tensor, widest: float) -> Tensor:
    """(U,) How far to follow each class's group, from 0 to 1, given its size and the mean of its unit samples.

    Groups that are wider than a class can be are several classes that a shift has lumped together, and all count.
    """
    lopsided, typical = lopsidedness(counts)
    spread = 1 - (counts * means.square().sum(1)).sum() / counts.sum().clamp(min=1e-6)
    beyond_half = (2 * lopsided - 1).clamp(min=0)  # where half the classes are common, a small group is a rare class
    doubt = torch.where(spread > widest, 0, beyond_half.square())
    fragment = doubt * typical / counts.clamp(min=1e-3)
    # Large groups are followed less too, or their exact centres would take the samples of the rare classes.
    return (1 - 0.9 * doubt) / (1 + fragment**4)


def present(pool: Tensor, synthetic: Tensor, widest: float) -> Tensor:
    """(U,) The classes that should get a cluster: all, unless a few synthetic centres are nearest to most samples.

    If one of their clusters would be wider than a class can be, a shift has lumped classes together, and all stay.
    """
    everything = torch.ones(len(synthetic), dtype=torch.bool, device=pool.device)
    pool = clustering.thinned(pool, clustering.SAMPLES_PER_CLUSTER * len(synthetic))
    counts = torch.bincount(clustering.nearest(pool, synthetic), minlength=len(synthetic)).float()
    lopsided, typical = lopsidedness(counts)
    if lopsided <= EVEN_ENOUGH:
        return everything
    large = counts >= lopsided.square().clamp(max=0.5) * typical
    groups = clustering.nearest(pool, clustering.lloyd(pool, synthetic[large])).unique(return_inverse=True)[1]
    spreads = 1 - group_means(pool, groups, int(groups.max()) + 1).square().sum(1)
    return large if spreads.max() <= widest else everything
