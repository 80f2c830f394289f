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
from zslcore.datasets.labels import Labels
from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import Fold, folds_of, why_no_validation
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
    labels: "Labels | None" = None,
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
    labels
        The classes of some test samples, which then are learned from and not scored; see ``Dataset.with_labels``.
    progress
        Called with a stage and the share that is done; raising ``Cancelled`` from it stops the run.
    **settings
        Any of ``declared(method)``.

    Examples
    --------
    >>> run("playground:shift=0", "vcl", projection="kernel").unseen_accuracy > 90
    True
    """
    spec, dataset = Spec.of({}, method, settings), as_dataset(dataset)
    return run_spec(spec, dataset if labels is None else dataset.with_labels(labels), device, progress, tune)


def run_spec(
    spec: Spec, data: Dataset, device: str = "auto", progress: Progress | None = None, tune: Tune = False
) -> Run:
    """Run a description on this data, which becomes its source."""
    start, spec = time.perf_counter(), replace(spec, source=data.source)
    dataset = spec.split(data)
    task, answers = spec.task(dataset)
    notes = answers.notes
    if tune and (reason := why_no_validation(task.n_seen)):
        tune, notes = False, (*notes, f"{reason} Nothing was tuned.")
    with reporting(progress) as report:
        tuned, validation = tuned_values(spec, task, list(folds_of(task)), tune, device, report) if tune else ({}, None)
        spec = spec.but(**tuned)
        scored = fit_and_score(spec.model(device), task, answers.truth, report)
    if scored.pool.is_cuda:
        torch.cuda.synchronize(scored.pool.device)
    notes += scored.model.notes_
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
        treatment=scored.model.treatment_,
        same_space=task.same_space,
        n_labelled=task.n_labelled,
    )
    known = dataset.identify(answers.rows)
    return Run(
        **vars(scored),
        record=record,
        rows=answers.rows,
        roles=dataset.sample_roles[answers.rows],
        class_vectors=task.vectors,
        sample_names=None if dataset.sample_names is None else known["sample"],
        file_rows=known["row"],
        texts=None if dataset.texts is None else np.array([dataset.texts[row] for row in answers.rows], object),
        dataset=dataset,
        task=task,
        given_dataset=data,
    )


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


def baseline_method(result: Run) -> str:
    """Return the name of the plainest method for a run's task."""
    return "cosine" if result.record.same_space else "vcl"


def baseline(result: Run, progress: Progress | None = None) -> Run:
    """Run the plainest method on the same task, against which the run's gain is shown.

    That is ``cosine`` where the class vectors lie in the samples' space. Otherwise it is VCL, with the run's features,
    and with its projection if it has one.
    """
    return rerun(result, baseline_method(result), progress=progress)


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
