"""The methods inside scikit-learn's tools."""

import inspect
import pydoc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import zslcore
from zslcore import METHODS, ClassWiseSplit, ZslError
from zslcore.methods import SAE, VCL, BMVSc, Refine, WDVSc

DATA = zslcore.load("playground:shift=1")
VECTORS, UNSEEN = DATA.class_vectors[:40], DATA.sample_roles == "unseen"
X, Y, POOL, TRUTH = DATA.features[DATA.train], DATA.labels[DATA.train], DATA.features[UNSEEN], DATA.labels[UNSEEN]


@pytest.mark.parametrize("method", METHODS.values())
def test_settings_show_in_the_signature_and_the_help_and_survive_a_clone(method):
    names = ["device", *(setting.name for setting in method.declared())]
    assert list(inspect.signature(method).parameters) == list(method().get_params()) == names
    assert all(setting.help in pydoc.render_doc(method) for setting in method.declared())
    assert clone(method(seed=3)).get_params() == method().set_params(seed=3).get_params()
    assert is_classifier(method())


def test_a_setting_is_an_attribute_and_a_new_recipe_brings_its_defaults():
    model = WDVSc(hidden=8)
    model.epochs = 7
    paper = clone(model).set_params(recipe="paper")
    assert (model.beta, paper.beta, paper.hidden, paper.params["epochs"]) == (0.1, 0.001, 8, 7)
    with pytest.raises(ZslError, match="no setting 'bta'"):
        model.set_params(bta=1)


@pytest.mark.parametrize("table", [dict, lambda pairs: pd.DataFrame(dict(pairs)).T])
def test_labels_may_be_texts(table):
    names = np.array(DATA.classes[:40])
    model = Refine().fit(X, names[Y].tolist(), table(zip(names, VECTORS, strict=True)), POOL)
    assert model.predict(POOL).tolist() == names[Refine().fit(X, Y, VECTORS, POOL).predict(POOL)].tolist()
    assert model.score(POOL, names[TRUTH]) == pytest.approx(balanced_accuracy_score(names[TRUTH], model.predict(POOL)))


def test_arrays_give_what_a_run_on_the_dataset_gives():
    model = BMVSc(projection="kernel").fit(X, Y, VECTORS, POOL)
    run = zslcore.run(DATA, "bmvsc", projection="kernel")
    assert 100 * model.score(POOL, TRUTH) == pytest.approx(run.unseen_accuracy)


@pytest.mark.parametrize("missing", [-1, np.nan, None])
def test_unlabelled_rows_pass_through_a_pipeline_as_the_pool(missing):
    rows, labels = np.concatenate([X, POOL]), [*Y.tolist(), *[missing] * len(POOL)]
    pipeline = Pipeline([("scale", StandardScaler()), ("zsl", Refine())]).fit(rows, labels, zsl__class_vectors=VECTORS)
    scale = StandardScaler().fit(rows).transform
    assert (pipeline.predict(POOL) == Refine().fit(scale(X), Y, VECTORS, scale(POOL)).predict(scale(POOL))).all()


def test_a_transductive_method_without_a_pool_is_refused():
    with pytest.raises(ZslError, match="give a pool"):
        WDVSc().fit(X, Y, VECTORS)


def test_the_splitter_tests_on_whole_classes_and_leaves_the_pool_in_training():
    labels = np.concatenate([Y, [-1] * 5])
    folds = list(ClassWiseSplit(4, share=0.25).split(labels, labels))
    assert sorted(label for _, test in folds for label in set(labels[test])) == list(range(32))
    assert all(not set(labels[train]) & set(labels[test]) and -1 in labels[train] for train, test in folds)


@pytest.mark.parametrize(
    ("model", "grid", "best"),
    [
        (VCL(projection="kernel"), {"ridge": [1000, 0.01]}, {"ridge": 0.01}),
        (Refine(ridge=30), {"rounds": [0, 12]}, {"rounds": 12}),  # only if the fold's samples join the pool
    ],
)
def test_a_grid_search_finds_the_better_setting(model, grid, best):
    search = GridSearchCV(model, grid, cv=ClassWiseSplit(), error_score="raise")
    assert search.fit(X, Y, class_vectors=VECTORS, pool=POOL).best_params_ == best
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0.02


def test_predict_finds_a_frames_columns_by_name():
    frame, pool = (pd.DataFrame(rows).add_prefix("f") for rows in (X, POOL))
    model = SAE().fit(frame, Y, VECTORS)
    assert (model.predict(pool.iloc[:, ::-1]) == model.predict(POOL)).all()
    with pytest.raises(ZslError, match="f0"):
        model.predict(pool.rename(columns={"f0": "g"}))


def test_scoring_samples_of_seen_classes_among_the_unseen_ones_is_refused():
    X, y = [[1, 0], [1, 0.1], [0, 1], [0.1, 1]], ["horse", "horse", "tiger", "tiger"]
    model = zslcore.METHODS["eszsl"](features="l2").fit(X, y, {"horse": [1, 0], "tiger": [0, 1], "lion": [0.3, 1]})
    with pytest.raises(zslcore.ZslError, match="ClassWiseSplit"):
        model.score(X, y)
