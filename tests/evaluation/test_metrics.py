import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from zslcore.evaluation.metrics import SeenUnseenCurve, accuracies, mean_accuracy


def test_a_worked_example():
    truth, predicted = np.array([0, 0, 1, 2, 2, 2, 2, -1]), np.array([0, 2, 1, 2, 0, 0, 0, 2])
    assert accuracies(truth, predicted, 2) == {"unseen_accuracy": 25, "seen_accuracy": 75, "harmonic_mean": 37.5}


@pytest.mark.parametrize("seed", range(5))
def test_mean_accuracy_is_scikit_learns_balanced_accuracy(seed):
    truth, predicted = np.random.default_rng(seed).integers(5, size=(2, 80))
    assert mean_accuracy(truth, predicted) == pytest.approx(100 * balanced_accuracy_score(truth, predicted))


@pytest.mark.parametrize("seed", range(5))
def test_each_point_of_the_curve_is_a_classification_with_that_bias(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(-1, 6, size=90)
    scores = random.integers(8, size=(90, 6)) + 3.0 * np.eye(6)[truth]  # with ties
    curve = SeenUnseenCurve.of(scores, truth, 4)
    for bias, seen, unseen in zip(curve.bias, curve.seen, curve.unseen, strict=True):
        expected = accuracies(truth, (scores + bias * (np.arange(6) >= 4)).argmax(1), 4)
        assert (seen, unseen) == pytest.approx((expected["seen_accuracy"], expected["unseen_accuracy"]))


def test_a_perfect_classifier_has_the_whole_area():
    assert SeenUnseenCurve.of(np.eye(4), np.arange(4), 2).area == pytest.approx(100)
