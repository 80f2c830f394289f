"""Reading a table from text, a workbook, Parquet or a data frame, with every cell as it was typed."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.export import unguard
from zslcore.datasets.files import reading
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers.archives import check_zip
from zslcore.datasets.readers.arrays import text, texts
from zslcore.errors import ZslError

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
NAME_COLUMNS = ("sample", "name", "id", "sample id", "image id", "file", "file name")
TEXT = np.dtypes.StringDType()
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp1253", "cp932")
_TITLE_ROWS = 30
_Rows = Iterable[tuple[int, list[str]]]


@dataclass
class Table:
    """Named columns, each of text or of numbers. ``rows`` are the row numbers that a spreadsheet would show."""

    name: str
    header: list[str]
    columns: list[np.ndarray]
    rows: Sequence[int]
    guarded: bool = False  # whether it is a file that ``write_table`` may have written
    places: Sequence[str] = ()  # what to call the rows, if they are not rows of a file
    taken: set[int] = field(default_factory=set)

    def at(self, row: int, column: int | None = None) -> str:
        """Say where a row or a cell is."""
        where = self.places[row] if self.places else f"{self.name}, row {self.rows[row]}"
        return where if column is None else f"{where}, column {self.header[column] or column + 1!r}"

    def take(self, *names: str) -> list[str] | None:
        """Return the text of the first of these columns that exists, which then is no longer a column of numbers."""
        for name in names:
            found = [column for column, title in enumerate(self.header) if key(title) == key(name)]
            if len(found) > 1:
                raise ZslError(f"{self.name} has {len(found)} columns named {name!r}; keep one.")
            for column in found:
                self.taken.add(column)
                cells = texts(self.columns[column], name)
                return [unguard(cell) for cell in cells] if self.guarded else cells
        return None

    def require(self, name: str) -> list[str]:
        """Return the text of a column that must exist."""
        cells = self.take(name)
        if cells is None:
            found = listed(repr(title[:40]) for title in self.header)
            raise ZslError(f"{self.name} has no column named {name!r}, only {found}; add or rename one.")
        return cells

    def choices(self, name: str, allowed: Sequence[str]) -> list[str] | None:
        """Return a column whose cells are among ``allowed`` or empty, in lower case; None if it says nothing."""
        cells = self.take(name)
        for row, cell in enumerate(cells or ()):
            if cell and cell.lower() not in allowed:
                raise ZslError(f"{self.at(row)}: the {name} is {cell!r}; write {' or '.join(allowed)}.")
        return [cell.lower() for cell in cells] if cells and any(cells) else None


def open_text(path: Path) -> TextIO:
    """Open a text file in whatever encoding it has."""
    import chardet

    limits.within(path.stat().st_size, limits.TABLE_BYTES, path.name, "bytes", "save the numbers as samples.npz")
    data = path.read_bytes()
    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, include_encodings=_ENCODINGS)
    return path.open(encoding=found["encoding"] or "utf-8", newline="")


def read_table(path: Path) -> Table:
    """Read a ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet`` file."""
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".txt"):
        raise ZslError(f"{path.name} is not a table; save it as {' or '.join(SUFFIXES)}.")
    with reading(path, "a table"):
        if suffix == ".parquet":
            return _from_parquet(path)
        return _from_rows(path.name, _workbook_rows(path) if suffix == ".xlsx" else _text_rows(path))


def from_frame(frame: "pd.DataFrame", name: str) -> Table:
    """Return a data frame as a table. Its index counts as a column if it has a name."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise ZslError(f"{name} is empty; it needs columns and rows.")
    arrays = (frame.iloc[:, column].to_numpy() for column in range(frame.shape[1]))
    columns = [array if array.dtype.kind in "biuf" else np.array(texts(array, name), dtype=TEXT) for array in arrays]
    return Table(name, [text(title) for title in frame.columns], columns, range(1, len(frame) + 1))


def _from_parquet(path: Path) -> Table:
    import pandas as pd
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    cells = sum(group.column(column).num_values for group in groups for column in range(group.num_columns))
    limits.within(cells, limits.TABLE_CELLS, path.name, "cells", "save the numbers as samples.npz")
    limits.within(sum(group.total_byte_size for group in groups), limits.TABLE_BYTES, path.name, "bytes")
    frame = pq.read_table(path).to_pandas()
    for title in [title for title in frame if len(frame) and isinstance(frame[title].iloc[0], np.ndarray)]:
        spread = pd.DataFrame(np.stack(frame.pop(title).tolist()), index=frame.index)  # a column of whole vectors
        frame = pd.concat([frame, spread.add_prefix(f"{title} ")], axis=1)
    return replace(from_frame(frame.rename(columns=lambda title: unguard(str(title))), path.name), guarded=True)


def _text_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    import clevercsv

    with open_text(path) as file:
        start = "".join(line[:4000].rstrip("\r\n") + "\n" for line in islice(filter(str.strip, file), 40))
        if not start:
            return
        separators = ",;\t| " if path.suffix.lower() == ".txt" else ",;\t|"  # numpy.savetxt writes spaces
        dialect = clevercsv.Sniffer().sniff(start, delimiters=list(separators))
        file.seek(0)
        rows = csv.reader(file, delimiter=(dialect and dialect.delimiter) or ",", skipinitialspace=True)
        for number, row in enumerate(rows, 1):
            yield number, [cell.strip() for cell in row]


def _workbook_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows of the sheet that has a ``class`` column, or else of the first."""
    import openpyxl

    check_zip(path, limits.TABLE_BYTES)
    with path.open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        fitting = []
        for sheet in sheets:
            sheet.reset_dimensions()
            if any(_names_classes(map(text, row)) for row in islice(sheet.values, _TITLE_ROWS)):
                fitting.append(sheet)
        if len(fitting) > 1:
            raise ZslError(f"{path.name} has a table on each of {listed(s.title for s in fitting)}; keep one sheet.")
        for number, row in enumerate((fitting or sheets)[0].values, 1):
            yield number, [text(cell) for cell in row]


def _names_classes(row: Iterable[str]) -> bool:
    return any(key(cell) == "class" for cell in row)


def _from_rows(name: str, rows: _Rows) -> Table:
    """Skip titles and empty rows, and gather the rest under the header."""
    filled = ((number, row) for number, row in rows if any(row))
    start = list(islice(filled, _TITLE_ROWS))
    if not start:
        raise ZslError(f"{name} is empty; it needs a header row and rows below it.")
    counts = [sum(map(bool, row)) for _, row in start]
    wide = next(position for position, count in enumerate(counts) if 2 * count > max(counts))
    first = next((position for position, (_, row) in enumerate(start) if _names_classes(row)), wide)
    header = [unguard(title) for title in start[first][1]]
    limits.within(len(header), limits.TABLE_COLUMNS, name, "columns")
    if _is_data(header):
        header, first = [f"column {number + 1}" for number in range(len(header))], first - 1

    numbers, blocks = [], []
    body = chain(start[first + 1 :], filled)
    while block := list(islice(body, 256)):
        for number, row in block:
            if any(row[len(header) :]):
                raise ZslError(
                    f"{name}, row {number} has more cells than the header's {len(header)}; "
                    "name every column, and put quotes around a cell that holds the separator."
                )
            numbers.append(number)
        limits.within(len(numbers) * len(header), limits.TABLE_CELLS, name, "cells or more", "use samples.npz")
        blocks.append(np.array([row[: len(header)] + [""] * (len(header) - len(row)) for _, row in block], dtype=TEXT))
    if not blocks:
        raise ZslError(f"{name} has a header but no rows; add some.")
    columns = [np.concatenate([block[:, column] for block in blocks]) for column in range(len(header))]
    kept = [column for column, title in enumerate(header) if title or (columns[column] != "").any()]
    return Table(name, [header[column] for column in kept], [columns[column] for column in kept], numbers, guarded=True)


def _is_data(row: list[str]) -> bool:
    """Say whether a first row is a sample: numbers, perhaps after its name, but not pandas' titles 0, 1, 2."""
    if not row[0] or any(key(cell) in ("class", "image", *map(key, NAME_COLUMNS)) for cell in row):
        return False
    cells = row if re.match(r"[+-]?\.?\d[\d.,eE+-]*$", row[0]) else row[1:]
    try:
        count = len([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return False
    return cells not in ([str(start + step) for step in range(count)] for start in (0, 1))
