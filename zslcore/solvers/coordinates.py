"""Centred coordinates of a standard size, in which one learning rate or penalty suits every feature space."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.settings import Setting
from zslcore.solvers.clustering import thinned
from zslcore.tensors import one_thread, unit

SAMPLES_PER_DIRECTION = 8  # principal directions are estimated from this many samples each
WHITENING = Setting(
    "vector_whitening",
    "Class vector whitening",
    "How far the directions in which the class vectors vary most are damped; 0 not at all.",
    0.2,
    symbol="w",
    steps=(0, 0.05, 0.2, 0.5, 1, 3, 10),
    tune=(0.0, 0.2, 1.0),
)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The map ``x -> (x - mean) @ directions / spread``, after which the samples' mean squared length is about 1."""

    mean: Tensor
    spread: float
    directions: Tensor | None

    @classmethod
    def of(cls, samples: Tensor, components: int | None = None) -> "Coordinates":
        """Fit the map. With ``components``, it keeps at most that many principal directions, the widest first."""
        mean = samples.mean(0)
        spread = max(float(samples.var(0, correction=0).sum().sqrt()), 1e-6)
        if components is None:
            return cls(mean, spread, None)
        some = thinned(samples, SAMPLES_PER_DIRECTION * components) - mean
        return cls(mean, spread, _principal_directions(some, components))

    def __call__(self, x: Tensor) -> Tensor:
        """(n, k) Samples in these coordinates."""
        centred = (x - self.mean).div_(self.spread)
        return centred if self.directions is None else centred @ self.directions

    def outside(self, weights: Tensor, intercepts: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """(C, d), (C,) The classifiers of the feature space that score as these (C, k) do in the coordinates."""
        if self.directions is not None:
            weights = weights @ self.directions.T
        weights = weights / self.spread
        return weights, intercepts - weights @ self.mean


@stage
@one_thread()
def _principal_directions(centred: Tensor, count: int) -> Tensor:
    """(d, k) Exact if d is at most ``count``; otherwise from one power iteration that starts at the first rows."""
    if centred.shape[1] <= count:
        basis = torch.eye(centred.shape[1], device=centred.device)
    else:
        basis = torch.linalg.qr(centred.T @ (centred @ centred[:count].T)).Q
    inside = (centred @ basis).double()
    values, vectors = torch.linalg.eigh(inside.T @ inside)
    return basis @ _standing_out(values.flip(0), vectors.flip(1)).float()


def _standing_out(variances: Tensor, directions: Tensor) -> Tensor:
    """Drop the columns whose variance is only rounding, and fix the signs, which are otherwise the device's choice."""
    directions = directions[:, variances >= 1e-9 * variances[0]]
    largest = directions.gather(0, directions.abs().argmax(0, keepdim=True))
    return directions * largest.sign()


@one_thread()
def class_embedding(vectors: Tensor, n_seen: int, whitening: float) -> Tensor:
    """(S + U, r) Class vectors centred on the seen ones, within the span of those, at unit length.

    A direction in which the seen classes have v times the mean variance is divided by ``sqrt(1 + whitening v)``.
    """
    centred = (vectors - vectors[:n_seen].mean(0)).double()
    _, sizes, rows = torch.linalg.svd(centred[:n_seen], full_matrices=False)
    directions = _standing_out(sizes.square(), rows.T)
    variances = sizes[: directions.shape[1]].square().clamp(min=1e-12)
    return unit(centred @ directions / (1 + whitening * variances / variances.mean()).sqrt()).float()
