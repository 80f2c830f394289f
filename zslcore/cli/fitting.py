"""``zsl run``, ``predict``, ``methods`` and ``suggest-k``."""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_device, add_method_files, add_saved_run, method_name, print_note
from zslcore.cli.data import add_dataset_arguments, add_reading_arguments, load_dataset, reading_options
from zslcore.cli.outputs import TABLE, Writer, add_output, deliver
from zslcore.errors import ZslError
from zslcore.outputs import RUN_SUFFIXES
from zslcore.settings import assignments


def register(subparsers: Any) -> None:
    """Add the commands."""

    command = partial(add_command, subparsers)

    run = command("run", _run)
    add_fitting_arguments(run, "refine")
    run.add_argument("--tune", action="store_true", help="choose settings by validation on the seen classes")
    run.add_argument("--vary", metavar="NAME=V1,V2", action="append", default=[], help="what --tune searches instead")
    add_run_outputs(run, "the run")

    predict = command("predict", _predict)
    add_saved_run(predict)
    predict.add_argument(
        "input", metavar="INPUT", help="a table, a NumPy file, a photograph, or a folder or zip of them"
    )
    predict.add_argument("--only-unseen", action="store_true", help="every sample belongs to an unseen class")
    predict.add_argument("--top", metavar="N", type=int, default=3, help="how many guesses to give (default: 3)")
    add_output(predict, "--out", help=f"{TABLE} (default: CSV on standard output)")
    predict.add_argument("--header", choices=("yes", "no"), help="whether a first row such as 1,2,3 holds titles")
    add_reading_arguments(predict)

    methods = command("methods", _methods)
    methods.add_argument("method", metavar="METHOD", nargs="?", help="list this method's settings")
    add_method_files(methods)
    add_dataset_arguments(command("suggest-k", _suggest_k))


def add_fitting_arguments(parser: ArgumentParser, method: str = "") -> None:
    add_dataset_arguments(parser)
    if method:
        parser.add_argument(
            "--method", default=method, help=f"one of zsl methods, or FILE.py:Class (default: {method})"
        )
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
    add_device(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def given_settings(args: Namespace) -> dict[str, Any]:
    """Return the settings, checked so that none of them can be taken for an option of ``run`` or ``sweep``."""
    from zslcore.experiments import declared

    flags = {name: getattr(args, name) for name in ("features", "recipe", "generalized", "seed")}
    settings = assignments(args.set) | {name: value for name, value in flags.items() if value is not None}
    known = {setting.name for method in zslcore.METHODS for setting in declared(method)}
    if unknown := sorted(settings.keys() - known):
        raise ZslError(
            f"There is no setting {unknown[0]!r}; zsl methods {getattr(args, 'method', 'METHOD')} lists them."
        )
    return settings


def varied_values(args: Namespace) -> dict[str, Any]:
    """Return the lists of values that ``--vary`` gives."""
    vary = {name: [v.strip() for v in text.split(",") if v.strip()] for name, text in assignments(args.vary).items()}
    if "method" in vary:
        vary["method"] = [method_name(given) for given in vary["method"]]
    return vary


def add_run_outputs(parser: ArgumentParser, which: str) -> None:
    """Add the options that ``run_writers`` reads. ``which`` is the run, in words."""
    add_output(parser, "--save", RUN_SUFFIXES, nargs="?", const="", help=f"save {which}; without FILE, for the app")
    add_output(parser, "--predictions", help=f"write each test sample's class in {which} to {TABLE}")


def run_writers(result: "zslcore.Run", args: Namespace) -> list[Writer]:
    """Return what writes the files that ``--predictions`` and ``--save`` ask for."""
    writers: list[Writer] = []
    if args.predictions:
        writers.append(lambda: zslcore.datasets.write_table(result.predictions(), args.predictions))
    if args.save is not None:
        writers.append(partial(save_run, result, args.save))
    return writers


def save_run(result: "zslcore.Run", path: str) -> None:
    """Save a run and say where. Without a path it goes among the app's."""
    print(f"Saved the run as {result.save(path or None)}", file=sys.stderr)


def _run(args: Namespace) -> None:
    """Fit one method and score it."""
    if args.vary and not args.tune:
        raise ZslError("--vary says what --tune searches; add --tune, or use zsl sweep.")
    settings, tune = given_settings(args), varied_values(args) or args.tune
    result = zslcore.run(load_dataset(args), args.method, tune=tune, device=args.device, **settings)
    deliver(json.dumps(result.summary()) if args.json else str(result), run_writers(result, args))


def _predict(args: Namespace) -> None:
    """Classify new samples with a saved run."""
    table = zslcore.open_run(args.run, args.device).predict(
        args.input,
        only_unseen=args.only_unseen,
        top=args.top,
        note=print_note,
        header=None if args.header is None else args.header == "yes",
        **reading_options(args),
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
        print(setting)


def _suggest_k(args: Namespace) -> None:
    """Estimate K, the number of classes in the unlabelled pool."""
    print(zslcore.suggest_clusters(load_dataset(args)))
