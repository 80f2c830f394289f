"""Features and attributes in any units, and the spaces that hold them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.linalg import fractional_matrix_power
from sklearn.preprocessing import normalize, scale

import zslcore
from zslcore import ZslError
from zslcore.features.whitening import whiten
from zslcore.methods import ESZSL, VCL, Refine

CPU = torch.device("cpu")


def table(centres, vectors, spread, samples=20):
    labels = np.repeat(np.arange(len(centres)), samples)
    features = np.random.default_rng(1).normal(centres[labels], spread)
    return zslcore.from_arrays(features, labels, vectors, unseen=list(range(5)))


def measurements(seed=0):
    random = np.random.default_rng(seed)
    traits, units = random.random((30, 5)), 10 ** random.uniform(-3, 3, 12)
    centres = traits @ random.normal(size=(5, 12)) + random.normal(0, 5, 12)
    return table(centres * units, traits * 10 ** random.uniform(-2, 2, 5), 0.15 * units)


def sizes():
    points = np.random.default_rng(0).uniform(1, 10, (30, 2))
    points[:5] = [[2, 2], [5, 5], [8, 8], [2, 4], [4, 8]]  # only size tells the unseen classes apart
    return table(points, points, 0.15)


def kernel_run(dataset, **settings):
    return zslcore.run(dataset, "vcl", projection="kernel", **settings)


@pytest.mark.parametrize(("field", "column"), [("features", 0), ("features", 255), ("class_vectors", 7)])
def test_one_column_times_a_thousand_is_scaled_down_and_reported(field, column):
    dataset = zslcore.load("alphabets")
    changed = getattr(dataset, field).copy()
    changed[:, column] *= 1000
    run = kernel_run(replace(dataset, **{field: changed}))
    assert run.unseen_accuracy > kernel_run(dataset).unseen_accuracy - 2
    assert "but for 1 scaled down" in str(run)


def test_an_encoders_features_are_left_in_their_one_unit():
    assert kernel_run("alphabets").summary()["treatment"] == "features in one unit; attributes in one unit"


@pytest.mark.parametrize("seed", range(3))
def test_measurements_in_their_own_units_are_standardised(seed):
    run = zslcore.run(measurements(seed), "refine")
    assert run.model.units_ == {"feature_units": "own", "attribute_units": "own"}
    assert run.unseen_accuracy > 95


def test_once_standardised_no_unit_or_zero_point_changes_a_score():
    dataset, random = measurements(), np.random.default_rng(2)
    other = replace(
        dataset,
        features=((dataset.features - dataset.features.mean(0)) * 10 ** random.uniform(-2, 2, 12)).astype(np.float32),
        class_vectors=(dataset.class_vectors * 10 ** random.uniform(-2, 2, 5)).astype(np.float32),
    )
    first, second = (kernel_run(data).predictions() for data in (dataset, other))
    assert first["predicted"].equals(second["predicted"])
    np.testing.assert_allclose(first["score"], second["score"], atol=0.02)  # the rows' order differs, and so the lift


@pytest.mark.parametrize("features", ["whitened", "standardized", "raw"])
def test_size_is_kept_where_it_matters_and_in_a_saved_run(features, tmp_path):
    dataset = sizes()
    run = zslcore.run(dataset, "refine", features=features)
    assert run.unseen_accuracy > 97
    opened = zslcore.open_run(run.save(tmp_path / "run.zsl"))
    assert opened.predict(dataset.features).equals(run.predict(dataset.features))


def test_l2_stays_the_papers_and_loses_size():
    dataset = sizes()
    run = kernel_run(dataset, features="l2")
    np.testing.assert_allclose(run.pool.cpu(), normalize(dataset.features[run.rows]), atol=1e-6)
    np.testing.assert_allclose(run.model.problem(run.task).vectors.cpu(), normalize(run.class_vectors), atol=1e-6)
    assert run.unseen_accuracy < 70


@pytest.mark.parametrize("features", ["standardized", "raw"])
def test_a_lifted_sample_is_the_centred_one_over_a_constant(features):
    run = kernel_run(sizes(), features=features)
    problem = run.model.problem(run.task)
    train = problem.train.cpu().numpy()
    expected = scale(run.task.train[:].astype(float), with_std=features == "standardized")
    np.testing.assert_allclose(train[:, :-1] / train[:, -1:] * problem.space.lift, expected, atol=1e-4)


def test_few_wide_samples_are_whitened_as_the_full_matrix_would():
    random, labels = np.random.default_rng(0), np.arange(30) % 3
    x = (random.normal(size=(3, 80))[labels] + random.normal(size=(30, 80))).astype(np.float32)
    space, _ = whiten(x, torch.tensor(labels), 512, shrinkage=0.5)
    unit = normalize(x.astype(float))
    residuals = unit - np.stack([unit[labels == c].mean(0) for c in range(3)])[labels]
    scatter = residuals.T @ residuals
    root = fractional_matrix_power(scatter / scatter.diagonal().mean() + 0.5 * np.eye(80), -0.5).real
    new = random.normal(size=(10, 80)).astype(np.float32)
    np.testing.assert_allclose(space(new, CPU), normalize((normalize(new) - unit.mean(0)) @ root), atol=1e-4)


def test_fifty_thousand_features_of_few_samples_need_no_square_matrix():
    random = np.random.default_rng(0)
    vectors = random.random((15, 3))
    dataset = table(vectors @ random.normal(size=(3, 50_000)), vectors, 0.5, samples=4)
    run = kernel_run(dataset)
    assert run.unseen_accuracy > 75
    assert run.model.space.matrix is None
    with pytest.raises(ZslError, match="at most 16,384 dimensions"):
        zslcore.run(dataset, ESZSL)


def test_wide_features_are_reduced_to_half_the_samples():
    x = np.random.default_rng(0).normal(size=(600, 700)).astype(np.float32)
    assert whiten(x, torch.arange(600) % 5, 512)[1].shape == (600, 300)


@pytest.mark.parametrize("method", [Refine, VCL])
def test_too_many_classes_are_refused_before_any_work(method):
    vectors = np.random.default_rng(0).random((20_000, 2))
    with pytest.raises(ZslError, match="at most 10,000 classes, not 20,000"):
        method().fit([[1, 0, 0], [0, 1, 0]], [0, 1], vectors, [[1, 1, 0]])
