"""Lampert, Nickisch and Harmeling, "Learning to Detect Unseen Object Classes by Between-Class Attribute Transfer",
CVPR 2009.

Direct attribute prediction: one classifier for each attribute says how likely a sample is to have it, and a class is
as likely as its own pattern of attributes. Inductive.
"""

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import logistic
from zslcore.solvers.coordinates import Coordinates
from zslcore.solvers.problem import Problem


class DAP(Method, isolated=False):
    """Class c scores ``sum_m log p(b_cm | x) / p(b_cm)``, where b_cm says whether it has attribute m.

    With logistic classifiers this is linear in x, but for a term that all classes share.
    """

    name = "dap"
    title = "DAP"
    settings = (
        Setting(
            "regularization",
            "Regularization",
            "The penalty on the attribute classifiers' squared length, beside the loss summed over samples.",
            0.3,
            symbol="λ",
            low=1e-3,
            high=1e6,
            steps=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
            tune=(0.03, 0.1, 0.3, 1.0, 3.0),
        ),
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        present = (problem.vectors > problem.seen_vectors.mean(0)).float()
        prior = present[: problem.n_seen].mean(0)
        varying = (prior > 0) & (prior < 1)  # nothing can be learned about the others
        present, prior = present[:, varying], prior[varying]

        coordinates = Coordinates.of(problem.train)
        targets, penalty = present.T[:, problem.labels], self.params["regularization"]
        classifiers = logistic.yes_or_no(coordinates(problem.train), targets, penalty, progress)

        signs = present - 0.5
        log_odds = classifiers[:, -1] - prior.logit()
        self.centres_, self.intercepts_ = coordinates.outside(signs @ classifiers[:, :-1], signs @ log_odds)
