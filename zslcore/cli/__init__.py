"""The ``zsl`` command. Its modules import the heavy libraries only inside a command, so that help is immediate."""

import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from zslcore import __version__
from zslcore.cli import app, classify, data, diagnose, fitting, labelling, sweeping
from zslcore.cli.commands import method_name
from zslcore.cli.outputs import checked_outputs
from zslcore.errors import ZslError


def parser() -> ArgumentParser:
    """Return the parser of every command."""
    top = ArgumentParser(prog="zsl", description="A workbench for zero-shot learning.")
    top.add_argument("--version", action="version", version=f"zslcore {__version__}")
    commands = top.add_subparsers(metavar="COMMAND", required=True)
    for module in (app, classify, fitting, labelling, sweeping, diagnose, data):
        module.register(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A problem that the user can fix is one sentence on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would otherwise refuse most class names
        sys.stdout.reconfigure(encoding="utf-8")
    args = parser().parse_args(arguments)
    try:
        for given in getattr(args, "files", ()):
            method_name(given)
        if getattr(args, "method", None):
            args.method = method_name(args.method)
        with checked_outputs(args):
            args.handler(args)
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        return 0
    except (ZslError, OSError) as error:
        print(f"zsl: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("zsl: Stopped.", file=sys.stderr)
        return 130
    return 0
