"""``zsl sweep`` and ``zsl experiment``."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_method_files
from zslcore.cli.data import load_dataset
from zslcore.cli.fitting import add_fitting_arguments, add_run_outputs, given_settings, run_writers, varied_values
from zslcore.cli.outputs import TABLE, add_output, deliver
from zslcore.errors import ZslError
from zslcore.outputs import TABLE_SUFFIXES, writing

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
    parser.add_argument("--repeats", metavar="N", type=int, default=1, help="repeat with N seeds")
    parser.add_argument("--class-splits", metavar="N", type=int, default=0, help="repeat over N random class splits")
    parser.add_argument("--folds", metavar="N", type=int, default=folds, help=f"validation folds (default: {folds})")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    add_output(parser, "--out", (*TABLE_SUFFIXES, ".tex"), help=f"write the table to {TABLE}, or as LaTeX to a .tex")


def _sweep_options(args: Namespace) -> dict[str, Any]:
    names = ("repeats", "class_splits", "folds", "scheduler", "device")
    return {name: getattr(args, name) for name in names} | given_settings(args)


def _write(result: "zslcore.Sweep", args: Namespace) -> None:
    if args.out and Path(args.out).suffix.lower() == ".tex":
        with writing(args.out) as temporary:
            temporary.write_text(zslcore.experiments.to_latex(result.table, result.varied), encoding="utf-8")
    elif args.out:
        zslcore.datasets.write_table(result.table, args.out)


def _report(result: "zslcore.Sweep", args: Namespace) -> None:
    table = json.loads(result.table.to_json(orient="records"))
    deliver(
        json.dumps({"table": table, "chosen": result.best}) if args.json else str(result),
        [lambda: _write(result, args)],
    )


def _sweep(args: Namespace) -> None:
    """Run every combination of some settings, with validation beside test accuracy."""
    from zslcore.experiments import Spec, run_spec
    from zslcore.experiments.validation import tuning_values

    vary, settings, keep = varied_values(args), given_settings(args), args.save is not None or args.predictions
    if keep and (not args.folds or args.class_splits or "class_split" in vary):
        raise ZslError(
            "--save and --predictions need one chosen run, so they need validation folds and one class split."
        )
    if args.tune:
        vary = tuning_values(Spec.of({}, args.method, settings).model("cpu"), settings) | vary
    dataset = load_dataset(args)
    result = zslcore.sweep(dataset, args.method, vary, **_sweep_options(args))
    _report(result, args)
    if keep:
        for write in run_writers(run_spec(result.specs[result.chosen.index[0]], dataset, args.device), args):
            write()


def _experiment(args: Namespace) -> None:
    """Repeat one of the papers' experiments on a dataset."""
    _report(zslcore.experiment(args.name, load_dataset(args), **_sweep_options(args)), args)
    if args.published and not args.json:
        figures = zslcore.EXPERIMENTS[args.name].published()
        print("\nAs published, on other features and not rerun here:")
        print("The paper gives no figures." if figures.empty else figures.to_string(index=False))
