"""Feature spaces. Each puts every sample on the unit sphere, and each is fitted on seen samples alone."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from zslcore.tensors import group_sums, slices, total

LIFT = 2.0  # the constant coordinate, in standard deviations of a typical direction
_NEARLY_ZERO = 1e-37  # Intel's library takes several times as long for the square root of 0 itself


class Table(Protocol):
    """An (n, D) array, or anything that can be sliced into one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Space:
    """A map from features to the unit sphere. The steps run in this order, and one that is not set is left out.

    Parameters
    ----------
    centre, scale : (D,)
        Subtracted from the features, and multiplied with them.
    root
        Whether every feature is replaced by its signed square root.
    matrix : (D, d)
        Multiplied with the sample, which is first scaled to unit length unless the space has a ``centre``.
    damped : (D, r)
        Stands for the matrix ``I - damped @ damped.T``, where that would be too large to hold.
    offset : (d,)
        Subtracted from the result.
    lift
        Appended as a last coordinate, so that the scaling to unit length which follows does not lose a sample's size.
    profile, noise_limit, blank_is_noise
        No steps, but what ``features.noise`` tells noise from samples by.
    """

    matrix: Tensor | None = None
    offset: Tensor | None = None
    root: bool = False
    centre: Tensor | None = None
    scale: Tensor | None = None
    damped: Tensor | None = None
    lift: float = 0.0
    profile: Tensor | None = None
    noise_limit: float = 0.0
    blank_is_noise: bool = False

    def __call__(self, features: Table, device: torch.device) -> Tensor:
        """(n, d) The samples in this space."""
        return self.onto_sphere(self.projected(features, device))

    def prepared(self, features: np.ndarray, device: torch.device) -> Tensor:
        """(n, D) The samples after the steps that come before the matrix."""
        x = torch.tensor(features, dtype=torch.float32, device=device)
        if self.centre is not None:
            x -= self.centre
        if self.scale is not None:
            x *= self.scale
        if self.root:
            x = x.abs().clamp_(min=_NEARLY_ZERO).sqrt_().mul_(x.sign())
        if self.centre is None:
            x /= x.norm(dim=1, keepdim=True).clamp(min=1e-30)
        return x

    def projected(self, features: Table, device: torch.device) -> Tensor:
        """(n, d) The samples after every step up to the offset, a slice at a time."""
        n, width = features.shape
        out = torch.empty(n, width if self.matrix is None else self.matrix.shape[1], device=device)
        for rows in slices(n, width):
            out[rows] = self.linear(self.prepared(features[rows], device))
        return out

    def linear(self, x: Tensor) -> Tensor:
        """(n, d) Apply the matrix and the offset."""
        if self.matrix is not None:
            x = x @ self.matrix
        if self.damped is not None:
            x = x - x @ self.damped @ self.damped.T
        return x if self.offset is None else x - self.offset

    def onto_sphere(self, x: Tensor) -> Tensor:
        """(n, d) Lift projected samples and scale them to unit length, in place if there is no lift."""
        if self.lift:
            x = torch.nn.functional.pad(x, (0, 1), value=self.lift)
        return x.div_(x.norm(dim=1, keepdim=True).clamp(min=1e-12))

    def placing(self, x: Tensor) -> tuple["Space", Tensor]:
        """Take the projected training samples; return the space, lifted if it keeps size, and the samples in it."""
        space = self if self.centre is None else replace(self, lift=LIFT * _typical_deviation(x[:256]))
        return space, space.onto_sphere(x)


def _typical_deviation(x: Tensor) -> float:
    """The root of ``sum(v^2) / sum(v)`` over the principal variances v of centred samples.

    This is near the samples' length if they have few dimensions. If they have many it is far smaller, and so a lift
    changes little where lengths hardly differ.
    """
    x = x.double()
    products = (x @ x.T).fill_diagonal_(0)
    variance = total(products.square()) / (len(x) - 1) / total(x.square()).clamp(min=1e-60)
    return float(variance.sqrt()) or 1.0


def moments(features: Table, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """(D,) Each feature's mean, its variance, and its variance within the classes."""
    n, width = features.shape
    counts = torch.bincount(labels)
    first = torch.tensor(features[:1], dtype=torch.float64, device=labels.device)[0]  # keeps the sums small
    sums, squares = first.new_zeros(len(counts), width), first.new_zeros(width)
    for rows in slices(n, width):
        x = torch.tensor(features[rows], dtype=torch.float64, device=labels.device) - first
        sums += group_sums(x, labels[rows], len(counts))
        squares += x.square().sum(0)
    mean = sums.sum(0) / n
    within = (squares - (sums.square() / counts[:, None]).sum(0)) / n
    return first + mean, (squares / n - mean.square()).clamp(min=0), within.clamp(min=0)


def centred(mean: Tensor, variance: Tensor | None = None) -> Space:
    """Return the space that keeps size. Given variances it standardises, and drops the features that never vary."""
    scale = None if variance is None else torch.where(variance > 0, variance.rsqrt(), 0).float()
    return Space(centre=mean.float(), scale=scale)
