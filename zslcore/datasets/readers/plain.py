"""Text files: their lines, and the lists of names that they hold."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import webencodings

from zslcore.datasets import limits
from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.files import reading
from zslcore.errors import ZslError

#: The encodings that a question offers. Any other can be named too.
ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "windows-1258": "Vietnamese",
    "windows-874": "Thai",
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-kr": "Korean",
    "macintosh": "Western European, from a Mac",
    "utf-16le": "Unicode, two bytes a letter",
    "utf-8": "Unicode",
}
_CHUNK_BYTES = 2**20
_NUMBERED = re.compile(r"(\d{1,9})[.:,;)]?\s+(.+)")


def _codec(name: str) -> webencodings.Encoding:
    """Return the encoding that a browser, or else Python, knows by this name."""
    try:
        if found := webencodings.lookup(name):
            return found
        "a".encode(name)  # refuses the codecs that are not for text
        return webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise ZslError(f"There is no encoding {name!r}; name one such as windows-1252, gbk or shift_jis.") from None


def chunks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's text piece by piece. A byte-order mark names its encoding; otherwise ``encoding``, or UTF-8."""
    with reading(path, "text"), path.open("rb") as file:
        pieces = iter(partial(file.read, _CHUNK_BYTES), b"")
        try:
            for chunk in webencodings.iter_decode(pieces, _codec(encoding or "utf-8"), errors="strict")[0]:
                if "\0" in chunk:  # no text holds this, but UTF-16 that is read as UTF-8 does
                    raise _which_encoding(path, encoding, chunk.encode())
                yield chunk
        except UnicodeDecodeError as error:
            raise _which_encoding(path, encoding, error.object) from None


def _which_encoding(path: Path, tried: str | None, data: bytes) -> ChoiceNeeded:
    """Return the question, with the file's unusual words as each encoding would show them."""
    examples = {}
    for name in ENCODINGS:
        with suppress(UnicodeDecodeError):
            shown = _codec(name).codec_info.incrementaldecoder("strict").decode(data[:_CHUNK_BYTES])
            cells = dict.fromkeys(cell.strip('" ')[:40] for cell in re.split(r"[,;\t\r\n]", shown))
            if "\0" not in shown:
                examples[name] = ", ".join(([cell for cell in cells if not cell.isascii()] or list(cells))[:4])
    return ChoiceNeeded(
        f"{path.name} is not {tried or 'UTF-8'} text; save it as UTF-8, or name its encoding with --encoding, such as "
        "windows-1252 (Western European), windows-1251 (Cyrillic), gbk (Chinese) or shift_jis (Japanese).",
        f"{path.name} is not {tried or 'UTF-8'} text. In which encoding do its names look right?",
        "encoding",
        examples or ENCODINGS,
        examples=examples,
    )


def lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's lines, with their endings."""
    pending: list[str] = []
    for chunk in chunks(path, encoding):
        pending.append(chunk)
        if "\n" in chunk or "\r" in chunk:
            *whole, last = io.StringIO("".join(pending), newline="")
            yield from whole
            pending = [last]  # it may go on in the next chunk
    yield from io.StringIO("".join(pending), newline="")


def first_lines(path: Path, encoding: str | None, count: int) -> list[str]:
    """Return a file's first lines that are not blank, with their endings."""
    return list(islice(filter(str.strip, lines(path, encoding)), count))


def check_size(path: Path) -> None:
    """Refuse a text file that is too large to hold in memory."""
    limits.within(path.stat().st_size, limits.TABLE_BYTES, path.name, "bytes", "save the numbers as samples.npz")


def read_numbered(path: Path, encoding: str | None = None) -> tuple[list[str], list[int] | None]:
    """Return a list with one entry a line and, if every line begins with a number of its own, those numbers."""
    check_size(path)
    entries = [line.strip() for line in lines(path, encoding) if line.strip()]
    matches = [match for entry in entries if (match := _NUMBERED.fullmatch(entry))]
    numbers = [int(match[1]) for match in matches]
    if len(set(numbers)) < len(entries):
        return entries, None
    return [match[2] for match in matches], numbers


def read_names(path: Path, encoding: str | None = None) -> list[str]:
    """Return the names in a file that has one a line, without the numbers that count them from 0 or 1."""
    names, numbers = read_numbered(path, encoding)
    if not numbers or sorted(numbers) == list(range(min(*numbers, 1), min(*numbers, 1) + len(numbers))):
        return names
    return [line.strip() for line in lines(path, encoding) if line.strip()]
