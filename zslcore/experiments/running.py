"""Run one configuration."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.experiments.configuration import EXPERIMENT, Configuration, as_dataset, as_method, declared
from zslcore.experiments.record import Record
from zslcore.experiments.result import Run
from zslcore.experiments.validation import grid, tuning_values, validate
from zslcore.methods import Method
from zslcore.methods.base import COMMON
from zslcore.methods.vsc import VCL
from zslcore.progress import Progress, reporting, silent


def run(
    dataset: Dataset | AnyPath = "alphabets",
    method: str | type[Method] = "wdvsc",
    *,
    tune: bool | Mapping[str, Sequence[Any]] = False,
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
    configuration, dataset = Configuration.of(method, settings), as_dataset(dataset)
    model = configuration.model(device)
    start = time.perf_counter()
    dataset = configuration.split(dataset)
    task, answers = configuration.task(dataset)
    tuned: dict[str, Any] = {}
    validation = None
    with reporting(progress) as report:
        if tune:
            values = tuning_values(model, settings) if tune is True else tune
            for name in values.keys() & {setting.name for setting in EXPERIMENT}:
                raise ZslError(f"{name} changes the test itself, so it cannot be tuned; sweep over it instead.")
            candidates = [Configuration.of(method, settings | point) for point in grid(values)]
            scores = validate([candidate.model(device) for candidate in candidates], task, progress=report)
            configuration, validation = candidates[scores.argmax()], float(scores.max())
            model, tuned = configuration.model(device), {name: configuration.settings[name] for name in values}
        model.fit(task, progress=report)
    problem = model.problem(task)
    if model.device.type == "cuda":
        torch.cuda.synchronize(model.device)
    seconds = time.perf_counter() - start
    record = Record(
        dataset=dataset.name,
        method=model.name,
        settings=configuration.settings,
        split=dataset.split_name,
        class_vectors=dataset.vectors_name,
        classes=tuple(dataset.classes[index] for index in answers.classes),
        attribute_names=dataset.attribute_names,
        feature_names=dataset.feature_names,
        source=dataset.source,
        encoder=dataset.encoder,
        fingerprint=dataset.fingerprint,
        pool_key=fingerprint(problem.train_key, task.pool.key),
        notes=answers.notes,
        tuned=tuned,
        validation_accuracy=validation,
        fit_seconds=seconds,
        device=str(model.device),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    names = None if dataset.sample_names is None else np.array([dataset.sample_names[row] for row in answers.rows], str)
    roles = dataset.sample_roles[answers.rows]
    return Run(record, model, problem.pool, answers.rows, answers.truth, roles, task.vectors, names, dataset, task)


def rerun(
    result: Run,
    method: str | type[Method] | None = None,
    dataset: Dataset | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Run:
    """Repeat a run with other settings, another method or a changed copy of ``result.dataset``.

    Another method gets the run's features and task. It gets the run's other settings if it is of the same family.
    """
    if (dataset := dataset or result.dataset) is None:
        raise ZslError("This run was opened from a file, which holds no training data; load its dataset and use run.")
    kind = as_method(method or type(result.model))
    family = isinstance(result.model, kind) or (isinstance(result.model, VCL) and issubclass(kind, VCL))
    shared = {setting.name for setting in (declared(kind) if family else (*COMMON, *EXPERIMENT))}
    shared -= {"class_split"} if family else {"class_split", "recipe"}  # the dataset is already split
    settings = {name: value for name, value in result.settings.items() if name in shared}
    return run(dataset, kind, device=str(result.model.device), progress=progress, **settings | changes)


def baseline(result: Run, progress: Progress | None = None) -> Run:
    """Run VCL on the same task and features, and with the same projection if the run has one."""
    return rerun(result, VCL, progress=progress)


def suggest_clusters(dataset: Dataset | AnyPath, device: str = "auto", **settings: Any) -> int:
    """Estimate K, the number of unseen classes that have a fair share of the pool, without any label.

    This counts the components of ``refine``, whose ``settings`` it takes, that are at least two fifths as large as the
    typical sample's. So it never exceeds the number of listed classes, and a rare class does not count.
    """
    configuration = Configuration.of("refine", settings)
    task, _ = configuration.task(configuration.split(as_dataset(dataset)))
    coupling = configuration.model(device)._fit_task(task, silent).coupling_
    if coupling is None:
        raise ZslError("The pool has no samples from which to suggest K.")
    shares = coupling.diagonal()
    return int((shares >= 0.4 * shares.square().sum()).sum())
