"""Rows that only sum up the others, as a spreadsheet's Total does."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from zslcore.datasets.names import listed
from zslcore.datasets.readers import titles
from zslcore.datasets.readers.arrays import TEXT
from zslcore.datasets.readers.tables import Table

_FEWEST_ROWS = 5  # of fewer, a row could be the sum by chance
_LAST_ROWS = 6


def called_total(table: Table, columns: Iterable[int]) -> list[int]:
    """List the rows that one of these columns calls a total, or at either end of the table a mean or the like."""
    rows = set()
    for column in columns:
        if table.columns[column].dtype != TEXT:
            continue
        cells = table.columns[column].tolist()
        ends = {0, *range(max(len(cells) - _LAST_ROWS, 0), len(cells))}
        rows |= {row for row in ends if titles.is_total(cells[row]) and cells.count(cells[row]) == 1}
        extremes = {row for row in ends if cells[row].lower() in ("min", "max", "minimum", "maximum")}
        if len({cells[row].lower()[:3] for row in extremes}) == 2:  # Max alone may be a dog
            rows |= extremes
        if anywhere := {cell for cell in set(cells) if f" {cell.lower()}".endswith((" total", " subtotal"))}:
            rows |= {row for row, cell in enumerate(cells) if cell in anywhere}
    return sorted(rows) if len(rows) < len(table.rows) else []


def sums_up(values: Mapping[int, np.ndarray], row: int) -> bool:
    """Say whether a row holds the sums, or the means, of all the others."""
    columns = [cells for cells in values.values() if cells.ndim == 1][:32]
    if not columns or len(columns[0]) <= _FEWEST_ROWS:
        return False
    table = np.stack(columns, axis=1).astype(float)
    others = np.delete(table, row, axis=0)
    totals, spread = others.sum(0), others.std(0)
    varying = int((spread > 0).sum())
    is_sum = np.abs(table[row] - totals) <= 0.02 * spread + 1e-4 * np.abs(totals)
    is_mean = np.abs(table[row] - others.mean(0)) <= 0.02 * spread + 1e-9
    return bool((varying > 1 and is_sum.all()) or (varying > 2 and is_mean.all()))


def without_totals(table: Table, rows: Sequence[int]) -> Table:
    """Return a table without these rows, and with a note that says why."""
    numbers = listed(str(table.rows[row]) for row in rows)
    return table.without(rows, f"{table.name}: rows that sum up the others are not used: {numbers}.")
