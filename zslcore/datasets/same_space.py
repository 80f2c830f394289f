"""Whether seen classes show that their vectors lie in the samples' space."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from zslcore.datasets.task import Rows

MOST_SAMPLES = 5000
LEAST_DEVIATIONS = 4.0  # that the agreement must lie above what vectors from another space give by chance
LEAST_NAMED = 0.5  # the share of the seen classes whose mean must be nearest to their own vector


def shows_same_space(samples: "Rows", labels: np.ndarray, vectors: np.ndarray) -> bool:
    """Say whether the labelled samples lie where the vectors (C, A) of their ``labels`` point.

    Both must hold: most class means are nearest to their own vector, and the means differ from one another in the
    same directions as their vectors do, by far more than they would after a random rotation of the vectors.
    """
    order = np.argsort(labels, kind="stable")[:: len(labels) // MOST_SAMPLES + 1]
    classes, starts = np.unique(labels[order], return_index=True)
    if len(classes) < 2:
        return False
    means, names = _unit(np.add.reduceat(_unit(samples[order]), starts)), _unit(vectors)
    named = np.mean((means @ names.T).argmax(1) == classes)

    means, names = means - means.mean(0), names[classes] - names[classes].mean(0)
    variance_by_chance = np.sum((means @ means.T) * (names @ names.T)) / vectors.shape[1]
    return bool(named >= LEAST_NAMED and np.sum(means * names) > LEAST_DEVIATIONS * np.sqrt(variance_by_chance))


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-300)
