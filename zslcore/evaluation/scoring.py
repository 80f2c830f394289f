"""A fitted method's scores for samples in its feature space, and the accuracy that follows from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import cached_property
from zslcore.evaluation import metrics
from zslcore.tensors import slices

if TYPE_CHECKING:
    from zslcore.methods import Method


@torch.no_grad()
def _in_slices(model: "Method", x: Tensor, generalized: bool, first: int | None = None) -> Iterator[Tensor]:
    """Yield the calibrated scores of the classes that can be the answer: all, or only the unseen ones."""
    x = model.as_scored(x)[:first]  # a whole pool is often in the cache already
    for rows in slices(len(x), model.n_classes_):
        if generalized:
            scores = model._scores(x[rows])
            scores[:, model.n_seen_ :] += model.bias_
            yield scores
        else:
            yield model._unseen_scores(x[rows])


def all_scores(model: "Method", x: Tensor, generalized: bool, first: int | None = None) -> Tensor:
    """(n, S + U) Calibrated scores, or the ``first`` rows of them; unless ``generalized``, seen classes get -inf."""
    scores = torch.cat(list(_in_slices(model, x, generalized, first)))
    return torch.nn.functional.pad(scores, (model.n_classes_ - scores.shape[1], 0), value=-torch.inf)


def top_scores(model: "Method", x: Tensor, generalized: bool, top: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """(n, top) each: the best scores and their classes, in bounded memory; fewer if fewer classes are possible."""
    first = 0 if generalized else model.n_seen_
    parts = [_top(part, top) for part in _in_slices(model, x, generalized)]
    scores, classes = (torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True))
    return scores, first + classes


def top_probabilities(model: "Method", x: Tensor, generalized: bool, top: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """(n, top) each: the probabilities of the classes that ``top_scores`` gives, and those classes."""
    first, parts = 0 if generalized else model.n_seen_, []
    for scores in _in_slices(model, x, generalized):
        classes = _top(scores, top)[1]
        parts.append(((scores / model.temperature_).softmax(1).gather(1, classes), classes))
    probabilities, answers = (torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True))
    return probabilities, first + answers


def _top(scores: Tensor, top: int) -> tuple[Tensor, Tensor]:
    """The first is always the answer, also where scores are tied, which ``topk`` orders in its own way."""
    best = scores.max(1, keepdim=True)
    if top == 1:
        return best
    classes = scores.scatter(1, best.indices, torch.inf).topk(min(top, scores.shape[1])).indices
    return scores.gather(1, classes), classes


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """A fitted model, a pool (m, d) in its feature space, and each sample's true class (m,) or -1."""

    model: "Method"
    pool: Tensor
    truth: np.ndarray

    @cached_property
    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """(m,) each: every sample's best score, and the class that has it."""
        scores, classes = top_scores(self.model, self.pool, self.model.generalized_)
        return scores[:, 0], classes[:, 0]

    @cached_property
    def rejected(self) -> np.ndarray:
        """(m,) Whether a sample is blank or noise, or among all classes scores below the calibrated threshold."""
        model = self.model
        rejected = np.zeros(len(self.pool), bool) if model.noise_ is None else model.noise_.cpu().numpy()
        if model.generalized_ and model.threshold_ is not None:
            rejected = rejected | (self.best[0] < model.threshold_)
        return rejected

    @property
    def rejects_labelled(self) -> bool:
        """Whether a sample with a test label can get "none of these" too, which then is a mistake.

        With seen classes, accuracy is that of the best class, as the field measures it. From names alone the test
        labels only score, and the answers are the same with them and without.
        """
        return self.model.generalized_ and not self.model.n_seen_

    @cached_property
    def accuracies(self) -> dict[str, float | None]:
        """``unseen_accuracy``, ``seen_accuracy`` and ``harmonic_mean`` in per cent; None where one does not apply."""
        answers = np.where(self.rejected & self.rejects_labelled, -1, self.best[1])
        return metrics.accuracies(self.truth, answers, self.model.n_seen_)
