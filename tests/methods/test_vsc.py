import numpy as np
import pytest
import torch
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge

import zslcore
from zslcore.cache import cached
from zslcore.methods import VCL, BMVSc, CDVSc, WDVSc
from zslcore.progress import silent
from zslcore.solvers import couplings, kernel, network, unrelated
from zslcore.solvers import projection as projections
from zslcore.solvers.constraint import Constraint, Constraints
from zslcore.tensors import in_batches, unit

CONSTRAINED = [CDVSc, BMVSc, WDVSc]
PATHS = [{}, {"projection": "kernel"}, {"recipe": "paper", "epochs": 30, "hidden": 32, "restarts": 1}]


def numpy_loss(weights, problem, clusters, beta, coupling):
    """Equations 1, 2 and 4 to 8, from the paper and in float64."""
    w1, b1, w2, b2 = weights
    hidden = problem.vectors.numpy() @ w1 + b1
    out = np.where(hidden > 0, hidden, 0.2 * hidden) @ w2 + b2
    out /= np.linalg.norm(out, axis=1, keepdims=True)
    seen = 0.5 * ((out[: problem.n_seen] - problem.seen_centres.numpy()) ** 2).sum(1).mean()
    cost = cdist(out[problem.n_seen :], clusters, "sqeuclidean")
    return seen, beta * coupling(cost)


@pytest.mark.parametrize("coupling", [couplings.chamfer, couplings.bipartite, couplings.wasserstein])
def test_the_networks_losses_and_gradients_match_finite_differences(problem, coupling, monkeypatch):
    start, clusters = network.Network.random(problem, 3, 0, fast=False), problem.pool[:8]
    gradients = []
    monkeypatch.setattr(network, "adam", lambda weights, given, *_, **__: gradients.extend(given))
    constraints = Constraints([Constraint(problem.unseen_vectors, clusters, 0.3, coupling, unit_mass=False)])
    [(_, trace)] = network.train([start], problem, network.Schedule(1, 0, 0, False), constraints, silent)

    plan, weights = trace.plan.numpy(), [w.double().numpy() for w in start.weights]
    assert numpy_loss(weights, problem, clusters, 1, lambda d: (plan * d).sum()) == pytest.approx(trace.losses[0], 1e-4)
    for layer, gradient in enumerate(gradients):

        def total(flat, layer=layer):
            moved = [flat.reshape(w.shape) if i == layer else w for i, w in enumerate(weights)]
            return sum(numpy_loss(moved, problem, clusters, 0.3, lambda d: (plan * d).sum()))

        np.testing.assert_allclose(gradient.ravel(), approx_fprime(weights[layer].ravel(), total, 1e-7), atol=1e-4)


def test_the_papers_recipe_takes_the_steps_of_a_plain_pytorch_model(problem):
    start = network.Network.random(problem, 16, 0, fast=False)
    first, second = torch.nn.Linear(8, 16), torch.nn.Linear(16, 24)
    for parameter, weight in zip([*first.parameters(), *second.parameters()], start.weights, strict=True):
        parameter.data = weight.T.squeeze().clone()
    model = torch.nn.Sequential(first, torch.nn.LeakyReLU(0.2), second)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, weight_decay=5e-4)
    for _ in range(20):
        optimizer.zero_grad()
        ((unit(model(problem.seen_vectors)) - problem.seen_centres).square().sum(1).mean() / 2).backward()
        optimizer.step()
    [(ours, _)] = network.train([start], problem, network.Schedule(20, 1e-3, 5e-4, False), None, silent)
    torch.testing.assert_close(ours(problem.vectors), unit(model(problem.vectors)), atol=1e-4, rtol=0)


def test_the_kernel_is_the_limit_of_a_wide_layer(problem):
    hidden = torch.randn(problem.vectors.shape[1], 400_000, generator=torch.Generator().manual_seed(0))
    vectors = unit(problem.vectors[:5] - 0.3)
    features = torch.nn.functional.leaky_relu(vectors @ hidden, 0.2)
    sampled = features @ features.T / features.square().sum(1).mean()
    np.testing.assert_allclose(kernel.arc_cosine(vectors, vectors), sampled, atol=0.01)


def test_a_kernel_step_is_scikit_learns_weighted_kernel_ridge(problem):
    clusters, beta, n_seen = problem.pool[:11], 0.07, problem.n_seen
    model = kernel.KernelRidge.fit(problem.seen_vectors, problem.seen_centres, 0.05)
    constraints = Constraints([Constraint(problem.unseen_vectors, clusters, beta, couplings.chamfer)])
    [trace] = kernel.align(model, problem.unseen_vectors, constraints, silent)

    plan = constraints.couple(torch.cdist(trace.snapshots[0], clusters).square()[None])[0]
    targets = torch.cat([problem.seen_centres, plan @ clusters / plan.sum(1, keepdim=True)]).numpy()
    weights = np.concatenate([np.ones(n_seen), 2 * n_seen * beta * plan.sum(1).numpy()])
    gram, offset = kernel.arc_cosine(problem.vectors, problem.vectors).numpy(), targets[:n_seen].mean(0)
    reference = ReferenceRidge(alpha=0.05, kernel="precomputed").fit(gram, targets - offset, weights)
    np.testing.assert_allclose(
        trace.snapshots[1], unit(torch.tensor(reference.predict(gram[n_seen:]) + offset)), atol=1e-4
    )


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("off", [{"beta": 0}, {"n_clusters": 0}])
def test_no_weight_or_no_clusters_is_vcl(task, path, off):
    plain = VCL(**{name: value for name, value in path.items() if name != "restarts"}).fit(task)
    assert torch.equal(WDVSc(**path, **off).fit(task).centres_, plain.centres_)


@pytest.mark.parametrize("projection", ["network", "kernel"])
@pytest.mark.parametrize("method", CONSTRAINED)
def test_a_larger_beta_brings_the_centres_closer_to_the_clusters(task, method, projection):
    losses = [method(beta=beta, projection=projection).fit(task).losses_[-1, 1] for beta in (1e-3, 3e-2, 1)]
    assert losses[0] > 1.2 * losses[1] > 1.5 * losses[2]


@pytest.mark.parametrize("projection", ["network", "kernel"])
@pytest.mark.parametrize("method", ["cdvsc", "bmvsc", "wdvsc"])
def test_the_default_constraint_beats_vcl_on_alphabets(method, projection):
    run = zslcore.run("alphabets", method, projection=projection)
    assert run.unseen_accuracy > max(zslcore.baseline(run).unseen_accuracy + 8, 85)


@pytest.mark.parametrize("clustering", ["seeded", "kmeans++", "spectral"])
@pytest.mark.parametrize("count", [1, 3, 8, 13])
def test_any_number_of_clusters_is_coupled_to_every_class(task, clustering, count):
    model = BMVSc(n_clusters=count, clustering=clustering, projection="kernel").fit(task)
    assert model.coupling_.shape == (8, count)
    assert (model.coupling_.count_nonzero(1) == 1).all()
    assert model.coupling_.any(0).sum() == min(count, 8)
    assert float(model.coupling_.sum()) == pytest.approx(1)


def test_in_the_papers_space_the_radius_filter_is_section_3_5(task):
    problem = WDVSc(device="cpu", features="l2").problem(task)
    centres = unit(problem.pool[:3] + 0.1)
    widest = max(pdist(problem.train[problem.labels == label]).max() for label in range(problem.n_seen))
    expected = cdist(problem.pool, centres, "sqeuclidean").min(1) <= widest / 2
    assert 0 < expected.mean() < 1
    assert unrelated.within_radius(problem, centres).tolist() == expected.tolist()


def test_networks_trained_as_a_batch_end_where_single_ones_do(problem):
    models = [WDVSc(device="cpu", beta=beta, seed=seed, epochs=20, hidden=32) for beta in (0.01, 1) for seed in (0, 1)]
    jobs = [(problem, model._plan(), model._constraint(model._structure(problem, silent))) for model in models]
    for job, together in zip(jobs, projections._align(jobs, silent), strict=True):
        [alone] = projections._align([job], silent)
        torch.testing.assert_close(together.snapshots, alone.snapshots, atol=5e-3, rtol=0)


def test_prepared_kernel_fits_equal_unprepared_ones(task):
    def models():
        return [WDVSc(beta=beta, projection="kernel") for beta in (0, 0.01, 1)]

    cached.clear()
    WDVSc.prepare(models(), task)
    together = [model.fit(task).centres_ for model in models()]
    cached.clear()
    torch.testing.assert_close(together, [model.fit(task).centres_ for model in models()])


def test_a_batch_that_exhausts_the_device_is_halved():
    def work(batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    assert in_batches(work, range(10)) == list(range(0, 20, 2))
