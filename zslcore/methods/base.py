"""What all methods share: the feature space, and scikit-learn's ``fit`` and ``predict``."""

import copy
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from zslcore.datasets.readers.arrays import as_array, matrix, texts
from zslcore.datasets.readers.matching import by_name
from zslcore.datasets.task import Task, is_missing, task_from_arrays
from zslcore.errors import ZslError
from zslcore.estimator import Estimator
from zslcore.evaluation.calibration import calibrate
from zslcore.evaluation.probabilities import set_temperature
from zslcore.evaluation.scoring import all_scores, top_scores
from zslcore.features import noise
from zslcore.methods.common import COMMON
from zslcore.progress import Progress, silent
from zslcore.settings import Setting
from zslcore.solvers.problem import Problem, SpacePlan
from zslcore.tensors import group_means, unit

_HUGE = 2 * 10**8  # numbers in a dataset's features
_NOTABLE_NOISE = 0.002  # of a pool; an ordinary one has an odd sample or two
_global_generator = threading.RLock()


@dataclass(frozen=True)
class Remedy:
    """Advice against a ``cause`` of lost accuracy: a value for a ``setting`` or for ``method``, and ``why``."""

    cause: str
    setting: str
    value: Any
    why: str


class Method(Estimator):
    """A zero-shot classifier. A subclass declares its ``name`` and ``settings`` and writes ``_fit``.

    It may also declare a ``title``; that it is ``transductive``; a ``family``, in which settings of one name mean the
    same; the names of its losses; and what else it ``shows``, such as ``phantoms``. ``_fit`` gets its own copy of the
    problem and a seeded global generator, unless the class, needing neither, is declared with ``isolated=False``.

    Attributes
    ----------
    centres_ : (S + U, d)
        Where the method puts each class in the feature space. Unless ``_scores`` is overridden, a sample belongs to
        the centre with which it has the largest dot product, plus ``intercepts_`` (S + U,) if those are set. If
        ``_fit`` sets none, ``uses_centres_`` is false, and maps draw each class amid the samples that it is given.
    snapshots_, epochs_, losses_ : (T, U, d), (T,), (T, len(loss_names))
        The unseen centres and the losses during training, if the method iterates.
    clusters_, coupling_ : (K, d), (U, K)
        The cluster centres of the pool and their match to the unseen classes, if the method clusters.
    kept_ : (m,) bool
        The pool samples that a transductive method learned from.
    noise_ : (m,) bool
        The pool samples that are blank or noise.
    units_, treatment_
        The values that ``feature_units`` and ``attribute_units`` came to, and what was done in words.
    notes_
        Sentences on anything in the fit that its user would not expect.
    class_vectors_, seen_means_, labelled_
        What the fit was given, so that a class can be added without the dataset.
    temperature_
        The scores are divided by this before a softmax turns them into probabilities.
    confidence_
        The mean probability of the pool's answers, if the fit knows it better than the scores show.
    bias_, threshold_
        Set by calibration.
    """

    title: ClassVar[str]
    family: ClassVar[str] = ""
    transductive: ClassVar[bool] = False
    needs_seen: ClassVar[bool] = True
    needs_same_space: ClassVar[bool] = False
    uses_labels: ClassVar[bool] = False
    #: The settings that have no effect where the class vectors lie in the samples' space.
    idle_in_one_space: ClassVar[tuple[str, ...]] = ()
    settings: ClassVar[tuple[Setting, ...]] = ()
    loss_names: ClassVar[tuple[str, ...]] = ()
    shows: ClassVar[tuple[str, ...]] = ()
    #: Fits and diagnoses hold tables of every pair of classes, which take gigabytes at this many.
    most_classes: ClassVar[int] = 10_000
    isolated: ClassVar[bool]
    #: ``FILE.py:Class`` for a method that was loaded so, and a hash of the method's code where that is known.
    origin: ClassVar[str]
    code_version: ClassVar[str]

    centres_: Tensor
    uses_centres_: bool = True
    intercepts_: Tensor | None = None
    snapshots_: Tensor | None = None
    snapshot_intercepts_: Tensor | None = None
    epochs_: Tensor | None = None
    losses_: Tensor | None = None
    clusters_: Tensor | None = None
    coupling_: Tensor | None = None
    kept_: Tensor | None = None
    noise_: Tensor | None = None
    same_space_: bool = False
    seen_means_: Tensor | None = None
    labelled_: tuple[Tensor, Tensor] | None = None
    units_: dict[str, str] = {}  # noqa: RUF012  (a fit replaces it, and nothing changes it)
    treatment_: str = ""
    notes_: tuple[str, ...] = ()
    temperature_: float = 1.0
    confidence_: float | None = None
    bias_: float = 0.0
    threshold_: float | None = None

    def __init_subclass__(cls, isolated: bool = True) -> None:
        """Keep a subclass from passing for its parent."""
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__.lower())
        cls.title = vars(cls).get("title", cls.__name__)
        cls.isolated, cls.origin, cls.code_version = isolated, "", ""

    @classmethod
    def declared(cls) -> tuple[Setting, ...]:
        """Return the method's own settings and those that all methods have."""
        return (*cls.settings, *COMMON)

    @classmethod
    def related_to(cls, other: type["Method"]) -> bool:
        """Say whether another method is this one or of its family."""
        return other is cls or (bool(cls.family) and other.family == cls.family)

    @classmethod
    def objection(cls, task: Task) -> str:
        """Say why the method cannot be fitted to a task; nothing if it can."""
        if cls.needs_seen and task.n_seen < 2:
            return f"{cls.name} learns from seen classes, and there are {task.n_seen or 'none'}; use refine or cosine."
        if cls.needs_same_space and not task.same_space:
            return f"{cls.name} needs class vectors in the samples' space, as one encoder gives them; use refine."
        return ""

    # What a method writes or overrides

    def _fit(self, problem: Problem, progress: Progress) -> None:
        """Set ``centres_``, or whatever ``_scores`` reads."""
        raise NotImplementedError

    def _scores(self, x: Tensor) -> Tensor:
        """(n, S + U) Scores of samples that have been through ``as_scored``."""
        classifiers = self._classifiers().T
        return x @ classifiers if self.intercepts_ is None else torch.addmm(self.intercepts_, x, classifiers)

    def _classifiers(self) -> Tensor:
        """(S + U, d) The vectors whose dot products with a sample are its scores."""
        return self.centres_

    def _unseen_scores(self, x: Tensor) -> Tensor:
        """(n, U) The unseen classes' part of ``_scores``, for less work where those are plain dot products."""
        if type(self)._scores is not Method._scores or self.intercepts_ is not None:
            return self._scores(x)[:, self.n_seen_ :]
        return x @ self._classifiers()[self.n_seen_ :].T

    def as_scored(self, x: Tensor) -> Tensor:
        """(n, d) Transformed samples as they are compared with the centres; a method may adjust them first."""
        return x

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Do together, and cache, whatever makes fitting all these models on one task faster."""

    def is_slow(self, size: int) -> bool:
        """Say whether a fit on ``size`` feature values takes so long that the app should wait for Train."""
        return self.params["recipe"] == "paper" or size > _HUGE

    def remedies(self) -> list[Remedy]:
        """List, the most promising first, the changes to this fitted model's own settings that may win accuracy."""
        return []

    # Fitting

    def problem(self, task: Task) -> Problem:
        """Return the task in this model's feature space."""
        p = self.params
        if len(task.vectors) > self.most_classes:
            raise ZslError(f"{self.name} takes at most {self.most_classes:,} classes, not {len(task.vectors):,}.")
        plan = SpacePlan(p["features"])
        if p["features"] == "whitened":
            plan = SpacePlan("whitened", p["feature_units"], p["dimensions"], p["shrinkage"])
        return Problem.of(task, plan, "l2" if p["features"] == "l2" else p["attribute_units"], self.device)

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
        """Fit on a ``Task``, or on arrays, tensors or data frames.

        Parameters
        ----------
        X : Task or (n, D)
        y : (n,)
            The samples' classes. A sample whose label is -1 or missing joins the pool.
        class_vectors : (C, A)
            An array whose row numbers are the labels, or a dict or data frame whose keys or index are. The classes
            that are no sample's label are the unseen ones.
        pool : (m, D), optional
            Unlabelled samples, which a transductive method needs.
        generalized
            Whether the pool, and the samples to predict, may belong to seen classes too.

        Examples
        --------
        >>> from zslcore.methods import VCL
        >>> X, y = [[1, 0], [1, 0.1], [0, 1], [0.1, 1]], ["horse", "horse", "tiger", "tiger"]
        >>> vectors = {"horse": [1, 0], "tiger": [0, 1], "donkey": [1, 0.3], "lion": [0.3, 1]}
        >>> VCL(projection="kernel", features="l2").fit(X, y, vectors).predict([[1, 0.4], [0.4, 1]]).tolist()
        ['donkey', 'lion']
        """
        if isinstance(X, Task):
            task = X
            self.fit_task(task, progress)
        else:
            columns = [str(title) for title in getattr(X, "columns", ())]
            task, labels = task_from_arrays(X, y, class_vectors, by_name(pool, columns), generalized)
            if self.transductive and not len(task.pool):
                raise ZslError(f"{self.name} learns from unlabelled samples; give a pool, or rows whose label is -1.")
            self.fit_task(task, progress)
            self.class_labels_, self.columns_, self.task_ = labels, columns, task
            for note in self.notes_:
                warnings.warn(note, stacklevel=2)
        if task.generalized:
            calibrate(self, task, progress)
        set_temperature(self, self.problem(task).pool if len(task.pool) else self.problem(task).train)
        return self

    def fit_task(self, task: Task, progress: Progress = silent) -> Self:
        """Fit without calibrating."""
        if reason := self.objection(task):
            raise ZslError(reason)
        progress("Preparing the features", 0.0)
        self._fit_problem(self.problem(task), progress)
        self.n_features_in_, self.class_vectors_ = task.train.shape[1], task.vectors
        return self

    def _fit_problem(self, problem: Problem, progress: Progress) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.space, self.n_seen_, self.generalized_ = problem.space, problem.n_seen, problem.generalized
        self.n_classes_, self.same_space_, self.seen_means_ = (
            len(problem.vectors),
            problem.same_space,
            problem.seen_means,
        )
        self.class_labels_, self.columns_ = np.arange(self.n_classes_), []
        self.noise_, self.units_, self.treatment_ = problem.is_noise, problem.treatment.units, problem.treatment.words
        if (count := int(problem.is_noise.sum())) > _NOTABLE_NOISE * len(problem.pool):
            self.notes_ += (f"Of the test samples, {count:,} look blank or like noise; nothing is learned from those.",)
        if self.transductive and not len(problem.pool):
            self.notes_ += ("There are no test samples to learn from, so the result is inductive.",)
        if len(problem.labelled) and self.uses_labels:
            self.labelled_ = (problem.labelled, problem.labelled_classes)
        elif len(problem.labelled):
            self.notes_ += (f"{self.name} cannot learn from labelled samples of unseen classes; refine can.",)
        if self.isolated:
            self._fit_isolated(problem, progress)
        else:
            self._fit(problem, progress)
        if "centres_" not in vars(self):
            self.centres_, self.uses_centres_ = self._amid_answers(problem), False

    def _fit_isolated(self, problem: Problem, progress: Progress) -> None:
        cards = [self.device] if self.device.type == "cuda" else []
        with _global_generator, torch.random.fork_rng(cards), torch.enable_grad():
            torch.manual_seed(self.params["seed"])
            self._fit(copy.deepcopy(problem), progress)
        for name, value in vars(self).items():
            if isinstance(value, torch.nn.Module):
                value.eval().requires_grad_(False)
            elif isinstance(value, Tensor):
                vars(self)[name] = value.detach()

    def _amid_answers(self, problem: Problem) -> Tensor:
        """(S + U, d) The seen centres, and the mean of the pool samples that each unseen class is given."""
        answers = torch.as_tensor(top_scores(self, problem.pool, False)[1][:, 0], device=self.device)
        means = group_means(problem.pool, answers, self.n_classes_)[self.n_seen_ :]
        return torch.cat([problem.seen_centres, unit(means + 1e-3 * problem.seen_centres.mean(0))])

    def for_fold(self, task: Task, fold: Task) -> Self:
        """Return an unfitted copy whose counts, such as K, are the same share of the fold's classes."""
        ratios = {"seen": fold.n_seen / task.n_seen, "unseen": fold.n_unseen / task.n_unseen}
        counts: dict[str, Any] = {}
        for setting in self.declared():
            if setting.share_of and self.params[setting.name]:
                count = max(round(self.params[setting.name] * ratios[setting.share_of]), 1, int(setting.low))
                counts[setting.name] = min(count, len(fold.pool)) if setting.share_of == "unseen" else count
        return type(self)(**self.given | counts)

    # The fitted model

    def at(self, snapshot: int) -> Self:
        """Return the model as it was at one of its ``snapshots_``."""
        model = copy.copy(self)
        if self.snapshots_ is not None:
            model.centres_ = torch.cat([self.centres_[: self.n_seen_], self.snapshots_[snapshot]])
        if self.intercepts_ is not None and self.snapshot_intercepts_ is not None:
            model.intercepts_ = torch.cat([self.intercepts_[: self.n_seen_], self.snapshot_intercepts_[snapshot]])
        return model

    def _extended(self, problem: Problem) -> Self:
        """Return a model of this one's problem with more classes, whose training samples may be missing."""
        model = copy.copy(self)
        model.n_classes_ = len(problem.vectors)
        try:
            model._describe(problem.vectors)
        except AttributeError:  # a run of the first release lacks the map, and is refused like any other method
            Method._describe(model, problem.vectors)
        if not model.uses_centres_:
            model.centres_ = model._amid_answers(problem)
        return model

    def _describe(self, vectors: Tensor) -> None:
        """Apply what an inductive method has learned to the vectors of all classes, of which some may be new."""
        raise ZslError(f"{self.name} cannot add a class without its training data; fit it again, or use refine.")

    def _kept_training(self) -> tuple[Tensor, Tensor] | None:
        """Return the training samples that the model holds, and their classes."""
        return None

    def _features(self, X: Any) -> np.ndarray:
        if "centres_" not in vars(self):
            raise ZslError(f"This {self.name} model is not fitted; call fit first.")
        features = matrix(by_name(X, self.columns_), "The samples")
        if features.shape[1] != self.n_features_in_:
            raise ZslError(f"The samples have {features.shape[1]} features, but the model needs {self.n_features_in_}.")
        return features

    def transform(self, X: Any) -> Tensor:
        """(n, d) Samples in the feature space."""
        features = self._features(X)
        return self.space(features, self.device)

    def is_noise(self, X: Any) -> np.ndarray:
        """(n,) Whether each new sample is blank or noise, whatever its scores."""
        features = self._features(X)
        return noise.is_noise(self.space, features, self.device).cpu().numpy()

    @property
    def classes_(self) -> np.ndarray:
        """The class of each column of ``decision_function``."""
        return self.class_labels_ if self.generalized_ else self.class_labels_[self.n_seen_ :]

    def decision_function(self, X: Any) -> np.ndarray:
        """(n, len(classes_)) Scores of new samples; higher is likelier."""
        return all_scores(self, self.transform(X), self.generalized_)[:, -len(self.classes_) :].cpu().numpy()

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, len(classes_)) The probability of each class for new samples, calibrated without test labels."""
        scores = torch.from_numpy(self.decision_function(X))
        return (scores / self.temperature_).softmax(1).numpy()

    def predict(self, X: Any) -> np.ndarray:
        """(n,) The class of each new sample. Nothing is refitted."""
        x = self.transform(X)
        return self.class_labels_[top_scores(self, x, self.generalized_)[1][:, 0]]

    def score(self, X: Any, y: Any) -> float:
        """Return the mean per-class accuracy on the labelled samples, from 0 to 1.

        A transductive method is judged on its pool, so samples that are new to it first join the pool of a copy.
        """
        features, model = self._features(X), self
        if self.transductive and "task_" in vars(self):
            pool = self.task_.pool.joined(features)
            if pool is not self.task_.pool:
                model = type(self)(**self.given).fit(replace(self.task_, pool=pool))
                model.class_labels_ = self.class_labels_
        truth, predicted = (np.array(texts(labels, "The labels")) for labels in (y, model.predict(features)))
        classes = np.unique(truth[~is_missing(as_array(y))])
        if not self.generalized_ and np.isin(classes, texts(self.class_labels_[: self.n_seen_], "The classes")).any():
            raise ZslError(
                "Some samples are of seen classes, which this model never answers; "
                "split by classes with ClassWiseSplit, or fit with generalized=True."
            )
        return float(np.mean([np.mean(predicted[truth == name] == name) for name in classes]))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
