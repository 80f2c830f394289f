"""Which samples of the pool a transductive method should learn from."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import clustering, mixture, nuisance
from zslcore.solvers.kernel import RIDGE, KernelRidge
from zslcore.solvers.problem import Problem
from zslcore.tensors import slices, squared_distances, unit

RUNS = 5
SAME_CLASS = 0.45  # a spare component with a larger cosine to a class's cluster is a part of that class
SAME_SEEN_CLASS = 0.75  # higher, since a seen centre is exact and strangers often resemble one of the many
LEAST_SHARE = 0.1  # a clean pool has stray samples too, so a smaller share of suspects is left in
WITHIN_RADIUS = 0.9  # of the seen samples, outside the papers' space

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
        "mixture lets spare clusters absorb what no class explains; radius (Wan et al., 3.5) drops what is far.",
        "mixture",
        str,
        choices=("mixture", "radius"),
        paper="radius",
        when={"filter_unrelated": (True,)},
    ),
)


def within_radius(problem: Problem, centres: Tensor) -> Tensor:
    """(m,) Section 3.5: keep x if its squared distance to some centre is within a limit that the seen classes set."""
    pool = problem.pool
    closest = torch.cat([squared_distances(pool[rows], centres).amin(1) for rows in slices(len(pool), len(centres))])
    return closest <= (_half_the_widest(problem) if problem.treatment.as_papers else _usual_reach(problem))


def _half_the_widest(problem: Problem) -> Tensor:
    """The paper's limit, which suits only its own space: half the diameter of the widest seen class."""
    members = problem.train[problem.labels.argsort()].split(torch.bincount(problem.labels).tolist())
    widest = torch.stack([squared_distances(x[rows], x).max() for x in members for rows in slices(len(x), len(x))])
    return widest.max().sqrt() / 2


def _usual_reach(problem: Problem) -> Tensor:
    """The squared distance within which most seen samples lie of the nearest of U synthetic centres, one their own.

    Each of those centres is predicted from the other seen classes.
    """
    errors = KernelRidge.fit(problem.seen_vectors, problem.seen_centres, RIDGE.default).left_out_errors()
    synthetic = unit(problem.seen_centres - errors.float())
    rows = slices(len(problem.train), problem.n_seen)[0]
    count = min(len(problem.unseen_vectors), problem.n_seen)
    offered = problem.labels[rows, None] + torch.arange(count, device=synthetic.device)
    distances = squared_distances(problem.train[rows], synthetic).gather(1, offered % problem.n_seen)
    return distances.amin(1).quantile(WITHIN_RADIUS)


@stage
def explained(problem: Problem, seed: int, progress: Progress) -> Tensor:
    """(m,) Drop the samples that, in most of several runs, fall to a spare component which resembles no class."""
    problem, n_unseen = nuisance.cleaned(problem), len(problem.unseen_vectors)
    # Much trust in the pool, or a spare component, which no prior holds back, would take a class's own samples.
    pool, options = problem.pool, mixture.Options(rounds=8, trust=10)
    *_, plain = mixture.fit(problem, mixture.Options())
    taken = torch.cat([plain.means, problem.seen_means[: len(problem.rivals)]])
    generator = torch.Generator().manual_seed(seed)
    votes = torch.zeros(len(pool), device=pool.device)
    for run in range(RUNS):
        progress("Filtering unrelated samples", run / RUNS)
        seeds = clustering.plus_plus(pool, len(taken) + n_unseen, generator, taken)
        *_, state = mixture.fit(problem, options, clustering.lloyd(pool, seeds, rounds=3)[len(taken) :])
        classes, spare = torch.cat([unit(state.means[:n_unseen]), problem.rivals]), unit(state.means[n_unseen:])
        limits = torch.where(torch.arange(len(classes), device=pool.device) < n_unseen, SAME_CLASS, SAME_SEEN_CLASS)
        foreign = torch.cat([votes.new_zeros(len(classes)), (spare @ classes.T < limits).all(1)])
        votes += foreign[clustering.nearest(pool, torch.cat([classes, spare]))]
    suspect = votes > RUNS / 2
    return ~(suspect & (suspect.float().mean() > LEAST_SHARE))


def rule(params: Mapping[str, Any]) -> str | None:
    """Return the filter that these values of ``FILTER`` ask for, if any."""
    return params["filter_rule"] if params["filter_unrelated"] else None


def related(problem: Problem, rule: str | None, seed: int, centres: Callable[[], Tensor], progress: Progress) -> Tensor:
    """(m,) The pool samples to learn from. ``centres`` gives the synthetic unseen centres, if the rule needs them."""
    if rule is None or not problem.usable.any():
        return problem.usable
    if rule == "radius":
        return problem.usable & within_radius(problem, torch.cat([centres(), problem.rivals]))
    return problem.usable.masked_scatter(problem.usable, explained(problem.keeping(problem.usable), seed, progress))


def notes(kept: Tensor) -> tuple[str, ...]:
    """Say so if a pool has samples but none is left to learn from."""
    if len(kept) and not kept.any():
        return ("No test sample seems to belong to an unseen class, so the result is inductive.",)
    return ()
