"""What ALE, DeViSE, SJE and QFSL share: one bilinear model, to which each gives its own loss."""

from collections.abc import Callable
from typing import ClassVar

from torch import Tensor

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import bilinear
from zslcore.solvers.coordinates import WHITENING, Coordinates, class_embedding
from zslcore.solvers.descent import Chance
from zslcore.solvers.problem import Problem

SMALLEST_BATCH = 256
MOST_BATCHES = 50  # batches grow so that this many hold as many samples as there are

#: From (n, d) samples to their (n, S + U) scores.
Scorer = Callable[[Tensor], Tensor]

RATE = Setting(
    "learning_rate",
    "Learning rate",
    "The length of a gradient step at the start. Nothing else holds the weights back, so less is smoother.",
    0.3,
    low=1e-4,
    high=100,
    steps=(0.01, 0.03, 0.1, 0.3, 1, 1.5, 3, 10),
    tune=(0.1, 0.3, 1.0),
)
STEPS = Setting(
    "steps",
    "Steps",
    "The number of gradient steps, each on a random batch of samples.",
    150,
    int,
    low=1,
    high=100_000,
    steps=(10, 25, 50, 100, 150, 300, 600),
)


class Bilinear(Method, isolated=False):
    """Class c scores ``x W a_c``. A subclass writes ``loss``."""

    family = "bilinear"
    settings: ClassVar[tuple[Setting, ...]] = (RATE, STEPS, WHITENING)

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean loss of labelled samples with these scores."""
        raise NotImplementedError

    def _batch_loss(self, problem: Problem, score: Scorer, chance: Chance) -> Tensor:
        """Draw a batch of training samples, and return its loss among the seen classes."""
        rows = batch(problem.train, chance)
        return self.loss(score(problem.train[rows])[:, : problem.n_seen], problem.labels[rows])

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p, coordinates = self.params, Coordinates.of(problem.train)
        classes = class_embedding(problem.vectors, problem.n_seen, p["vector_whitening"])
        chance = Chance(p["seed"], classes.device)

        def batch_loss(weights: Tensor) -> Tensor:
            return self._batch_loss(problem, lambda x: coordinates(x) @ weights @ classes.T, chance)

        start = classes.new_zeros(problem.train.shape[1], classes.shape[1])
        weights = bilinear.descend(batch_loss, start, p["steps"], p["learning_rate"], progress)
        self.centres_, self.intercepts_ = coordinates.outside(classes @ weights.T)


def batch(samples: Tensor, chance: Chance) -> Tensor:
    """Draw the row numbers of one batch."""
    return chance.rows(len(samples), max(SMALLEST_BATCH, len(samples) // MOST_BATCHES))
