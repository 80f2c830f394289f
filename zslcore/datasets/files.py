"""Finding and opening a dataset's files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from uuid import uuid4

from zslcore.datasets.export import is_labels, is_result
from zslcore.errors import Cancelled, ZslError
from zslcore.outputs import check_input

AnyPath = str | PathLike[str]


def existing(path: AnyPath) -> Path:
    """Return the absolute path of a file or folder that must exist."""
    found = Path(path).expanduser().absolute()
    with reading(found, "a path"):
        if not found.exists():
            raise ZslError(f"{path} does not exist; check the path.")
    return found


def hidden(name: str) -> bool:
    """Say whether a file is one that an operating system or a spreadsheet program left behind."""
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def lies_within(path: Path, folder: Path) -> bool:
    """Say whether ``path`` is in ``folder``, also once links are followed.

    A path that is spelled as one outside is never handed to the system, which might wait on a device or a network
    share to answer.
    """
    spelled = Path(os.path.abspath(path))  # noqa: PTH100 (unlike Path.resolve, it touches nothing)
    if "\0" in str(path) or not spelled.is_relative_to(os.path.abspath(folder)):  # noqa: PTH100
        return False
    return Path(os.path.realpath(path)).is_relative_to(folder.resolve())


def innermost(folder: Path) -> Path:
    """Return where a folder's contents begin, past any folders that hold nothing but one other."""
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one sentence. No output may replace what is read so."""
    try:
        check_input(path)
        yield
    except (ZslError, Cancelled):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise ZslError(f"{path.name} cannot be read as {kind} ({reason}); save or copy it again.") from error


@contextmanager
def new_folder(path: AnyPath) -> Iterator[Path]:
    """Yield a temporary folder that becomes ``path`` only if the block finishes. Nothing is overwritten."""
    path = Path(path).expanduser().resolve()
    temporary = path.with_name(f".{uuid4().hex}.partial")
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise ZslError(f"{path} already exists and is not an empty folder; name a new one.")
        temporary.mkdir(parents=True)
        yield temporary
        if path.exists():  # keep the folder itself: it may be someone's working directory
            for entry in list(temporary.iterdir()):
                entry.rename(path / entry.name)
        else:
            temporary.rename(path)
    except OSError as error:
        raise ZslError(f"{path} cannot be written ({error.strerror or error}); name another folder.") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


@dataclass(frozen=True)
class Folder:
    """A dataset's folder. If ``confined``, neither a link nor a path in a table may lead out of it."""

    path: Path
    confined: bool = False

    def allowed(self, path: Path) -> Path:
        """Return ``path``, which the folder's contents led to, if it may be read."""
        if self.confined and not lies_within(path, self.path):
            raise ZslError(f"{path.name} lies outside the folder {self.path.name}; copy it into the folder.")
        return path

    def files(self, *suffixes: str, stem: str = "") -> list[Path]:
        """List the files with these suffixes whose names start with ``stem``, in any letter case.

        Predictions, tables of scores and labels for ``--labels`` that were saved beside such files are passed over.
        """
        with reading(self.path, "a folder"):
            named = [path for path in sorted(self.path.iterdir()) if path.suffix.lower() in suffixes]
            named = [path for path in named if path.name.lower().startswith(stem) and not hidden(path.name)]
            found = [path for path in named if self.allowed(path).is_file()]
        if [path.stem.lower() for path in found] == [stem]:
            return found
        return [path for path in found if not is_result(path) and not is_labels(path)]

    def optional(self, name: str) -> Path | None:
        """Return the file of this name, in any letter case, if the folder has one."""
        found = self.files(Path(name).suffix, stem=name)
        return found[0] if found else None

    def below(self, depth: int = 2) -> list["Folder"]:
        """List the folders inside this one, down to a ``depth``. Links are not followed."""
        with reading(self.path, "a folder"):
            paths = [path for path in sorted(self.path.iterdir()) if not hidden(path.name) and not path.is_symlink()]
            children = [Folder(path, self.confined) for path in paths if path.is_dir()]
        return children + [inner for child in children if depth > 1 for inner in child.below(depth - 1)]

    def file(self, name: AnyPath) -> Path:
        """Return the file that the caller named: one in this folder, or else a path of its own."""
        inside = self.path / name
        with reading(inside, "a path"):
            return self.allowed(inside) if not Path(name).is_absolute() and inside.is_file() else existing(name)
