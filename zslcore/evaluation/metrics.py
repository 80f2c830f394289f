"""Accuracy as the field reports it: the mean over classes, in per cent. A label of -1 is never scored."""

from dataclasses import dataclass

import numpy as np


def class_accuracies(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """(n_classes,) Each class's accuracy; NaN for a class without samples."""
    scored = truth >= 0
    hits = np.bincount(truth[scored], (truth == predicted)[scored], n_classes)
    counts = np.bincount(truth[scored], minlength=n_classes)
    return np.divide(100 * hits, counts, out=np.full(n_classes, np.nan), where=counts > 0)


def mean_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float | None:
    """Return the mean per-class accuracy, or None if no sample has a label.

    >>> mean_accuracy(np.array([0, 0, 0, 1]), np.array([0, 0, 0, 0]))
    50.0
    """
    if not (truth >= 0).any():
        return None
    return float(np.nanmean(class_accuracies(truth, predicted, truth.max() + 1)))


def accuracies(truth: np.ndarray, predicted: np.ndarray, n_seen: int) -> dict[str, float | None]:
    """Return the unseen and the seen classes' accuracy and their harmonic mean H; None where one does not apply."""
    unseen, seen = (mean_accuracy(truth[group], predicted[group]) for group in (truth >= n_seen, truth < n_seen))
    harmonic = None if seen is None or unseen is None else float(harmonic_mean(seen, unseen))
    return {"unseen_accuracy": unseen, "seen_accuracy": seen, "harmonic_mean": harmonic}


def harmonic_mean(seen: float | np.ndarray, unseen: float | np.ndarray) -> np.ndarray:
    """Return H, which is 0 where both accuracies are."""
    return 2 * seen * unseen / np.maximum(seen + unseen, 1e-12)


@dataclass(frozen=True, eq=False)
class SeenUnseenCurve:
    """Seen and unseen accuracy as a growing ``bias`` is added to the unseen classes' scores (Chao et al., 2016)."""

    bias: np.ndarray
    seen: np.ndarray
    unseen: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray, n_seen: int) -> "SeenUnseenCurve":
        """Trace the curve exactly from (n, S + U) scores; the samples must include seen and unseen ones."""
        scores, truth = scores[truth >= 0], truth[truth >= 0]
        switch = scores[:, :n_seen].max(1) - scores[:, n_seen:].max(1)  # the bias above which a sample turns unseen
        order = np.argsort(switch)
        weight = 100 / np.bincount(truth)[truth]
        lost = weight * (scores[:, :n_seen].argmax(1) == truth) / len(np.unique(truth[truth < n_seen]))
        won = weight * (n_seen + scores[:, n_seen:].argmax(1) == truth) / len(np.unique(truth[truth >= n_seen]))
        switch = switch[order].astype(float)
        ends = np.flatnonzero(np.append(np.diff(switch) > 0, True))
        edges = np.concatenate([[switch[0] - 1e-6], switch[ends], [switch[-1] + 1e-6]])
        lost, won = (np.append(0, np.cumsum(change[order])[ends]) for change in (lost, won))
        return cls((edges[:-1] + edges[1:]) / 2, lost[-1] - lost, won)

    @property
    def area(self) -> float:
        """AUSUC, in per cent of the whole square."""
        return float(np.trapezoid(self.seen, self.unseen) / 100)

    def harmonic_at(self, bias: np.ndarray) -> np.ndarray:
        """Return H at each of these biases."""
        return np.interp(bias, self.bias, harmonic_mean(self.seen, self.unseen))
