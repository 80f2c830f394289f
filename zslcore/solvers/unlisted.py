"""Finding a cluster of the pool that fits no listed class."""

import torch
from torch import Tensor

from zslcore.solvers import clustering, couplings, shares
from zslcore.tensors import group_means, group_sums, unit

MOST_SAMPLES = 5000
FEWEST_MEMBERS, MOST_NEIGHBOURS = 5, 50
SPARE_CLUSTERS, ROUNDS = 2, 6
#: Each as a share of a usual cluster's. A cluster must stand APART from the others. It must then be LARGE, be left
#: over when classes and clusters are matched, and fit a class no better than usual; or else have a POOR_FIT to all.
APART, LARGE, USUAL_FIT, POOR_FIT = 0.35, 0.55, 1.1, 0.3


def unlisted(x: Tensor, centres: Tensor, expected: Tensor) -> Tensor:
    """(n,) Mark the unit samples of the cluster that is most clearly of no class; none, if there is no such cluster.

    ``centres`` (C, d) are the fitted ones, and ``expected`` (C, d) where the class vectors alone put the classes. A
    stranger may have been merged with a class, so spare clusters are offered; or it may have drawn a centre away, so
    every cluster is judged by ``expected``.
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

    likeness = expected @ clusters.T
    left_over = couplings.bipartite(-(likeness * sizes / (sizes + fewest))[None])[0].sum(0) == 0
    fits, margins = likeness.amax(0), _margins(sample, groups, sums, sizes >= fewest)
    fits, margins = (values / values[groups].median().clamp(min=1e-6) for values in (fits, margins))
    extra = left_over & (sizes >= LARGE * usual_size) & (fits < USUAL_FIT)
    strange = (sizes >= fewest) & (margins > APART) & (extra | (fits < POOR_FIT))
    if not strange.any():
        return nothing
    claims = strange * sizes * margins.clamp(max=1) * (USUAL_FIT - fits)
    return clustering.nearest(x, clusters) == claims.argmax()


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
