"""Cosine: each sample gets the class whose vector is nearest. Also what all methods share that can work from names.

It needs class vectors in the samples' space, as an encoder of images and texts, or of sentences, gives them.
"""

import copy
from typing import ClassVar, Self

from torch import Tensor

from zslcore.datasets.task import Task
from zslcore.evaluation.rejection import least_score
from zslcore.methods.base import Method
from zslcore.progress import Progress, silent
from zslcore.solvers import clustering, names
from zslcore.solvers.problem import Problem

_FILTER_SAMPLES = 4000


class FromNames(Method, isolated=False):
    """A method that needs no seen class where the class vectors lie in the samples' space.

    Attributes
    ----------
    origin_, damped_ : (d,), (d, r)
        What ``as_scored`` takes away from a sample, if anything.
    leanings_ : (S + U, d)
        The part of each class's classifier that comes from its name. It is added to the centre.
    """

    needs_seen = False
    idle_in_one_space: ClassVar[tuple[str, ...]] = (
        "features",
        "feature_units",
        "attribute_units",
        "dimensions",
        "shrinkage",
        "filter_rule",
    )

    origin_: Tensor | None = None
    damped_: Tensor
    leanings_: Tensor | None = None

    def problem(self, task: Task) -> Problem:
        """Leave samples in their encoder's space if the class vectors lie there too."""
        return Problem.of_names(task, self.device) if task.same_space else super().problem(task)

    def as_scored(self, x: Tensor) -> Tensor:
        """(n, d) The samples without what all of them have in common."""
        return x if self.origin_ is None else names.placed(x, self.origin_, self.damped_)

    def _classifiers(self) -> Tensor:
        return self.centres_ if self.leanings_ is None else self.centres_ + self.leanings_

    def _extended(self, problem: Problem) -> Self:
        """Fit again, since the seen classes' means are all that these methods need of the training data."""
        model = copy.copy(self)
        model._fit_problem(problem, silent)
        return model

    def _fit_cosine(self, problem: Problem) -> None:
        """Score by the cosine to the names, and put the centres among the samples, where a map can show them."""
        self.centres_ = names.Names.of(problem).among_samples if len(problem.pool) else problem.vectors
        self.leanings_ = problem.vectors - self.centres_

    def _related(self, problem: Problem) -> Tensor:
        """(m,) The pool samples to learn from: with ``filter_unrelated``, those that cosine would not reject."""
        if not self.params["filter_unrelated"] or not len(problem.pool):
            return problem.usable
        vectors = problem.vectors if problem.generalized else problem.unseen_vectors
        best = (problem.pool * vectors[clustering.nearest(problem.pool, vectors)]).sum(1)
        return problem.usable & (best >= least_score(clustering.thinned(problem.pool, _FILTER_SAMPLES) @ vectors.T))


class Cosine(FromNames, isolated=False):
    """The baseline for names alone. Inductive: it scores a sample by ``cos(x, a_c)``."""

    name = "cosine"
    title = "Cosine"
    needs_same_space = True

    def _fit(self, problem: Problem, progress: Progress) -> None:
        self._fit_cosine(problem)
