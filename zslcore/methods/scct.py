"""Chen, Xiong, Gao and Xiong, "Structurally Constrained Correlation Transfer for Zero-shot Learning".

Every class's linear classifier is a weighted mean of the classifiers of its R_n nearest phantom classes. The weights
come from the class vectors, so they exist for unseen classes too. Inductive. With R_n = R this is SynC (Changpinyo et
al., CVPR 2016).
"""

from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import linear, phantoms
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

_LARGE = 10**7  # numbers in a dataset's features

NEIGHBOURS = Setting(
    "neighbor_fraction",
    "Neighbour share",
    "The share of the phantom classes that each class is joined to; 1 gives SynC.",
    0.5,
    symbol="R_n/R",
    low=0.001,
    high=1,
    steps=tuple(round(0.05 * step, 2) for step in range(1, 21)),
    tune=(0.2, 0.5, 1.0),
)
_LEARNED = {"learn_phantoms": (True,)}
SHARED = (
    Setting(
        "n_phantoms",
        "Phantom classes",
        "The number of phantom classes, by default one for each seen class.",
        None,
        int,
        "R",
        low=2,
        high=5000,
        share_of="seen",
    ),
    Setting(
        "learn_phantoms",
        "Learn the phantoms",
        "Move the phantoms too (Eq. 3), in steps that alternate with training their classifiers.",
        False,
        bool,
        paper=True,
    ),
    Setting(
        "distance",
        "Distance",
        "How the distance from a class to a phantom is measured.",
        "euclidean",
        str,
        choices=tuple(phantoms.NORMS),
    ),
    Setting(
        "sharpness",
        "Sharpness",
        "How fast a weight falls with squared distance, in units of the seen classes' median (Eq. 1).",
        3.0,
        symbol="g",
        low=1e-3,
        high=1000,
        steps=(0.25, 0.5, 1, 2, 3, 3.5, 4, 8, 16, 32),
        tune=(1.0, 2.0, 4.0),
    ),
    Setting(
        "phantom_ridge",
        "Phantom ridge",
        "A penalty on the phantoms' classifiers; without it a cut graph sends accuracy to chance.",
        2e-3,
        symbol="ρ",
        low=1e-10,
        steps=(1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 2e-3, 1e-2, 0.1),
        tune=(1e-5, 1e-3, 1e-2),
    ),
    Setting(
        "regularization",
        "Regularization",
        "The penalty on the seen classifiers' squared length, beside the loss summed over samples.",
        8.0,
        symbol="λ",
        low=1e-3,
        high=1e6,
        steps=(0.03, 0.1, 0.5, 1, 2, 8, 30, 100),
    ),
    Setting(
        "rescale",
        "Equal lengths",
        "Give all synthesised classifiers the same length and offset, so that none attracts more than its share.",
        True,
        bool,
        paper=False,
    ),
    Setting(
        "gamma",
        "Sparsity",
        "The L1 penalty on mu, which mixes seen classes into phantoms.",
        0.1,
        symbol="γ",
        high=1e6,
        steps=(0, 0.01, 0.1, 1, 10, 100),
        when=_LEARNED,
    ),
    Setting(
        "rounds",
        "Alternations",
        "How often the phantoms and their classifiers are improved in turn.",
        3,
        int,
        low=1,
        high=100,
        steps=(1, 2, 3, 5, 10),
        when=_LEARNED,
    ),
)


class SCCT(Method, isolated=False):
    """Minimises ``loss(W T) + lambda |W T|^2 + lambda rho |T - mean T|^2 + gamma |mu|_1``.

    T holds the phantoms' classifiers and W the seen classes' weights on them. With the phantoms fixed at the seen
    classes, the seen classifiers are trained once and T is fitted to them by ridge regression, which is instant.

    Attributes
    ----------
    weights_ : (S + U, R)
    mixture_ : (R, S)
        The mu of Eq. 3.
    centres_, intercepts_ : (S + U, d), (S + U,)
        The classifiers.
    """

    settings: ClassVar[tuple[Setting, ...]] = (NEIGHBOURS, *SHARED)
    family, shows = "scct", ("phantoms",)
    loss_names = ("objective",)
    structured: ClassVar[bool] = False

    def objective(self) -> phantoms.Objective:
        """Return what the classifiers minimise."""
        return phantoms.Objective(self.structured, self.params["regularization"])

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p, seen, problem = self.params, problem.seen_vectors, problem.without_pool()
        count = p["n_phantoms"] or problem.n_seen
        neighbours = max(1, round(p.get("neighbor_fraction", 1) * count))
        graph = phantoms.Graph.over(seen, neighbours, p["sharpness"], p["distance"])
        mixture = phantoms.initial_mixture(seen, count, p["seed"])

        classifiers, reached = phantoms.seen_classifiers(problem, self.objective(), progress)
        weights = graph.weights(problem.vectors, phantoms.positions(mixture, seen)).double()
        mix, back = phantoms.reparametrise(weights[: problem.n_seen], p["phantom_ridge"])
        if p["learn_phantoms"] or count != problem.n_seen:
            gamma, rounds = (p["gamma"], p["rounds"]) if p["learn_phantoms"] else (0, 0)
            objective = replace(self.objective(), ridge=p["phantom_ridge"], gamma=gamma)
            start = back @ mix.T @ classifiers.double()
            mixture, stages, losses = phantoms.alternate(problem, objective, graph, mixture, start, rounds, progress)
            weights = graph.weights(problem.vectors, phantoms.positions(mixture, seen))
        else:
            # The seen classes keep their own classifiers, which the cut graph could only approximate.
            unseen = (weights[problem.n_seen :] @ back @ mix.T).float() @ classifiers
            stages, losses = torch.cat([classifiers, unseen])[None], [reached]

        if p["rescale"]:
            stages = _rescaled(stages, problem.n_seen, linear.design_of(problem.train).mean)
        self.weights_, self.mixture_ = weights.float(), mixture
        self.centres_, self.intercepts_ = stages[-1, :, :-1], stages[-1, :, -1]
        self.snapshots_ = stages[:, problem.n_seen :, :-1]
        self.snapshot_intercepts_ = stages[:, problem.n_seen :, -1]
        self.epochs_, self.losses_ = torch.arange(len(stages)), torch.tensor(losses)[:, None]

    def is_slow(self, size: int) -> bool:
        """Learned phantoms, or another number of them, solve the full problem."""
        full = self.params["learn_phantoms"] or self.params["n_phantoms"]
        return super().is_slow(size) or bool(full and size > _LARGE)


def _rescaled(classifiers: Tensor, n_seen: int, centre: Tensor) -> Tensor:
    """(T, S + U, d + 1) Put the unseen classifiers as far from the mean seen one as the seen ones are on average.

    At the ``centre`` of the training samples, each then gives the mean seen classifier's score.
    """
    mean = classifiers[:, :n_seen].mean(1, keepdim=True)
    offsets = (classifiers - mean)[..., :-1]
    unseen = unit(offsets[:, n_seen:]) * offsets[:, :n_seen].norm(dim=2, keepdim=True).mean(1, keepdim=True)
    return torch.cat([classifiers[:, :n_seen], mean + torch.cat([unseen, -unseen @ centre[:, None]], 2)], 1)


def with_defaults(settings: tuple[Setting, ...], **defaults: float) -> tuple[Setting, ...]:
    """Return the settings with other defaults for some of them."""
    return tuple(replace(setting, default=defaults.get(setting.name, setting.default)) for setting in settings)


class SCCTOneVsRest(SCCT, isolated=False):
    """SCCT with the one-vs-rest squared hinge."""

    name = "scct-ovo"
    title = "SCCT (one-vs-rest)"


class SCCTStructured(SCCT, isolated=False):
    """SCCT with the structured loss, which asks for a wider margin between classes whose vectors are further apart."""

    name = "scct-struct"
    title = "SCCT (structured)"
    settings = with_defaults(SCCT.settings, sharpness=3.5, regularization=1.0)
    structured = True


class SynC(SCCT, isolated=False):
    """One-vs-rest SCCT with every class joined to every phantom. An uncut graph needs almost no ridge."""

    name = "sync"
    title = "SynC"
    settings = with_defaults(SHARED, sharpness=1.0, phantom_ridge=1e-5, regularization=2.0)
