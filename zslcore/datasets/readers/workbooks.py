"""The sheets of an Excel workbook."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from zslcore.datasets import files, limits
from zslcore.datasets.choices import ChoiceNeeded, Reading
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers.archives import check_zip
from zslcore.datasets.readers.arrays import text
from zslcore.datasets.readers.grids import TITLE_ROWS, Grid, Row, find_header, gather, has_title
from zslcore.errors import ZslError


def from_workbook(path: Path, reading: Reading) -> Grid:
    """Read a sheet of an Excel workbook."""
    sheet = reading.sheet or choose_sheet(path, reading, "samples", "sheet")
    with path.open("rb") as file:
        sheets = _sheets(path, file)
        found = next((name for name in sheets if key(name) == key(sheet)), None)
        if found is None:
            raise _which_sheet(f"{path.name} has no sheet {sheet!r}", sheets, "samples", "sheet")
        return gather(path.name, find_header(path.name, _sheet_rows(sheets[found]), reading))


def choose_sheet(
    path: Path, reading: Reading, kind: str, argument: str, *, shared: bool = False, taken: str = ""
) -> str:
    """Return the sheet that holds the ``kind`` of table, in a workbook that may be ``shared`` with the other kind.

    ``taken`` is the sheet that the other kind has.
    """
    with files.reading(path, "a table"), path.open("rb") as file:
        sheets = _sheets(path, file)
        tops = {name: [row for _, row in islice(_sheet_rows(sheet), TITLE_ROWS)] for name, sheet in sheets.items()}
    filled = [name for name, top in tops.items() if any(map(any, top))] or list(tops)[:1]
    if shared and len(filled) < 2:
        raise ZslError(f"{path.name} has one sheet, and a dataset has a table of classes and one of samples; add one.")
    filled = [name for name in filled if key(name) != key(taken)]
    named = [name for name in filled if key(name) == kind]
    titled = [name for name in filled if not shared and any(has_title(row, reading) for row in tops[name])]
    for fitting in (filled, named, titled):
        if len(fitting) == 1:
            return fitting[0]
    raise _which_sheet(f"{path.name} has several sheets", filled, kind, argument)


def _which_sheet(problem: str, sheets: Iterable[str], kind: str, argument: str) -> ChoiceNeeded:
    option = argument.replace("_", "-")
    message = f"{problem}; choose the one with the {kind} from {listed(sheets)} with --{option}."
    return ChoiceNeeded(message, f"Which sheet holds the {kind}?", argument, sheets)


def _sheets(path: Path, file: Any) -> dict[str, Any]:
    import openpyxl

    check_zip(path, limits.TABLE_BYTES)
    return {sheet.title: sheet for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets}


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()
    for number, row in enumerate(sheet.values, 1):
        yield number, [unescape(text(cell)) for cell in row]
