"""Tables in text files, such as CSV."""

import csv
import mmap
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.choices import Reading
from zslcore.datasets.names import key
from zslcore.datasets.readers import plain, titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.datasets.readers.grids import (
    TITLE_ROWS,
    Grid,
    Row,
    Top,
    find_header,
    gather,
    has_title,
    is_number,
    without_blank_columns,
)
from zslcore.errors import ZslError

QUICK_BYTES = 2**20  # from this size on, Arrow parses the numbers
_LONGEST_CELL = 2**24  # a cell may hold a whole vector
_NO_SEPARATOR = "\x1f"  # a control character
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?")


def from_text(path: Path, reading: Reading) -> Grid:
    """Read a text file whose cells are between commas, semicolons, tabs or bars, or in a ``.txt`` file spaces."""
    plain.check_size(path)
    separator = _separator(path, reading)
    top = find_header(path.name, _text_rows(path, reading, separator), reading)
    if path.stat().st_size >= QUICK_BYTES and (grid := _parse_quickly(path, reading, separator, top)):
        return grid
    return gather(path.name, top)


def holds_table(path: Path, reading: Reading, *, by_numbers: bool = True) -> bool:
    """Say whether a ``.txt`` file is a table and not one entry a line: by its header or, if allowed, ``by_numbers``."""
    start = [line.strip() for line in plain.first_lines(path, reading.encoding, 10)]
    if not start or reading.header is not None:
        return True
    if len(header := re.split(r"[,;\t|]", start[0].replace('"', ""))) > 1 and has_title(header, reading):
        return True
    rows = [re.split(r"[,;|\s]+", line) for line in start[-3:]]
    return by_numbers and all(2 * sum(map(is_number, row)) > len(row) for row in rows)


def _separator(path: Path, reading: Reading) -> str:
    """Return the separator that sets a known title apart, or else the one that fits the first lines best."""
    start = [line[:1000].rstrip("\r\n") for line in plain.first_lines(path, reading.encoding, 40)]
    for line in start[:TITLE_ROWS]:
        fitting = [mark for mark in ",;\t|" if mark in line and has_title(line.replace('"', "").split(mark), reading)]
        if len(fitting) == 1:
            return fitting[0]
    if any(key(line.strip('"')) in titles.TEXT for line in start[:4]):  # a lone column of texts, whose commas are prose
        return _NO_SEPARATOR
    if not start or key(start[0].strip('"')) in titles.KNOWN:
        return ","

    import clevercsv

    marks = ",;\t| " if path.suffix.lower() == ".txt" else ",;\t|"  # numpy.savetxt writes spaces
    body = [line.strip(" ") for line in start if not line.startswith("#")] or start
    if not any(mark in line for mark in ",;\t|" for line in body) and any(map(is_number, body[-1].split()[1:])):
        return " "
    dialect = clevercsv.Sniffer().sniff("\n".join(body) + "\n", delimiters=list(marks))
    return (dialect and dialect.delimiter) or ","


def _text_rows(path: Path, reading: Reading, separator: str) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    lines = plain.lines(path, reading.encoding)
    ending = ["\n", "\0"]  # no text holds the last, so a cell that reaches it has swallowed the end of the file
    for number, row in enumerate(csv.reader(chain(lines, ending), delimiter=separator, skipinitialspace=True), 1):
        if row == ["\0"]:
            return
        if row and row[-1].endswith("\0"):
            raise ZslError(
                f"{path.name}, row {number} opens a quotation mark that is never closed; close or remove it."
            )
        yield number, [cell.strip() for cell in row]


def _parse_quickly(path: Path, reading: Reading, separator: str, top: Top) -> Grid | None:
    """Let Arrow parse a large file of plain numbers. Return None if it has anything that needs a closer look."""
    width, start = len(top.header), [row for _, row in top.first_rows]
    if not start or any(len(row) != width for row in start):
        return None
    if any("," in cell and is_number(cell) for row in start for cell in row):  # then 1.234 may mean a thousand
        return None
    answered = {title for kind in ("samples", "classes") for title in reading.answers(kind, top.header)}
    numeric = [
        place not in answered
        and key(title) not in titles.KNOWN
        and all(_PLAIN_NUMBER.fullmatch(row[place]) for row in start)
        for place, title in enumerate(top.header)
    ]
    first_row = top.first_rows[0][0]
    if not any(numeric) or (parsed := _parse_with_arrow(path, reading, separator, first_row, numeric)) is None:
        return None
    columns = [
        cells.to_numpy() if is_numeric else np.strings.strip(np.array(cells.to_pylist(), dtype=TEXT))
        for cells, is_numeric in zip(parsed.columns, numeric, strict=True)
    ]
    blank = np.isnan(columns[numeric.index(True)])
    if blank.any():
        for cells in columns:
            blank &= cells == "" if cells.dtype == TEXT else np.isnan(cells)
        columns = [cells[~blank] for cells in columns]
    return without_blank_columns(top, columns, (np.flatnonzero(~blank) + first_row).tolist())


def _parse_with_arrow(path: Path, reading: Reading, separator: str, first_row: int, numeric: list[bool]) -> Any:
    import pyarrow as pa
    import pyarrow.csv

    data: bytes | mmap.mmap
    if reading.encoding:
        data = b"".join(chunk.encode() for chunk in plain.chunks(path, reading.encoding))
    else:  # Arrow itself refuses what is not UTF-8
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    quoted = data.find(b'"') >= 0
    if quoted and data.find(f'{separator} "'.encode()) >= 0:  # Arrow would keep those quotation marks
        return None
    if len(data) > limits.TABLE_CELLS:
        rows = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) - first_row
        limits.within(int(rows) * len(numeric), limits.TABLE_CELLS, path.name, "cells", "use samples.npz")
    types = {str(place): pa.float64() if is_numeric else pa.string() for place, is_numeric in enumerate(numeric)}
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=first_row - 1, block_size=2**22),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return None
