"""The ``kernel`` projection: the closed-form limit of the paper's network as its hidden layer grows infinitely wide."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers.constraint import Constraints, Trace, unstack
from zslcore.tensors import one_thread, squared_distances, unit

SLOPE = 0.2
ROUNDS = 6
RIDGE = Setting(
    "ridge",
    "Ridge",
    "The kernel projection's penalty; more makes it smoother.",
    0.05,
    symbol="λ",
    low=1e-6,
    steps=(0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.3, 1),
)


def arc_cosine(a: Tensor, b: Tensor) -> Tensor:
    """(..., n, m) The kernel of one infinitely wide leaky-ReLU layer, for unit vectors (Cho and Saul, 2009)."""
    cosine = (a.double() @ b.double().mT).clamp(-1, 1)
    angle = cosine.acos()
    relu = (angle.sin() + (math.pi - angle) * cosine) / math.pi
    return (2 * SLOPE * cosine + (1 - SLOPE) ** 2 * relu) / (1 + SLOPE**2)


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Kernel ridge regression from the seen class vectors (S, A) to their centres (S, d), in float64."""

    vectors: Tensor
    centres: Tensor
    ridge: float
    inverse: Tensor

    @classmethod
    def fit(cls, vectors: Tensor, centres: Tensor, ridge: float) -> "KernelRidge":
        """Solve the regression."""
        gram = arc_cosine(vectors, vectors) + ridge * torch.eye(len(vectors), device=vectors.device)
        with one_thread():
            return cls(vectors, centres.double(), ridge, torch.linalg.inv(gram))

    def mean(self, vectors: Tensor) -> Tensor:
        """(..., d) The regression's value."""
        offset = self.centres.mean(0)
        return arc_cosine(vectors, self.vectors) @ self.inverse @ (self.centres - offset) + offset

    def left_out_errors(self) -> Tensor:
        """(S, d) Each seen centre less its prediction from the other seen classes."""
        return self.inverse @ (self.centres - self.centres.mean(0)) / self.inverse.diagonal()[:, None]

    def covariance(self, a: Tensor, b: Tensor) -> Tensor:
        """(..., n, m) What is left of the kernel after the seen classes: how far evidence about ``b`` moves ``a``."""
        return arc_cosine(a, b) - arc_cosine(a, self.vectors) @ self.inverse @ arc_cosine(b, self.vectors).mT

    def __call__(self, vectors: Tensor) -> Tensor:
        """(..., d) Synthetic centres."""
        return unit(self.mean(vectors)).float()

    def trace(self, unseen: Tensor) -> Trace:
        """Return the record of a fit without a constraint, which takes one step."""
        loss = 0.5 * (self(self.vectors) - self.centres).square().sum(1).mean()
        return Trace(torch.tensor([0]), self(unseen)[None], torch.stack([loss, loss * torch.nan]).float()[None])


def weighted_update(covariance: Tensor, weights: Tensor, pulls: Tensor) -> Tensor:
    """(..., M, d) Coefficients that add M observations to a fitted kernel ridge.

    Observation i has the weight ``weights[i]`` (over the ridge, and possibly 0), and ``pulls[i]`` is that weight times
    its target's offset from the current value. The value at x then moves by ``covariance(x, observed) @ result``.
    """
    identity = torch.eye(covariance.shape[-1], device=covariance.device)
    with one_thread():
        inverse = torch.linalg.inv(weights[..., None] * covariance + identity)
    return inverse @ pulls


def align(model: KernelRidge, unseen: Tensor, constraints: Constraints, progress: Progress) -> list[Trace]:
    """Minimise the seen loss plus each constraint by alternating the coupling with weighted kernel ridge.

    Given P, anchor u has the target ``sum_k P_uk c_k / sum_k P_uk``. The seen loss gives a seen class the weight
    1 / 2S, so u's weight beside it is ``2 S beta sum_k P_uk``.
    """
    anchors, clusters = constraints.anchors, constraints.clusters.double()
    queries = (anchors, unseen, model.vectors)
    starts = [model.mean(query) for query in queries]
    spreads = [model.covariance(query, anchors) for query in queries]
    scale = 2 * len(model.vectors) * constraints.beta.double()[:, None, None] / model.ridge
    update = torch.zeros_like(starts[0])
    snapshots, losses = [], []
    for step in range(ROUNDS + 1):
        progress("Aligning", step / ROUNDS)
        moved, centres, seen = (unit(start + spread @ update) for start, spread in zip(starts, spreads, strict=True))
        distances = squared_distances(moved, clusters)
        plan = constraints.couple(distances)
        seen_loss = (1 - (seen * model.centres).sum(2)).mean(1)
        snapshots.append(centres.float())
        losses.append(torch.stack([seen_loss, (plan * distances).sum((1, 2))], 1).float())
        weights = (scale * plan).sum(2)
        update = weighted_update(spreads[0], weights, scale * plan @ clusters - weights[..., None] * starts[0])
    return unstack(list(range(ROUNDS + 1)), snapshots, losses, plan.float())
