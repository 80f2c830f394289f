"""``zsl sweep`` and ``zsl experiment``."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_method_files, method_name
from zslcore.cli.data import load_dataset
from zslcore.cli.fitting import add_fitting_arguments, add_run_outputs, given_settings, run_writers, varied_values
from zslcore.cli.outputs import TABLE, Writer, add_output, deliver, write_all
from zslcore.errors import ZslError
from zslcore.outputs import FIGURE_SUFFIXES, REPORT_SUFFIXES

_EXPERIMENTS = "methods, generalized, unrelated, word-vectors, clusters, neighbors or distances"


def register(subparsers: Any) -> None:
    """Add the commands."""
    sweep = add_command(subparsers, "sweep", _sweep)
    add_fitting_arguments(sweep, "wdvsc")
    sweep.add_argument(
        "--vary", metavar="NAME=V1,V2", action="append", default=[], help="a setting, or method, to vary"
    )
    sweep.add_argument("--tune", action="store_true", help="also vary what zsl run --tune searches")
    add_run_outputs(sweep, "the run that validation chooses")
    _add_sweep_arguments(sweep, folds=3)

    experiment = add_command(subparsers, "experiment", _experiment)
    experiment.add_argument("name", metavar="NAME", help=_EXPERIMENTS)
    add_fitting_arguments(experiment)
    add_method_files(experiment)
    _add_sweep_arguments(experiment, folds=0)
    experiment.add_argument("--published", action="store_true", help="also show the paper's own figures")


def _add_sweep_arguments(parser: ArgumentParser, folds: int) -> None:
    add = parser.add_argument
    add("more_datasets", metavar="DATASET", nargs="*", default=[], help="more datasets, each with columns of its own")
    add("--repeats", metavar="N", type=int, default=1, help="repeat with N seeds")
    add("--class-splits", metavar="N", type=int, default=0, help="repeat over N random class splits")
    add("--fewer-splits", metavar="METHOD=N,...", action="append", default=[], help="slow methods use only N of them")
    add("--folds", metavar="N", type=int, default=folds, help=f"validation folds (default: {folds})")
    add("--tune-each", action="store_true", help="let validation choose each run's other settings")
    add("--against", metavar="METHOD|NAME=VALUE", help="the row that the others are tested against")
    add("--times", action="store_true", help="add the seconds that a fit takes to the table")
    add("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    add("--no-resume", dest="resume", action="store_false", help="neither take nor keep finished points")
    about = f"write the table as .tex or .md, or to {TABLE}; may be repeated"
    add_output(parser, "--out", REPORT_SUFFIXES, action="append", default=[], help=about)
    add_output(parser, "--points", help=f"write a row for each single run to {TABLE}")
    about = "draw the sweep as .pdf, .svg or .png; may be repeated"
    add_output(parser, "--figure", FIGURE_SUFFIXES, action="append", default=[], help=about)


def _datasets(args: Namespace) -> list["zslcore.Dataset"]:
    names = [args.dataset, *args.more_datasets]
    return [load_dataset(Namespace(**vars(args) | {"dataset": name})) for name in names]


def _options(args: Namespace) -> dict[str, Any]:
    """Return the arguments that ``sweep`` and ``experiment`` share."""
    fewer = {}
    for pair in ",".join(args.fewer_splits).split(","):
        name, _, count = pair.rpartition("=")
        if name and count.strip().isdecimal():
            fewer[method_name(name.strip())] = int(count)
        elif pair.strip():
            raise ZslError(f"--fewer-splits takes METHOD=N, such as sync=3, not {pair!r}.")
    names = ("repeats", "class_splits", "folds", "times", "scheduler", "resume", "device")
    options = {name: getattr(args, name) for name in names} | {"fewer_splits": fewer, "tune": args.tune_each}
    return options | {"against": args.against and method_name(args.against)} | given_settings(args)


def _report(
    work: Callable[[], "zslcore.Sweep"], args: Namespace, more: Callable[["zslcore.Sweep"], object] | None = None
) -> None:
    """Run a sweep, and print and write its finished points even if others failed. ``more`` writes further files."""
    from zslcore.experiments import Unfinished

    stopped = None
    try:
        result = work()
    except Unfinished as error:
        result, stopped = error.sweep, error
    if stopped and not result.rows:
        raise stopped
    writers: list[Writer] = [partial(result.save, path) for path in args.out]
    if args.points:
        writers.append(lambda: zslcore.datasets.write_table(result.points, args.points))
    writers += [partial(_draw, result, path) for path in args.figure]
    if more and not stopped:
        writers.append(partial(more, result))
    deliver(_as_json(result) if args.json else str(result), writers)
    if stopped:
        raise stopped


def _as_json(result: "zslcore.Sweep") -> str:
    from zslcore.experiments.sweeps.layout import of_sweep

    table = json.loads(result.table.to_json(orient="records"))
    notes = [*of_sweep(result).notes, *result.remarks]
    return json.dumps({"table": table, "chosen": result.best, "notes": notes, "command": result.command})


def _draw(result: "zslcore.Sweep", path: str) -> None:
    zslcore.plots.save_figure(zslcore.plots.sweep_figure(result), path)


def _sweep(args: Namespace) -> None:
    """Run every combination of some settings or methods on some datasets, with validation beside test accuracy."""
    from zslcore.experiments import Spec, run_spec
    from zslcore.experiments.validation import tuning_values

    vary, keep = varied_values(args), args.save is not None or args.predictions
    options = _options(args)
    if keep and (not args.folds or args.class_splits or "class_split" in vary or args.more_datasets):
        raise ZslError(
            "--save and --predictions need one chosen run, so they need validation folds, one dataset and one split."
        )
    if args.tune and "method" in vary:  # each method has its own settings to search
        options["tune"] = True
    elif args.tune:
        settings = given_settings(args)
        vary = tuning_values(Spec.of({}, args.method, settings).model("cpu"), settings) | vary
    datasets = _datasets(args)

    def keep_chosen(result: "zslcore.Sweep") -> None:
        if result.chosen.empty:
            raise ZslError("Validation chose nothing, so there is no run to save; use zsl run.")
        write_all(run_writers(run_spec(result.specs[result.chosen.index[0]], datasets[0], args.device), args))

    _report(lambda: zslcore.sweep(datasets, args.method, vary, **options), args, keep_chosen if keep else None)


def _experiment(args: Namespace) -> None:
    """Repeat one of the papers' experiments on some datasets."""
    from zslcore.experiments.sweeps.published import as_layout
    from zslcore.experiments.tables.text import as_text

    _report(lambda: zslcore.experiment(args.name, _datasets(args), **_options(args)), args)
    if args.published and not args.json:
        tables = [as_text(as_layout(table)) for table in zslcore.EXPERIMENTS[args.name].figures]
        print("\nAs published, on other features and not rerun here:\n")
        print("\n\n".join(tables) or "The paper gives no figures.")
