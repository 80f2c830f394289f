"""The score below which a sample is "none of these", from a pool's scores alone."""

import torch
from torch import Tensor

NEVER = -float(torch.finfo(torch.float32).max)
MOST_SAMPLES, FEWEST_SAMPLES = 4000, 10
HEIGHT = 0.55  # of the way from a class's usual score up to the usual best score
DEVIATIONS = 3.0


def least_score(scores: Tensor) -> float:
    """Take the (n, C) scores of a shuffled pool in which most samples are of a listed class.

    An unrelated sample's best score is little above the usual score of any class, and a related one's is far above
    it. The limit lies between the two. It is lower if related samples would fall below it, as their deviation shows
    (measured above the median, where unrelated ones do not reach), but then no lower than a usual second-best score.
    """
    if len(scores) < FEWEST_SAMPLES or scores.shape[1] < 2:
        return NEVER
    scores = scores[:MOST_SAMPLES]
    usual = scores.mean(1).median()
    first, second = scores.topk(2).values.T
    best, high = first.quantile(scores.new_tensor([0.5, 0.84]))
    safe = torch.maximum(best - DEVIATIONS * (high - best), second.median())
    return float(torch.minimum(usual + HEIGHT * (best - usual), safe))
