"""The visual structure of a pool: the clusters towards which VSC pulls the synthetic centres."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.progress import Progress
from zslcore.solvers import clustering, presence, projection, unrelated
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

NO_ANCHOR = -1


@dataclass(frozen=True)
class Search:
    """How many clusters to seek (None follows the pool), by which algorithm, and whether to take no shortcut."""

    count: int | None
    algorithm: str
    restarts: int
    thorough: bool
    seed: int


@dataclass(frozen=True, eq=False)
class Structure:
    """The clustered pool samples (m,), the clusters (K, d), the anchors (M, A) and each class's anchor (U,)."""

    kept: Tensor
    clusters: Tensor
    anchors: Tensor
    groups: Tensor

    def by_class(self, plan: Tensor) -> Tensor:
        """(U, K) Share each anchor's row of a plan (M, K) among its classes. An absent class has no anchor."""
        anchored = self.groups != NO_ANCHOR
        sizes = torch.bincount(self.groups[anchored], minlength=len(plan))
        return torch.where(anchored[:, None], plan[self.groups] / sizes[self.groups, None], 0)


@stage
def find_structure(
    problem: Problem, plan: projection.Plan, search: Search, rule: str | None, progress: Progress
) -> Structure:
    """Cluster the samples that neither the filter ``rule`` nor a seen class takes. If none is left, K is 0."""
    unseen = problem.unseen_vectors

    def project(vectors: Tensor) -> Tensor:
        return projection.learned(problem.without_pool(), plan, progress)[0](vectors)

    kept = unrelated.related(problem, rule, search.seed, lambda: project(unseen), progress)
    if problem.generalized:
        found = unit(clustering.lloyd(problem.keeping(kept).pool, project(unseen), problem.seen_centres))
        kept = kept & (clustering.nearest(problem.pool, torch.cat([found, problem.seen_centres])) < len(found))
    pool = problem.keeping(kept).pool

    count = min(search.count or len(unseen), len(pool))
    anchors, groups = unseen, torch.arange(len(unseen), device=pool.device)
    if not count:
        return Structure(kept, pool, anchors, groups)
    if search.count is None and not search.thorough:
        present = presence.present(pool, project(unseen), presence.widest_class(problem))
        if not present.all():
            count, anchors = int(present.sum()), unseen[present]
            groups = torch.where(present, present.cumsum(0) - 1, NO_ANCHOR)
    if count < len(anchors):  # section 4.4: cluster the semantic side too
        anchors = clustering.kmeans(unseen, count, search.seed, restarts=3)
        anchors, groups = unit(anchors), clustering.nearest(unseen, anchors)
    progress("Clustering", 0.0)
    return Structure(kept, unit(_cluster(pool, count, search, lambda: project(anchors))), anchors, groups)


def _cluster(pool: Tensor, count: int, search: Search, synthetic: Callable[[], Tensor]) -> Tensor:
    if search.algorithm == "kmeans++":
        return clustering.kmeans(pool, count, search.seed, search.restarts, search.thorough)
    if search.algorithm == "spectral":
        return clustering.spectral(pool, count, search.seed)
    seeds = synthetic()
    if count > len(seeds):
        generator = torch.Generator().manual_seed(search.seed)
        seeds = clustering.plus_plus(pool, count, generator, clustering.lloyd(pool, seeds))
    return clustering.lloyd(pool, seeds)
