from itertools import permutations

import numpy as np
import ot
import pytest
import torch
from scipy.spatial.distance import cdist

from zslcore.solvers.couplings import EPSILON, bipartite, chamfer, wasserstein


def distances(seed, rows, columns):
    random = np.random.default_rng(seed)
    a, b = (
        x / np.linalg.norm(x, axis=1, keepdims=True) for x in (random.normal(size=(n, 40)) for n in (rows, columns))
    )
    return cdist(a, b, "sqeuclidean")


def plan(coupling, cost, dtype=torch.float32):
    return coupling(torch.tensor(cost, dtype=dtype)[None])[0].numpy()


def test_chamfer_lets_two_centres_share_a_cluster_and_bipartite_does_not():
    cost = [[0.0, 3.0], [1.0, 2.0]]
    assert plan(chamfer, cost).tolist() == [[2, 0], [1, 1]]
    assert plan(bipartite, cost).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_the_chamfer_loss_is_equation_4(seed):
    cost = distances(seed, 4, 7)
    assert (plan(chamfer, cost) * cost).sum() == pytest.approx(cost.min(0).sum() + cost.min(1).sum())


@pytest.mark.parametrize("columns", [4, 6])
@pytest.mark.parametrize("seed", range(3))
def test_the_bipartite_loss_is_the_least_over_all_matchings(seed, columns):
    cost = distances(seed, 4, columns)
    least = min(cost[range(4), order].sum() for order in permutations(range(columns), 4))
    assert (plan(bipartite, cost) * cost).sum() == pytest.approx(least)


@pytest.mark.parametrize("shape", [(6, 6), (4, 9)])
@pytest.mark.parametrize("seed", range(3))
def test_the_wasserstein_plan_is_close_to_a_converged_sinkhorn(seed, shape):
    cost = distances(seed, *shape)
    exact = ot.sinkhorn(*map(ot.unif, shape), cost, EPSILON, numItermax=20_000, stopThr=1e-6, warn=False)
    assert np.abs(plan(wasserstein, cost) - exact).sum() < 0.01


def test_the_wasserstein_plan_does_not_vanish_at_large_distances():
    assert plan(wasserstein, [[3.0, 4.0], [4.0, 3.0]]) == pytest.approx(np.eye(2) / 2, abs=1e-4)
