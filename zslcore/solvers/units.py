"""Reading features and attributes whose units are unknown, from the seen classes alone.

Columns may have one ``shared`` unit, as an encoder's outputs do: their relative sizes mean something, and a row's
length does not. Or each may have its ``own``, as measurements do. Both readings are tried by predicting each seen class
from the others. Among columns that share a unit, a *stray* is one that is far larger than the rest.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.datasets.task import Rows
from zslcore.evaluation.splitter import FEWEST_CLASSES
from zslcore.features.spaces import Space, Table, centred, moments
from zslcore.features.whitening import whiten
from zslcore.solvers.kernel import KernelRidge
from zslcore.tensors import group_means, total, unit

STRAY = 5.0  # times the size that nineteen columns in twenty stay below
FIRST_SAMPLES = 1000
TRIAL_CLASSES, TRIAL_SAMPLES, TRIAL_COLUMNS, TRIAL_RIDGE = 64, 768, 128, 0.1
MOST_CLASSES = 256  # in the trial of the attributes
NARROW = 32  # with too few classes for a trial, fewer features than this are taken for measurements
#: The share of the mistakes, and of the error, that ``own`` must not exceed to be chosen. Less could be chance.
FEWER_MISTAKES, LESS_ERROR = 0.7, 0.95
#: Features whose sizes are this far apart hardly share a unit, so ``own`` need only be about as good.
UNLIKE, NO_MORE_MISTAKES = 40.0, 1.2


@dataclass(frozen=True)
class Treatment:
    """The values that the settings of the ``units`` came to, and what was done in ``words``."""

    units: dict[str, str]
    words: str
    as_papers: bool = False

    @classmethod
    def of(cls, features: str, feature_units: str, space: Space, attribute_units: str, strays: int) -> "Treatment":
        """Describe a fitted space, and class vectors with this many stray attributes."""
        if features == "l2":
            return cls({}, "", as_papers=True)
        units, words = {"attribute_units": attribute_units}, _words("attributes", attribute_units, strays)
        if features == "whitened":
            strays = 0 if space.scale is None else int((space.scale < 1).sum())
            units["feature_units"] = feature_units
            words = f"{_words('features', feature_units, strays)}; {words}"
        return cls(units, words)


def _words(columns: str, units: str, strays: int) -> str:
    if units == "own":
        return f"{columns} in their own units, standardised with size kept"
    return f"{columns} in one unit" + (f" but for {strays:,} scaled down" if strays else "")


def first_steps(features: Table, labels: Tensor, units: str) -> Space:
    """Return the steps before whitening.

    Features in their own units are centred and divided by their spread within the classes. Of others, strays are
    scaled down, and all are square-rooted if nearly none is ever negative, as with a ReLU's outputs or histograms.
    """
    if units == "own":
        mean, variance, within = moments(features, labels)
        return centred(mean, within + variance / 100)
    x = torch.tensor(features[:FIRST_SAMPLES], dtype=torch.float32, device=labels.device)
    root, mean = bool((x.amin(0) >= 0).float().mean() > 0.95), x.mean(0)
    deviation = x.sub_(mean).square_().mean(0).sqrt()
    scale = _taming(deviation + mean.abs() / 100)  # a huge constant would drown the others in rounding
    return Space(root=root, scale=scale if (scale < 1).any() else None)


def _taming(sizes: Tensor) -> Tensor:
    """Return the factors that bring strays down to the size of the largest ordinary columns; 1 for the others."""
    if not (sizes > 0).any():
        return torch.ones_like(sizes)
    ordinary = sizes[sizes > 0].quantile(0.95, interpolation="lower")
    return torch.where(sizes > STRAY * ordinary, ordinary / sizes, 1)


@stage
def of_features(train: Rows, classes: np.ndarray, seen_vectors: np.ndarray, device: str) -> str:
    """Choose ``shared`` or ``own`` for the features, by a trial on some of the classes, samples and columns."""
    rows = np.flatnonzero(classes < TRIAL_CLASSES)[:TRIAL_SAMPLES]
    tried, numbers = np.unique(classes[rows], return_inverse=True)
    sample = train[rows][:, :: -(-train.shape[1] // TRIAL_COLUMNS)]
    labels, vectors = torch.tensor(numbers, device=device), torch.tensor(seen_vectors, device=device).float()
    if len(tried) < FEWEST_CLASSES:
        return "own" if train.shape[1] < NARROW else "shared"
    readings = [_shared(vectors)[tried], _own(vectors, len(vectors))[tried]]
    mistakes = {}
    for units in ("shared", "own"):
        x = whiten(sample, labels, TRIAL_COLUMNS, start=first_steps(sample, labels, units))[1]
        mistakes[units] = min(_mistakes(x, labels, reading) for reading in readings)
    allowed = NO_MORE_MISTAKES if _unlike(sample) else FEWER_MISTAKES
    return "own" if mistakes["own"] < allowed * mistakes["shared"] else "shared"


def _unlike(sample: np.ndarray) -> bool:
    """Say whether the columns, strays aside, differ more in size than an encoder's outputs do."""
    deviations = sample.std(0)
    if not deviations.any():
        return False
    small, large = np.quantile(deviations[deviations > 0], [0.1, 0.95], method="lower")
    return bool(large > UNLIKE * small)


def _mistakes(x: Tensor, labels: Tensor, vectors: Tensor) -> int:
    """Count the wrong classes that lie nearer to a sample than its own, each class predicted from the others."""
    means = group_means(x, labels, len(vectors))
    scores = x @ unit(means - KernelRidge.fit(vectors, means, TRIAL_RIDGE).left_out_errors().float()).T
    return int((scores >= scores.gather(1, labels[:, None])).sum()) - len(x)


@stage
def class_vectors(given: np.ndarray, seen_means: Tensor, units: str) -> tuple[Tensor, str, int]:
    """Return unit class vectors, the ``units`` in which they were read, and the number of stray attributes.

    ``l2`` only scales them. ``auto`` takes the reading that predicts the seen classes' means better.
    """
    vectors = torch.tensor(given, dtype=torch.float32, device=seen_means.device)
    if units == "l2":
        return unit(vectors), units, 0
    readings = {"shared": _shared(vectors), "own": _own(vectors, len(seen_means))}
    if units == "auto":
        means = seen_means[:MOST_CLASSES]
        errors = {
            name: total(KernelRidge.fit(reading[: len(means)], means, TRIAL_RIDGE).left_out_errors().square())
            for name, reading in readings.items()
        }
        units = "own" if len(means) >= FEWEST_CLASSES and errors["own"] < LESS_ERROR * errors["shared"] else "shared"
    return readings[units], units, int((_taming(vectors.abs().amax(0)) < 1).sum())


def _shared(vectors: Tensor) -> Tensor:
    """(C, A) Scale stray attributes down, and the vectors to unit length."""
    return unit(vectors * _taming(vectors.abs().amax(0)))


def _own(vectors: Tensor, n_seen: int) -> Tensor:
    """(C, A + 1) Centre each attribute and give it a range of 1; then append a constant, so that size is kept.

    The seen classes set the range, so that editing one unseen class moves no other, unless they show little of it.
    """
    seen_span, span = (part.amax(0) - part.amin(0) for part in (vectors[:n_seen], vectors))
    span = torch.where(span > 2 * seen_span, span, seen_span)
    vectors = (vectors - vectors[:n_seen].mean(0)) * torch.where(span > 0, 1 / span, 0)
    typical_length = float(vectors[:n_seen].square().sum(1).mean().sqrt())
    return unit(torch.nn.functional.pad(vectors, (0, 1), value=typical_length or 1.0))
