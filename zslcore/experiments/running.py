"""One run: fit a method and score it, or repeat that with changes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch

from zslcore.cache import key_of
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath
from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import Fold, folds_of
from zslcore.experiments.record import Record
from zslcore.experiments.result import Run
from zslcore.experiments.spec import EXPERIMENT, Spec, as_dataset
from zslcore.experiments.validation import fit_and_score, grid, tuning_values, validate
from zslcore.methods import Method
from zslcore.progress import Progress, reporting
from zslcore.tensors import cuda_trouble

Tune = bool | Mapping[str, Sequence[Any]]


def run(
    dataset: Dataset | AnyPath = "alphabets",
    method: str | type[Method] = "refine",
    *,
    tune: Tune = False,
    device: str = "auto",
    progress: Progress | None = None,
    **settings: Any,
) -> Run:
    """Fit a method and score it.

    Parameters
    ----------
    dataset
        A ``Dataset``, or what ``load`` takes.
    method
        A name in ``METHODS``, or a subclass of ``Method``.
    tune
        Choose settings by class-wise validation on the seen classes: True for the method's usual search, which leaves
        the given ``settings`` alone, or the values to try for each setting.
    progress
        Called with a stage and the share that is done; raising ``Cancelled`` from it stops the run.
    **settings
        Any of ``declared(method)``.

    Examples
    --------
    >>> run("playground:shift=0", "vcl", projection="kernel").unseen_accuracy > 90
    True
    """
    return run_spec(Spec.of({}, method, settings), as_dataset(dataset), device, progress, tune)


def run_spec(
    spec: Spec, data: Dataset, device: str = "auto", progress: Progress | None = None, tune: Tune = False
) -> Run:
    """Run a description on this data, which becomes its source."""
    start, spec = time.perf_counter(), replace(spec, source=data.source)
    dataset = spec.split(data)
    task, answers = spec.task(dataset)
    with reporting(progress) as report:
        tuned, validation = tuned_values(spec, task, list(folds_of(task)), tune, device, report) if tune else ({}, None)
        spec = spec.but(**tuned)
        scored = fit_and_score(spec.model(device), task, answers.truth, report)
    if scored.pool.is_cuda:
        torch.cuda.synchronize(scored.pool.device)
    notes = answers.notes + scored.model.notes_
    if device == "auto" and cuda_trouble():
        notes += (f"{cuda_trouble()}, so the CPU was used.",)
    record = Record(
        spec=spec,
        dataset=dataset.name,
        settings=spec.settings,
        split=dataset.split_name,
        class_vectors=dataset.vectors_name,
        classes=tuple(dataset.classes[index] for index in answers.classes),
        attribute_names=dataset.attribute_names,
        feature_names=dataset.feature_names,
        encoder=dataset.encoder,
        fingerprint=dataset.fingerprint,
        pool_key=key_of(scored.pool),
        notes=notes,
        tuned=tuned,
        validation_accuracy=validation,
        fit_seconds=time.perf_counter() - start,
        device=str(scored.model.device),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    names = None if dataset.sample_names is None else np.array([dataset.sample_names[row] for row in answers.rows], str)
    about = (answers.rows, dataset.sample_roles[answers.rows], task.vectors, names)
    return Run(scored.model, scored.pool, scored.truth, record, *about, dataset, task, data)


def tuned_values(
    spec: Spec, task: Task, folds: Sequence[Fold], tune: Tune, device: str, progress: Progress
) -> tuple[dict[str, Any], float]:
    """Return the values that class-wise validation chooses, and their score."""
    values = tune if isinstance(tune, Mapping) else tuning_values(spec.model(device), spec.given)
    for setting in EXPERIMENT:
        if setting.name in values:
            raise ZslError(f"{setting.name} changes the test itself, so it cannot be tuned; sweep over it instead.")
    candidates = [spec.but(**point) for point in grid(values)]
    scores = validate([candidate.model(device) for candidate in candidates], task, folds, progress)
    return {name: candidates[scores.argmax()].given[name] for name in values}, float(scores.max())


def rerun(
    result: Run,
    method: str | type[Method] | None = None,
    dataset: Dataset | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Run:
    """Repeat a run with other settings, another method or a changed copy of ``result.dataset``.

    Another method gets the run's features and task, and those of its settings that mean the same to both.
    """
    if dataset is not None:
        changes = {"class_split": None} | changes  # it is already split
    data = dataset or result.given_dataset or result.training_data()[0]
    return run_spec(result.record.spec.but(method, **changes), data, str(result.model.device), progress)


def baseline(result: Run, progress: Progress | None = None) -> Run:
    """Run VCL on the same task and features, and with the same projection if the run has one."""
    return rerun(result, "vcl", progress=progress)


def suggest_clusters(dataset: Dataset | AnyPath, device: str = "auto", **settings: Any) -> int:
    """Estimate K, the number of unseen classes that have a fair share of the pool, without any label.

    This counts the components of ``refine``, whose ``settings`` it takes, that are at least two fifths as large as the
    typical sample's. So it never exceeds the number of listed classes, and a rare class does not count.
    """
    spec = Spec.of({}, "refine", settings)
    task, _ = spec.task(spec.split(as_dataset(dataset)))
    coupling = spec.model(device).fit_task(task).coupling_
    if coupling is None:
        raise ZslError("The pool has no samples from which to suggest K.")
    shares = coupling.diagonal()
    return int((shares >= 0.4 * shares.square().sum()).sum())
