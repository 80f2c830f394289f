"""Checking and writing the files that a user asks for.

``check_output`` refuses a file before any work is done for it, ``writing`` writes it, and ``guarding`` keeps a
command's outputs apart from each other and from every file that the command reads.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import combinations
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from zslcore.errors import ZslError
from zslcore.paths import atomic

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
REPORT_SUFFIXES = (*TABLE_SUFFIXES, ".tex", ".md")
FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
RUN_SUFFIXES = (".zsl", "")

_ANY_WRITE_BIT = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")

#: The running command's outputs, each after the option that names it.
_guarded: ContextVar[Sequence[tuple[str, Path]]] = ContextVar("guarded outputs", default=())


def check_output(target: str | PathLike[str], suffixes: Sequence[str] | None = None) -> Path:
    """Return the path of a file that can be written and has one of the ``suffixes``. A device or pipe needs none."""
    if not str(target) or "\0" in str(target):
        raise ZslError(f"{str(target)!r} is not a file's name; name a file.")
    path = Path(os.path.expanduser(target))  # noqa: PTH111 (unlike Path.expanduser, it takes ~nobody)
    with _as_one_sentence(target):
        if path.is_dir() or str(target).endswith(("/", os.sep)):
            raise ZslError(f"{target} is a folder; name a file.")
        needs_suffix = path.suffix or not is_stream(path)
        if suffixes and needs_suffix and path.suffix.lower() not in suffixes:
            raise ZslError(f"{target} does not name a format that can be written here; end it in {_either(suffixes)}.")
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            _try_folder(path.resolve())
        else:
            if not (mode & _ANY_WRITE_BIT and os.access(path, os.W_OK)):
                raise ZslError(f"{target} is read-only; name another file, or make it writable.")
    return path


def _either(suffixes: Sequence[str]) -> str:
    *others, last = filter(None, suffixes)
    return f"{', '.join(others)} or {last}" if others else last


def _try_folder(path: Path) -> None:
    """Raise an ``OSError`` unless the nearest existing folder above a new file takes files."""
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.stat().st_mode & _ANY_WRITE_BIT:  # the system would let an administrator write regardless
        raise PermissionError(errno.EACCES, "its folder is read-only")
    TemporaryFile(dir=folder).close()


def is_stream(path: Path) -> bool:
    """Say whether a path is a device, a pipe or an open descriptor, none of which can be replaced by a file."""
    return str(path).startswith(_DESCRIPTORS) or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def writing(target: str | PathLike[str], suffixes: Sequence[str] | None = None) -> Iterator[Path]:
    """Yield a temporary path whose contents go to ``target`` only if the block finishes.

    A link stays a link, a device stays a device, and a file that is replaced keeps its permissions.
    """
    path = check_output(target, suffixes)
    with _as_one_sentence(target):
        if _can_be_replaced(path):
            with atomic(path.resolve()) as temporary:
                yield temporary
                if path.exists():
                    shutil.copymode(path, temporary)
        else:
            with TemporaryDirectory(prefix="zsl-") as folder:
                temporary = Path(folder, f"output{path.suffix}")
                yield temporary
                with temporary.open("rb") as source, path.open("ab" if is_stream(path) else "wb") as destination:
                    shutil.copyfileobj(source, destination)


def _can_be_replaced(path: Path) -> bool:
    """Say whether a finished file can be renamed to ``path``, which is safer than writing into it."""
    if not path.exists():
        return True
    has_other_names = path.stat().st_nlink > 1
    return not is_stream(path) and not has_other_names and os.access(path.resolve().parent, os.W_OK)


@contextmanager
def _as_one_sentence(target: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ZslError(f"{target} cannot be written ({error.strerror or error}); name another file.") from error


@contextmanager
def guarding(outputs: Sequence[tuple[str, Path]]) -> Iterator[None]:
    """Refuse outputs that are one file, and make ``check_input`` refuse any of them until the block ends."""
    files = [(option, path) for option, path in outputs if not is_stream(path)]
    for (first, path), (second, other) in combinations(files, 2):
        if _same_file(path, other):
            raise ZslError(f"{first} and {second} both name {path}; give each a file of its own.")
    token = _guarded.set(files)
    try:
        yield
    finally:
        _guarded.reset(token)


def check_input(path: Path) -> None:
    """Refuse to read a file that the running command would then replace. ``files.reading`` calls this."""
    for option, output in _guarded.get():
        if output.exists() and _same_file(path, output):
            raise ZslError(f"{output} is one of the inputs; choose another name for {option}.")


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):  # one of them does not exist yet
        return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))
