"""Clustering on the device that holds the samples."""

import math

import torch
from torch import Tensor

from zslcore.tensors import group_sums, one_thread, slices, total, unit

SAMPLES_PER_CLUSTER = 256  # more than this barely moves a centre, so k-means works on an even subsample
SPECTRAL_SAMPLES = 4000


def nearest(x: Tensor, centres: Tensor) -> Tensor:
    """(n,) The position of each sample's nearest centre."""
    offset = -0.5 * centres.square().sum(1)
    return torch.cat([torch.addmm(offset, x[rows], centres.T).max(1).indices for rows in slices(len(x), len(centres))])


def thinned(x: Tensor, limit: int) -> Tensor:
    """Return at most ``limit`` evenly spaced rows."""
    return x if len(x) <= limit else x[torch.linspace(0, len(x) - 1, limit, dtype=torch.float64).long()]


def lloyd(x: Tensor, centres: Tensor, rivals: Tensor | None = None, rounds: int = 30, whole: bool = False) -> Tensor:
    """(K, d) Run k-means from these centres. ``rivals`` are fixed unit centres that take samples away from them."""
    count, fixed = len(centres), centres[:0] if rivals is None else rivals
    x = x if whole else thinned(x, SAMPLES_PER_CLUSTER * (count + len(fixed)))
    groups = torch.full((len(x),), count, device=x.device)  # the extra group holds what the rivals take
    sums = x.new_zeros(count + 1, x.shape[1])
    for _ in range(rounds):
        now = nearest(x, torch.cat([unit(centres), fixed]) if len(fixed) else centres).clamp(max=count)
        moved = (now != groups).nonzero()[:, 0]
        if not len(moved):
            break
        movers = x[moved]
        sums += group_sums(movers, now[moved], count + 1) - group_sums(movers, groups[moved], count + 1)
        groups = now
        sizes = torch.bincount(groups, minlength=count + 1)[:count, None]
        centres = torch.where(sizes > 0, sums[:count] / sizes.clamp(min=1), centres)
    return centres


def plus_plus(
    x: Tensor, count: int, generator: torch.Generator, start: Tensor | None = None, whole: bool = False
) -> Tensor:
    """(count, d) Greedy k-means++ seeds, after those in ``start``."""
    x = x if whole else thinned(x, max(16 * count, 1000))
    norms = x.square().sum(1)

    def distances(points: Tensor) -> Tensor:
        return torch.addmm(norms + points.square().sum(1, keepdim=True), points, x.T, alpha=-2).clamp(min=1e-12)

    draws = torch.rand(count, 2 + int(math.log(count)), generator=generator).to(x.device)
    seeds = [x[(draws[0, :1] * len(x)).long()] if start is None else start]
    closest = distances(seeds[0]).amin(0)
    for draw in draws[len(seeds[0]) :]:
        cumulative = closest.cumsum(0)
        candidates = x[torch.searchsorted(cumulative, draw * cumulative[-1]).clamp(max=len(x) - 1)]
        outcomes = torch.minimum(distances(candidates), closest)
        best = outcomes.sum(1).argmin(keepdim=True)
        seeds.append(candidates[best])
        closest = outcomes[best][0]
    return torch.cat(seeds)


def inertia(x: Tensor, centres: Tensor) -> float:
    """Return the sum of squared distances to the nearest centre."""
    parts = (x[rows] for rows in slices(*x.shape))
    return float(sum(total((part - centres[nearest(part, centres)]).square()) for part in parts))


def kmeans(x: Tensor, count: int, seed: int = 0, restarts: int = 1, thorough: bool = False) -> Tensor:
    """(count, d) The best of several runs of k-means from k-means++ seeds; if ``thorough``, with no shortcut."""
    generator = torch.Generator().manual_seed(seed)
    runs = [
        lloyd(x, plus_plus(x, count, generator, None, thorough), None, 300 if thorough else 30, thorough)
        for _ in range(restarts)
    ]
    return min(runs, key=lambda centres: inertia(x, centres)) if restarts > 1 else runs[0]


def spectral(x: Tensor, count: int, seed: int = 0) -> Tensor:
    """(count, d) The means of the groups that k-means finds in the spectrum of the 10-nearest-neighbour graph."""
    x = thinned(x, max(SPECTRAL_SAMPLES, count))
    similarity = x @ x.T
    graph = torch.zeros_like(similarity).scatter_(1, similarity.topk(min(11, len(x))).indices, 1.0)
    graph = graph + graph.T
    scale = graph.sum(1).rsqrt()
    with one_thread():
        embedding = unit(torch.linalg.eigh(scale[:, None] * graph * scale).eigenvectors[:, -count:])
    groups = nearest(embedding, kmeans(embedding, count, seed, restarts=3))
    sizes = torch.bincount(groups, minlength=count)[:, None]
    return torch.where(sizes > 0, group_sums(x, groups, count) / sizes.clamp(min=1), x[:count])
