"""Declaring a command."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any


def add_command(subparsers: Any, name: str, handler: Callable[[Namespace], None]) -> ArgumentParser:
    """Add a command whose help is its handler's docstring, and return its parser."""
    about = handler.__doc__ or ""
    added = subparsers.add_parser(name, help=about[:1].lower() + about[1:].rstrip("."), description=about)
    added.set_defaults(handler=handler)
    return added
