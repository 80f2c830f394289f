"""The graph between classes and phantom classes in the semantic space (Chen et al., Eq. 1 and 3)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.solvers import clustering
from zslcore.tensors import squared_distances, unit

NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": torch.inf}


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
        current = value.detach() + gamma * mixture.abs().sum()
        rate = 0.05 / (float(gradient.abs().max()) + gamma + 1e-12) if rate is None else 2 * rate
        for _ in range(8):
            trial = torch.nn.functional.softshrink(mixture - rate * gradient, rate * gamma)
            trial = torch.where(trial.any(1, keepdim=True), unit(trial) * lengths, mixture)
            if smooth(trial) + gamma * trial.abs().sum() < current:
                mixture = trial
                break
            rate /= 3
        else:
            break
    return mixture
