"""Many runs, here or on a Dask cluster, with each result kept as it arrives."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import FOLDS, folds_of
from zslcore.experiments.journal import Journal
from zslcore.experiments.spec import EXPERIMENT, Spec, as_dataset, as_method, declared
from zslcore.experiments.sweep_result import REPEATS, Sweep
from zslcore.experiments.validation import fit_and_score, grid, validate
from zslcore.methods import Method
from zslcore.progress import Progress, reporting, silent

MOST_POINTS = 100_000
BATCH = 64

Points = Mapping[int, Spec]  # by their positions in the sweep
Scores = dict[str, Any]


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
    dataset = as_dataset(dataset)
    specs = _specs(dataset, method, vary, settings, repeats, class_splits)
    journal = Journal(dataset, specs, folds, resume)
    varied = tuple(name for name in vary if name not in REPEATS)
    rows = [_row(spec, varied, dataset) for spec in specs]

    def so_far() -> Sweep:
        done = sorted(journal.done)
        return Sweep([rows[i] | journal.done[i] for i in done], varied, len(specs), [specs[i] for i in done])

    with reporting(progress) as report:

        def tick(*_: Any) -> None:
            report(f"Point {min(len(journal.done) + 1, len(specs))} of {len(specs)}", len(journal.done) / len(specs))

        remaining = {index: spec for index, spec in enumerate(specs) if index not in journal.done}
        results: Iterator[tuple[int, Scores]]
        if scheduler is None:
            batches = _batches(remaining, BATCH)
            results = (pair for batch in batches for pair in _evaluate(dataset, batch, folds, device, tick))
        else:
            results = _on_cluster(scheduler, dataset, remaining, folds, device)
        for index, scores in results:
            journal.add(index, scores)
            if on_point:
                on_point(so_far())
            tick()
    journal.finish()
    return so_far()


def _values(spec: Spec, names: Sequence[str]) -> dict[str, Any]:
    """Return the values that name a point. A setting that has no effect there has none."""
    active = spec.active() | {"method": spec.method}
    return {name: active.get(name) for name in ("method", *REPEATS, *names)}


def _row(spec: Spec, varied: Sequence[str], dataset: Dataset) -> dict[str, Any]:
    split = dataset.split_name if spec.settings["class_split"] is None else "random class splits"
    about = {"dataset": dataset.name, "split": split, "class_vectors": dataset.vectors_name}
    return _values(spec, [*varied, "features", "recipe", "projection"]) | about


def _specs(
    dataset: Dataset,
    method: str | type[Method],
    vary: dict[str, Sequence[Any]],
    settings: Mapping[str, Any],
    repeats: int,
    splits: int,
) -> list[Spec]:
    size = repeats * max(splits, 1) * math.prod(map(len, vary.values()))
    if size > MOST_POINTS:
        raise ZslError(f"The sweep has {size:,} points, and the limit is {MOST_POINTS:,}; vary fewer values.")
    if both := sorted(vary.keys() & settings.keys()):
        raise ZslError(f"{both[0]} is both set and varied; do one or the other.")
    methods = [as_method(point["method"]) for point in grid({"method": vary.get("method", [method])})]
    known = {kind: {setting.name for setting in declared(kind)} for kind in methods}
    anywhere = set().union(*known.values())
    first = Spec.of({}, methods[0], {name: settings[name] for name in REPEATS if name in settings}).settings
    axes = {
        "class_split": range(splits) if splits else [first["class_split"]],
        "method": methods,
        "seed": range(first["seed"], first["seed"] + repeats),
    }
    specs: dict[str, Spec] = {}
    for values in grid(axes | vary | {"method": methods}):
        kind = values.pop("method")
        given = {name: v for name, v in {**settings, **values}.items() if name in known[kind] or name not in anywhere}
        spec = Spec.of(dataset.source, kind, given)
        specs.setdefault(repr(_values(spec, list(vary))), spec)
    for name in vary.keys() - {"method", *REPEATS}:
        if len(vary[name]) > 1 and all(name not in spec.active() for spec in specs.values()):
            raise ZslError(f"{name} has no effect with these settings, so varying it would show nothing.")
    return list(specs.values())


def _batches(points: Points, size: int) -> list[Points]:
    """Group the points that have the same method and task."""
    groups = defaultdict(list)
    for index, spec in points.items():
        groups[spec.kind, *(spec.settings[setting.name] for setting in EXPERIMENT)].append((index, spec))
    return [dict(group[start : start + size]) for group in groups.values() for start in range(0, len(group), size)]


def _evaluate(
    dataset: Dataset, batch: Points, count: int, device: str, progress: Progress = silent
) -> Iterator[tuple[int, Scores]]:
    """Yield the position and the scores of each point of a batch. ``outcome`` is a hash of all its samples' scores."""
    first = next(iter(batch.values()))
    task, answers = first.task(first.split(dataset))
    folds = list(folds_of(task, count)) if count else []
    models = [spec.model(device) for spec in batch.values()]
    first.kind.prepare(models, task, progress)
    for fold in folds:
        first.kind.prepare([model.for_fold(task, fold.task) for model in models], fold.task, progress)
    for index, spec in batch.items():
        model = spec.model(device)
        validation = float(validate([model], task, folds, progress)[0]) if folds else None
        scored = fit_and_score(model, task, answers.truth, progress)
        outcome = fingerprint(validation, *scored.best)
        yield index, {"validation_accuracy": validation, **scored.accuracies, "outcome": outcome}


def _evaluate_sent(dataset: Dataset, batch: bytes, folds: int, device: str) -> list[tuple[int, Scores]]:
    import cloudpickle

    return list(_evaluate(dataset, cloudpickle.loads(batch), folds, device))


def _on_cluster(
    address: str, dataset: Dataset, points: Points, folds: int, device: str
) -> Iterator[tuple[int, Scores]]:
    try:
        import cloudpickle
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
        for kind in {spec.kind for spec in points.values() if spec.kind.origin}:  # the workers lack its file
            cloudpickle.register_pickle_by_value(sys.modules[kind.__module__])
        batches = map(cloudpickle.dumps, _batches(points, size))
        futures = [client.submit(_evaluate_sent, shared, batch, folds, device, pure=False) for batch in batches]
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()
