"""Norouzi et al., "Zero-Shot Learning by Convex Combination of Semantic Embeddings", ICLR 2014.

A classifier of the seen classes votes on a sample; its class vector is then the mean of theirs, weighted by the votes.
Inductive.
"""

from torch import Tensor

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import logistic
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit


class ConSE(Method, isolated=False):
    """Class c scores ``cos(sum_t p(t | x) a_t, a_c)``, over the T likeliest seen classes of a logistic regression."""

    name = "conse"
    title = "ConSE"
    uses_centres_ = False
    settings = (
        Setting(
            "top",
            "Voting classes",
            "How many of the likeliest seen classes are combined.",
            10,
            int,
            "T",
            low=1,
            steps=(1, 2, 3, 5, 10, 20, 50),
            tune=(3, 10, 50),
        ),
        Setting(
            "regularization",
            "Regularization",
            "The penalty on the seen classifiers' squared length, beside the loss summed over samples.",
            0.1,
            symbol="λ",
            low=1e-3,
            high=1e6,
            steps=(0.01, 0.03, 0.1, 0.5, 1, 2, 8),
        ),
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        penalty = self.params["regularization"]
        self.classifiers_ = logistic.among_classes(problem.train, problem.labels, penalty, progress)
        self._describe(problem.vectors)

    def _describe(self, vectors: Tensor) -> None:
        self.vectors_ = vectors

    def _scores(self, x: Tensor) -> Tensor:
        logits = x @ self.classifiers_[:, :-1].T + self.classifiers_[:, -1]
        best = logits.topk(min(self.params["top"], self.n_seen_))
        votes = logits.zero_().scatter_(1, best.indices, best.values.softmax(1))
        return unit(votes @ self.vectors_[: self.n_seen_]) @ self.vectors_.T
