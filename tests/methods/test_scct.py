import numpy as np
import pytest
import torch
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from zslcore.methods import SCCTOneVsRest, SCCTStructured, SynC
from zslcore.progress import silent
from zslcore.solvers import linear, phantoms

LABELS = [0, 2, 1, 2]
MARGINS = np.array([[0, 0.5, 2], [0.5, 0, 1], [2, 1, 0]])


def hinge(scores):
    return sum(max(0, 1 - (1 if y == c else -1) * scores[c, n]) ** 2 for c in range(3) for n, y in enumerate(LABELS))


def structured(scores, labels=LABELS, margins=MARGINS):
    return sum(
        max(0, *(margins[c, y] + scores[c, n] - scores[y, n] for c in range(len(margins)) if c != y))
        for n, y in enumerate(labels)
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("formula", [hinge, structured])
def test_losses_and_gradients_match_the_papers_formulas(seed, formula):
    labels, scores = torch.tensor(LABELS), np.random.default_rng(seed).normal(size=(3, 4))
    loss = (
        linear.SquaredHinge(labels, 3) if formula is hinge else linear.Structured(labels, torch.tensor(MARGINS), 1e-4)
    )
    assert float(loss.value(torch.tensor(scores))) == pytest.approx(formula(scores), abs=1e-3)
    numeric = approx_fprime(scores.ravel(), lambda flat: formula(flat.reshape(3, 4)), 1e-7)
    np.testing.assert_allclose(loss.gradient(torch.tensor(scores)).ravel(), numeric, atol=1e-4)


@pytest.mark.parametrize("penalty", [0.1, 8])
def test_one_vs_rest_reaches_the_objective_of_linear_svc(problem, penalty):
    x, y = problem.train.numpy(), problem.labels.numpy()
    svc = LinearSVC(C=1 / (2 * penalty), tol=1e-7).fit(x, y)
    violations = np.maximum(0, 1 - (2 * np.eye(problem.n_seen)[y] - 1) * svc.decision_function(x))
    reference = (violations**2).sum() + penalty * ((svc.coef_**2).sum() + (svc.intercept_**2).sum())
    _, reached = phantoms.seen_classifiers(problem, SynC(regularization=penalty).objective(), silent)
    assert reached == pytest.approx(reference, rel=1e-3)


def test_the_structured_solver_comes_close_to_crammer_singer(problem):
    x, y, margins = problem.train.numpy(), problem.labels.numpy(), 1 - torch.eye(problem.n_seen)
    svc = LinearSVC(C=0.5, multi_class="crammer_singer", tol=1e-4, random_state=0).fit(x, y)
    design, w = linear.design_of(problem.train), torch.zeros(problem.n_seen, x.shape[1] + 1)
    for temperature in (0.1, 0.03, 0.01):
        w = linear.minimise(design, linear.Structured(problem.labels, margins, temperature), 1.0, w)
    ours, theirs = (
        structured(v @ design.x.numpy().T, y, margins.numpy()) + (v**2).sum()
        for v in (w.numpy(), np.c_[svc.coef_, svc.intercept_])
    )
    assert ours == pytest.approx(theirs, rel=0.02)


def test_without_margins_the_solver_is_logistic_regression(problem):
    design, count = linear.design_of(problem.train), problem.n_seen
    loss = linear.Structured(problem.labels, torch.zeros(count, count), 1.0)
    w = linear.minimise(design, loss, 0.5, torch.zeros(count, design.x.shape[1]), tolerance=1e-7)
    reference = LogisticRegression(C=1, fit_intercept=False, tol=1e-8, max_iter=1000)
    np.testing.assert_allclose(w, reference.fit(design.x.double(), problem.labels).coef_, atol=0.01)


@pytest.mark.parametrize(("distance", "metric"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("chebyshev",) * 2])
def test_the_weights_are_equation_1(task, problem, distance, metric):
    model = SCCTOneVsRest(neighbor_fraction=0.25, distance=distance, sharpness=2).fit(task)
    squared = cdist(problem.vectors, problem.seen_vectors, metric) ** 2
    kernel = np.exp(-2 * squared / np.median(pdist(problem.seen_vectors, metric) ** 2))
    kernel[squared > np.sort(squared)[:, 7:8]] = 0
    np.testing.assert_allclose(model.weights_.cpu(), kernel / kernel.sum(1, keepdims=True), atol=2e-3)


@pytest.mark.parametrize("settings", [{}, {"sharpness": 1000}, {"learn_phantoms": True}])
@pytest.mark.parametrize(
    ("fraction", "count", "neighbours"), [(0.001, 32, 1), (0.25, 32, 8), (0.5, 10, 5), (1, 40, 40)]
)
def test_each_class_has_exactly_r_n_weights(task, fraction, count, neighbours, settings):
    weights = SCCTOneVsRest(neighbor_fraction=fraction, n_phantoms=count, **settings).fit(task).weights_.cpu()
    assert weights.shape == (40, count)
    assert (weights.count_nonzero(1) == neighbours).all()
    torch.testing.assert_close(weights.sum(1), torch.ones(40))


def test_unseen_classifiers_are_a_ridge_regression_on_the_weights(task):
    model = SCCTOneVsRest(device="cpu", rescale=False, phantom_ridge=0.01).fit(task)
    weights, classifiers = model.weights_.double().numpy(), model.centres_.numpy()
    expected = Ridge(alpha=0.01).fit(weights[:32], classifiers[:32]).predict(weights[32:])
    np.testing.assert_allclose(classifiers[32:], expected, atol=1e-4)


def test_sync_is_the_case_of_all_neighbours(task):
    sync = SynC().fit(task)
    assert torch.equal(SCCTOneVsRest(**sync.params, neighbor_fraction=1).fit(task).centres_, sync.centres_)


@pytest.mark.parametrize("count", [32, 16])
@pytest.mark.parametrize("method", [SCCTOneVsRest, SCCTStructured])
def test_learning_the_phantoms_lowers_the_objective(task, method, count):
    objective = method(learn_phantoms=True, n_phantoms=count, attribute_units="shared").fit(task).losses_[:, 0]
    assert (objective.diff() <= 1e-4 * objective[0]).all()
    assert objective[-1] < 0.9999 * objective[0]


def test_the_reported_objective_is_the_papers(task, problem):
    model = SCCTOneVsRest(device="cpu", recipe="paper", features="whitened", gamma=2, phantom_ridge=1e-10).fit(task)
    u = torch.cat([model.centres_, model.intercepts_[:, None]], 1)[:32].double().numpy()
    scores = np.c_[problem.train, np.ones(len(problem.train))] @ u.T
    loss = (np.maximum(0, 1 - (2 * np.eye(32)[problem.labels] - 1) * scores) ** 2).sum()
    assert float(model.losses_[-1]) == pytest.approx(
        loss + 8 * (u**2).sum() + 2 * float(model.mixture_.abs().sum()), 1e-3
    )


def test_a_larger_gamma_makes_mu_sparser(task):
    models = [SCCTOneVsRest(learn_phantoms=True, gamma=g, attribute_units="shared") for g in (0, 10, 1000)]
    counts = [model.fit(task).mixture_.count_nonzero() for model in models]
    assert counts[0] > counts[1] > counts[2]
