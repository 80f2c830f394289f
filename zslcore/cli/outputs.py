"""The files that commands write: declaring them, checking them before any work, and delivering them."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zslcore.errors import ZslError
from zslcore.outputs import RUN_SUFFIXES, TABLE_SUFFIXES, check_input, check_output, guarding

TABLE = "a .csv, .tsv, .xlsx or .parquet file"

Writer = Callable[[], object]


@dataclass(frozen=True)
class _Output:
    """An option that names a file to write, and the suffixes that the file may have."""

    option: str
    attribute: str
    suffixes: Sequence[str]


def add_output(parser: ArgumentParser, option: str, suffixes: Sequence[str] = TABLE_SUFFIXES, **more: Any) -> None:
    """Add an option that names a file to write, which ``checked_outputs`` checks. ``more`` is for ``add_argument``."""
    action = parser.add_argument(option, metavar="FILE", **more)
    parser.set_defaults(outputs=[*(parser.get_default("outputs") or ()), _Output(option, action.dest, suffixes)])


@contextmanager
def checked_outputs(args: Namespace) -> Iterator[None]:
    """Refuse a command's outputs before it starts, and any of them that it turns out to read."""
    others = dict(vars(args))
    named: list[tuple[str, Path]] = []
    for output in others.pop("outputs", ()):
        for target in _words(others.pop(output.attribute)):
            named.append((output.option, _checked(target, output.suffixes)))
    with guarding(named):
        if named:
            for value in others.values():
                for word in _words(value):
                    _keep_safe(Path(word), named)
        yield


def _words(value: Any) -> list[str]:
    """Return what was typed for an option, which may have been repeated or left out."""
    return [word for word in (value if isinstance(value, list) else [value]) if word and isinstance(word, str)]


def _checked(target: str, suffixes: Sequence[str]) -> Path:
    if suffixes == RUN_SUFFIXES:
        from zslcore.experiments.store import check_target

        return check_target(target)
    path = check_output(target, suffixes)
    if path.is_file() and _holds_labels(path):
        raise ZslError(f"{target} holds labels that someone has filled in; choose another name.")
    return path


def _holds_labels(path: Path) -> bool:
    from zslcore.datasets.export import is_labels
    from zslcore.datasets.readers.tables import read_table

    return is_labels(path) and any(read_table(path).named("class") or ())


def _keep_safe(given: Path, outputs: Iterable[tuple[str, Path]]) -> None:
    """Refuse an output that would replace an argument, or a table of data in a folder that is an argument."""
    from zslcore.datasets.export import is_labels, is_result

    check_input(given)
    if not os.path.isdir(given):  # noqa: PTH112 (unlike Path.is_dir, it takes any name)
        return
    for option, path in outputs:
        is_table = path.suffix.lower() in TABLE_SUFFIXES and path.is_file() and path.stat().st_size > 0
        if is_table and given.samefile(path.resolve().parent) and not (is_result(path) or is_labels(path)):
            raise ZslError(f"{path} is one of the inputs, or data beside them; choose another name for {option}.")


def write_all(writers: Iterable[Writer]) -> None:
    """Write a command's files. One that fails does not keep the others from being written."""
    failures = []
    for write in writers:
        try:
            write()
        except ZslError as error:
            failures.append(str(error))
    if failures:
        raise ZslError(" ".join(failures))


def deliver(text: str, writers: Iterable[Writer]) -> None:
    """Write a command's files, and print its result whatever becomes of them."""
    try:
        write_all(writers)
    finally:
        print(text)
