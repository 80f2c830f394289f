"""Writing tables in which a name that looks like a spreadsheet formula stays text."""

import re
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from zslcore.errors import ZslError
from zslcore.paths import atomic

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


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


def to_csv(frame: "pd.DataFrame", separator: str = ",") -> str:
    """Return a data frame as CSV text, without its index."""
    return _guarded(frame).to_csv(index=False, sep=separator, lineterminator="\n")


def write_table(frame: "pd.DataFrame", target: str | PathLike[str] | IO[str]) -> None:
    """Write a data frame, without its index, to a text stream or to a file in the format that its suffix names."""
    if not isinstance(target, str | PathLike):
        target.write(to_csv(frame))
        return
    path = Path(target).expanduser()
    suffix = path.suffix.lower()
    try:
        with atomic(path) as temporary:
            if suffix == ".xlsx":
                _guarded(frame).to_excel(temporary, index=False, engine="openpyxl")
            elif suffix == ".parquet":
                _guarded(frame).to_parquet(temporary, index=False)
            else:
                temporary.write_text(to_csv(frame, "\t" if suffix == ".tsv" else ","), encoding="utf-8", newline="")
    except OSError as error:
        raise ZslError(f"{target} cannot be written ({error.strerror or error}); name another file.") from error
