from dataclasses import replace

import numpy as np
import pytest
import torch

import zslcore
from zslcore.cache import cached
from zslcore.datasets.task import Rows, task_from_arrays
from zslcore.evaluation.rejection import NEVER, least_score
from zslcore.evaluation.scoring import all_scores
from zslcore.methods import ESZSL, METHODS, Cosine, Refine, TransCLIP, WDVSc
from zslcore.solvers import shares

FROM_NAMES = ["cosine", "transclip", "refine", "vcl", "cdvsc", "bmvsc", "wdvsc"]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def encoded(sizes=(30,) * 10, width=48, seed=0, name_error=1.3):
    """Samples around random centres, their classes, and names that are noisy centres on the far side of a gap."""
    random = np.random.default_rng(seed)
    centres, errors = random.normal(size=(2, len(sizes), width))
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = centres[truth] + 1.3 * random.normal(size=(len(truth), width)) + 1
    names = centres + name_error * errors + (-1.0) ** np.arange(width)
    return unit(x).astype(np.float32), truth, unit(names).astype(np.float32)


def accuracy(model, x, truth):
    right = model.predict(x) == truth
    return np.mean([right[truth == c].mean() for c in np.unique(truth)])


X, TRUTH, NAMES = encoded()


def test_cosine_scores_are_the_cosines():
    model = Cosine().fit(7 * X, None, 3 * NAMES)
    np.testing.assert_allclose(model.decision_function(X), X @ NAMES.T, atol=1e-5)


def test_cosine_puts_its_centres_among_the_samples_and_not_across_the_gap():
    centres = Cosine().fit(X, None, NAMES).centres_.numpy()
    assert (centres @ X.mean(0)).min() > (NAMES @ X.mean(0)).max()


@pytest.mark.parametrize("method", ["refine", "transclip", "bmvsc", "wdvsc"])
def test_learning_from_the_pool_beats_cosine(method):
    settings = {"projection": "kernel"} if method.endswith("vsc") else {}
    gain = accuracy(METHODS[method](**settings).fit(X, None, NAMES), X, TRUTH)
    assert gain > accuracy(Cosine().fit(X, None, NAMES), X, TRUTH) + 0.03


@pytest.mark.parametrize(
    "sizes", [(80, 50, 30, 20, 10, 6, 4, 3, 2, 2), (60, 60, *(0,) * 8), (90, *(0,) * 9), (2,) * 10], ids=str
)
@pytest.mark.filterwarnings("ignore:Each sample gets its nearest name")
def test_refine_assumes_neither_equal_classes_nor_that_all_occur(sizes):
    gains = []
    for seed in range(4):
        x, truth, names = encoded(sizes, seed=seed)
        gains.append(
            accuracy(Refine().fit(x, None, names), x, truth) - accuracy(Cosine().fit(x, None, names), x, truth)
        )
    assert np.mean(gains) >= -0.01


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", FROM_NAMES)
@pytest.mark.parametrize(
    ("x", "names"),
    [(X[:1], NAMES), (X[[0] * 12], NAMES), (X, NAMES[:1]), (X, NAMES[[0, 0]]), (np.vstack([X, 0 * X[:9]]), NAMES)],
    ids=["one sample", "copies", "one class", "equal names", "blank rows"],
)
def test_degenerate_input_gives_probabilities(method, x, names):
    settings = {"projection": "kernel"} if method.endswith("vsc") else {}
    probabilities = METHODS[method](**settings).fit(x, None, names, generalized=True).predict_proba(X[:5])
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("method", [Refine, TransCLIP])
def test_a_sample_scores_the_same_alone_and_constant_dimensions_change_no_answer(method):
    model = method().fit(X, None, NAMES)
    np.testing.assert_allclose(model.decision_function(X[3:4]), model.decision_function(X)[3:4], atol=1e-4)
    x, names = (np.pad(rows, ((0, 0), (0, 3))) for rows in (X, NAMES))
    assert (method().fit(x, None, names).predict(x) == model.predict(X)).mean() > 0.99


def test_refine_classifies_new_samples_as_well_as_its_pool():
    model = Refine().fit(X[:200], None, NAMES)
    assert accuracy(model, X[200:], TRUTH[200:]) > accuracy(model, X[:200], TRUTH[:200]) - 0.05


def test_transclip_agrees_with_a_plain_reading_of_its_equations():
    x, names = X.astype(float), NAMES.astype(float)
    y = torch.tensor(20 * x @ names.T).softmax(1).numpy()
    cosines = x @ x.T - 2 * np.eye(len(x))
    graph = np.where(cosines >= np.sort(cosines)[:, -3:-2], cosines, 0)
    z, means, variance = y, names, 1 / x.shape[1]
    for _ in range(11):
        g = -0.5 * ((x[:, None] - means) ** 2 / variance).sum(2)
        for _ in range(5):
            z = y * np.exp(g / 50 + (graph + graph.T) @ z / 6)
            z /= z.sum(1, keepdims=True)
        means = unit(z.T @ x)
        variance = (z[..., None] * (x[:, None] - means) ** 2).sum((0, 1)) / len(x)
    scores = TransCLIP(logit_scale=20).fit(X, None, NAMES).decision_function(X)
    np.testing.assert_allclose(torch.tensor(20 * scores).softmax(1), z, atol=5e-3)


@pytest.mark.parametrize(
    ("method", "change"),
    [(TransCLIP, {"logit_scale": 50}), (TransCLIP, {"neighbors": 0}), (TransCLIP, {"rounds": 0})]
    + [(Refine, {name: value}) for name, value in (("trust", 0.1), ("concentration", 5), ("balance", 1), ("rounds", 1))]
    + [(Refine, {"class_sizes": False}), (Refine, {"leave_out": False})],
)
def test_each_setting_reaches_the_solver(method, change):
    scores = [method(**settings).fit(X, None, NAMES).decision_function(X) for settings in ({}, change)]
    assert not np.array_equal(*scores)


@pytest.mark.filterwarnings("ignore:The class vectors need no projection")
def test_without_a_constraint_vsc_is_cosine_and_beta_and_k_move_the_centres():
    for settings in ({"beta": 0}, {"n_clusters": 0}):
        np.testing.assert_allclose(WDVSc(**settings).fit(X, None, NAMES).decision_function(X), X @ NAMES.T, atol=1e-5)
    weak, strong = (WDVSc(projection="kernel", beta=beta, n_clusters=14).fit(X, None, NAMES) for beta in (1e-3, 1))
    assert len(strong.clusters_) == 14
    assert (weak.snapshots_[-1] - weak.snapshots_[0]).norm() < (strong.snapshots_[-1] - strong.snapshots_[0]).norm() / 5


def test_methods_that_cannot_work_say_why():
    with pytest.raises(zslcore.ZslError, match="learns from seen classes"):
        ESZSL().fit(X, None, NAMES)
    with pytest.raises(zslcore.ZslError, match="in the samples' space"):
        zslcore.run("playground", "cosine")


def test_seen_classes_show_whether_the_vectors_lie_in_the_samples_space():
    labels = np.where(TRUTH < 4, TRUTH, -1)
    assert task_from_arrays(X, labels, NAMES)[0].same_space
    for seed in range(20):
        rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(48, 48)))[0]
        assert not task_from_arrays(X, labels, NAMES @ rotation)[0].same_space
    assert not task_from_arrays([[1, 0], [0, 1]], [0, 1], [[1, 0], [0, 1], [1, 1]])[0].same_space


@pytest.mark.parametrize("method", [Refine, WDVSc, TransCLIP])
def test_among_all_classes_seen_and_unseen_ones_are_both_found(method):
    labels = np.where((TRUTH < 4) & (np.arange(len(X)) < 150), TRUTH, -1)
    by_name = (X[150:] @ NAMES.T).argmax(1) == TRUTH[150:]
    right = method().fit(X, labels, NAMES, generalized=True).predict(X[150:]) == TRUTH[150:]
    for part in (TRUTH[150:] < 4, TRUTH[150:] >= 4):
        assert right[part].mean() >= by_name[part].mean()


def test_strangers_score_below_the_threshold_without_any_label():
    x, truth, names = encoded((40,) * 10 + (2,) * 30, width=128)
    model = Refine().fit(x, None, names[:10], generalized=True)
    rejected = model.decision_function(x).max(1) < model.threshold_
    assert rejected[truth >= 10].mean() > 0.8
    assert rejected[truth < 10].mean() < 0.05


def test_the_threshold_lies_between_the_usual_and_the_best_score():
    scores = torch.eye(4).repeat(5, 1)
    assert least_score(scores) == pytest.approx(0.25 + 0.55 * 0.75)
    assert least_score(scores[:4]) == NEVER


def test_a_left_out_cosine_is_that_to_the_centre_of_the_other_samples():
    x = torch.tensor(X[:6])
    expected = [torch.cosine_similarity(row, x.sum(0) - row, 0) for row in x]
    found = shares.left_out_cosines(x, x.mean(0, keepdim=True), torch.full((6, 1), 1 / 6))
    torch.testing.assert_close(found[:, 0], torch.stack(expected))


@pytest.mark.parametrize("method", [Refine, TransCLIP])
def test_the_fit_is_the_same_on_any_number_of_threads(method):
    x, _, names = encoded((40,) * 30, width=96)
    task, before, scores = task_from_arrays(x, None, names)[0], torch.get_num_threads(), []
    if method.uses_labels:
        task = replace(task, labelled=Rows.of(x[:20]), labelled_classes=np.arange(20))
    try:
        for threads in (1, 3):
            cached.clear()
            torch.set_num_threads(threads)
            model = method(device="cpu").fit(task)
            scores.append(all_scores(model, model.problem(task).pool, False) / model.temperature_)
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(*scores, atol=1e-4, rtol=0)


@pytest.mark.parametrize("count", [1, 4, 15])
def test_a_tiny_pool_gets_the_answers_and_the_probabilities_of_cosine(count):
    with pytest.warns(UserWarning, match="fewer than 16 samples"):
        refined = Refine().fit(X[:count], None, NAMES)
    np.testing.assert_allclose(refined.predict_proba(X), Cosine().fit(X[:count], None, NAMES).predict_proba(X))
