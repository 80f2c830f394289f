"""Romera-Paredes and Torr, "An embarrassingly simple approach to zero-shot learning", ICML 2015.

One bilinear map scores a sample against a class vector, and has a closed form. Inductive.
"""

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_sums

_STEPS = (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)


class ESZSL(Method, isolated=False):
    """``V = (X'X + gamma I)^-1 X'Y A (A'A + lambda I)^-1``, with targets Y of 0 and 1; class c scores ``x V a_c``."""

    name = "eszsl"
    title = "ESZSL"
    settings = (
        Setting(
            "feature_ridge",
            "Feature ridge",
            "The penalty on the side of the features.",
            3.0,
            symbol="γ",
            low=1e-4,
            steps=_STEPS,
            tune=(0.3, 3.0, 30.0),
        ),
        Setting(
            "attribute_ridge",
            "Attribute ridge",
            "The penalty on the side of the class vectors.",
            0.1,
            symbol="λ",
            low=1e-4,
            steps=_STEPS,
            tune=(0.01, 0.03, 0.1, 0.3, 1.0),
        ),
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        seen, sums = problem.seen_vectors, group_sums(problem.train, problem.labels, problem.n_seen)
        classifiers = _solve(problem.gram(), self.params["feature_ridge"], sums.T).T
        self.map_ = _solve(seen.T @ seen, self.params["attribute_ridge"], seen.T @ classifiers)
        self._describe(problem.vectors)

    def _describe(self, vectors: Tensor) -> None:
        self.centres_ = vectors @ self.map_


@stage
def _solve(gram: Tensor, ridge: float, right: Tensor) -> Tensor:
    return torch.linalg.solve(gram + ridge * torch.eye(len(gram), device=gram.device), right)
