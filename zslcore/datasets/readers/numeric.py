"""The values of a table's columns of numbers and of vectors, however they are written."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from zslcore.datasets.names import key, listed
from zslcore.datasets.readers import titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.datasets.readers.tables import Table
from zslcore.errors import ZslError

_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0", "wahr": "1", "falsch": "0", "vrai": "1", "faux": "0"}
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ".,"}
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?%?")
_AMOUNT = re.compile(r"\W{0,3}\d[\d.,]*([eE][+-]?\d+)?(\s?[^\d\s.]{1,12})?")  # a number, perhaps with its unit
_RANGE = re.compile(r"[+-]?[\d.,]+\s*(±|\+/?-|[-–/])\s*[\d.,]+")
_DECIMAL = re.compile(r"-?\d\.\d+")
_WRAPPING = re.compile(r"shape=\([^)]*\)|\b(device|dtype|grad_fn|requires_grad)=[^,)]*|[A-Za-z_][\w.]*\(|[\[\](){},;|]")
_LARGEST = float(np.finfo(np.float32).max)
_BLOCK = 16  # columns that are turned at once: one cache line of each row
_LOOKED_AT = 200  # rows that say what kind of column it is


class BadCells(ZslError):
    """Cells of these ``columns`` are not numbers."""

    def __init__(self, message: str, columns: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.columns = columns


def _tidy(cell: str) -> str:
    cell = cell.translate(_HALF_WIDTH)
    return _TRUTH.get(cell.lower()) or _SPACING.sub("", cell).replace(" %", "%")


def _filled(cells: np.ndarray) -> list[str]:
    """Return some of the cells that hold something."""
    return [cell for cell in cells[cells != ""][:_LOOKED_AT].tolist() if key(cell) not in titles.MISSING]


def share_of_numbers(cells: np.ndarray) -> float:
    """Return the share of a column's filled cells that look like a number; 0 if it is empty."""
    if cells.dtype != TEXT:
        return float(cells.dtype.kind != "f" or not np.isnan(cells.flat[0]) or not np.isnan(cells).all())
    try:
        return float(not np.isnan(cells[:_LOOKED_AT].astype(float)).all())
    except ValueError:
        filled = [_tidy(cell) for cell in _filled(cells)]
        return sum(bool(_AMOUNT.fullmatch(cell) or _RANGE.fullmatch(cell)) for cell in filled) / max(len(filled), 1)


def is_flag(cells: np.ndarray) -> bool:
    """Say whether a column holds only yes and no, or 1 and 0."""
    return cells.ndim == 1 and all(_tidy(str(cell)) in ("0", "1", "0.0", "1.0") for cell in set(cells.tolist()))


def _parts(cell: str) -> list[str]:
    return _WRAPPING.sub(" ", cell).split()


def holds_vectors(cells: np.ndarray) -> bool:
    """Say whether a column holds whole vectors, perhaps as text: ``[1, 2]``, ``tensor([1, 2])`` or ``1 2 3``."""
    if cells.dtype != TEXT:
        return cells.ndim == 2
    for cell in cells[cells != ""][:3].tolist():
        parts = [part for part in _parts(cell[:400]) if part != "..."]
        bare = not cell.endswith(("]", ")", "}"))
        if len(parts) < (3 if bare else 2) or (bare and _AMOUNT.fullmatch(_tidy(cell))):
            continue
        if all(_NUMBER.fullmatch(part) or part == "nan" for part in parts[: max(len(parts) - 1, 3)]):
            return True
    return False


def hides_vectors(cells: np.ndarray) -> bool:
    """Say whether a column of text is mostly numbers, several a cell, in a form that cannot be read."""
    filled = cells[cells != ""][:3].tolist() if cells.dtype == TEXT else []
    found = [_DECIMAL.findall(cell[:400]) for cell in filled]
    return any(
        len(each) > 2 and 3 * len("".join(each)) > len(cell[:400]) for each, cell in zip(found, filled, strict=True)
    )


def _vectors(table: Table, column: int, needed: np.ndarray) -> np.ndarray:
    cells = table.columns[column]
    if cells.dtype != TEXT:
        return cells
    vectors: dict[int, np.ndarray] = {}
    width = None
    for row in np.flatnonzero(needed).tolist():
        parts = _parts(cells[row])
        if "..." in parts:
            raise BadCells(
                f"{table.at(row, column)} holds a vector that was cut short with '...' when it was printed; "
                "save the vectors with .tolist(), or as a NumPy file.",
                [column],
            )
        try:
            vectors[row] = np.array(parts, dtype=float).astype(np.float32)
        except ValueError:
            raise BadCells(f"{table.at(row, column)} is not a vector of numbers; correct it.", [column]) from None
        width = width or len(parts)
        if len(parts) != width or not parts:
            problem = f"holds {len(parts)} numbers, unlike the other rows"
            raise BadCells(f"{table.at(row, column)} {problem}; give every vector one length.", [column])
    values = np.zeros((len(cells), width or 0), dtype=np.float32)
    values[needed] = list(vectors.values())
    return values


def numbers(table: Table, columns: Sequence[int], needed: np.ndarray) -> dict[int, np.ndarray]:
    """Return the finite values of these columns. Rows outside the mask ``needed`` may be empty, and are then zero."""
    values, written = {}, {}
    for column in columns:
        cells = table.columns[column]
        if cells.dtype == TEXT and not needed.all():
            cells = np.where(~needed & (cells == ""), "0", cells)
        try:
            values[column] = cells.astype(float) if cells.dtype == TEXT else cells
        except ValueError:
            if holds_vectors(cells):
                values[column] = _vectors(table, column, needed)
            else:
                written[column] = [_tidy(cell) for cell in cells.tolist()]
    if written:
        plain = [column for column in values if table.columns[column].dtype == TEXT and values[column].ndim == 1]
        mark = _decimal_mark(table, written, plain)
        if mark == ",":  # a point then groups thousands, also in columns that have no comma
            written |= {column: table.columns[column].tolist() for column in plain if _has_point(table, column)}
        values |= {column: _parse(table, column, cells, mark) for column, cells in written.items()}
    if not needed.all():
        values = {column: np.where(needed, cells.T, np.nan_to_num(cells.T)).T for column, cells in values.items()}
    _require_finite(table, values)
    return dict(sorted(values.items()))


def side_by_side(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """Return columns of numbers and of vectors as one float32 matrix."""
    if len(columns) == 1 and columns[0].ndim == 2:
        return np.ascontiguousarray(columns[0], dtype=np.float32)
    edges = np.cumsum([0, *(cells[0].size for cells in columns)])
    matrix = np.empty((rows, edges[-1]), dtype=np.float32)

    def fill(start: int) -> None:
        block = np.concatenate([np.atleast_2d(cells.T) for cells in columns[start : start + _BLOCK]], dtype=np.float32)
        matrix[:, edges[start] : edges[start] + len(block)] = block.T

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(fill, range(0, len(columns), _BLOCK)))
    return matrix


def _has_point(table: Table, column: int) -> bool:
    return bool((np.strings.find(table.columns[column], ".") >= 0).any())


def _decimal_mark(table: Table, written: dict[int, list[str]], plain: list[int]) -> str:
    """Return the table's decimal mark. A cell such as 1,234 fits either, so another cell must settle it."""
    unsettled = None
    for column, cells in written.items():
        for row, cell in enumerate(cells):
            if "," in cell and _NUMBER.fullmatch(cell):
                if not _GROUPED[","].fullmatch(cell):
                    return ","
                unsettled = unsettled or (row, column)
    if unsettled is None:
        return "."
    for column in [*written, *plain]:
        for cell in map(str, written.get(column) or table.columns[column].tolist()):
            if cell.count(",") > 1 or ("." in cell and _NUMBER.fullmatch(cell) and not _GROUPED["."].fullmatch(cell)):
                return "."
    row, column = unsettled
    raise ZslError(
        f"{table.at(row, column)}: the comma in {written[column][row]!r} may mark decimals or thousands; "
        "save the table with decimal points and no thousands separators."
    )


def _parse(table: Table, column: int, cells: list[str], mark: str) -> np.ndarray:
    """Return a column's numbers, with NaN for a cell that is none."""
    grouping = "." if mark == "," else ","
    values = []
    for row, cell in enumerate(cells):
        if grouping in cell and _NUMBER.fullmatch(cell) and not _GROUPED[grouping].fullmatch(cell):
            problem = f"holds {cell!r}, but other cells mark decimals with {mark!r}"
            raise BadCells(f"{table.at(row, column)} {problem}; use one.", [column])
        try:
            value = float(cell.replace(grouping, "").replace(mark, ".").removesuffix("%"))
        except ValueError:
            value = np.nan
        values.append(value / 100 if cell.endswith("%") else value)
    return np.array(values)


def _require_finite(table: Table, values: dict[int, np.ndarray]) -> None:
    """Name the first cells that are not finite numbers, and count the rest."""
    bad = {}
    for column, cells in values.items():
        if not -_LARGEST <= float(cells.min(initial=0)) <= float(cells.max(initial=0)) <= _LARGEST:
            usable = np.abs(cells.astype(float)) <= _LARGEST
            bad[column] = np.flatnonzero(~usable.reshape(len(cells), -1).all(1))
    if not bad:
        return
    (row, column), *others = sorted((row, column) for column, rows in bad.items() for row in rows[:6].tolist())[:6]
    message = f"{table.at(row, column)} {_content(table, row, column)}"
    if others:
        count = sum(map(len, bad.values()))
        places = listed(f"row {table.rows[row]} of {table.title(column)!r}" for row, column in others)
        message += f", and {count:,} cells in all are no numbers ({places}{', ...' if count > 6 else ''})"
    raise BadCells(f"{message}; write a number there, or remove the row or the column.", sorted(bad))


def _content(table: Table, row: int, column: int) -> str:
    cell = table.columns[column][row]
    if np.ndim(cell):
        return "holds NaN or infinity"
    if not isinstance(cell, str) and np.isnan(cell):
        return "is empty"
    return f"holds {str(cell)[:40]!r}, which is not a finite number" if cell else "is empty"
