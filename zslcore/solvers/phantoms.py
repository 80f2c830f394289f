"""The graph between classes and phantom classes (Chen et al., Eq. 1 and 3), and training classifiers through it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.progress import Progress
from zslcore.solvers import clustering, linear
from zslcore.solvers.problem import Problem
from zslcore.tensors import one_thread, squared_distances, total, unit

NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": torch.inf}
#: The structured loss has corners, so it is minimised ever less softened: pairs of softness and tolerance.
ANNEALING = ((0.06, 3e-3), (0.02, 1e-3), (0.007, 3e-4), (0.002, 1e-4))


def _squared(a: Tensor, b: Tensor, distance: str) -> Tensor:
    return squared_distances(a, b) if distance == "euclidean" else torch.cdist(a, b, NORMS[distance]).square()


@dataclass(frozen=True)
class Graph:
    """Eq. 1 with a scale: ``softmax(-sharpness * distance^2 / median)`` over a class's nearest ``neighbours``."""

    neighbours: int
    sharpness: float
    distance: str
    median: float

    @classmethod
    def over(cls, seen: Tensor, neighbours: int, sharpness: float, distance: str) -> "Graph":
        """Take the median from the squared distances between the seen classes."""
        pairs = _squared(seen, seen, distance)[*torch.triu_indices(len(seen), len(seen), 1)]
        return cls(neighbours, sharpness, distance, max(float(pairs.median()), 1e-9))

    def weights(self, vectors: Tensor, phantoms: Tensor) -> Tensor:
        """(C, R) Each row sums to 1 and has exactly ``neighbours`` entries above zero."""
        distances = _squared(vectors, phantoms, self.distance)
        near, index = (part[:, : self.neighbours] for part in distances.sort(dim=1, stable=True))
        logits = (self.sharpness / self.median * (near[:, :1] - near)).clamp(min=-40)
        return torch.zeros_like(distances).scatter(1, index, logits.softmax(1))


def initial_mixture(seen: Tensor, count: int, seed: int) -> Tensor:
    """(R, S) The mu of Eq. 3 at the start: the seen classes, means of groups of them, or those plus random pairs."""
    identity = torch.eye(len(seen), device=seen.device)
    if count < len(seen):
        centres = clustering.kmeans(seen, count, seed, restarts=3)
        members = identity[:count, :count][:, clustering.nearest(seen, centres)]
        members = torch.where(members.sum(1, keepdim=True) > 0, members, identity[clustering.nearest(centres, seen)])
        return members / members.sum(1, keepdim=True)
    pairs = torch.rand(count - len(seen), len(seen), generator=torch.Generator().manual_seed(seed)).topk(2).indices
    return torch.cat([identity, identity[pairs.to(seen.device)].mean(1)])


def positions(mixture: Tensor, seen: Tensor) -> Tensor:
    """(R, A) The phantoms of Eq. 3, at unit length like the classes."""
    return unit(mixture @ seen)


def improve(mixture: Tensor, smooth: Callable[[Tensor], Tensor], gamma: float, allowed: Tensor, steps: int) -> Tensor:
    """Lower ``smooth(mu) + gamma * |mu|_1`` by proximal gradient steps, changing only the ``allowed`` entries.

    A phantom's position does not depend on the scale of its row, so the L1 term could shrink it to nothing at no cost.
    The rows are therefore kept at the Euclidean length that they came with.
    """
    lengths, rate = mixture.norm(dim=1, keepdim=True), None
    for _ in range(steps):
        with torch.enable_grad():
            variable = mixture.clone().requires_grad_()
            value = smooth(variable)
            gradient = torch.autograd.grad(value, variable)[0] * allowed
        current = value.detach() + gamma * total(mixture.abs())
        rate = 0.05 / (float(gradient.abs().max()) + gamma + 1e-12) if rate is None else 2 * rate
        for _ in range(8):
            trial = torch.nn.functional.softshrink(mixture - rate * gradient, rate * gamma)
            trial = torch.where(trial.any(1, keepdim=True), unit(trial) * lengths, mixture)
            if smooth(trial) + gamma * total(trial.abs()) < current:
                mixture = trial
                break
            rate /= 3
        else:
            break
    return mixture


@dataclass(frozen=True)
class Objective:
    """``loss(W T) + penalty (|W T|^2 + ridge |T - mean T|^2) + gamma |mu|_1``, with the structured or hinge loss."""

    structured: bool
    penalty: float
    ridge: float = 0.0
    gamma: float = 0.0

    def loss(self, problem: Problem, softness: float) -> linear.Loss:
        """Return the loss; the structured one with its maximum softened by this share of the mean margin."""
        if not self.structured:
            return linear.SquaredHinge(problem.labels, problem.n_seen)
        margins = squared_distances(problem.seen_vectors, problem.seen_vectors).fill_diagonal_(0)
        return linear.Structured(problem.labels, margins, softness * max(float(total(margins)) / margins.numel(), 1e-6))


@stage
def seen_classifiers(problem: Problem, objective: Objective, progress: Progress) -> tuple[Tensor, float]:
    """(S, d + 1) Classifiers of the seen classes alone, the intercept last, and the objective that they reach."""
    design = linear.design_of(problem.train)
    w = design.x.new_zeros(problem.n_seen, design.x.shape[1])
    for softness, tolerance in ANNEALING if objective.structured else [(0, 2e-4)]:
        loss = objective.loss(problem, softness)
        w = linear.minimise(design, loss, objective.penalty, w, tolerance=tolerance, progress=progress)
    return w, float(loss.value(w @ design.x.T) + objective.penalty * total(w.square()))


@stage
def alternate(
    problem: Problem, goal: Objective, graph: Graph, mixture: Tensor, bases: Tensor, rounds: int, progress: Progress
) -> tuple[Tensor, Tensor, list[float]]:
    """Solve the full problem. Return mu, and all classes' classifiers and the objective after each round."""
    seen, design, loss = problem.seen_vectors, linear.design_of(problem.train), goal.loss(problem, 0.02)
    allowed = (graph.weights(positions(mixture, seen), seen) > 0) | (mixture > 0)

    def smooth_part(mu: Tensor, scores: Tensor, gram: Tensor) -> Tensor:
        w = graph.weights(seen, positions(mu, seen))
        size = total(w.double() @ gram * w) + goal.ridge * (gram.trace() - total(gram) / len(gram))
        return loss.value(w @ scores) + goal.penalty * size

    stages, objectives = [], []
    for step in range(rounds + 1):
        progress("Learning the phantoms", step / (rounds + 1))
        weights = graph.weights(problem.vectors, positions(mixture, seen)).double()
        mix, back = reparametrise(weights[: problem.n_seen], goal.ridge)
        start = torch.linalg.solve_triangular(back, bases, upper=True).float()
        bases = back @ linear.minimise(design, loss, goal.penalty, start, mix.float(), 1e-3, progress=progress).double()
        stages.append((weights @ bases).float())

        smooth = partial(smooth_part, scores=bases.float() @ design.x.T, gram=bases @ bases.T)
        objectives.append(float(smooth(mixture) + goal.gamma * total(mixture.abs())))
        if step < rounds:
            mixture = improve(mixture, smooth, goal.gamma, allowed, steps=5)
    return mixture, torch.stack(stages), objectives


def reparametrise(weights: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """Return ``W B`` and B, where T = B Z turns the penalty ``|W T|^2 + ridge |T - mean T|^2`` into ``|Z|^2``."""
    identity = torch.eye(weights.shape[1], dtype=weights.dtype, device=weights.device)
    with one_thread():
        factor = torch.linalg.cholesky(weights.T @ weights + ridge * (identity - 1 / len(identity)), upper=True)
        back = torch.linalg.solve_triangular(factor, identity, upper=True)
    return weights @ back, back
