"""Chen, Xiong, Gao and Xiong, "Structurally Constrained Correlation Transfer for Zero-shot Learning".

Every class's linear classifier is a weighted mean of the classifiers of its R_n nearest phantom classes. The weights
come from the class vectors, so they exist for unseen classes too. Inductive. With R_n = R this is SynC (Changpinyo et
al., CVPR 2016).
"""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor

from zslcore.cache import cached
from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import linear, phantoms
from zslcore.solvers.problem import Problem
from zslcore.tensors import squared_distances, unit

#: The structured loss has corners, so it is minimised ever less softened: pairs of softness and tolerance.
ANNEALING = ((0.06, 3e-3), (0.02, 1e-3), (0.007, 3e-4), (0.002, 1e-4))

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


class SCCT(Method):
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
    loss_names = ("objective",)
    structured: ClassVar[bool] = False

    def _loss(self, problem: Problem, softness: float) -> linear.Loss:
        """Return the loss; the structured one with its maximum softened by this share of the mean margin."""
        if not self.structured:
            return linear.SquaredHinge(problem.labels, problem.n_seen)
        margins = squared_distances(problem.seen_vectors, problem.seen_vectors).fill_diagonal_(0)
        return linear.Structured(problem.labels, margins, softness * max(float(margins.mean()), 1e-6))

    def _design(self, problem: Problem) -> linear.Design:
        return cached(("design", problem.train_key), lambda: linear.Design.of(problem.train))

    def seen_classifiers(self, problem: Problem, progress: Progress) -> tuple[Tensor, float]:
        """(S, d + 1) Classifiers of the seen classes alone, the intercept last, and the objective that they reach."""
        penalty = self.params["regularization"]

        def train() -> tuple[Tensor, float]:
            design = self._design(problem)
            w = design.x.new_zeros(problem.n_seen, design.x.shape[1])
            for softness, tolerance in ANNEALING if self.structured else [(0, 2e-4)]:
                loss = self._loss(problem, softness)
                w = linear.minimise(design, loss, penalty, w, tolerance=tolerance, progress=progress)
            return w, float(loss.value(w @ design.x.T) + penalty * w.square().sum())

        return cached(
            ("classifiers", problem.class_key if self.structured else problem.train_key, self.structured, penalty),
            train,
        )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p, seen = self.params, problem.seen_vectors
        count = p["n_phantoms"] or problem.n_seen
        neighbours = max(1, round(p.get("neighbor_fraction", 1) * count))
        graph = phantoms.Graph.over(seen, neighbours, p["sharpness"], p["distance"])
        mixture = phantoms.initial_mixture(seen, count, p["seed"])

        classifiers, objective = self.seen_classifiers(problem, progress)
        weights = graph.weights(problem.vectors, phantoms.positions(mixture, seen)).double()
        mix, back = _reparametrise(weights[: problem.n_seen], p["phantom_ridge"])
        if p["learn_phantoms"] or count != problem.n_seen:
            start = back @ mix.T @ classifiers.double()
            key = ("phantoms", self.name, problem.class_key, tuple(p.items()))
            mixture, stages, objectives = cached(key, lambda: self._alternate(problem, graph, mixture, start, progress))
            weights = graph.weights(problem.vectors, phantoms.positions(mixture, seen))
        else:
            # The seen classes keep their own classifiers, which the cut graph could only approximate.
            unseen = (weights[problem.n_seen :] @ back @ mix.T).float() @ classifiers
            stages, objectives = torch.cat([classifiers, unseen])[None], [objective]

        if p["rescale"]:
            stages = _rescaled(stages, problem.n_seen, self._design(problem).mean)
        self.weights_, self.mixture_ = weights.float(), mixture
        self.centres_, self.intercepts_ = stages[-1, :, :-1], stages[-1, :, -1]
        self.snapshots_ = stages[:, problem.n_seen :, :-1]
        self.snapshot_intercepts_ = stages[:, problem.n_seen :, -1]
        self.epochs_, self.losses_ = torch.arange(len(stages)), torch.tensor(objectives)[:, None]

    def _alternate(
        self, problem: Problem, graph: phantoms.Graph, mixture: Tensor, bases: Tensor, progress: Progress
    ) -> tuple[Tensor, Tensor, list[float]]:
        """Solve the full problem. Return mu, and all classes' classifiers and the objective after each round."""
        p, seen, design = self.params, problem.seen_vectors, self._design(problem)
        loss, penalty, ridge = self._loss(problem, 0.02), p["regularization"], p["phantom_ridge"]
        gamma, rounds = (p["gamma"], p["rounds"]) if p["learn_phantoms"] else (0, 0)
        allowed = (graph.weights(phantoms.positions(mixture, seen), seen) > 0) | (mixture > 0)

        def objective(mu: Tensor, scores: Tensor, gram: Tensor) -> Tensor:
            w = graph.weights(seen, phantoms.positions(mu, seen))
            size = (w.double() @ gram * w).sum() + ridge * (gram.trace() - gram.sum() / len(gram))
            return loss.value(w @ scores) + penalty * size

        stages, objectives = [], []
        for step in range(rounds + 1):
            progress("Learning the phantoms", step / (rounds + 1))
            weights = graph.weights(problem.vectors, phantoms.positions(mixture, seen)).double()
            mix, back = _reparametrise(weights[: problem.n_seen], ridge)
            start = torch.linalg.solve_triangular(back, bases, upper=True).float()
            bases = back @ linear.minimise(design, loss, penalty, start, mix.float(), 1e-3, progress=progress).double()
            stages.append((weights @ bases).float())

            smooth = partial(objective, scores=bases.float() @ design.x.T, gram=bases @ bases.T)
            objectives.append(float(smooth(mixture) + gamma * mixture.abs().sum()))
            if step < rounds:
                mixture = phantoms.improve(mixture, smooth, gamma, allowed, steps=5)
        return mixture, torch.stack(stages), objectives


def _rescaled(classifiers: Tensor, n_seen: int, centre: Tensor) -> Tensor:
    """(T, S + U, d + 1) Put the unseen classifiers as far from the mean seen one as the seen ones are on average.

    At the ``centre`` of the training samples, each then gives the mean seen classifier's score.
    """
    mean = classifiers[:, :n_seen].mean(1, keepdim=True)
    offsets = (classifiers - mean)[..., :-1]
    unseen = unit(offsets[:, n_seen:]) * offsets[:, :n_seen].norm(dim=2, keepdim=True).mean(1, keepdim=True)
    return torch.cat([classifiers[:, :n_seen], mean + torch.cat([unseen, -unseen @ centre[:, None]], 2)], 1)


def _reparametrise(weights: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """Return ``W B`` and B, where T = B Z turns the penalty ``|W T|^2 + ridge |T - mean T|^2`` into ``|Z|^2``."""
    identity = torch.eye(weights.shape[1], dtype=weights.dtype, device=weights.device)
    factor = torch.linalg.cholesky(weights.T @ weights + ridge * (identity - 1 / len(identity)), upper=True)
    back = torch.linalg.solve_triangular(factor, identity, upper=True)
    return weights @ back, back


def _with_defaults(settings: tuple[Setting, ...], **defaults: float) -> tuple[Setting, ...]:
    return tuple(replace(setting, default=defaults.get(setting.name, setting.default)) for setting in settings)


class SCCTOneVsRest(SCCT):
    """SCCT with the one-vs-rest squared hinge."""

    name = "scct-ovo"
    title = "SCCT (one-vs-rest)"


class SCCTStructured(SCCT):
    """SCCT with the structured loss, which asks for a wider margin between classes whose vectors are further apart."""

    name = "scct-struct"
    title = "SCCT (structured)"
    settings = _with_defaults(SCCT.settings, sharpness=3.5, regularization=1.0)
    structured = True


class SynC(SCCT):
    """One-vs-rest SCCT with every class joined to every phantom. An uncut graph needs almost no ridge."""

    name = "sync"
    title = "SynC"
    settings = _with_defaults(SHARED, sharpness=1.0, phantom_ridge=1e-5, regularization=2.0)
