"""``zsl diagnose``."""

from argparse import Namespace
from typing import Any

import zslcore
from zslcore.cli.commands import add_command, add_saved_run


def register(subparsers: Any) -> None:
    """Add the command."""
    parser = add_command(subparsers, "diagnose", _diagnose)
    add_saved_run(parser)
    parser.add_argument("--class", dest="name", metavar="NAME", help="explain this unseen class")
    parser.add_argument("--top", metavar="N", type=int, default=10, help="how many rows to list (default: 10)")


def _diagnose(args: Namespace) -> None:
    """Say where a saved run loses accuracy, on which classes, and what to try."""
    if args.top < 1:
        raise zslcore.ZslError(f"--top must be 1 or more, not {args.top}.")
    print(zslcore.diagnose(zslcore.open_run(args.run, args.device)).report(args.name, args.top))
