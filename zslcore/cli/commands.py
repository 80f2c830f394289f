"""Declaring a command."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import zslcore


def add_command(subparsers: Any, name: str, handler: Callable[[Namespace], None]) -> ArgumentParser:
    """Add a command whose help is its handler's docstring, and return its parser."""
    about = handler.__doc__ or ""
    added = subparsers.add_parser(name, help=about[:1].lower() + about[1:].rstrip("."), description=about)
    added.set_defaults(handler=handler)
    return added


def add_method_files(parser: ArgumentParser) -> None:
    """Add the option with which a command that fits nothing itself learns of a user's methods."""
    about = "load a method of your own; may be repeated"
    parser.add_argument("--method", dest="files", metavar="FILE.py:Class", action="append", default=[], help=about)


def method_name(given: str) -> str:
    """Return the name of a method as it was typed, loading it first if that was ``FILE.py:Class``."""
    return zslcore.load_method(given).name if ":" in given or given.endswith(".py") else given


def add_device(parser: ArgumentParser) -> None:
    """Add ``--device``."""
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")


def add_saved_run(parser: ArgumentParser) -> None:
    """Add RUN, and the options that opening it takes."""
    parser.add_argument("run", metavar="RUN", help="a file from zsl run --save")
    add_method_files(parser)
    add_device(parser)


def print_note(sentence: str) -> None:
    """Tell the user what was assumed or left out, on standard error."""
    print(f"Note: {sentence}", file=sys.stderr)
