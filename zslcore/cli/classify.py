"""``zsl classify``: photographs or texts and the names of their classes in, a table of answers out."""

import sys
from argparse import Namespace
from functools import partial
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_device, print_note
from zslcore.cli.data import add_reading_arguments, reading_options
from zslcore.cli.fitting import save_run
from zslcore.cli.outputs import TABLE, Writer, add_output, deliver
from zslcore.outputs import RUN_SUFFIXES


def register(subparsers: Any) -> None:
    """Add the command."""
    parser = add_command(subparsers, "classify", _classify)
    add = parser.add_argument
    add("input", metavar="INPUT", help="a folder or zip of photographs, a table with a text column, or a .txt file")
    add("--classes", metavar="NAME,...|FILE", required=True, help="the names, a file with one a line, or a table")
    add("--encoder", metavar="MODEL", help="a name or folder (default: SigLIP for photographs, MiniLM for texts)")
    add("--template", metavar="TEXT", action="append", default=[], help="a sentence with {} for the name; repeatable")
    add("--method", default="refine", help="one that needs no seen class, or FILE.py:Class (default: refine)")
    add("--labels", metavar="FILE", help="a table of sample and class: a few samples to learn from")
    add("--only-unseen", action="store_true", help='every sample is of a listed class: never answer "none of these"')
    add_device(parser)
    add_output(parser, "--save", RUN_SUFFIXES, nargs="?", const="", help="save the run; without FILE, for the app")
    add_output(parser, "--out", required=True, help=f"write each sample's answer to {TABLE}")
    add_reading_arguments(parser)


def _classify(args: Namespace) -> None:
    """Classify photographs or texts from the names of their classes."""
    run = zslcore.classify(
        args.input,
        args.classes,
        encoder=args.encoder,
        templates=args.template,
        method=args.method,
        labels=args.labels,
        only_unseen=args.only_unseen,
        device=args.device,
        **reading_options(args),
    )
    for note in run.training_data()[0].notes:
        print_note(note)
    table = zslcore.experiments.answers(run)

    def write_answers() -> None:
        zslcore.datasets.write_table(table, args.out)
        print(f"Wrote {len(table):,} answers to {args.out}", file=sys.stderr)

    writers: list[Writer] = [write_answers]
    if args.save is not None:
        writers.append(partial(save_run, run, args.save))
    deliver(str(run), writers)
