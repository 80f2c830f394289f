"""The three visual structure constraints as one idea: distances become a coupling P, and the loss is sum(P * D).

Each function takes a batch of squared distances D, (B, U, K), between synthetic and cluster centres.
"""

from collections.abc import Callable

import torch
from torch import Tensor

EPSILON = 0.01
SINKHORN_ITERATIONS = 100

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

    The solver works on logarithms, because exp(-D / EPSILON) underflows. It always takes the same number of steps, so
    a plan does not depend on what else is in the batch.
    """
    from ot.batch import bregman_log_projection_batch

    batch, *sides = distances.shape
    a, b = (distances.new_full((batch, side), 1 / side) for side in sides)
    return bregman_log_projection_batch(-distances / EPSILON, a, b, max_iter=SINKHORN_ITERATIONS, tol=0)["T"]
