"""Where accuracy is lost: a chain of classifiers, each of which knows less about the test labels than the last."""

from collections.abc import Mapping

import numpy as np

from zslcore.evaluation.metrics import class_accuracies

#: The steps in order, and the classifier at which each one ends.
STEPS = {
    "features": "the real centres",
    "clustering": "the best-matched clusters",
    "matching": "the method's own matching",
    "projection": "the method's final centres",
    "scoring": "the method's own scores",  # in place of the projection, for a method without centres
    "seen classes": "choosing among all classes",
    "rejection": "allowing none of these",  # in place of the seen classes, where there are none
}


def confusion(truth: np.ndarray, predicted: np.ndarray, n_classes: int, n_answers: int) -> np.ndarray:
    """(n_classes, n_answers) How many samples of each class got each answer. A -1 on either side is left out."""
    from sklearn.metrics import confusion_matrix

    if not ((truth >= 0) & (predicted >= 0)).any():
        return np.zeros((n_classes, n_answers), dtype=int)
    return confusion_matrix(truth, predicted, labels=range(max(n_classes, n_answers, 2)))[:n_classes, :n_answers]


def shares(counts: np.ndarray) -> np.ndarray:
    """Return each row as shares of its total; an empty row stays zero."""
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)


def best_names(counts: np.ndarray) -> np.ndarray:
    """(K,) The class of each cluster in the most accurate one-to-one matching, from (U, K) sample counts.

    A cluster that is left over takes the class that has the largest share of its samples there.
    """
    from scipy.optimize import linear_sum_assignment

    gain = shares(counts)
    names = gain.argmax(0)
    classes, clusters = linear_sum_assignment(gain, maximize=True)
    names[clusters] = classes
    return names


def own_names(coupling: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """(K,) The class that a (U, K) coupling joins most to each cluster; ``likeness`` (U, K) breaks ties."""
    return np.where(np.isclose(coupling, coupling.max(0), rtol=1e-4, atol=0), likeness, -np.inf).argmax(0)


def chain(
    x: np.ndarray,
    truth: np.ndarray,
    real: np.ndarray,
    final: np.ndarray,
    clusters: np.ndarray | None = None,
    names: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Return the (n,) answers of the classifier at the end of each step.

    Parameters
    ----------
    x, truth : (n, d), (n,) in 0..U-1
        Labelled unit-length samples of the unseen classes.
    real : (U, d)
        Their classes' real centres.
    final : (n,)
        The method's answers among the unseen classes.
    clusters, names : (K, d), (K,)
        Unit cluster centres and the class that the method gave each. Without them there are only two steps.
    """
    present = np.bincount(truth, minlength=len(real)) > 0
    answers = {"features": np.where(present, x @ real.T, -np.inf).argmax(1)}
    if clusters is not None and names is not None:
        member = (x @ clusters.T).argmax(1)
        answers["clustering"] = best_names(confusion(truth, member, len(real), len(clusters)))[member]
        answers["matching"] = names[member]
    return answers | {"projection": final}


def losses(truth: np.ndarray, answers: dict[str, np.ndarray], n_classes: int) -> dict[str, np.ndarray]:
    """Return the (n_classes,) points that each step loses; they sum to 100 less the last accuracy. A gain is negative.

    >>> lost = losses(np.array([0, 0]), {"features": np.array([0, 1]), "projection": np.array([0, 0])}, 1)
    >>> lost["features"].tolist(), lost["projection"].tolist()
    ([50.0], [-50.0])
    """
    levels = np.stack([class_accuracies(truth, answer, n_classes) for answer in answers.values()])
    return dict(zip(answers, np.vstack([np.full(n_classes, 100.0), levels[:-1]]) - levels, strict=True))


def main_cause(lost: Mapping[str, float]) -> str:
    """Return the step with the largest loss that lasts. A later gain is set against the latest losses before it.

    >>> main_cause({"features": 10, "clustering": 50, "matching": 0, "projection": -45})
    'features'
    """
    levels = -np.cumsum([0, *lost.values()])
    reachable = np.maximum.accumulate(levels[::-1])[::-1]
    return list(lost)[int(np.argmax(-np.diff(reachable)))]
