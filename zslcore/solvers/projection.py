"""Learning the projection from class vectors to centres, as a network or a kernel, alone or under a constraint."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from zslcore.cache import key_of, stage
from zslcore.progress import Progress
from zslcore.solvers import kernel, network
from zslcore.solvers.constraint import Constraint, Constraints, Trace
from zslcore.solvers.problem import Problem
from zslcore.tensors import in_batches

Projection = network.Network | kernel.KernelRidge


@dataclass(frozen=True)
class Plan:
    """A network's ``schedule``, ``hidden`` units and ``seed``; or, without a schedule, the kernel's ``ridge``."""

    schedule: network.Schedule | None = None
    hidden: int = 0
    seed: int = 0
    ridge: float = 0.0

    def batches(self, device: torch.device) -> bool:
        """Say whether a batch saves time. On a CPU one network fills the cores, and more only spill its caches."""
        return self.schedule is None or device.type == "cuda"


@stage
def learned(problem: Problem, plan: Plan, progress: Progress) -> tuple[Projection, Trace]:
    """Fit the projection to the seen classes."""
    return _learn([(problem, plan)], progress)[0]


@stage
def aligned(problem: Problem, plan: Plan, constraint: Constraint, progress: Progress) -> Trace:
    """Fit the projection to the seen classes and the constraint."""
    return _align([(problem, plan, constraint)], progress)[0]


def learn_together(jobs: Sequence[tuple[Problem, Plan]], progress: Progress) -> None:
    """Cache ``learned`` for these arguments, in batches of those that differ only in their seed."""
    batches = [key_of((problem, replace(plan, seed=0))) for problem, plan in jobs]
    _fill(learned, jobs, batches, lambda batch: _learn(batch, progress))


def align_together(jobs: Sequence[tuple[Problem, Plan, Constraint]], progress: Progress) -> None:
    """Cache ``aligned`` for these arguments, in batches of those with one schedule, shape and coupling."""
    batches = [
        key_of((problem, replace(plan, seed=0), c.anchors.shape, c.clusters.shape, c.coupling, c.unit_mass))
        for problem, plan, c in jobs
    ]
    _fill(aligned, jobs, batches, lambda batch: _align(batch, progress))


def _fill(one: stage[..., Any], jobs: Sequence[Any], batches: list[str], many: Callable[[Any], Sequence[Any]]) -> None:
    missing = defaultdict(dict)  # type: ignore[var-annotated]
    for job, batch in zip(jobs, batches, strict=True):
        if not one.holds(*job):
            missing[batch][key_of(job)] = job
    for members in (list(batch.values()) for batch in missing.values()):
        for job, result in zip(members, in_batches(many, members), strict=True):
            one.keep(result, *job)


def _untrained(problem: Problem, plan: Plan) -> network.Network:
    return network.Network.random(problem, plan.hidden, plan.seed, bool(plan.schedule and plan.schedule.fast))


def _learn(jobs: Sequence[tuple[Problem, Plan]], progress: Progress) -> Sequence[tuple[Projection, Trace]]:
    problem, plan = jobs[0]
    if plan.schedule is None:
        ridge = kernel.KernelRidge.fit(problem.seen_vectors, problem.seen_centres, plan.ridge)
        return [(ridge, ridge.trace(problem.unseen_vectors))] * len(jobs)
    return network.train([_untrained(*job) for job in jobs], problem, plan.schedule, None, progress)


def _align(jobs: Sequence[tuple[Problem, Plan, Constraint]], progress: Progress) -> list[Trace]:
    problem, schedule, plans = jobs[0][0], jobs[0][1].schedule, [plan for _, plan, _ in jobs]
    constraints = Constraints([constraint for _, _, constraint in jobs])
    if schedule and not schedule.fast:  # the paper trains under the constraint from the start
        untrained = [_untrained(problem, plan) for plan in plans]
        return [trace for _, trace in network.train(untrained, problem, schedule, constraints, progress)]
    starts: list[Any] = [learned(problem, plan, progress) for plan in plans]
    if schedule is None:
        return kernel.align(starts[0][0], problem.unseen_vectors, constraints, progress)
    trained = network.train([start for start, _ in starts], problem, schedule, constraints, progress)
    return [before.then(after) for (_, before), (_, after) in zip(starts, trained, strict=True)]
