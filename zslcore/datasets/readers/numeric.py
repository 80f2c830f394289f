"""Which of a table's columns are numbers, and their values however they are written."""

import re
from dataclasses import dataclass

import numpy as np

from zslcore.datasets.names import listed
from zslcore.datasets.readers.tables import TEXT, Table
from zslcore.errors import ZslError, first_true

_IDENTIFIER = re.compile(
    r"(?i:|#|id|idx|index|level_0|nr\.?|no\.?|row|unnamed: \d+|__index_level_\d+__|labels?|target|fold"
    r"|(class|sample|image|row|label)[ _]?(id|idx|index|no\.?|nr\.?|number)|.+[ _-]id)|.*[a-z]I[Dd]"
)
_COUNTER_ROWS = 10  # fewer values could count up by chance
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ".,"}
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?%?")


@dataclass(frozen=True)
class Numbers:
    """A table's numeric columns as (rows, columns) float32, their names, and notes on the columns left out."""

    values: np.ndarray
    names: tuple[str, ...]
    notes: tuple[str, ...]


def numbers(table: Table, needed: np.ndarray | None = None) -> Numbers:
    """Read every column that has not been taken, leaving out identifiers and prose.

    Rows outside the mask ``needed`` may be empty, and are then zero.
    """
    identifiers, prose, values, written = [], [], {}, {}
    for column, (title, cells) in enumerate(zip(table.header, table.columns, strict=True)):
        if column in table.taken:
            continue
        if not title and column:
            raise ZslError(f"{table.name}: column {column + 1} has values but no name; name or remove it.")
        if _IDENTIFIER.fullmatch(title):
            identifiers.append(title or "(unnamed)")
            continue
        if needed is not None and not needed.all():
            blank = cells == "" if cells.dtype == TEXT else np.isnan(cells)
            cells = cells.copy()
            cells[blank & ~needed] = 0
        try:
            with np.errstate(over="ignore"):
                values[column] = cells.astype(np.float32)
        except ValueError:
            tidy = [_tidy(cell) for cell in cells.tolist()]
            given = tidy if needed is None else [cell for cell, wanted in zip(tidy, needed, strict=True) if wanted]
            if not any(re.match(r"\W{0,2}\d", cell) for cell in given):
                prose.append(title)
            else:
                written[column] = tidy
        else:
            if _counts_rows(values[column]):
                identifiers.append(title)
                del values[column]
    if written:
        mark = _decimal_mark(table, written, list(values))
        if mark == ",":  # a point then groups thousands, also in columns that have no comma
            written |= {column: table.columns[column].tolist() for column in values if _has_point(table, column)}
        values |= {column: _parse(table, column, cells, mark) for column, cells in written.items()}

    order = sorted(values)
    for column in order:
        if (row := first_true(~np.isfinite(values[column]))) is not None:
            raise _not_a_number(table, row, column)
    kinds = (("of identifiers", identifiers), ("without numbers", prose))
    notes = tuple(f"{table.name}: columns {kind} are not used: {listed(names)}." for kind, names in kinds if names)
    matrix = np.stack([values[c] for c in order], axis=1) if order else np.empty((len(table.rows), 0), np.float32)
    return Numbers(matrix, tuple(table.header[column] for column in order), notes)


def _counts_rows(values: np.ndarray) -> bool:
    return len(values) >= _COUNTER_ROWS and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _has_point(table: Table, column: int) -> bool:
    cells = table.columns[column]
    return cells.dtype == TEXT and bool((np.strings.find(cells, ".") >= 0).any())


def _tidy(cell: str) -> str:
    return _TRUTH.get(cell.lower()) or _SPACING.sub("", cell).replace("−", "-").replace(" %", "%")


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
    grouping = "." if mark == "," else ","
    values = []
    for row, cell in enumerate(cells):
        if grouping in cell and _NUMBER.fullmatch(cell) and not _GROUPED[grouping].fullmatch(cell):
            raise ZslError(
                f"{table.at(row, column)} holds {cell!r}, but other cells mark decimals with {mark!r}; use one."
            )
        try:
            value = float(cell.replace(grouping, "").replace(mark, ".").removesuffix("%"))
        except ValueError:
            raise _not_a_number(table, row, column) from None
        values.append(value / 100 if cell.endswith("%") else value)
    with np.errstate(over="ignore"):
        return np.array(values, dtype=np.float32)


def _not_a_number(table: Table, row: int, column: int) -> ZslError:
    cell = str(table.columns[column][row])
    found = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
    return ZslError(f"{table.at(row, column)} {found}; write a number there, or remove the row or the column.")
