"""A fitted model with its predictions and scores. It holds all that its figures need, so it outlives its dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import cached_property, fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath, reading
from zslcore.datasets.task import Task
from zslcore.display import card
from zslcore.errors import ZslError
from zslcore.evaluation import metrics
from zslcore.evaluation.calibration import calibrate
from zslcore.evaluation.scoring import Scored, all_scores, top_probabilities
from zslcore.experiments import extending, store
from zslcore.experiments.predicting import NONE_OF_THESE, classify_samples
from zslcore.experiments.record import Record
from zslcore.methods import Method
from zslcore.methods.extending import unlisted_cluster
from zslcore.progress import Progress, reporting
from zslcore.tensors import group_means, unit

if TYPE_CHECKING:
    import pandas as pd


_STORED = ("truth", "rows", "roles", "class_vectors", "sample_names", "file_rows", "texts")


@dataclass(frozen=True, eq=False, repr=False)
class Run(Scored):
    """The result of ``run`` or ``open_run``. Classes are numbered as in ``classes``: the seen ones first.

    Attributes
    ----------
    record
        What produced the run: names, settings and where the data came from.
    model
        The fitted method, with its centres, clusters and snapshots.
    pool : (m, d)
        The test samples in the feature space, in the shuffled order that the method saw.
    rows, truth, roles : (m,)
        Each one's row in the dataset; its class, or -1; and ``seen``, ``unseen``, ``unrelated`` or ``unlabelled``.
    class_vectors : (S + U, A)
    sample_names, file_rows, texts : (m,), optional
        The pool samples' names, their rows in the data's file, and the samples themselves if they are texts.
    dataset, task, given_dataset
        The data as it was split, what the method saw of it, and the data as it was given. A file holds none of them.
    """

    record: Record
    rows: np.ndarray
    roles: np.ndarray
    class_vectors: np.ndarray
    sample_names: np.ndarray | None = None
    file_rows: np.ndarray | None = None
    texts: np.ndarray | None = None
    dataset: Dataset | None = None
    task: Task | None = None
    given_dataset: Dataset | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """The class names."""
        return self.record.classes

    @property
    def n_seen(self) -> int:
        """S, the number of seen classes."""
        return self.model.n_seen_

    @property
    def generalized(self) -> bool:
        """Whether the pool was classified among all classes."""
        return self.model.generalized_

    @property
    def settings(self) -> Mapping[str, Any]:
        """The value of every setting."""
        return self.record.settings

    @cached_property
    def key(self) -> str:
        """A hash of the data and the configuration."""
        return fingerprint(self.record.fingerprint, self.record.method, sorted(self.settings.items()))

    @cached_property
    def predicted(self) -> np.ndarray:
        """(m,) Each pool sample's class, or -1 for "none of these"."""
        may_be_none = (self.roles == "unlabelled") | self.rejects_labelled
        return np.where(self.rejected & may_be_none, -1, self.best[1])

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(m,) The probability of each pool sample's likeliest class."""
        return top_probabilities(self.model, self.pool, self.generalized, 1)[0][:, 0]

    @property
    def predicted_accuracy(self) -> float | None:
        """The share of the samples that are given a class whose class should be right, in per cent."""
        answered = self.probabilities[self.predicted >= 0]
        return 100 * float(answered.mean()) if len(answered) else None

    @property
    def unseen_accuracy(self) -> float | None:
        """The mean accuracy over the unseen classes, or None without test labels."""
        return self.accuracies["unseen_accuracy"]

    @property
    def seen_accuracy(self) -> float | None:
        """The mean accuracy over the seen classes, in a generalized run."""
        return self.accuracies["seen_accuracy"]

    @property
    def harmonic_mean(self) -> float | None:
        """H, in a generalized run."""
        return self.accuracies["harmonic_mean"]

    @cached_property
    def curve(self) -> metrics.SeenUnseenCurve | None:
        """The seen-unseen curve of a generalized run. Its ``bias`` is on top of the calibrated one."""
        if self.harmonic_mean is None:
            return None
        return metrics.SeenUnseenCurve.of(
            all_scores(self.model, self.pool, True).cpu().numpy(), self.truth, self.n_seen
        )

    @cached_property
    def _offset(self) -> Tensor | None:
        """(d,) What all samples and names have in common, if the method has not taken that away itself."""
        probe = self.model.centres_
        return probe.mean(0) if self.record.same_space and self.model.as_scored(probe) is probe else None

    @cached_property
    def points(self) -> Tensor:
        """(m, d) The pool as distances to ``centres`` are measured: with names, without the samples' common offset."""
        if not self.record.same_space:
            return self.pool
        return self.model.as_scored(self.pool) if self._offset is None else unit(self.pool - self._offset)

    @cached_property
    def centres(self) -> Tensor:
        """(S + U, d) The method's centres among ``points``, at unit length; for a linear classifier, its direction."""
        return unit(self.model.centres_ if self._offset is None else self.model.centres_ - self._offset)

    @cached_property
    def real_centres(self) -> Tensor:
        """(S + U, d) The unit mean of each class's pool samples, from the test labels; zero for a class without any."""
        groups = torch.as_tensor(self.truth + 1, device=self.pool.device)
        return unit(group_means(self.points, groups, len(self.classes) + 1)[1:])

    def summary(self) -> dict[str, Any]:
        """Return the scores and what produced them, as JSON values. ``zsl run --json`` prints this."""
        more = {"ausuc": self.curve.area if self.curve else None, "predicted_accuracy": self.predicted_accuracy}
        return self.record.summary(self.accuracies | more)

    def per_class(self) -> "pd.DataFrame":
        """Return the role, sample count, prediction count and accuracy of each class that can be predicted."""
        import pandas as pd

        count = len(self.classes)
        columns = {
            "class": self.classes,
            "role": np.where(np.arange(count) < self.n_seen, "seen", "unseen"),
            "samples": np.bincount(self.truth + 1, minlength=count + 1)[1:],
            "predicted": np.bincount(self.predicted + 1, minlength=count + 1)[1:],
            "accuracy": metrics.class_accuracies(self.truth, self.predicted, count),
        }
        return pd.DataFrame(columns).iloc[0 if self.generalized else self.n_seen :]

    def identities(self) -> dict[str, np.ndarray]:
        """Return the columns that say which sample each of the pool's is. An unnamed one has its number, from 1."""
        columns = {
            "sample": self.rows + 1 if self.sample_names is None else self.sample_names,
            "row": self.rows + 1 if self.file_rows is None else self.file_rows,
        }
        return columns if self.texts is None else columns | {"text": self.texts}

    def predictions(self) -> "pd.DataFrame":
        """Return a row for each test sample, in the dataset's order."""
        import pandas as pd

        columns = {
            **self.identities(),
            "predicted": np.append(self.classes, NONE_OF_THESE)[self.predicted],
            "probability": self.probabilities,
            "score": self.best[0],
            "class": np.append(self.classes, "")[self.truth],
            "role": self.roles,
        }
        if self.settings.get("filter_unrelated") and self.model.kept_ is not None:
            columns["kept"] = self.model.kept_.cpu().numpy()
        return pd.DataFrame(columns).iloc[np.argsort(self.rows)].reset_index(drop=True)

    @cached_property
    def history(self) -> "pd.DataFrame":
        """The losses and accuracies at each snapshot. They are scored afterwards and never steer the training."""
        import pandas as pd

        model, rows = self.model, []
        for step, epoch in enumerate([0] if model.epochs_ is None else model.epochs_.tolist()):
            losses = (
                {} if model.losses_ is None else dict(zip(model.loss_names, model.losses_[step].tolist(), strict=True))
            )
            scores = Scored(model.at(step), self.pool, self.truth).accuracies
            rows.append({"epoch": epoch, **losses, **scores})
        return pd.DataFrame(rows, dtype=float).astype({"epoch": int}).dropna(axis=1, how="all")

    def training_data(self) -> tuple[Dataset, Task]:
        """Return the dataset and the task, for work that refits."""
        if self.dataset is None or self.task is None:
            raise ZslError("A run from a file holds no training data; load its dataset and use run.")
        return self.dataset, self.task

    def calibrated(self, progress: Progress | None = None) -> Method:
        """Return the model, ready to classify among all classes."""
        if self.model.threshold_ is None and self.task is not None:
            with reporting(progress) as report:
                calibrate(self.model, self.task, report)
        return self.model

    def predict(
        self, samples: Any, *, only_unseen: bool = False, top: int = 3, progress: Progress | None = None, **reading: Any
    ) -> "pd.DataFrame":
        """Classify new samples, and return each one's class and top guesses with their probabilities.

        Parameters
        ----------
        samples
            An (n, D) array, tensor or data frame; or the path of a table, a NumPy file, a photograph, or a folder or
            zip file of photographs.
        only_unseen
            Say that all samples belong to unseen classes. Otherwise any class, or "none of these", can be the answer.
        **reading
            ``note`` and ``confine`` of ``zslcore.datasets.read_samples``.
        """
        model = self.model if only_unseen else self.calibrated(progress)
        return classify_samples(model, self.record, samples, only_unseen, top, progress, **reading)

    def with_class(
        self, name: str, vector: Any = None, *, description: str = "", samples: Any = None, **reading: Any
    ) -> "Run":
        """Return the run with one more unseen class. This needs no dataset, so it works on a saved run.

        Parameters
        ----------
        vector
            The class's attributes, in order or by name. Without it, the name and any ``description`` are encoded as
            the other classes were; or, if those are not encoded names, the class is known by its samples alone.
        samples, **reading
            Labelled samples of the class, as ``predict`` takes them.
        """
        return extending.with_class(self, name, vector, description, samples, **reading)

    def unlisted(self) -> np.ndarray:
        """Return the pool positions of a cluster that fits no listed class; none if there is no such cluster."""
        return unlisted_cluster(self.model, self.pool)

    def save(self, path: AnyPath | None = None, progress: Progress | None = None) -> Path:
        """Write the run to a file, by default a new one among the app's saved runs, and return its path."""
        path = store.check_target(path or store.new_path(self.record))
        arrays = {name: array for name in _STORED if (array := getattr(self, name)) is not None}
        store.write(path, self.record, self.summary(), self.calibrated(progress), self.pool, arrays)
        return path

    def __str__(self) -> str:
        return self.record.describe(self.summary())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return card(str(self).splitlines())


def open_run(path: AnyPath, device: str = "auto") -> Run:
    """Open a saved run. It predicts, and draws its figures, without its dataset."""
    record, model, arrays = store.read(path, device)
    with reading(Path(path), "a saved run"):
        stored: dict[str, Any] = {name: arrays.get(name) for name in _STORED}
        run = Run(model, torch.tensor(arrays["pool"], device=model.device), record=record, **stored)
        _check_whole(run, arrays)
    return run


def _check_whole(run: Run, arrays: Mapping[str, np.ndarray]) -> None:
    """Raise, when a file is opened and not when a figure is drawn, if its parts do not fit each other."""
    for name, array in arrays.items():
        if array.dtype.kind == "f" and "losses_" not in name and not np.isfinite(array).all():
            raise ValueError(f"its {name} holds NaN or infinity")
    model, (samples, width), count = run.model, run.pool.shape, len(run.classes)
    steps, clusters = (0 if part is None else len(part) for part in (model.epochs_, model.clusters_))
    unseen = count - run.n_seen
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(
        ("truth", "rows", "roles", "sample_names", "file_rows", "texts", "model.kept_", "model.noise_"), (samples,)
    )
    shapes |= {
        "class_vectors": (count, len(run.record.attribute_names)),
        "model.centres_": (count, width),
        "model.leanings_": (count, width),
        "model.seen_means_": (run.n_seen, width),
        "model.class_vectors_": (count, len(run.record.attribute_names)),
        "model.intercepts_": (count,),
        "model.snapshots_": (steps, unseen, width),
        "model.snapshot_intercepts_": (steps, unseen),
        "model.losses_": (steps, len(model.loss_names)),
        "model.clusters_": (clusters, width),
        "model.coupling_": (unseen, clusters),
    }
    for name, shape in shapes.items():
        if name in arrays and arrays[name].shape != shape:
            raise ValueError(f"its {name} has the shape {arrays[name].shape}, not {shape}")
    if not 0 <= run.n_seen < count or not np.isin(run.truth, np.arange(-1, count)).all():
        raise ValueError("its classes do not fit its labels")
    sample = np.ones((1, model.n_features_in_))
    model.is_noise(sample)
    trial = all_scores(model, model.transform(sample), generalized=True)
    if trial.shape != (1, count) or trial.isnan().any() or np.isnan(model.threshold_ or 0):
        raise ValueError("its model gives no scores")
    run.per_class()
