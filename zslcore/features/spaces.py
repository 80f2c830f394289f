"""The two feature spaces. Both put every sample on the unit sphere, and both are fitted on seen samples alone."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from zslcore.tensors import group_means, group_sums, one_thread, slices, unit


class Table(Protocol):
    """An (n, D) array, or anything that can be sliced into one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Space:
    """The map ``x -> unit(unit(x) @ matrix - offset)``, or ``unit(x)`` without a matrix.

    With ``root``, every feature is first replaced by its signed square root.
    """

    matrix: Tensor | None = None
    offset: Tensor | None = None
    root: bool = False

    def __call__(self, features: Table, device: torch.device) -> Tensor:
        """(n, d) The samples in this space."""
        x = _project(features, self.root, self.matrix, device)
        if self.offset is None:
            return x
        return x.sub_(self.offset).div_(x.norm(dim=1, keepdim=True).clamp(min=1e-12))


def whiten(features: Table, labels: Tensor, dimensions: int, shrinkage: float | None = None) -> tuple[Space, Tensor]:
    """Fit the space in which the seen classes' within-class scatter is the same in every direction.

    Features that are never negative (a ReLU's outputs, histograms) are square-rooted first. Wide features are
    reduced to ``dimensions`` if there are enough samples to choose the directions. The scatter is shrunk towards the
    identity by ``shrinkage`` times its mean eigenvalue; by default more, the fewer samples there are to a dimension.

    The rows must be in random order. Returns the space and the (n, d) samples in it.
    """
    (n, width), device = features.shape, labels.device
    classes = int(labels.max()) + 1
    root = bool(features[:1000].min() >= 0)
    basis = _basis(features, labels, classes, root, dimensions) if dimensions < min(width, n / 2) else None
    x = _project(features, root, basis, device)

    means, mean = group_means(x, labels, classes), x.mean(0)
    scatter = x.new_zeros(x.shape[1], x.shape[1])
    for rows in slices(*x.shape):
        residual = x[rows] - means[labels[rows]]
        scatter.addmm_(residual.T, residual)
    if shrinkage is None:
        shrinkage = 0.22 + 15 * (x.shape[1] / max(n - classes, 1)) ** 2
    scatter /= scatter.diagonal().mean().clamp(min=1e-12)
    scatter.diagonal().add_(shrinkage)
    identity = torch.eye(len(scatter), device=device)
    with one_thread():
        matrix = torch.linalg.solve_triangular(torch.linalg.cholesky(scatter).T, identity, upper=True)

    for rows in slices(*x.shape):
        x[rows] = unit((x[rows] - mean) @ matrix)
    return Space(matrix if basis is None else basis @ matrix, mean @ matrix, root), x


def _basis(features: Table, labels: Tensor, classes: int, root: bool, dimensions: int) -> Tensor:
    """(D, dimensions) The principal directions of the class means and a few samples.

    This keeps as much accuracy as a PCA of all samples, for one pass over them without a matrix product.
    """
    sums = torch.zeros(classes, features.shape[1], device=labels.device)
    for rows in slices(*features.shape):
        sums += group_sums(_prepare(features[rows], root, labels.device), labels[rows], classes)
    samples = _prepare(features[: dimensions - min(classes, dimensions // 2)], root, labels.device)
    mean = sums.sum(0) / len(labels)
    sketch = unit(torch.cat([sums / torch.bincount(labels)[:, None], samples]) - mean)
    sketch[classes:] *= 0.5
    gram = sketch @ sketch.T
    with one_thread():
        values, vectors = torch.linalg.eigh(gram)
    values, vectors = values[-dimensions:], vectors[:, -dimensions:]
    return sketch.T @ (vectors * torch.where(values > 1e-5 * values[-1], values.abs().rsqrt(), 0))


def _prepare(features: np.ndarray, root: bool, device: torch.device) -> Tensor:
    x = torch.tensor(features, dtype=torch.float32, device=device)
    if root:
        x = x.abs().sqrt_().copysign_(x)
    return x.div_(x.norm(dim=1, keepdim=True).clamp(min=1e-30))


def _project(features: Table, root: bool, matrix: Tensor | None, device: torch.device) -> Tensor:
    n, width = features.shape
    out = torch.empty(n, width if matrix is None else matrix.shape[1], device=device)
    for rows in slices(n, width):
        x = _prepare(features[rows], root, device)
        out[rows] = x if matrix is None else x @ matrix
    return out
