"""From the rows of a text file or a workbook to a header and columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.choices import ChoiceNeeded, Reading
from zslcore.datasets.export import unguard
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers import titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.errors import ZslError

TITLE_ROWS = 30
_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,]*([eE][+-]?\d+)?%?|(?i:true|false)")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """Titles, a column for each and the rows' numbers. Without a header the titles are made up, and not ``titled``."""

    header: list[str]
    columns: list[np.ndarray]
    rows: Sequence[int]
    titled: bool


@dataclass(frozen=True)
class Top:
    """The top of a table: its titles, the first rows of its body, and the rows that are still to be read."""

    header: list[str]
    titled: bool
    first_rows: list[Row]
    rest: Iterator[Row]


def is_number(cell: str) -> bool:
    """Say whether a cell is a number, in any of the usual spellings."""
    return bool(_NUMBER.fullmatch(cell))


def has_title(row: Sequence[str], reading: Reading) -> bool:
    """Say whether a row is surely a header: it names the class or the text, or has the titles that are expected."""
    keys = {key(cell).lstrip("#") for cell in row}
    expected = keys & reading.expected
    if any(not is_number(title) for title in expected) or (expected and expected == reading.expected):
        return True
    return "class" in keys or "text" in keys or (len(row) == 1 and keys.issubset(titles.TEXT))


def find_header(name: str, rows: Iterable[Row], reading: Reading) -> Top:
    """Pass over titles and empty rows to the header, or to the first row of data if there is no header."""
    filled = ((number, row) for number, row in rows if any(row))
    start = list(islice(filled, TITLE_ROWS))
    if not start:
        raise ZslError(f"{name} is empty; it needs a header row and rows below it.")
    counts = [sum(map(bool, row)) for _, row in start]
    wide = [place for place, count in enumerate(counts) if 2 * count > max(counts)]
    full = [place for place in wide[:4] if has_title(start[place][1], reading)]
    named = [] if full else [place for place, (_, row) in enumerate(start) if "class" in map(key, row)]
    first = (full or named or wide)[0]
    while not (full or named) and start[first][1][0].startswith("#") and _is_comment(start[first:]):
        first += 1
    while not (full or named) and first and _is_sparse_data(start[first - 1][1], start[first][1]):
        first -= 1

    header, body = _without_comment_mark(start[first][1], start[first + 1 :]), start[first + 1 :]
    limits.within(len(header), limits.TABLE_COLUMNS, name, "columns")
    titled = _is_header(name, header, [row for _, row in body], reading) if reading.header is None else reading.header
    if not titled:
        return Top([""] * max(len(row) for _, row in start[first:]), False, start[first:], filled)
    return Top([unguard(title) for title in header], True, body, filled)


def _is_comment(rows: list[Row]) -> bool:
    """Say whether the first row, which begins with #, is a remark and not the header that ``numpy.savetxt`` writes."""
    return len(rows) > 1 and len(_without_comment_mark(rows[0][1], rows[1:])) != len(rows[-1][1])


def _without_comment_mark(row: list[str], body: list[Row]) -> list[str]:
    if row[0] == "#" and body and len(row) == len(body[-1][1]) + 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _is_sparse_data(row: list[str], below: list[str]) -> bool:
    """Say whether a row that is mostly empty is a sample that lacks values, and not a title."""
    return len(row) == len(below) and all(is_number(cell) for cell in row if cell) and any(map(is_number, below))


def _is_header(name: str, row: list[str], body: list[list[str]], reading: Reading) -> bool:
    """Say whether a first row holds titles. It is data if it has numbers where the rows below it have."""
    if has_title(row, reading) or any(key(cell) in titles.KNOWN for cell in row[:1] + row[-1:]):
        return True
    below = [cells for cells in body if len(cells) == len(row)] or [row]
    numeric = [place for place in range(len(row)) if any(is_number(cells[place]) for cells in below)]
    filled = [row[place] for place in numeric if key(row[place]) not in titles.MISSING]
    if not numeric:
        return not any(cell.startswith(("[", "tensor(")) for cell in row)
    if filled and 2 * sum(map(is_number, filled)) <= len(filled):
        return True
    if filled not in ([str(start + step) for step in range(len(filled))] for start in (0, 1)) or len(filled) < 2:
        return False
    # The numbers count up, as the titles of an unnamed data frame do, and as a sample's values could.
    whole_below = all(cells[place].lstrip("-").isdigit() for cells in below for place in numeric)
    if not row[0] or (filled[0] == "0" and not whole_below and not reading.expected):
        return True
    raise ChoiceNeeded(
        f"The first row of {name} ({listed(filled, 3)}) could be titles or a sample; "
        "give the columns names, or for new samples say which with --header yes or --header no.",
        f"Does the first row of {name} ({listed(filled, 3)}) hold titles?",
        "header",
        ("yes", "no"),
    )


def gather(name: str, top: Top) -> Grid:
    """Gather the rows under the header, as text."""
    width = len(top.header)
    numbers, blocks = [], []
    body = (entry for entry in chain(top.first_rows, top.rest) if not _repeats_header(entry[1], top.header))
    while block := list(islice(body, 256)):
        for number, row in block:
            if any(row[width:]):
                raise ZslError(
                    f"{name}, row {number} has more cells than the header's {width}; "
                    "name every column, and put quotes around a cell that holds the separator."
                )
            numbers.append(number)
        limits.within(len(numbers) * width, limits.TABLE_CELLS, name, "cells or more", "use samples.npz")
        blocks.append(np.array([row[:width] + [""] * (width - len(row)) for _, row in block], dtype=TEXT))
    if not blocks:
        raise ZslError(f"{name} has a header but no rows; add some.")
    columns = [np.concatenate([block[:, column] for block in blocks]) for column in range(width)]
    return without_blank_columns(top, columns, numbers)


def _repeats_header(row: list[str], header: list[str]) -> bool:
    """Files that were joined end to end have their header again."""
    return row == header and not any(map(is_number, row))


def without_blank_columns(top: Top, columns: list[np.ndarray], rows: Sequence[int]) -> Grid:
    """Return the grid of those columns that have a title or a cell."""
    kept = [
        place
        for place, (title, cells) in enumerate(zip(top.header, columns, strict=True))
        if title or cells.dtype != TEXT or (cells != "").any()
    ]
    return Grid([top.header[place] for place in kept], [columns[place] for place in kept], rows, top.titled)
