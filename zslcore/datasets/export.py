"""Writing tables in which every name stays the text that it is, and knowing them again."""

import csv
import re
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from zslcore.errors import ZslError
from zslcore.outputs import TABLE_SUFFIXES, writing

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
#: What a workbook must spell as _xHHHH_: characters that XML forbids or changes, and the start of such a spelling.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
#: A table with all the columns of one of these sets holds results, not data.
_RESULT_COLUMNS = ({"sample", "predicted"}, {"method", "unseen_accuracy"}, {"method", "validation_accuracy"})
_LABEL_COLUMNS = {"sample", "row", "class", "likeliest"}
_HEADER_BYTES = 2**14


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo ``guard``."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guarded(frame: "pd.DataFrame") -> "pd.DataFrame":
    safe = frame.rename(columns=guard)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(guard))
    return safe


def _separated(frame: "pd.DataFrame", separator: str) -> str:
    safe = _guarded(frame)
    text = safe.to_csv(index=False, sep=separator, lineterminator="\n")
    if "\r" in text:  # some versions of Python leave it unquoted, where it would end the row
        return safe.to_csv(index=False, sep=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text


def to_csv(frame: "pd.DataFrame", separator: str = ",") -> str:
    """Return the text of a CSV file of a data frame, without its index.

    Unless it is plain ASCII it starts with a byte-order mark, without which Excel garbles accented names.
    """
    text = _separated(frame, separator)
    return text if text.isascii() else f"\ufeff{text}"


def write_table(frame: "pd.DataFrame", target: str | PathLike[str] | IO[str]) -> None:
    """Write a data frame, without its index, to a text stream or to a file in the format that its suffix names."""
    if not isinstance(target, str | PathLike):
        target.write(_separated(frame, ","))
        return
    suffix = Path(target).suffix.lower()
    with writing(target, TABLE_SUFFIXES) as temporary:
        if suffix == ".xlsx":
            _write_workbook(frame, temporary)
        elif suffix == ".parquet":
            _write_parquet(frame, temporary)
        else:
            text = to_csv(frame, "\t" if suffix == ".tsv" else ",")
            temporary.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def _write_parquet(frame: "pd.DataFrame", path: Path) -> None:
    from pandas.api.types import infer_dtype

    safe = _guarded(frame)
    mixed = [name for name in safe if infer_dtype(safe[name]).startswith("mixed")]  # a column has one type there
    safe.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


def _write_workbook(frame: "pd.DataFrame", path: Path) -> None:
    import pandas as pd
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS or len(frame.columns) > _SHEET_COLUMNS:
        raise ZslError(f"A workbook holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns; write a .csv file.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        text.data_type = "s"  # or #N/A would become an error value
        return text

    safe = _guarded(frame)
    for row in (safe.columns, *safe.itertuples(index=False)):
        sheet.append([cell(value) for value in row])
    book.save(path)


def is_result(path: Path) -> bool:
    """Say whether a file is a table of predictions or of scores, as the commands write them."""
    header = _titles(path)
    return any(columns <= header for columns in _RESULT_COLUMNS)


def is_labels(path: Path) -> bool:
    """Say whether a file is a table of labels for ``--labels``, filled in or not."""
    return {"sample", "class"} <= _titles(path) <= _LABEL_COLUMNS


def _titles(path: Path) -> set[Any]:
    try:
        return set(_header(path)) - {""}
    except Exception:  # whoever reads it will say what is wrong with it
        return set()


def _header(path: Path) -> list[Any]:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return [title.strip('"') for title in re.split(r"[,;\t\n]", file.readline(_HEADER_BYTES))]
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        return read_schema(path).names
    if suffix == ".xlsx":
        import pandas as pd

        return list(pd.read_excel(path, nrows=0, engine="openpyxl").columns)
    return []
