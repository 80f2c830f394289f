import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from zslcore.solvers.clustering import inertia, kmeans, lloyd, nearest, spectral
from zslcore.tensors import unit


def blobs(seed, spread=3.0):
    x, y = make_blobs(400, 12, centers=6, cluster_std=spread, random_state=seed)
    return torch.tensor(x, dtype=torch.float32), y


def test_six_points_form_two_clusters():
    x = torch.tensor([[0.0, 0], [0, 1], [0, 2], [9, 0], [9, 1], [9, 2]])
    assert sorted(kmeans(x, 2).tolist()) == [[0, 1], [9, 1]]


@pytest.mark.parametrize("seed", range(4))
def test_lloyd_ends_where_scikit_learn_does(seed):
    x, _ = blobs(seed)
    reference = KMeans(6, init=x[:6].numpy(), n_init=1, tol=0).fit(x.numpy())
    np.testing.assert_allclose(lloyd(x, x[:6], rounds=300), reference.cluster_centers_, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_restarted_kmeans_is_as_tight_as_scikit_learn(seed):
    x, _ = blobs(seed)
    assert inertia(x, kmeans(x, 6, seed, 10)) <= 1.01 * KMeans(6, n_init=10, random_state=0).fit(x.numpy()).inertia_


def test_spectral_clustering_finds_separate_groups():
    x, y = blobs(0, spread=1.0)
    assert adjusted_rand_score(y, nearest(unit(x), spectral(unit(x), 6))) == 1


def test_a_rival_keeps_its_samples_out_of_the_clusters():
    x = unit(torch.tensor([[1.0, 0.1], [1, -0.1], [0, 1], [0.1, 1]]))
    found = lloyd(x, torch.tensor([[1.0, 0.5]]), rivals=torch.tensor([[0.0, 1]]))
    torch.testing.assert_close(found[0], x[:2].mean(0))


def test_identical_samples_give_finite_clusters():
    assert kmeans(torch.ones(5, 3), 3).tolist() == [[1, 1, 1]] * 3
