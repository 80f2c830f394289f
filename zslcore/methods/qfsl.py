"""Song, Shen, Yang, Liu and Song, "Transductive Unbiased Embedding for Zero-Shot Learning", CVPR 2018.

Quasi-fully supervised learning: a softmax over all classes learns the labelled samples, and learns to give each
sample of the pool to some unseen class. Here the features stay fixed. Transductive.
"""

from dataclasses import replace

import torch
from torch import Tensor

from zslcore.methods.bilinear import RATE, STEPS, Bilinear, Scorer, batch
from zslcore.settings import Setting
from zslcore.solvers.coordinates import WHITENING
from zslcore.solvers.descent import Chance
from zslcore.solvers.problem import Problem


class QFSL(Bilinear, isolated=False):
    """Class c scores ``x W a_c``, and W minimises the cross-entropy plus λ times the pool's ``-log p(unseen | x)``."""

    name = "qfsl"
    title = "QFSL"
    family = "qfsl"  # its loss wants other settings than the ranking losses do
    transductive = True
    settings = (
        Setting(
            "bias_weight",
            "Bias weight",
            "The weight of giving the pool's samples to unseen classes; 0 gives the inductive form.",
            0.2,
            symbol="λ",
            high=100,
            steps=(0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2),
            tune=(0.1, 0.2, 0.5, 1.0),
        ),
        replace(RATE, default=1.5, tune=(0.5, 1.5, 3.0)),
        STEPS,
        WHITENING,
    )

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean cross-entropy."""
        return torch.nn.functional.cross_entropy(scores, labels)

    @staticmethod
    def bias_loss(scores: Tensor, n_seen: int) -> Tensor:
        """Return the mean of ``-log sum_u p(u | x)``, over the unseen classes u."""
        return (scores.logsumexp(1) - scores[:, n_seen:].logsumexp(1)).mean()

    def _batch_loss(self, problem: Problem, score: Scorer, chance: Chance) -> Tensor:
        """Draw a batch of training samples and one from the pool, and return their loss among all classes."""
        rows, weight = batch(problem.train, chance), self.params["bias_weight"]
        loss = self.loss(score(problem.train[rows]), problem.labels[rows])
        if weight == 0 or len(problem.pool) == 0:
            return loss
        return loss + weight * self.bias_loss(score(problem.pool[batch(problem.pool, chance)]), problem.n_seen)
