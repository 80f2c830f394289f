"""Intervals and tests for scores that were measured several times."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LEVEL = 0.95


def half_interval(values: ArrayLike) -> float:
    """Return the half-width of Student's 95% interval for the mean of ``values``; NaN for fewer than two."""
    from scipy import stats

    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return np.nan
    return float(stats.t.ppf((1 + LEVEL) / 2, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values)))


@dataclass(frozen=True)
class Difference:
    """The mean of paired differences, the half-width of its 95% interval, and the two-sided t-test's ``p``.

    With one pair, ``half_interval`` and ``p`` are NaN.
    """

    mean: float
    half_interval: float
    p: float
    pairs: int

    @property
    def interval(self) -> tuple[float, float]:
        """The interval's two ends."""
        return self.mean - self.half_interval, self.mean + self.half_interval


def paired_difference(scores: ArrayLike, reference: ArrayLike) -> Difference:
    """Compare scores with reference scores that were measured on the same splits or classes, in the same order.

    Examples
    --------
    >>> found = paired_difference([71, 82, 93], [70, 80, 90])
    >>> found.mean, round(found.half_interval, 2), round(found.p, 3)
    (2.0, 2.48, 0.074)
    """
    from scipy import stats

    changes = np.asarray(scores, dtype=float) - np.asarray(reference, dtype=float)
    if len(changes) < 2:
        p = np.nan
    elif np.allclose(changes, changes[0]):  # the test would divide by zero
        p = 1.0 if np.isclose(changes[0], 0) else 0.0
    else:
        p = float(stats.ttest_rel(scores, reference).pvalue)
    return Difference(float(changes.mean()), half_interval(changes), p, len(changes))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values for their number by Holm's method. NaN stands for a test that was not made.

    Examples
    --------
    >>> holm([0.04, 0.01, np.nan, 0.03]).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    corrected = np.array(p_values, dtype=float)
    count = np.isfinite(corrected).sum()
    ascending = np.argsort(corrected)[:count]  # NaN sorts last
    corrected[ascending] = np.maximum.accumulate(corrected[ascending] * np.arange(count, 0, -1)).clip(max=1)
    return corrected
