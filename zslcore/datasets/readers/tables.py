"""A table from text, a workbook, Parquet or a data frame, with every cell as it was typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.datasets import files, limits
from zslcore.datasets.choices import Reading
from zslcore.datasets.export import unguard
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers import delimited, workbooks
from zslcore.datasets.readers.arrays import TEXT, as_array, text, texts
from zslcore.errors import ZslError
from zslcore.outputs import TABLE_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = TABLE_SUFFIXES  # whatever is written can be read


@dataclass
class Table:
    """Named columns, each of text, of numbers or of vectors. ``rows`` are the row numbers that a spreadsheet shows."""

    name: str
    header: list[str]
    columns: list[np.ndarray]
    rows: Sequence[int]
    reading: Reading = field(default_factory=Reading)
    guarded: bool = False  # whether it is a file that ``write_table`` may have written
    titled: bool = True  # false if the file has no header, so that the titles are made up
    of_arrays: bool = False  # whether the columns are the arrays of a NumPy file or its like
    places: Sequence[str] = ()  # what to call the rows, if they are not rows of one file
    notes: tuple[str, ...] = ()

    def title(self, column: int) -> str:
        """Return a column's title, or its number if it has none."""
        return self.header[column] or f"column {column + 1}"

    def at(self, row: int, column: int | None = None) -> str:
        """Say where a row or a cell is."""
        where = self.places[row] if self.places else f"{self.name}, row {self.rows[row]}"
        return where if column is None else f"{where}, column {self.header[column] or column + 1!r}"

    def cells(self, column: int) -> list[str]:
        """Return a column as text."""
        values = self.columns[column]
        cells = values.tolist() if values.dtype == TEXT else texts(values, f"{self.title(column)!r} in {self.name}")
        return [unguard(cell) if "'" in cell else cell for cell in cells] if self.guarded else cells

    def named(self, name: str) -> list[str] | None:
        """Return the text of the column with this title, if there is one."""
        found = [column for column, title in enumerate(self.header) if key(title) == key(name)]
        if len(found) > 1:
            raise ZslError(f"{self.name} has {len(found)} columns named {name!r}; keep one.")
        return self.cells(found[0]) if found else None

    def require(self, name: str) -> list[str]:
        """Return the text of a column that must exist."""
        cells = self.named(name)
        if cells is None:
            found = listed(repr(title[:40]) for title in self.header)
            raise ZslError(f"{self.name} has no column named {name!r}, only {found}; add or rename one.")
        return cells

    def without(self, rows: Sequence[int], note: str) -> "Table":
        """Return a copy that lacks some rows and has a note which says why."""
        kept = np.setdiff1d(np.arange(len(self.rows)), rows)
        return replace(
            self,
            columns=[cells[kept] for cells in self.columns],
            rows=[self.rows[row] for row in kept],
            places=[self.places[row] for row in kept] if self.places else (),
            notes=(*self.notes, note),
        )


def read_table(path: Path, reading: Reading | None = None) -> Table:
    """Read a ``.csv``, ``.tsv``, ``.txt``, ``.xlsx`` or ``.parquet`` file."""
    reading, suffix = reading or Reading(), path.suffix.lower()
    if suffix not in (*SUFFIXES, ".txt"):
        raise ZslError(f"{path.name} is not a table; save it as {' or '.join(SUFFIXES)}.")
    with files.reading(path, "a table"):
        if suffix == ".parquet":
            return _from_parquet(path, reading)
        grid = workbooks.from_workbook(path, reading) if suffix == ".xlsx" else delimited.from_text(path, reading)
    return Table(path.name, grid.header, grid.columns, grid.rows, reading, guarded=True, titled=grid.titled)


def from_frame(frame: "pd.DataFrame", name: str, reading: Reading | None = None) -> Table:
    """Return a data frame as a table. Its index counts as a column if it has a name, or is text."""
    titled = list(frame.columns) != list(range(frame.shape[1]))
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif frame.index.inferred_type == "string":
        frame = frame.reset_index(names="", allow_duplicates=True)
    if frame.empty:
        raise ZslError(f"{name} is empty; it needs columns and rows.")
    header = [text(title) for title in frame.columns]
    columns = [as_column(frame.iloc[:, place].to_numpy(), f"{title!r} in {name}") for place, title in enumerate(header)]
    return Table(name, header, columns, range(1, len(frame) + 1), reading or Reading(), titled=titled)


def as_column(values: np.ndarray, name: str) -> np.ndarray:
    """Return an array as a column of numbers, of vectors or else of text."""
    if values.dtype.kind in "biuf":
        return values
    if values.dtype == object and any(map(_is_vector, values[:20])):
        try:
            return np.stack([as_array(vector).astype(np.float32).ravel() for vector in values])
        except (TypeError, ValueError):
            first = next(filter(_is_vector, values))
            if len(first) and not isinstance(first[0], str | dict):
                raise ZslError(f"The vectors of {name} must have the same length in every row.") from None
            return np.array([str(cell) for cell in values], dtype=TEXT)  # lists of words
    return np.array(texts(values, name), dtype=TEXT)


def _is_vector(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def parquet_size(path: Path) -> tuple[int, int]:
    """Return how many cells a Parquet file holds, and how many bytes once it is decompressed."""
    from pyarrow.parquet import read_metadata

    about = read_metadata(path)
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    cells = sum(group.column(column).num_values for group in groups for column in range(group.num_columns))
    return cells, sum(group.total_byte_size for group in groups)


def _from_parquet(path: Path, reading: Reading) -> Table:
    import pyarrow.parquet as pq

    cells, size = parquet_size(path)
    limits.within(cells, limits.TABLE_CELLS, path.name, "cells", "save the numbers as samples.npz")
    limits.within(size, limits.TABLE_BYTES, path.name, "bytes")
    frame = pq.read_table(path).to_pandas().rename(columns=lambda title: unguard(str(title)))
    return replace(from_frame(frame, path.name, reading), guarded=True)


def stacked(parts: Sequence[tuple[str, Table]], name: str) -> Table:
    """Join the tables of a dataset's splits, by their columns' titles, and add the column ``split``."""
    tables = [table for _, table in parts]
    by_title = [{key(table.title(place)): place for place in range(len(table.header))} for table in tables]
    titles: dict[str, str] = {}
    for table, places in zip(tables, by_title, strict=True):
        if len(places) < len(table.header):
            raise ZslError(f"{table.name} has two columns of one name; rename one.")
        titles |= {title: table.header[place] for title, place in places.items() if title not in titles}

    columns = []
    for title, shown in titles.items():
        pieces = [
            table.columns[places[title]] if title in places else np.full(len(table.rows), "", dtype=TEXT)
            for table, places in zip(tables, by_title, strict=True)
        ]
        if len({piece.shape[1:] for piece in pieces}) > 1:
            raise ZslError(f"The vectors {shown!r} must have one length in {name}.")
        if any(piece.dtype == TEXT for piece in pieces):
            pieces = [piece if piece.dtype == TEXT else np.array(texts(piece, shown), dtype=TEXT) for piece in pieces]
        columns.append(np.concatenate(pieces))
    if "split" not in titles:
        titles["split"] = "split"
        columns.append(np.concatenate([np.full(len(table.rows), split, dtype=TEXT) for split, table in parts]))
    return replace(
        tables[0],
        name=name,
        header=list(titles.values()),
        columns=columns,
        rows=[row for table in tables for row in table.rows],
        places=[table.at(row) for table in tables for row in range(len(table.rows))],
        notes=tuple(note for table in tables for note in table.notes),
    )
