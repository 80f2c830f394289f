"""Run many configurations, here or on a Dask cluster, and keep each result as it arrives."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.evaluation.metrics import accuracies
from zslcore.experiments.configuration import Configuration, as_dataset, as_method, declared
from zslcore.experiments.sweep_result import REPEATS, Sweep
from zslcore.experiments.validation import FOLDS, grid, validate
from zslcore.methods import Method
from zslcore.paths import home
from zslcore.progress import Progress, reporting, silent

MOST_POINTS = 100_000
BATCH = 64

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Point:
    """One run of a sweep: its position, the values that name it, and its configuration."""

    index: int
    values: Mapping[str, Any]
    configuration: Configuration


def sweep(
    dataset: Dataset | AnyPath,
    method: str | type[Method] = "wdvsc",
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    repeats: int = 1,
    class_splits: int = 0,
    folds: int = FOLDS,
    scheduler: str | None = None,
    resume: bool = True,
    device: str = "auto",
    progress: Progress | None = None,
    on_point: Callable[[Sweep], object] | None = None,
    **settings: Any,
) -> Sweep:
    """Run every combination of the values in ``vary``.

    Parameters
    ----------
    vary
        The values of each setting. ``method`` can be varied too; a setting then goes to the methods that have it.
    repeats
        How many seeds, counted from ``seed``.
    class_splits
        How many random class splits to use instead of the dataset's own.
    folds
        Folds of class-wise validation for each point. With 0 there is no validation, and so no chosen point.
    scheduler
        The address of a Dask scheduler whose workers do the work.
    resume
        Keep finished points under ``ZSL_HOME`` until the sweep ends, and start from those of an interrupted one.
    on_point
        Called with the unfinished sweep after each point.
    **settings
        The settings that all points share.

    Examples
    --------
    >>> sweep("playground", "bmvsc", {"beta": [0, 1]}, projection="kernel").table["beta"].tolist()
    [0.0, 1.0]
    """
    vary = dict(vary or {})
    if repeats < 1 or class_splits < 0 or folds < 0:
        raise ZslError("A sweep needs 1 repeat or more, and neither class splits nor folds can be negative.")
    points = _points(method, vary, settings, repeats, class_splits)
    dataset = as_dataset(dataset)
    journal = _Journal(dataset, points, folds, resume)
    about = {"dataset": dataset.name, "split": dataset.split_name, "class_vectors": dataset.vectors_name}

    def so_far() -> Sweep:
        done = [point for point in points if point.index in journal.done]
        rows = [{**point.values, **journal.done[point.index], **_origin(point, about)} for point in done]
        varied = tuple(name for name in vary if name not in REPEATS)
        return Sweep(rows, varied, len(points), [point.configuration.settings for point in done])

    with reporting(progress) as report:

        def tick(*_: Any) -> None:
            report(f"Point {min(len(journal.done) + 1, len(points))} of {len(points)}", len(journal.done) / len(points))

        remaining = [point for point in points if point.index not in journal.done]
        results: Iterator[tuple[int, Scores]]
        if scheduler is None:
            results = (
                pair for batch in _batches(remaining, BATCH) for pair in evaluate(dataset, batch, folds, device, tick)
            )
        else:
            results = _on_cluster(scheduler, dataset, remaining, folds, device)
        for index, scores in results:
            journal.add(index, scores)
            if on_point:
                on_point(so_far())
            tick()
    journal.finish()
    return so_far()


def _origin(point: Point, about: Mapping[str, str]) -> dict[str, Any]:
    settings = point.configuration.settings
    split = about["split"] if settings["class_split"] is None else "random class splits"
    return {**about, "split": split, **{name: settings.get(name) for name in ("features", "recipe", "projection")}}


def _points(
    method: str | type[Method], vary: dict[str, Sequence[Any]], settings: Mapping[str, Any], repeats: int, splits: int
) -> list[Point]:
    size = repeats * max(splits, 1) * math.prod(map(len, vary.values()))
    if size > MOST_POINTS:
        raise ZslError(f"The sweep has {size:,} points, and the limit is {MOST_POINTS:,}; vary fewer values.")
    for name in vary.keys() & settings.keys():
        raise ZslError(f"{name} is both set and varied; do one or the other.")
    methods = [as_method(name) for (name,) in map(dict.values, grid({"method": vary.get("method", [method])}))]
    known = {kind: {setting.name for setting in declared(kind)} for kind in methods}
    anywhere = set().union(*known.values())
    first = Configuration.of(methods[0], {name: settings[name] for name in REPEATS if name in settings}).settings
    axes = {
        "class_split": range(splits) if splits else [first["class_split"]],
        "method": methods,
        "seed": range(first["seed"], first["seed"] + repeats),
    }
    points: dict[str, Point] = {}
    for values in grid(axes | vary | {"method": methods}):
        kind = values.pop("method")
        given = {name: v for name, v in {**settings, **values}.items() if name in known[kind] or name not in anywhere}
        configuration = Configuration.of(kind, given)
        # Points that differ only in a setting which has no effect there are one point.
        active = {s.name: configuration.settings[s.name] for s in declared(kind) if s.applies(configuration.settings)}
        named = {"method": kind.name, **{name: active.get(name) for name in values}}
        points.setdefault(repr(named), Point(len(points), named, configuration))
    for name in vary:
        if name not in REPEATS and len(vary[name]) > 1 and all(point.values[name] is None for point in points.values()):
            raise ZslError(f"{name} has no effect with these settings, so varying it would show nothing.")
    return list(points.values())


def _batches(points: Sequence[Point], size: int) -> list[list[Point]]:
    """Group the points that have the same method and task."""
    groups = defaultdict(list)
    for point in points:
        groups[point.configuration.method, point.configuration.protocol].append(point)
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


def evaluate(
    dataset: Dataset, batch: Sequence[Point], folds: int, device: str, progress: Progress = silent
) -> Iterator[tuple[int, Scores]]:
    """Yield the position and the scores of each point of a batch."""
    first = batch[0].configuration
    task, answers = first.task(first.split(dataset))
    models = [point.configuration.model(device) for point in batch]
    first.method.prepare(models, task, progress)
    for fold in task.folds(folds, task.generalized) if folds else ():
        first.method.prepare([model.for_fold(task, fold.task) for model in models], fold.task, progress)
    for point in batch:
        model = models.pop(0)
        validation = float(validate([model], task, folds, progress)[0]) if folds else None
        predicted = model.fit(task, progress=progress).best(model.problem(task).pool, task.generalized)[1]
        yield point.index, {"validation_accuracy": validation, **accuracies(answers.truth, predicted, task.n_seen)}


def _evaluate_all(dataset: Dataset, batch: Sequence[Point], folds: int, device: str) -> list[tuple[int, Scores]]:
    return list(evaluate(dataset, batch, folds, device))


def _on_cluster(
    address: str, dataset: Dataset, points: Sequence[Point], folds: int, device: str
) -> Iterator[tuple[int, Scores]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ZslError("A scheduler needs Dask; install zslcore with its 'cluster' extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise ZslError(f"No Dask scheduler answers at {address}; start one with 'dask scheduler'.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise ZslError(f"The scheduler at {address} has no workers; start some with 'dask worker'.") from None
        shared = client.scatter(dataset, broadcast=True, hash=False)
        size = min(max(len(points) // (8 * len(client.nthreads())), 1), BATCH)
        futures = [client.submit(_evaluate_all, shared, b, folds, device, pure=False) for b in _batches(points, size)]
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()


class _Journal:
    """The finished points of a sweep, appended to a file that is named after the data and the points."""

    def __init__(self, dataset: Dataset, points: Sequence[Point], folds: int, stored: bool) -> None:
        from zslcore import __version__

        # A method that its author edits between two tries must not get its old results back.
        code = [
            (f.co_code, [c for c in f.co_consts if isinstance(c, int | float)])
            for f in dict.fromkeys(point.configuration.method._fit.__code__ for point in points)
        ]
        described = [(point.values["method"], point.configuration.settings) for point in points]
        name = fingerprint(__version__, dataset.fingerprint, folds, described, code)
        self._path = home() / "sweeps" / f"{name}.jsonl" if stored else None
        self.done: dict[int, Scores] = {}
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            lines = self._path.read_text().splitlines() if self._path.exists() else []
            self.done = dict(json.loads(line) for line in lines if line.endswith("}]"))  # a kill can cut a line short

    def add(self, index: int, scores: Scores) -> None:
        self.done[index] = scores
        if self._path:
            with self._path.open("a") as file:
                file.write("\n" + json.dumps([index, scores]))

    def finish(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
