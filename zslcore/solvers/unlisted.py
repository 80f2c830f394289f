"""Finding a cluster of the pool that fits no listed class."""

import torch
from torch import Tensor

from zslcore.solvers import clustering, couplings, shares
from zslcore.tensors import group_means, group_sums, unit

MOST_SAMPLES = 5000
FEWEST_MEMBERS, MOST_NEIGHBOURS = 5, 50
SPARE_CLUSTERS, ROUNDS = 6, 6
#: Each as a share of a usual cluster's. Left-over clusters that are less than APART from each other are one. That must
#: stand CLEAR of the classes' clusters, be LARGE, and fit every class worse than LOOSE_FIT.
APART, CLEAR, LARGE, LOOSE_FIT = 0.6, 0.8, 0.5, 0.75


def unlisted(x: Tensor, centres: Tensor, expected: Tensor) -> Tensor:
    """(n,) Mark the unit samples of the cluster that is most clearly of no class; none, if there is no such cluster.

    ``centres`` (C, d) are the fitted ones, and ``expected`` (C, d) where the class vectors alone put the classes. A
    stranger may have been merged with a class, so spare clusters are offered; or it may have drawn a centre away, so
    the classes claim their clusters by ``expected``, one each. The stranger is among those left over.
    """
    nothing = torch.zeros(len(x), dtype=torch.bool, device=x.device)
    if len(x) < 2 * FEWEST_MEMBERS:
        return nothing
    sample = clustering.thinned(x, MOST_SAMPLES)
    answers = clustering.nearest(sample, centres)
    usual_size = int(torch.bincount(answers)[answers].median())
    fewest = max(usual_size // 3, FEWEST_MEMBERS)
    clusters = torch.cat([centres, _spare(sample, centres, min(fewest, MOST_NEIGHBOURS))])
    for _ in range(ROUNDS):
        groups = clustering.nearest(sample, clusters)
        sums = group_sums(sample, groups, len(clusters)) + 1e-3 * clusters  # an empty cluster stays where it is
        clusters = unit(sums)
    sizes = torch.bincount(groups, minlength=len(clusters))

    matches = (expected @ clusters.T) * sizes / (sizes + fewest / 2)
    left_over = couplings.bipartite(-matches[None])[0].sum(0) == 0
    claimed = ~left_over & (sizes >= fewest)
    gaps = 1 - clusters @ clusters.T
    usual_gap = gaps.fill_diagonal_(2)[:, claimed].amin(1)[groups].median() if claimed.any() else 0
    joined = _joined(left_over[:, None] & left_over & (gaps < APART * usual_gap))
    groups = joined[groups]
    sums, sizes = group_sums(sample, groups, len(clusters)), torch.bincount(groups, minlength=len(clusters))

    fits, margins = (expected @ unit(sums).T).amax(0), _margins(sample, groups, sums, claimed)
    fits, margins = (values / values[groups].median().clamp(min=1e-6) for values in (fits, margins))
    large = sizes >= max(LARGE * usual_size, FEWEST_MEMBERS)
    strange = left_over & large & (margins > CLEAR) & (fits < LOOSE_FIT)
    if not strange.any():
        return nothing
    claims = strange * sizes * margins.clamp(max=1) * (1 - fits)
    return joined[clustering.nearest(x, clusters)] == claims.argmax()


def _joined(near: Tensor) -> Tensor:
    """(K,) For each cluster, the first of those to which a chain of ``near`` (K, K) ones leads."""
    first = torch.arange(len(near), device=near.device)
    for _ in range(SPARE_CLUSTERS):  # no chain is longer
        first = torch.minimum(first, torch.where(near, first, len(near)).amin(1))
    return first


def _spare(x: Tensor, centres: Tensor, neighbours: int) -> Tensor:
    """Return the means of the neighbourhoods that would, one after another, bring their samples nearest."""
    near = (x @ x.T).topk(neighbours).indices
    means = unit(torch.nn.functional.embedding_bag(near, x, mode="sum"))
    cosines, nearest, chosen = means @ x.T, (x @ centres.T).amax(1), []
    for _ in range(SPARE_CLUSTERS):
        chosen.append((cosines - nearest).clamp_(min=0).square_().sum(1).argmax())
        nearest = torch.maximum(nearest, cosines[chosen[-1]])
    return means[torch.stack(chosen)]


def _margins(x: Tensor, groups: Tensor, sums: Tensor, rivals: Tensor) -> Tensor:
    """(K,) How much nearer each cluster's samples are to its other samples than to the nearest of the ``rivals``."""
    own = torch.nn.functional.one_hot(groups, len(sums)).bool()
    cosines = shares.left_out_cosines(x, sums, own.float())
    margins = cosines[own] - cosines.masked_fill(own | ~rivals, -1).amax(1)
    return group_means(margins[:, None], groups, len(sums))[:, 0]
