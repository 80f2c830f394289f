"""Fitting the space in which the seen classes scatter alike in every direction."""

from dataclasses import replace

import torch
from torch import Tensor

from zslcore.features.spaces import Space, Table
from zslcore.tensors import group_means, group_sums, one_thread, slices, unit

FEWEST_DIMENSIONS = 256  # wide features are not reduced to fewer than this for want of samples


def whiten(
    features: Table, labels: Tensor, dimensions: int, shrinkage: float | None = None, start: Space | None = None
) -> tuple[Space, Tensor]:
    """Add a matrix that whitens the within-class scatter to ``start``, which gives the steps before it.

    Wide features are reduced to ``dimensions``, or to half the number of samples if that is fewer. The scatter is
    shrunk towards the identity by ``shrinkage`` times its mean eigenvalue; by default more, the fewer samples there
    are to a dimension.

    The rows must be in random order. Returns the space and the (n, d) samples in it.
    """
    (n, width), start = features.shape, start or Space()
    classes = int(labels.max()) + 1
    reduced = min(dimensions, max(n // 2, FEWEST_DIMENSIONS))
    basis = _basis(features, labels, start, reduced) if dimensions < width and reduced <= n // 2 else None
    x = replace(start, matrix=basis).projected(features, labels.device)
    if shrinkage is None:
        shrinkage = 0.22 + 15 * (x.shape[1] / max(n - classes, 1)) ** 2

    means = group_means(x, labels, classes)
    if n < x.shape[1]:
        step = Space(damped=_damped(x - means[labels], shrinkage))
    else:
        step = Space(matrix=_inverse_root(x, means, labels, shrinkage))
    step = replace(step, offset=step.linear(x.mean(0)))
    for rows in slices(*x.shape):
        x[rows] = step.linear(x[rows])
    matrix = step.matrix if basis is None or step.matrix is None else basis @ step.matrix
    return replace(start, matrix=matrix, damped=step.damped, offset=step.offset).placing(x)


def _inverse_root(x: Tensor, means: Tensor, labels: Tensor, shrinkage: float) -> Tensor:
    """(d, d) A matrix that whitens the shrunk scatter."""
    scatter = x.new_zeros(x.shape[1], x.shape[1])
    for rows in slices(*x.shape):
        residual = x[rows] - means[labels[rows]]
        scatter.addmm_(residual.T, residual)
    scatter /= scatter.diagonal().mean().clamp(min=1e-12)
    scatter.diagonal().add_(shrinkage)
    identity = torch.eye(len(scatter), device=x.device)
    with one_thread():
        return torch.linalg.solve_triangular(torch.linalg.cholesky(scatter).T, identity, upper=True)


def _damped(residuals: Tensor, shrinkage: float) -> Tensor:
    """(D, n) The same whitening, up to a rotation and a factor, from the (n, n) products of few, wide samples."""
    gram = residuals @ residuals.T
    with one_thread():
        values, vectors = torch.linalg.eigh(gram.double())
    values = values.clamp(min=0)
    added = (shrinkage * values.sum() / residuals.shape[1]).clamp(min=1e-12)
    # A direction of scatter v is multiplied by sqrt(added / (v + added)). This is (1 - that) / v, safe at v = 0.
    loss = 1 / (values + added + (added * (values + added)).sqrt())
    return residuals.T @ (vectors * loss.sqrt()).float()


def _basis(features: Table, labels: Tensor, start: Space, dimensions: int) -> Tensor:
    """(D, dimensions) The principal directions of the class means and a few samples.

    This keeps as much accuracy as a PCA of all samples, for one pass over them without a matrix product.
    """
    classes = int(labels.max()) + 1
    sums = torch.zeros(classes, features.shape[1], device=labels.device)
    for rows in slices(*features.shape):
        sums += group_sums(start.prepared(features[rows], labels.device), labels[rows], classes)
    samples = start.prepared(features[: dimensions - min(classes, dimensions // 2)], labels.device)
    mean = sums.sum(0) / len(labels)
    sketch = unit(torch.cat([sums / torch.bincount(labels)[:, None], samples]) - mean)
    sketch[classes:] *= 0.5
    gram = sketch @ sketch.T
    with one_thread():
        values, vectors = torch.linalg.eigh(gram)
    values, vectors = values[-dimensions:], vectors[:, -dimensions:]
    return sketch.T @ (vectors * torch.where(values > 1e-5 * values[-1], values.abs().rsqrt(), 0))
