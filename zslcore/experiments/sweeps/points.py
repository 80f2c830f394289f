"""Running a batch of a sweep's points, on this machine or on a worker."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.task import Answers, Task
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import FOLDS, Fold, folds_of, why_no_validation
from zslcore.experiments.running import tuned_values
from zslcore.experiments.spec import EXPERIMENT, Spec
from zslcore.experiments.validation import fit_and_score, validate
from zslcore.progress import Progress, silent

#: What running a point gave: its scores and their circumstances, or only the ``error`` that stopped it.
Outcome = dict[str, Any]


@dataclass(frozen=True)
class Point:
    """A run, and the position of its dataset among the sweep's."""

    part: int
    spec: Spec


@dataclass(frozen=True)
class Batch:
    """Runs of one method on one task, by their positions in the sweep, and how to run them."""

    part: int
    specs: Mapping[int, Spec]
    folds: int
    tune: bool
    device: str


def batches(points: Mapping[int, Point], size: int, folds: int, tune: bool, device: str) -> list[Batch]:
    """Group the points that have the same dataset, method and task, at most ``size`` to a batch."""
    groups: dict[tuple[Any, ...], list[tuple[int, Spec]]] = defaultdict(list)
    for index, point in points.items():
        task = [point.spec.settings[setting.name] for setting in EXPERIMENT]
        groups[point.part, point.spec.kind, *task].append((index, point.spec))
    return [
        Batch(part, dict(group[start : start + size]), folds, tune, device)
        for (part, *_), group in groups.items()
        for start in range(0, len(group), size)
    ]


def evaluate(dataset: Dataset, batch: Batch, progress: Progress = silent) -> Iterator[tuple[int, Outcome]]:
    """Yield the position and the outcome of each point of a batch. A point that is refused stops no other."""
    first = next(iter(batch.specs.values()))
    try:
        task, answers = first.task(first.split(dataset))
    except ZslError as error:
        yield from ((index, {"error": str(error)}) for index in batch.specs)
        return
    folds: list[Fold] = []
    about: Outcome = {"labels": task.n_labelled, "same_space": task.same_space}
    if batch.folds or batch.tune:
        if reason := why_no_validation(task.n_seen):
            about["no_validation"] = reason
        else:
            folds = list(folds_of(task, batch.folds or FOLDS))
    shared_seconds = 0.0
    if not batch.tune:
        with suppress(ZslError):  # the point at fault raises it again below
            shared_seconds = _prepare(batch, task, folds, progress) / len(batch.specs)
    for index, spec in batch.specs.items():
        try:
            outcome = _measure(spec, task, answers, folds, batch, progress)
            outcome["fit_seconds"] += shared_seconds
        except ZslError as error:
            outcome = {"error": str(error)}
        yield index, outcome | about


def _prepare(batch: Batch, task: Task, folds: Sequence[Fold], progress: Progress) -> float:
    """Do the work that the points share, and return the seconds of that on the task itself."""
    models = [spec.model(batch.device) for spec in batch.specs.values()]
    models[0].problem(task)  # all methods share the feature space, so the first is not charged for it
    start = time.perf_counter()
    models[0].prepare(models, task, progress)
    seconds = time.perf_counter() - start
    for fold in folds:
        models[0].prepare([model.for_fold(task, fold.task) for model in models], fold.task, progress)
    return seconds


def _measure(
    spec: Spec, task: Task, answers: Answers, folds: Sequence[Fold], batch: Batch, progress: Progress
) -> Outcome:
    """Validate, fit and score one point. ``outcome`` is a hash of all its samples' scores."""
    tuned: dict[str, Any] = {}
    validation = None
    if folds and batch.tune:
        tuned, validation = tuned_values(spec, task, folds, True, batch.device, progress)
    elif folds:
        validation = float(validate([spec.model(batch.device)], task, folds, progress)[0])
    model = spec.but(**tuned).model(batch.device)
    model.problem(task)
    start = time.perf_counter()
    scored = fit_and_score(model, task, answers.truth, progress)
    return {
        **scored.accuracies,
        "fit_seconds": time.perf_counter() - start,
        "validation_accuracy": validation if batch.folds else None,
        "validation_measure": "H" if task.generalized else "unseen accuracy",
        "tuned": tuned,
        "outcome": fingerprint(validation, *scored.best),
    }
