"""Changpinyo, Chao and Sha, "Predicting Visual Exemplars of Unseen Classes for Zero-Shot Learning", ICCV 2017.

A class's exemplar is the mean of its samples' principal components. A kernel regression predicts it from the class
vector, and a sample belongs to the nearest exemplar. Inductive.
"""

import torch
from torch import Tensor

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers.coordinates import Coordinates
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_means, one_thread, squared_distances, total


class EXEM(Method, isolated=False):
    """Class c scores ``-|(z(x) - f(a_c)) / s|^2 / 2``: z are principal components, and f is a Gaussian-kernel ridge."""

    name = "exem"
    title = "EXEM"
    settings = (
        Setting(
            "sharpness",
            "Sharpness",
            "How fast the kernel falls with squared distance, in units of the seen classes' mean.",
            0.25,
            symbol="g",
            low=1e-3,
            high=1000,
            steps=(0.03, 0.1, 0.25, 0.5, 1, 2, 4),
            tune=(0.1, 0.25, 1.0),
        ),
        Setting(
            "ridge",
            "Ridge",
            "The regression's penalty; more makes it smoother.",
            0.2,
            symbol="λ",
            low=1e-6,
            steps=(0.001, 0.01, 0.03, 0.1, 0.2, 0.5, 1),
            tune=(0.03, 0.2, 1.0),
        ),
        Setting(
            "standardize",
            "Standardised distance",
            "Divide each principal component by its mean standard deviation within a seen class.",
            True,
            bool,
            tune=(False, True),
        ),
        Setting(
            "components",
            "Principal components",
            "The number of principal components in which exemplars are predicted.",
            500,
            int,
            low=1,
            high=4096,
            steps=(8, 16, 32, 64, 128, 256, 500),
        ),
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p = self.params
        progress("Predicting the exemplars", 0.0)
        coordinates = Coordinates.of(problem.train, p["components"])
        x = coordinates(problem.train)
        means = group_means(x, problem.labels, problem.n_seen)
        exemplars = predicted_exemplars(problem.vectors, means, p["sharpness"], p["ridge"])
        weights = exemplars
        if p["standardize"]:
            deviations = (
                group_means((x - means[problem.labels]).square(), problem.labels, problem.n_seen).sqrt().mean(0)
            )
            deviations += 1e-3 * deviations.mean() + 1e-9  # a component may not vary within any class
            weights = exemplars * (deviations.mean() / deviations).square()
        # The sample's own squared length is the same for every class, so what is left is linear.
        self.centres_, self.intercepts_ = coordinates.outside(weights, -0.5 * (weights * exemplars).sum(1))


def predicted_exemplars(vectors: Tensor, means: Tensor, sharpness: float, ridge: float) -> Tensor:
    """(S + U, k) Regress the seen classes' means (S, k) on their vectors, and predict every class's."""
    n_seen, offset = len(means), means.mean(0)
    distances = squared_distances(vectors.double(), vectors[:n_seen].double())
    typical = (total(distances[:n_seen]) / (n_seen * (n_seen - 1))).clamp(min=1e-12)
    kernel = (-sharpness * distances / typical).exp()
    penalty = ridge * torch.eye(n_seen, device=means.device)
    with one_thread():
        coefficients = torch.linalg.solve(kernel[:n_seen] + penalty, (means - offset).double())
    return (kernel @ coefficients).float() + offset
