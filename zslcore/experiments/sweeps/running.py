"""Many runs, with each result kept as it arrives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import FOLDS
from zslcore.experiments.spec import as_dataset
from zslcore.experiments.sweeps.cluster import ClusterLost, on_cluster
from zslcore.experiments.sweeps.journal import SUFFIX, Entry, Journal, sweeps_folder
from zslcore.experiments.sweeps.plan import Plan, Vary
from zslcore.experiments.sweeps.points import Batch, Outcome, Point, batches, evaluate
from zslcore.experiments.sweeps.result import Sweep
from zslcore.methods import Method
from zslcore.progress import Progress, reporting
from zslcore.tensors import cuda_trouble

BATCH = 64
_BATCHES_A_WORKER = 8

Datasets = Dataset | AnyPath | Sequence[Dataset | AnyPath]


class Unfinished(ZslError):
    """Some points of a sweep failed. ``sweep`` holds the others."""

    def __init__(self, message: str, sweep: Sweep) -> None:
        super().__init__(message)
        self.sweep = sweep


def sweep(
    dataset: Datasets,
    method: str | type[Method] = "wdvsc",
    vary: Vary | None = None,
    *,
    repeats: int = 1,
    class_splits: int = 0,
    fewer_splits: Mapping[str, int] | None = None,
    folds: int = FOLDS,
    tune: bool = False,
    against: str | None = None,
    times: bool = False,
    scheduler: str | None = None,
    resume: bool = True,
    device: str = "auto",
    progress: Progress | None = None,
    on_point: Callable[[Sweep], object] | None = None,
    **settings: Any,
) -> Sweep:
    """Run every combination of the values in ``vary``, on one dataset or on each of a list.

    Parameters
    ----------
    vary
        The values of each setting. ``method`` can be varied too; a setting then goes to the methods that have it.
    repeats
        How many seeds, counted from ``seed``.
    class_splits
        How many random class splits to use instead of the dataset's own.
    fewer_splits
        For slow methods, how many of those splits each one uses, such as ``{"sync": 3}``.
    folds
        Folds of class-wise validation for each point. With 0 there is no validation, and so no chosen point.
    tune
        Let validation choose each point's other settings, as ``run(tune=True)`` does.
    against
        The method, or the ``NAME=VALUE``, that the other rows are tested against; by default the first method.
    times
        Give the table a column of the seconds that a fit took.
    scheduler
        The address of a Dask scheduler whose workers do the work.
    resume
        Keep the points under ``ZSL_HOME``, and take those that the same sweep with the same code has finished.
    on_point
        Called with the unfinished sweep after each point.
    **settings
        The settings that all points share.

    Raises
    ------
    Unfinished
        After all other points have run, if some were refused. Its ``sweep`` holds those that finished.

    Examples
    --------
    >>> sweep("playground", "bmvsc", {"beta": [0, 1]}, projection="kernel").table["beta"].tolist()
    [0.0, 1.0]
    """
    datasets = as_datasets(dataset)
    repeating = {"repeats": repeats, "class_splits": class_splits, "fewer_splits": fewer_splits}
    judging = {"folds": folds, "tune": tune, "against": against, "times": times}
    plan = Plan.of(datasets, method, [vary or {}] * len(datasets), settings, **repeating, **judging)
    return run_plan(plan, datasets, sweeps_folder() if resume else None, scheduler, device, progress, on_point)


def as_datasets(given: Datasets) -> list[Dataset]:
    """Return a list of datasets, given one or several in any way that ``as_dataset`` takes."""
    return [as_dataset(each) for each in ([given] if isinstance(given, Dataset | str | PathLike) else given)]


def run_plan(
    plan: Plan,
    datasets: Sequence[Dataset],
    folder: Path | None,
    scheduler: str | None = None,
    device: str = "auto",
    progress: Progress | None = None,
    on_point: Callable[[Sweep], object] | None = None,
) -> Sweep:
    """Run a plan on a dataset for each of its parts, keeping it in ``folder`` if one is given."""
    points = [
        Point(number, replace(spec, source=datasets[number].source))
        for number, part in enumerate(plan.parts)
        for spec in plan.specs(part)
    ]
    points[0].spec.model(device)  # refuses a device that does not exist
    versions = [_version(point, datasets[point.part]) for point in points]
    journal = Journal(plan, len(points), folder / f"{plan.name}{SUFFIX}" if folder else None)
    journal.resume(versions)
    if device == "auto" and scheduler is None and cuda_trouble():
        journal.remarks.append(f"{cuda_trouble()}, so the CPU was used.")
    remaining = {index: point for index, point in enumerate(points) if index not in journal.entries}

    def batched(workers: int = 0) -> list[Batch]:
        size = max(len(remaining) // (_BATCHES_A_WORKER * workers), 1) if workers else BATCH
        return batches(remaining, min(size, BATCH), plan.folds, plan.tune, device)

    with reporting(progress) as report:

        def tick(*_: Any) -> None:
            done = len(journal.entries)
            report(f"Point {min(done + 1, len(points))} of {len(points)}", done / len(points))

        outcomes: Iterator[tuple[int, Outcome]]
        if scheduler is None:
            outcomes = (pair for batch in batched() for pair in evaluate(datasets[batch.part], batch, tick))
        else:
            outcomes = on_cluster(scheduler, datasets, batched, tick)
        try:
            for index, outcome in outcomes:
                entry = _entry(plan, points[index], datasets[points[index].part], outcome)
                journal.add({"index": index, "version": versions[index], **entry})
                if on_point:
                    on_point(journal.sweep())
                tick()
        except ClusterLost as error:
            raise Unfinished(str(error), journal.sweep()) from None
    result = journal.sweep()
    if result.failures:
        raise Unfinished(result.failure, result)
    return result


def _version(point: Point, dataset: Dataset) -> str:
    code = point.spec.kind.code_version
    return fingerprint(code, dataset.fingerprint, point.spec.settings) if code else ""


def _entry(plan: Plan, point: Point, dataset: Dataset, outcome: Outcome) -> Entry:
    """Return all that tables need to know of a point, so that they need neither its method nor its dataset."""
    spec, active = point.spec, point.spec.active()
    row = {
        **spec.path(outcome.get("same_space", False)),
        **plan.values(spec),
        "dataset": plan.parts[point.part].title,
        "split": dataset.split_name if spec.settings["class_split"] is None else "random class splits",
        "class_vectors": dataset.vectors_name,
        "title": spec.kind.title,
        "transductive": spec.kind.transductive,
        "automatic": [name for name, value in active.items() if value is None and name in plan.varied],
        "held": {name: value for name, value in spec.changed().items() if name in active and name not in plan.varied},
        **outcome,
    }
    return {"source": dict(spec.source), "given": {**spec.given, **outcome.get("tuned", {})}, "row": row}
