"""Which samples of the pool a transductive method should learn from."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from zslcore.cache import cached
from zslcore.methods import clustering, mixture
from zslcore.methods.problem import Problem
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.tensors import slices, squared_distances, unit

RUNS = 5
SPARE_SHARE = 0.5
SAME_CLASS = 0.6
VOTE = 0.5

FILTER = (
    Setting(
        "filter_unrelated",
        "Filter unrelated samples",
        "Learn only from pool samples that seem to belong to a listed class; the others are still predicted.",
        False,
        bool,
    ),
    Setting(
        "filter_rule",
        "Filter",
        "mixture lets spare clusters absorb what no class explains; radius is section 3.5 of Wan et al.",
        "mixture",
        str,
        choices=("mixture", "radius"),
        paper="radius",
        when={"filter_unrelated": (True,)},
    ),
)


def within_radius(problem: Problem, centres: Tensor) -> Tensor:
    """(m,) Section 3.5: keep x if its squared distance to some centre is at most half the widest seen class."""
    members = problem.train[problem.labels.argsort()].split(torch.bincount(problem.labels).tolist())
    widest = torch.stack([squared_distances(x[rows], x).max() for x in members for rows in slices(len(x), len(x))])
    pool = problem.pool
    closest = torch.cat([squared_distances(pool[rows], centres).amin(1) for rows in slices(len(pool), len(centres))])
    return closest <= widest.max().sqrt() / 2


def explained(problem: Problem, seed: int, progress: Progress) -> Tensor:
    """(m,) Keep the samples that no spare component of the mixture takes in most of several runs."""
    pool, n_unseen = problem.pool, len(problem.unseen_vectors)
    options = mixture.Options()
    *_, plain = mixture.fit(problem, options)
    generator = torch.Generator().manual_seed(seed)
    votes = torch.zeros(len(pool), device=pool.device)
    for run in range(RUNS):
        progress("Filtering unrelated samples", run / RUNS)
        count = n_unseen + max(1, round(SPARE_SHARE * n_unseen))
        seeds = clustering.plus_plus(pool, count, generator, plain.centres)
        *_, state = mixture.fit(problem, options, clustering.lloyd(pool, seeds, rounds=3)[n_unseen:])
        means = unit(state.means)
        classes, spare = torch.cat([means[:n_unseen], problem.rivals]), means[n_unseen:]
        foreign = spare[(spare @ classes.T).amax(1) < SAME_CLASS]
        votes += clustering.nearest(pool, torch.cat([classes, foreign])) < len(classes)
    return votes > RUNS * VOTE


def related(problem: Problem, params: Mapping[str, Any], centres: Callable[[], Tensor], progress: Progress) -> Tensor:
    """(m,) The pool samples to learn from. ``centres`` gives the synthetic unseen centres, if the rule needs them."""
    if not params["filter_unrelated"] or not len(problem.pool):
        return torch.ones(len(problem.pool), dtype=torch.bool, device=problem.pool.device)
    if params["filter_rule"] == "radius":
        return within_radius(problem, torch.cat([centres(), problem.rivals]))
    return cached(("explained", problem.key, params["seed"]), lambda: explained(problem, params["seed"], progress))
