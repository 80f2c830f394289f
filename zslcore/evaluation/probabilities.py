"""The temperature that turns any method's scores into probabilities, found without a label."""

import math
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from zslcore.evaluation.scoring import all_scores
from zslcore.tensors import group_means, total

if TYPE_CHECKING:
    from zslcore.methods import Method

MOST_SAMPLES = 4000
RIVALS = 4  # a class and those whose scores come nearest to its own
DEVIATIONS = 0.93
LEADING, MOST_CONFIDENCE = 16, 0.999
USUAL_NOISE, USUAL_NOISE_SAMPLES = 0.15, 5  # the share of the scores' variance that a tiny pool is assumed to have


def set_temperature(model: "Method", pool: Tensor) -> None:
    """Set a fitted model's ``temperature_`` from transformed samples; if there are none, from its centres."""
    x = pool if len(pool) else model.centres_
    scores = all_scores(model, x, model.generalized_, MOST_SAMPLES)
    scores = scores if model.generalized_ else scores[:, model.n_seen_ :]
    model.temperature_ = temperature(scores) if model.confidence_ is None else _reaching(scores, model.confidence_)


def confidence(scores: Tensor) -> float:
    """Return the mean probability of the answers that (n, C) scores give at their own temperature."""
    scores = scores[:MOST_SAMPLES]
    return min(_mean_probability(_leading(scores), temperature(scores)), MOST_CONFIDENCE)


def _leading(scores: Tensor) -> np.ndarray:
    """Return how far each sample's highest scores lie below its best one; the others have next to no probability."""
    highest = scores.topk(min(LEADING, scores.shape[1])).values.double().cpu().numpy()
    return highest - highest[:, :1]


def _mean_probability(leading: np.ndarray, heat: float) -> float:
    return float(np.mean(1 / np.exp(leading / heat).sum(1)))


def _reaching(scores: Tensor, wanted: float) -> float:
    """Find by bisection the temperature at which the answers have this mean probability."""
    leading, low, high = _leading(scores), 1e-4, 1e2
    while high > 1.005 * low:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if _mean_probability(leading, middle) > wanted else (low, middle)
    return high


def temperature(scores: Tensor) -> float:
    """Measure, in (n, C) scores, how much the samples that get one class differ in their scores for its rivals.

    That is the noise that decides between classes which can be confused, so a lead counts in units of it.
    """
    classes = scores.shape[1]
    if classes < 2:
        return 1.0
    scores = scores.double().nan_to_num(0.0, 0.0, 0.0)
    scores = scores - scores.mean(1, keepdim=True)
    answers, rivals = scores.argmax(1), min(RIVALS, classes)
    usual = group_means(scores, answers, classes)
    noise = (scores - usual[answers]).gather(1, usual.topk(rivals).indices[answers])
    squares = total((noise - noise.mean(1, keepdim=True)).square()) / (rivals - 1)
    assumed = USUAL_NOISE * total(scores.square()) / scores.numel()
    freedom = len(scores) - len(answers.unique())
    variance = (squares + USUAL_NOISE_SAMPLES * assumed) / (freedom + USUAL_NOISE_SAMPLES)
    return DEVIATIONS * float(variance.sqrt()) or 1.0
