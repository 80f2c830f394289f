"""``zsl run``, ``sweep``, ``experiment``, ``predict`` and ``methods``."""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zslcore
from zslcore.cli.commands import add_command
from zslcore.cli.data import add_dataset_arguments, load_dataset
from zslcore.errors import ZslError
from zslcore.paths import atomic
from zslcore.settings import assignments

if TYPE_CHECKING:
    from zslcore.experiments import Sweep

_EXPERIMENTS = "methods, generalized, unrelated, word-vectors, clusters, neighbors or distances"
_TABLE = "a .csv, .tsv, .xlsx or .parquet file"


def register(subparsers: Any) -> None:
    """Add the commands."""

    command = partial(add_command, subparsers)

    run = command("run", _run)
    _add_fitting_arguments(run)
    run.add_argument("--tune", action="store_true", help="choose settings by validation on the seen classes")
    run.add_argument("--vary", metavar="NAME=V1,V2", action="append", default=[], help="what --tune searches instead")
    run.add_argument("--save", metavar="FILE", nargs="?", const="", help="save the run; without FILE, for the app")
    run.add_argument("--predictions", metavar="FILE", help=f"write each test sample's class to {_TABLE}")

    sweep = command("sweep", _sweep)
    _add_fitting_arguments(sweep)
    sweep.add_argument(
        "--vary", metavar="NAME=V1,V2", action="append", default=[], help="a setting, or method, to vary"
    )
    sweep.add_argument("--tune", action="store_true", help="also vary what zsl run --tune searches")
    sweep.add_argument("--save", metavar="FILE", nargs="?", const="", help="save the run that validation chooses")
    sweep.add_argument("--predictions", metavar="FILE", help="write that run's predictions")
    _add_sweep_arguments(sweep, folds=3)

    experiment = command("experiment", _experiment)
    experiment.add_argument("name", metavar="NAME", help=_EXPERIMENTS)
    _add_fitting_arguments(experiment, method=False)
    _add_sweep_arguments(experiment, folds=0)
    experiment.add_argument("--published", action="store_true", help="also show the paper's own figures")

    predict = command("predict", _predict)
    predict.add_argument("run", metavar="RUN", help="a file from zsl run --save")
    predict.add_argument(
        "input", metavar="INPUT", help="a table, a NumPy file, a photograph, or a folder or zip of them"
    )
    predict.add_argument("--only-unseen", action="store_true", help="every sample belongs to an unseen class")
    predict.add_argument("--top", metavar="N", type=int, default=3, help="how many guesses to give (default: 3)")
    predict.add_argument("--device", default="auto", help="auto, cpu or cuda")
    predict.add_argument("--out", metavar="FILE", help=f"{_TABLE} (default: CSV on standard output)")

    command("methods", _methods).add_argument("method", metavar="METHOD", nargs="?", help="list this method's settings")
    add_dataset_arguments(command("suggest-k", _suggest_k))


def _add_fitting_arguments(parser: ArgumentParser, method: bool = True) -> None:
    add_dataset_arguments(parser)
    if method:
        parser.add_argument("--method", default="wdvsc", help="see zsl methods (default: wdvsc)")
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help="see zsl methods METHOD")
    parser.add_argument("--features", metavar="whitened|l2", help="the feature space (default: whitened)")
    parser.add_argument("--recipe", metavar="fast|paper", help="tuned or published defaults (default: fast)")
    among = parser.add_mutually_exclusive_group()
    among.add_argument("--generalized", action="store_const", const=True, help="classify among all classes")
    among.add_argument(
        "--only-unseen",
        dest="generalized",
        action="store_const",
        const=False,
        help="the pool holds only unseen classes",
    )
    parser.add_argument("--seed", metavar="N", help="seeds the method (default: 0)")
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def _add_sweep_arguments(parser: ArgumentParser, folds: int) -> None:
    parser.add_argument("--repeats", metavar="N", type=int, default=1, help="repeat with N seeds")
    parser.add_argument("--class-splits", metavar="N", type=int, default=0, help="repeat over N random class splits")
    parser.add_argument("--folds", metavar="N", type=int, default=folds, help=f"validation folds (default: {folds})")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    parser.add_argument("--out", metavar="FILE", help=f"write the table to {_TABLE}, or as LaTeX to a .tex")


def _settings(args: Namespace) -> dict[str, Any]:
    """Return the settings, checked so that none of them can be taken for an option of ``run`` or ``sweep``."""
    from zslcore.experiments import declared

    flags = {name: getattr(args, name) for name in ("features", "recipe", "generalized", "seed")}
    settings = assignments(args.set) | {name: value for name, value in flags.items() if value is not None}
    known = {setting.name for method in zslcore.METHODS for setting in declared(method)}
    for name in settings.keys() - known:
        raise ZslError(f"There is no setting {name!r}; zsl methods {getattr(args, 'method', 'METHOD')} lists them.")
    return settings


def _vary(args: Namespace) -> dict[str, Any]:
    return {name: [v for v in values.split(",") if v.strip()] for name, values in assignments(args.vary).items()}


def _check_outputs(args: Namespace) -> None:
    """Refuse a file that must not be written before the work is done, not after."""
    from zslcore.experiments.store import check_target

    for name in ("out", "predictions"):
        if target := getattr(args, name, None):
            if Path(target).is_dir():
                raise ZslError(f"{target} is a folder; give --{name} a file's name.")
            inputs = [getattr(args, option, None) for option in ("input", "class_vectors", "splits", "features_file")]
            if folder := getattr(args, "dataset", None):
                inputs += [*Path(folder).glob("classes.*"), *Path(folder).glob("samples*")]
            if Path(target).exists() and any(
                path and Path(path).exists() and Path(target).samefile(path) for path in inputs
            ):
                raise ZslError(f"{target} is one of the inputs; choose another name for --{name}.")
    if getattr(args, "save", None):
        check_target(args.save)


def _store(result: "zslcore.Run", args: Namespace) -> None:
    if args.predictions:
        zslcore.datasets.write_table(result.predictions(), args.predictions)
    if args.save is not None:
        print(f"Saved the run as {result.save(args.save or None)}", file=sys.stderr)


def _run(args: Namespace) -> None:
    """Fit one method and score it."""
    _check_outputs(args)
    if args.vary and not args.tune:
        raise ZslError("--vary says what --tune searches; add --tune, or use zsl sweep.")
    settings, tune = _settings(args), _vary(args) or args.tune
    result = zslcore.run(load_dataset(args), args.method, tune=tune, device=args.device, **settings)
    _store(result, args)
    print(json.dumps(result.summary()) if args.json else result)


def _sweep_options(args: Namespace) -> dict[str, Any]:
    names = ("repeats", "class_splits", "folds", "scheduler", "device")
    return {name: getattr(args, name) for name in names} | _settings(args)


def _report(result: "Sweep", args: Namespace) -> None:
    if args.out and Path(args.out).suffix.lower() == ".tex":
        with atomic(Path(args.out).expanduser()) as temporary:
            temporary.write_text(zslcore.experiments.to_latex(result.table, result.varied), encoding="utf-8")
    elif args.out:
        zslcore.datasets.write_table(result.table, args.out)
    table = json.loads(result.table.to_json(orient="records"))
    print(json.dumps({"table": table, "chosen": result.best}) if args.json else result)


def _sweep(args: Namespace) -> None:
    """Run every combination of some settings, with validation beside test accuracy."""
    from zslcore.experiments.configuration import Configuration
    from zslcore.experiments.validation import tuning_values

    _check_outputs(args)
    settings, vary, keep = _settings(args), _vary(args), args.save is not None or args.predictions
    if keep and (not args.folds or args.class_splits or "class_split" in vary):
        raise ZslError(
            "--save and --predictions need one chosen run, so they need validation folds and one class split."
        )
    if args.tune:
        vary = tuning_values(Configuration.of(args.method, settings).model("cpu"), settings) | vary
    dataset = load_dataset(args)
    result = zslcore.sweep(dataset, args.method, vary, **_sweep_options(args))
    _report(result, args)
    if keep:
        method, chosen = result.configuration(result.chosen.index[0])
        _store(zslcore.run(dataset, method, device=args.device, **chosen), args)


def _experiment(args: Namespace) -> None:
    """Repeat one of the papers' experiments on a dataset."""
    _check_outputs(args)
    _report(zslcore.experiment(args.name, load_dataset(args), **_sweep_options(args)), args)
    if args.published and not args.json:
        figures = zslcore.EXPERIMENTS[args.name].published()
        print("\nAs published, on other features and not rerun here:")
        print("The paper gives no figures." if figures.empty else figures.to_string(index=False))


def _predict(args: Namespace) -> None:
    """Classify new samples with a saved run."""
    _check_outputs(args)
    table = zslcore.open_run(args.run, args.device).predict(
        args.input,
        only_unseen=args.only_unseen,
        top=args.top,
        note=lambda text: print(f"Note: {text}", file=sys.stderr),
    )
    zslcore.datasets.write_table(table, args.out or sys.stdout)


def _methods(args: Namespace) -> None:
    """List the methods, or one method's settings."""
    from zslcore.experiments import declared

    if args.method is None:
        for name, method in zslcore.METHODS.items():
            print(f"{name:12} {method.title:22} {'transductive' if method.transductive else 'inductive'}")
        return
    for setting in declared(args.method):
        default = "automatic" if setting.default is None else str(setting.default).lower()
        paper = "" if setting.paper is None else f"; {str(setting.paper).lower()} in the paper's recipe"
        symbol = f" ({setting.symbol})" if setting.symbol else ""
        print(f"{setting.name}{symbol}: {setting.allowed}; default {default}{paper}\n    {setting.help}")


def _suggest_k(args: Namespace) -> None:
    """Estimate K, the number of classes in the unlabelled pool."""
    print(zslcore.suggest_clusters(load_dataset(args)))
