import numpy as np
from scipy.linalg import solve_sylvester
from scipy.special import softmax
from sklearn.preprocessing import normalize

from zslcore.methods import ESZSL, SAE, ConSE


def test_eszsl_is_its_closed_form(task, problem):
    x, a, y = problem.train.double().numpy(), problem.seen_vectors.double().numpy(), np.eye(32)[problem.labels]
    v = np.linalg.inv(x.T @ x + 2 * np.eye(24)) @ x.T @ y @ a @ np.linalg.inv(a.T @ a + 0.5 * np.eye(a.shape[1]))
    model = ESZSL(feature_ridge=2, attribute_ridge=0.5).fit(task)
    np.testing.assert_allclose(model.centres_.cpu(), problem.vectors.numpy() @ v.T, atol=1e-4)


def test_sae_solves_its_sylvester_equation(task, problem):
    x, s = problem.train.double().numpy(), problem.vectors[problem.labels].double().numpy()
    w = solve_sylvester(s.T @ s, 3 * x.T @ x, 4 * s.T @ x)
    np.testing.assert_allclose(
        SAE(encoder_weight=3).fit(task).centres_.cpu(), normalize(problem.vectors.numpy() @ w), atol=1e-3
    )


def test_conse_combines_the_likeliest_seen_classes(task, problem):
    model, vectors = ConSE(device="cpu", top=3).fit(task), problem.vectors.numpy()
    odds = softmax(np.c_[problem.pool, np.ones(len(problem.pool))] @ model.classifiers_.numpy().T, axis=1)
    odds[odds < np.sort(odds)[:, -3:-2]] = 0
    np.testing.assert_allclose(
        model.decision_function(task.pool[:]), normalize(odds @ vectors[:32]) @ vectors[32:].T, atol=1e-4
    )
