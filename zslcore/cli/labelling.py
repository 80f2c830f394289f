"""``zsl suggest-labels`` and ``zsl add-class``."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_saved_run
from zslcore.cli.data import add_reading_arguments, load_dataset, reading_options
from zslcore.cli.fitting import add_fitting_arguments, given_settings, run_writers
from zslcore.cli.outputs import TABLE, add_output, deliver
from zslcore.outputs import RUN_SUFFIXES


def register(subparsers: Any) -> None:
    """Add the commands."""
    suggest = add_command(subparsers, "suggest-labels", _suggest_labels)
    add_fitting_arguments(suggest, "refine")
    suggest.add_argument("--count", metavar="N", type=int, required=True, help="how many samples to name")
    add_output(suggest, "--out", help=f"{TABLE} (default: CSV on standard output)")

    add = add_command(subparsers, "add-class", _add_class)
    add_saved_run(add)
    add.add_argument("name", metavar="NAME", help="the new class")
    add.add_argument("--description", metavar="TEXT", default="", help="words to encode after the name")
    add.add_argument("--class-vectors", metavar="FILE", help="a table of classes that holds its attributes")
    add.add_argument("--samples", metavar="INPUT", help="samples of it, in any form that zsl predict takes")
    add_reading_arguments(add)
    add_output(add, "--save", RUN_SUFFIXES, required=True, help="the new run's file")
    add_output(add, "--predictions", help=f"write the pool's new answers to {TABLE}")


def _suggest_labels(args: Namespace) -> None:
    """Name the samples of a dataset, or of a saved run, whose labels would help most."""
    table = zslcore.suggest_labels(_fitted(args), args.count)
    if args.json:
        print(table.to_json(orient="records"))
    if args.out or not args.json:
        zslcore.datasets.write_table(table, args.out or sys.stdout)
    if args.out:
        print(f"Fill in the column 'class' of {args.out}, and give the file to --labels.", file=sys.stderr)


def _fitted(args: Namespace) -> "zslcore.Run":
    path = Path(args.dataset)
    if not (path.is_file() and path.suffix.lower() in RUN_SUFFIXES):
        return zslcore.run(load_dataset(args), args.method, device=args.device, **given_settings(args))
    if args.labels or given_settings(args):
        raise zslcore.ZslError(f"{path.name} is already fitted; give labels and settings to the command that saves it.")
    return zslcore.open_run(path, args.device)


def _add_class(args: Namespace) -> None:
    """Add a class to a saved run, by its name, its attributes or some samples."""
    from zslcore.datasets.choices import Reading
    from zslcore.datasets.files import existing
    from zslcore.datasets.readers.classes import read_classes, vectors_for
    from zslcore.datasets.readers.tables import read_table

    run, vector = zslcore.open_run(args.run, args.device), None
    if args.class_vectors:
        table = read_classes(read_table(existing(args.class_vectors), Reading.of(**reading_options(args))))
        vector = dict(zip(table.attributes, vectors_for((args.name,), None, table)[0], strict=True))
    reading = reading_options(args) if args.samples else {}
    run = run.with_class(args.name, vector, description=args.description, samples=args.samples, **reading)
    found = (run.predicted == len(run.classes) - 1).sum()
    deliver(f"{found:,} samples of the pool are now {args.name!r}.", run_writers(run, args))
