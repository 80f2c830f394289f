"""The three visual structure constraints as one idea: distances become a coupling P, and the loss is sum(P * D).

Each function takes a batch of squared distances D, (B, U, K), between synthetic and cluster centres.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

EPSILON = 0.01
_SINKHORN_STEPS = (10, 15, 25, 50)  # at 8, 4, 2 and 1 times EPSILON
_LEAST_AFFINITY = 1e-200  # below any that unit vectors give; it keeps a column from summing to 0
_LEAST_MASS = 1e-20

Coupling = Callable[[Tensor], Tensor]


def chamfer(distances: Tensor) -> Tensor:
    """Join every centre to its nearest cluster and every cluster to its nearest centre (Eq. 4). The mass is U + K."""
    empty = torch.zeros_like(distances)
    rows, columns = (empty.scatter(side, distances.argmin(side, keepdim=True), 1.0) for side in (2, 1))
    return rows + columns


def bipartite(distances: Tensor) -> Tensor:
    """Match one to one at the least total distance (Eq. 6). The mass is min(U, K)."""
    from scipy.optimize import linear_sum_assignment

    plans = torch.zeros(distances.shape, dtype=distances.dtype)
    for plan, cost in zip(plans.numpy(), distances.cpu().numpy(), strict=True):
        plan[linear_sum_assignment(cost)] = 1
    return plans.to(distances.device)


def wasserstein(distances: Tensor) -> Tensor:
    """Transport uniform mass at the least cost less EPSILON times the entropy (Eq. 8). The mass is 1.

    The solver starts with more entropy, since squaring a plan gives a good start for half the epsilon. It always takes
    the same steps, so a plan does not depend on what else is in the batch.
    """
    plan = _affinities(distances, EPSILON * 2 ** len(_SINKHORN_STEPS))
    for steps in _SINKHORN_STEPS:
        plan = _sinkhorn(plan**2, steps)
    return _like(distances, plan)


def early_wasserstein(distances: Tensor) -> Tensor:
    """Stop Sinkhorn long before it converges, as the authors' program does. Only the clusters' masses are then even."""
    return _like(distances, _sinkhorn(_affinities(distances, EPSILON), 10))


def _affinities(distances: Tensor, epsilon: float) -> np.ndarray:
    """Return exp(-D / epsilon), but for a factor in each row. In float32 this would underflow."""
    costs = distances.detach().cpu().double().numpy()
    return np.exp((costs.min(2, keepdims=True) - costs) / epsilon)


def _sinkhorn(affinities: np.ndarray, steps: int) -> np.ndarray:
    """Scale the rows and the columns in turn. On tables this small, NumPy's steps take a fraction of PyTorch's time."""
    from ot.batch import bregman_projection_batch

    return bregman_projection_batch(np.maximum(affinities, _LEAST_AFFINITY), max_iter=steps, tol=0)["T"]


def _like(distances: Tensor, plan: np.ndarray) -> Tensor:
    """Return a plan as a tensor, without the tiny masses that would slow every product with it."""
    return torch.from_numpy(np.where(plan > _LEAST_MASS, plan, 0)).to(distances)
