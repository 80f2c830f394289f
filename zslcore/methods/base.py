"""What all methods share: settings, the feature space, prediction and calibration."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from zslcore.datasets.readers.arrays import matrix
from zslcore.datasets.task import Task, task_from_arrays
from zslcore.errors import ZslError
from zslcore.evaluation.metrics import SeenUnseenCurve
from zslcore.features.spaces import Space
from zslcore.progress import Progress, silent, within
from zslcore.settings import Setting, resolve
from zslcore.solvers.problem import Problem
from zslcore.tensors import pick_device, slices

WHITENED = {"features": ("whitened",)}
COMMON = (
    Setting(
        "features",
        "Feature space",
        "l2 scales samples to unit length, as the papers do; whitened also equalises the seen classes' scatter.",
        "whitened",
        str,
        choices=("whitened", "l2"),
        paper="l2",
    ),
    Setting(
        "recipe",
        "Recipe",
        "fast is the tuned path; paper switches every default to the published one and can take minutes.",
        "fast",
        str,
        choices=("fast", "paper"),
    ),
    Setting("seed", "Seed", "Seeds every random choice of the method.", 0, int, high=2**31 - 1, steps=tuple(range(10))),
    Setting(
        "dimensions",
        "Dimensions",
        "Wider features are reduced to this many before whitening, given twice as many training samples.",
        512,
        int,
        "d",
        low=2,
        high=8192,
        steps=(32, 64, 128, 256, 512, 768, 1024),
        when=WHITENED,
    ),
    Setting(
        "shrinkage",
        "Shrinkage",
        "More shrinkage whitens less; by default it grows as training samples get scarcer.",
        None,
        symbol="α",
        low=1e-3,
        steps=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
        when=WHITENED,
    ),
)

CALIBRATION_FOLDS = 3
REJECTED_SHARE = 0.02  # of held-out samples of known classes, the share that falls below the "none of these" score


class Method:
    """A zero-shot classifier. A subclass declares its ``name`` and ``settings`` and writes ``_fit``.

    Parameters
    ----------
    device
        ``auto``, ``cpu``, ``cuda`` or ``cuda:N``.
    **settings
        Any of ``declared()``. The checked values, defaults included, are in ``params``.

    Attributes
    ----------
    centres_ : (S + U, d)
        Where the method puts each class in the feature space. Unless ``_scores`` is overridden, a sample belongs to
        the centre with which it has the largest dot product, plus ``intercepts_`` (S + U,) if those are set.
    snapshots_, epochs_, losses_ : (T, U, d), (T,), (T, len(loss_names))
        The unseen centres and the losses during training, if the method iterates.
    clusters_, coupling_ : (K, d), (U, K)
        The cluster centres of the pool and their match to the unseen classes, if the method clusters.
    kept_ : (m,) bool
        The pool samples that a transductive method learned from.
    bias_, threshold_
        Set by ``calibrate``.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    transductive: ClassVar[bool] = False
    settings: ClassVar[tuple[Setting, ...]] = ()
    loss_names: ClassVar[tuple[str, ...]] = ()

    centres_: Tensor
    intercepts_: Tensor | None = None
    snapshots_: Tensor | None = None
    snapshot_intercepts_: Tensor | None = None
    epochs_: Tensor | None = None
    losses_: Tensor | None = None
    clusters_: Tensor | None = None
    coupling_: Tensor | None = None
    kept_: Tensor | None = None
    bias_: float = 0.0
    threshold_: float | None = None

    def __init__(self, device: str | torch.device = "auto", **settings: Any) -> None:
        self.device = pick_device(device)
        self.params = resolve(self.declared(), settings, self.name)

    @classmethod
    def declared(cls) -> tuple[Setting, ...]:
        """Return the method's own settings and those that all methods have."""
        return (*cls.settings, *COMMON)

    def _fit(self, problem: Problem, progress: Progress) -> None:
        """Set ``centres_``. Every tensor or number kept under a name that ends in ``_`` is saved with a run."""
        raise NotImplementedError

    def _scores(self, x: Tensor) -> Tensor:
        """(n, S + U) Scores of samples that have been through ``as_scored``."""
        return x @ self.centres_.T if self.intercepts_ is None else torch.addmm(self.intercepts_, x, self.centres_.T)

    def as_scored(self, x: Tensor) -> Tensor:
        """(n, d) Transformed samples as they are compared with the centres; a method may adjust them first."""
        return x

    def at(self, snapshot: int) -> Self:
        """Return the model as it was at one of its ``snapshots_``."""
        model = copy.copy(self)
        if self.snapshots_ is not None:
            model.centres_ = torch.cat([self.centres_[: self.n_seen_], self.snapshots_[snapshot]])
        if self.intercepts_ is not None and self.snapshot_intercepts_ is not None:
            model.intercepts_ = torch.cat([self.intercepts_[: self.n_seen_], self.snapshot_intercepts_[snapshot]])
        return model

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Do together, and cache, whatever makes fitting all these models on one task faster."""

    def problem(self, task: Task) -> Problem:
        """Return the task in this model's feature space."""
        p = self.params
        return Problem.of(task, p["features"], p["dimensions"], p["shrinkage"], self.device)

    def fit(
        self,
        X: Any,
        y: Any = None,
        class_vectors: Any = None,
        pool: Any = None,
        *,
        generalized: bool = False,
        progress: Progress = silent,
    ) -> Self:
        """Fit on a ``Task``, or on arrays or tensors.

        Parameters
        ----------
        X : Task or (n, D)
            Samples of the seen classes.
        y : (n,)
            Their classes, as row numbers of ``class_vectors``. Rows that never occur are the unseen classes.
        class_vectors : (C, A)
        pool : (m, D), optional
            Unlabelled samples for a transductive method to learn from.
        generalized
            Whether the pool, and the samples to predict, may belong to seen classes too.

        Examples
        --------
        >>> from zslcore.methods import VCL
        >>> X, y = [[1, 0], [1, 0.1], [0, 1], [0.1, 1]], [0, 0, 1, 1]
        >>> vectors = [[1, 0], [0, 1], [1, 0.3], [0.3, 1]]
        >>> VCL(projection="kernel", features="l2").fit(X, y, vectors).predict([[1, 0.4], [0.4, 1]]).tolist()
        [2, 3]
        """
        if isinstance(X, Task):
            task, classes = X, np.arange(len(X.vectors))
        else:
            task, classes = task_from_arrays(X, y, class_vectors, pool, generalized)
        self._fit_task(task, progress)
        self.class_rows_ = torch.as_tensor(classes)
        return self.calibrate(task, progress) if task.generalized else self

    def _fit_task(self, task: Task, progress: Progress) -> Self:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        progress("Preparing the features", 0.0)
        problem = self.problem(task)
        self.space, self.n_seen_, self.generalized_ = problem.space, task.n_seen, task.generalized
        self.n_features_in_ = task.train.shape[1]
        self._fit(problem, progress)
        return self

    def for_fold(self, task: Task, fold: Task) -> Self:
        """Return an unfitted copy whose counts, such as K, are the same share of the fold's classes."""
        model = copy.copy(self)
        model.params = dict(self.params)
        ratios = {"seen": fold.n_seen / task.n_seen, "unseen": fold.n_unseen / task.n_unseen}
        for setting in self.declared():
            if setting.share_of and self.params[setting.name]:
                count = max(round(self.params[setting.name] * ratios[setting.share_of]), 1, int(setting.low))
                model.params[setting.name] = min(count, len(fold.pool)) if setting.share_of == "unseen" else count
        return model

    def calibrate(self, task: Task, progress: Progress = silent) -> Self:
        """Choose, from the seen classes alone, how to classify among all classes.

        The method is refitted with some seen classes treated as unseen. ``bias_``, which is added to the unseen
        classes' scores, gives the best harmonic mean on samples held out of those fits. ``threshold_`` is a score that
        nearly all those samples reach; below it the answer can be "none of these".
        """
        if task.n_seen < 4 or len(task.labels) < 2 * task.n_seen:  # too little to hide any of it
            self.bias_, self.threshold_ = 0.0, -float(np.finfo(np.float32).max)
            return self
        curves, best = [], []
        for index, fold in enumerate(task.folds(CALIBRATION_FOLDS, task.generalized)):
            report = within(progress, "Calibrating on seen classes", index, CALIBRATION_FOLDS)
            model = self.for_fold(task, fold.task)._fit_task(fold.task, report)
            x = model.problem(fold.task).pool if task.generalized else model.space(fold.held_out, self.device)
            scores, n_seen = model._scores(model.as_scored(x)).cpu().numpy(), fold.task.n_seen
            if (fold.held_out_truth < n_seen).any():
                curves.append(SeenUnseenCurve.of(scores, fold.held_out_truth, n_seen))
            best.append(np.stack([scores[:, :n_seen].max(1), scores[:, n_seen:].max(1)], axis=1))
        candidates = np.quantile(np.concatenate([curve.bias for curve in curves]), np.linspace(0, 1, 201))
        self.bias_ = float(candidates[np.argmax(sum(curve.harmonic_at(candidates) for curve in curves))])
        self.threshold_ = float(np.quantile((np.concatenate(best) + np.array([0, self.bias_])).max(1), REJECTED_SHARE))
        return self

    def transform(self, X: Any) -> Tensor:
        """(n, d) Samples in the feature space."""
        if not hasattr(self, "centres_"):
            raise ZslError(f"This {self.name} model is not fitted; call fit first.")
        features = matrix(X, "The samples")
        if features.shape[1] != self.n_features_in_:
            raise ZslError(f"The samples have {features.shape[1]} features, but the model needs {self.n_features_in_}.")
        return self.space(features, self.device)

    def scores(self, x: Tensor, generalized: bool) -> Tensor:
        """(n, S + U) Calibrated scores of transformed samples; unless ``generalized``, seen classes get -inf."""
        return self._calibrated(self.as_scored(x), generalized)

    def _calibrated(self, x: Tensor, generalized: bool) -> Tensor:
        scores = self._scores(x)
        scores[:, self.n_seen_ :] += self.bias_ if generalized else 0
        scores[:, : 0 if generalized else self.n_seen_] = -torch.inf
        return scores

    def best(self, x: Tensor, generalized: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the best score and class of each transformed sample, in bounded memory."""
        x = self.as_scored(x)
        parts = [self._calibrated(x[rows], generalized).max(1) for rows in slices(len(x), len(self.centres_))]
        score, index = (torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True))
        return score, index

    @property
    def classes_(self) -> np.ndarray:
        """The class of each column of ``decision_function``."""
        return self.class_rows_.cpu().numpy()[0 if self.generalized_ else self.n_seen_ :]

    def decision_function(self, X: Any) -> np.ndarray:
        """(n, len(classes_)) Scores of new samples; higher is likelier."""
        x = self.transform(X)
        return self.scores(x, self.generalized_)[:, -len(self.classes_) :].cpu().numpy()

    def predict(self, X: Any) -> np.ndarray:
        """(n,) The class of each new sample. Nothing is refitted."""
        best = self.best(self.transform(X), self.generalized_)[1]
        return self.class_rows_.cpu().numpy()[best]

    def state(self) -> dict[str, np.ndarray]:
        """Return everything that was fitted, as plain arrays."""
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        fitted |= {f"space.{name}": value for name, value in vars(self.space).items()}
        return {
            name: value.detach().cpu().numpy() if isinstance(value, Tensor) else np.asarray(value)
            for name, value in fitted.items()
            if isinstance(value, Tensor | np.ndarray | np.number | int | float)
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Take over the ``state`` of a fitted model."""
        values = {name: torch.tensor(a, device=self.device) if a.ndim else a.item() for name, a in state.items()}
        self.space = Space(values.get("space.matrix"), values.get("space.offset"), bool(values["space.root"]))
        vars(self).update({name: value for name, value in values.items() if name.endswith("_")})
        return self

    def __repr__(self) -> str:
        defaults = resolve(self.declared(), {}, self.name)
        changed = ", ".join(f"{name}={value!r}" for name, value in self.params.items() if value != defaults[name])
        return f"{type(self).__name__}({changed})"
