from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import zslcore
from zslcore.solvers import kernel, mixture, nuisance


def test_cleaning_subtracts_the_neighbours_offsets_from_their_class_means(problem):
    train, labels = problem.train.numpy(), problem.labels.numpy()
    offsets = train - np.stack([train[labels == label].mean(0) for label in labels])
    near = NearestNeighbors(n_neighbors=7).fit(train).kneighbors(problem.pool.numpy(), return_distance=False)
    expected = normalize(problem.pool.numpy() - offsets[near].mean(1))
    assert (np.abs(nuisance.cleaned(problem, 7).pool.numpy() - expected).max(1) < 1e-5).mean() > 0.99  # ties aside


def test_a_round_is_one_step_of_em_with_a_gaussian_process_prior(problem):
    prior, x = mixture.Prior.of(problem, 0.1), problem.pool.double()
    _, state = mixture.fit(problem, mixture.Options(rounds=1, rematch=False))
    shares = (40 * x @ torch.tensor(normalize(prior.mean)).T).softmax(1)
    counts, covariance = shares.sum(0), prior.covariance.double()
    noise = (prior.worth + len(x) / 8 / 20) / counts + 1 / 2
    centres = prior.mean + covariance @ torch.linalg.solve(
        covariance + noise.diag(), shares.T @ x / counts[:, None] - prior.mean
    )
    np.testing.assert_allclose(state.centres, normalize(centres), atol=1e-4)


def test_the_priors_worth_comes_from_leaving_each_seen_class_out(problem):
    vectors, means = problem.seen_vectors, problem.seen_means.double()
    gram, centred = kernel.arc_cosine(vectors, vectors), means - means.mean(0)
    errors = []
    for out in range(len(means)):
        rest = torch.arange(len(means)) != out
        fitted = gram[out, rest] @ torch.linalg.solve(gram[rest][:, rest] + 0.1 * torch.eye(31), centred[rest])
        errors.append((centred[out] - fitted).square().sum())
    spread = (problem.train - means[problem.labels]).square().sum(1).mean()
    assert float(mixture.Prior.of(problem, 0.1).worth) == pytest.approx(float(spread / np.mean(errors)), rel=1e-3)


@pytest.mark.parametrize("imbalance", [1, 10])
def test_refine_repairs_planted_shift_whatever_the_class_sizes(imbalance):
    runs = [zslcore.run(f"playground:shift=1.5,imbalance={imbalance},draw={draw}", "refine") for draw in range(4)]
    assert np.mean([run.unseen_accuracy - zslcore.baseline(run).unseen_accuracy for run in runs]) > 8


def test_rematching_gives_each_class_its_cluster_and_puts_spare_ones_last():
    likeness = torch.tensor([[0.1, 0.8, 0.9], [0.0, 0.1, 0.7]])
    assert mixture._match(likeness).tolist() == [1, 2, 0]


def test_the_filter_drops_unrelated_samples_but_still_predicts_them():
    plain, run = (
        zslcore.run("alphabets", "wdvsc", unrelated_fraction=0.3, filter_unrelated=on) for on in (False, True)
    )
    kept, strangers = run.model.kept_.cpu().numpy(), run.roles == "unrelated"
    assert strangers.mean() == pytest.approx(0.3, abs=0.001)
    assert kept[strangers].mean() < 0.5 < 0.85 < kept[~strangers].mean()
    assert (run.predicted >= run.n_seen).all()
    assert run.unseen_accuracy > plain.unseen_accuracy


def test_the_filter_leaves_a_clean_pool_alone():
    plain, filtered = (zslcore.run("alphabets", "refine", filter_unrelated=on).model.kept_ for on in (False, True))
    assert torch.equal(filtered, plain)
    assert plain.float().mean() > 0.995


def test_k_is_suggested_from_the_pool():
    dataset = zslcore.load("alphabets")
    absent = np.isin(dataset.labels, np.flatnonzero(dataset.roles == "unseen")[::2])
    assert zslcore.suggest_clusters(dataset) == pytest.approx(16, abs=1)
    assert zslcore.suggest_clusters(replace(dataset, test=dataset.test & ~absent)) == pytest.approx(8, abs=2)
