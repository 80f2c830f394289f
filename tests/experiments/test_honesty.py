from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore.cache import cached
from zslcore.datasets.task import make_task
from zslcore.evaluation.splitter import folds_of
from zslcore.methods import BMVSc, Method, for_attributes

DATA = zslcore.load("playground:overlap=1")
CASES = [(name, {"generalized": generalized}) for name in for_attributes() for generalized in (False, True)] + [
    ("refine", {"tune": True}),
    ("refine", {"tune": {"trust": [0.1, 2]}, "generalized": True}),
    ("wdvsc", {"tune": True, "projection": "kernel"}),
    ("wdvsc", {"filter_unrelated": True, "unrelated_fraction": 0.3, "clustering": "kmeans++"}),
    ("scct-ovo", {"learn_phantoms": True}),
]


def cold(dataset, method, settings):
    cached.clear()
    return zslcore.run(dataset, method, **settings)


@pytest.mark.parametrize(("method", "settings"), CASES)
def test_shuffling_the_test_labels_changes_no_prediction(method, settings):
    run = cold(DATA, method, settings)
    labels, scored = DATA.labels.copy(), run.rows[run.truth >= 0]
    labels[scored] = np.random.default_rng(0).permutation(labels[scored])
    shuffled = cold(replace(DATA, labels=labels), method, settings)
    columns = ["sample", "predicted", "score"]
    assert shuffled.predictions()[columns].equals(run.predictions()[columns])
    assert shuffled.settings == run.settings
    assert shuffled.unseen_accuracy < run.unseen_accuracy / 2


@pytest.mark.parametrize(("method", "settings"), CASES[1::3])
def test_the_order_of_the_rows_changes_no_prediction(method, settings):
    order = np.random.default_rng(0).permutation(len(DATA.labels))
    moved = replace(DATA, **{name: getattr(DATA, name)[order] for name in ("features", "labels", "train", "test")})
    run, other = cold(DATA, method, settings), cold(moved, method, settings)
    assert (order[other.rows] == run.rows).all()
    assert (other.predicted == run.predicted).all()


def test_a_samples_place_in_the_pool_says_nothing_about_its_class():
    _, answers = make_task(DATA, True, 0.3)
    place = np.arange(len(answers.truth))
    for clue in (answers.truth, answers.truth < 0):
        assert abs(np.corrcoef(place, clue)[0, 1]) < 0.1


@pytest.mark.parametrize("generalized", [False, True])
def test_folds_hide_whole_classes_and_use_only_training_samples(generalized):
    task, _ = make_task(DATA, generalized)
    label_of = dict(zip(map(bytes, task.train[:]), task.labels, strict=True))
    hidden = []
    for fold in folds_of(task):
        train, held, pool = (set(map(bytes, rows[:])) for rows in (fold.task.train, fold.held_out, fold.task.pool))
        assert pool <= held and not train & held and train | held == label_of.keys()
        for rows, labels in ((fold.task.train, fold.task.labels), (fold.task.pool, fold.truth)):
            assert (fold.task.vectors[labels] == task.vectors[[label_of[bytes(row)] for row in rows[:]]]).all()
        assert (fold.truth < fold.task.n_seen).any() == generalized
        hidden += sorted(set(task.labels) - {label_of[row] for row in train})
    assert len(hidden) == len(set(hidden)) == 18


def test_each_fold_fits_its_own_feature_space():
    spaces = []

    class Spy(Method):
        name = title = "spy"

        def _fit(self, problem, progress):
            spaces.append(problem.space.matrix.sum().item())
            self.centres_ = problem.pool[: len(problem.vectors)]

    zslcore.run(DATA, Spy, tune={"seed": [0]})
    assert len(set(spaces)) == len(spaces) == 4


def test_k_is_validated_as_a_share_of_the_unseen_classes():
    task, _ = make_task(DATA)
    fold = next(folds_of(task)).task
    assert (task.n_unseen, fold.n_unseen) == (8, 6)
    assert [BMVSc(n_clusters=k).for_fold(task, fold).params["n_clusters"] for k in (None, 0, 4, 16)] == [None, 0, 3, 12]


def test_the_reported_accuracy_is_the_last_epochs():
    run = zslcore.run(DATA, "wdvsc")
    assert run.history["epoch"].iloc[-1] == 200
    assert run.history["unseen_accuracy"].iloc[-1] == run.unseen_accuracy
