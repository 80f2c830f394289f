"""Unpacking zip files that may be damaged or hostile."""

import stat
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from zslcore.datasets import limits
from zslcore.datasets.files import AnyPath, existing, hidden, innermost, new_folder, reading
from zslcore.errors import ZslError

_UTF8_FLAG = 0x800


def check_zip(path: Path, most_bytes: int) -> None:
    """Refuse an archive that would unpack to too much. ``zipfile`` never yields more than an entry declares."""
    with reading(path, "a zip file"), zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    limits.within(len(entries), limits.ARCHIVE_FILES, path.name, "files")
    limits.within(size, most_bytes, path.name, "bytes when unpacked")
    if size > max(limits.ARCHIVE_SMALL_BYTES, limits.ARCHIVE_RATIO * path.stat().st_size):
        raise ZslError(f"{path.name} unpacks to over {limits.ARCHIVE_RATIO} times its size; unpack it yourself.")


def _as_typed(entry: zipfile.ZipInfo) -> str:
    """Return an entry's name. macOS and Linux write UTF-8 without saying so, and macOS parts accents from letters."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # otherwise it really is in the format's own code page
            name = name.encode("cp437").decode("utf-8")
    return unicodedata.normalize("NFC", name)


def unzip(path: AnyPath, destination: AnyPath, most_bytes: int | None = None) -> Path:
    """Unpack a zip file into a new folder, and return the folder inside it where the contents begin."""
    path = existing(path)
    check_zip(path, most_bytes or limits.ARCHIVE_BYTES)
    with new_folder(destination) as folder, reading(path, "a zip file"), zipfile.ZipFile(path) as archive:
        wanted: dict[str, zipfile.ZipInfo] = {}
        for entry in archive.infolist():
            entry.filename = _as_typed(entry)
            name = PureWindowsPath(entry.filename)  # understands both kinds of slash
            if name.anchor or ".." in name.parts or stat.S_ISLNK(entry.external_attr >> 16):
                raise ZslError(f"{path.name} holds {entry.filename!r}, which leads out of the archive; remove it.")
            if any(map(hidden, name.parts)):
                continue
            if entry.filename.endswith(("/", "\\")):
                folder.joinpath(*name.parts).mkdir(parents=True, exist_ok=True)  # an empty one can name a class
            elif name.parts:
                entry.filename = name.as_posix()
                if wanted.setdefault(entry.filename, entry) is not entry:
                    raise ZslError(f"{path.name} holds {entry.filename!r} twice; pack it again.")
        archive.extractall(folder, wanted.values())
    return innermost(Path(destination).expanduser().resolve())


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yield ``path`` itself or, for a zip file, a folder with its contents that lasts as long as the block."""
    if path.is_dir() or path.suffix.lower() != ".zip":
        yield path
        return
    with TemporaryDirectory(prefix="zsl-") as scratch:
        yield unzip(path, Path(scratch) / "contents")
