from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.kernel_ridge import KernelRidge

import zslcore
from zslcore.datasets.task import Rows, make_task, task_from_arrays
from zslcore.evaluation.probabilities import temperature
from zslcore.evaluation.scoring import all_scores, top_probabilities
from zslcore.experiments import labelling
from zslcore.methods import METHODS, Refine
from zslcore.methods.extending import unlisted_cluster, with_classes
from zslcore.solvers import labels
from zslcore.solvers.choosing import most_helpful
from zslcore.tensors import unit


def clusters(classes=8, size=30, width=64):
    """Clear clusters, their classes, and names that lie near them."""
    random = np.random.default_rng(0)
    centres, errors = random.normal(size=(2, classes, width))
    truth = np.arange(classes * size) % classes
    x = centres[truth] + random.normal(size=(len(truth), width))
    return x.astype(np.float32), truth, centres + errors


X, TRUTH, NAMES = clusters()


def fitted(names, rows=(), classes=None):
    rows = np.array(rows, dtype=int)
    task = task_from_arrays(np.delete(X, rows, 0), None, names)[0]
    if len(rows):
        task = replace(task, labelled=Rows.of(X[rows]), labelled_classes=TRUTH[rows] if classes is None else classes)
    return Refine().fit(task)


def test_labels_spread_by_kernel_ridge_regression():
    x, classes = unit(torch.tensor(X[:30])), torch.tensor(TRUTH[:10])
    reference = KernelRidge(alpha=labels.RIDGE, kernel="rbf", gamma=4 / 2).fit(x[:10], np.eye(8)[classes])
    np.testing.assert_allclose(labels.Labels(x[:10], classes, 8).spread(x, 4), reference.predict(x), atol=1e-5)


def test_three_labels_each_put_two_swapped_names_right():
    swapped, pair = NAMES[[1, 0, *range(2, 8)]], TRUTH < 2
    assert (fitted(swapped).predict(X) == TRUTH)[pair].mean() < 0.1
    assert (fitted(swapped, np.flatnonzero(pair)[:6]).predict(X) == TRUTH).mean() > 0.97


def test_one_wrong_label_does_not_rename_a_cluster():
    assert (fitted(NAMES, [0], np.array([1])).predict(X) == TRUTH).mean() > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_correct_labels_cost_nothing_where_classes_are_loose(seed):
    data = zslcore.load("messages")
    first = zslcore.run(data, "refine")
    asked = np.random.default_rng(seed).permutation(len(first.rows))[:39]
    given = np.isin(np.arange(len(data.labels)), first.rows[asked])
    second = zslcore.run(replace(data, train=given, test=data.test & ~given), "refine")
    assert (second.best[1] == second.truth).mean() >= np.delete(first.best[1] == first.truth, asked).mean() - 0.005


def test_labels_help_with_attributes_too():
    gains = []
    for draw in range(4):
        data = zslcore.load(f"playground:shift=2,overlap=1.5,draw={draw}")
        first = zslcore.run(data, "refine")
        given = np.isin(np.arange(len(data.labels)), first.rows[labelling.most_helpful(first, 24)])
        second = zslcore.run(replace(data, train=data.train | given, test=data.test & ~given), "refine")
        gains.append(second.unseen_accuracy - first.unseen_accuracy)
    assert np.mean(gains) > 3


def test_doubtful_clusters_are_asked_about_first_and_each_only_once():
    doubtful = np.isin(TRUTH, (2, 5))
    probabilities = torch.tensor(np.where(doubtful[:, None], 1 / 8, np.eye(8)[TRUTH]), dtype=torch.float32)
    x = unit(torch.tensor(np.eye(8)[TRUTH] + 0.01 * X[:, :8], dtype=torch.float32))[:40]
    assert sorted(TRUTH[most_helpful(x, probabilities[:40], 2)]) == [2, 5]
    assert sorted(most_helpful(x, probabilities[:40], 100).tolist()) == list(range(40))


def test_the_temperature_is_near_the_one_that_is_right_for_gaussian_scores():
    random = np.random.default_rng(0)
    truth = random.integers(6, size=4000)
    scores = torch.tensor(3 * np.eye(6)[truth] + random.normal(size=(4000, 6)))
    assert temperature(scores) == pytest.approx(0.9, abs=0.1)  # the noise has a deviation of 1
    assert temperature(50 * scores + 7) == pytest.approx(50 * temperature(scores))


@pytest.mark.parametrize("method", ["refine", "eszsl", "conse"])
def test_probabilities_sum_to_one_and_agree_with_the_answers(task, method):
    model, x = METHODS[method]().fit(task), task.pool[:]
    probabilities = model.predict_proba(x)
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
    assert (model.classes_[probabilities.argmax(1)] == model.predict(x)).all()
    best, classes = top_probabilities(model, model.transform(x), False, 2)
    np.testing.assert_allclose(best, np.take_along_axis(probabilities, classes - task.n_seen, 1), atol=1e-6)


@pytest.mark.parametrize("method", ["refine", "wdvsc", "cosine", "eszsl", "sae", "conse"])
def test_a_class_added_to_a_saved_run_is_as_if_listed_from_the_start(tmp_path, method):
    data = zslcore.load("messages" if method == "cosine" else "playground")
    last = np.flatnonzero(data.roles == "unseen")[-1]
    settings = {"projection": "kernel"} if method == "wdvsc" else {}
    whole = zslcore.run(data, method, **settings)
    without = replace(
        data,
        roles=np.where(np.arange(len(data.roles)) == last, "unrelated", data.roles),
        labels=np.where(data.labels == last, -1, data.labels),
    )
    saved = zslcore.open_run(zslcore.run(without, method, **settings).save(tmp_path / "run.zsl"))
    model = with_classes(saved.model, data.class_vectors[[last]], saved.pool)
    answers = all_scores(model, whole.pool, False).argmax(1).numpy()
    assert (answers == whole.best[1]).mean() > (0.95 if whole.model.needs_seen else 0.99)
    assert saved.model.n_classes_ == model.n_classes_ - 1


def test_samples_teach_a_new_class_whose_vector_says_nothing():
    model = fitted(NAMES[:7])
    pool, vague = model.transform(X[24:]), np.random.default_rng(1).normal(size=(1, 64))
    extended = with_classes(model, vague, pool, model.transform(X[[7, 15, 23]]), [7, 7, 7])
    assert (extended.predict(X) == TRUTH).mean() > 0.97
    assert not len(unlisted_cluster(extended, pool))


def test_a_method_that_needs_its_training_data_says_so(task):
    model = METHODS["scct-ovo"]().fit(task)
    with pytest.raises(zslcore.ZslError, match="cannot add a class without its training data"):
        with_classes(model, task.vectors[:1], model.problem(task).pool)


def test_the_cluster_of_a_class_that_is_not_listed_is_found():
    pool = unit(torch.tensor(X))
    assert unlisted_cluster(fitted(NAMES[:7]), pool).tolist() == np.flatnonzero(TRUTH == 7).tolist()
    assert not len(unlisted_cluster(fitted(NAMES), pool))


def test_an_alphabet_that_is_not_listed_is_found():
    task, answers = make_task(zslcore.load("alphabets"))
    model = Refine().fit(replace(task, vectors=task.vectors[:-1]))
    found = answers.truth[unlisted_cluster(model, model.problem(task).pool)]
    assert (found == len(task.vectors) - 1).mean() > 0.8
