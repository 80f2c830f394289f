"""A table as it is to be read, before it is written in any format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

from zslcore.settings import literal

if TYPE_CHECKING:
    import pandas as pd

#: The columns that say what produced a row.
ORIGIN = ("dataset", "method", "features", "recipe", "projection", "split", "class_vectors")


@dataclass(frozen=True)
class Cell:
    """Plain text, which may be followed by ± a ``spread`` and by ``marks`` that a note explains."""

    text: str
    spread: str = ""
    marks: str = ""
    best: bool = False


MISSING = Cell("–")


@dataclass(frozen=True)
class Layout:
    """A table's text.

    Attributes
    ----------
    header
        A row of titles for each level. Above the last row, equal neighbours are one wide title.
    sections
        The rows, under the titles of their groups. An empty title is not shown.
    numeric
        Which columns hold numbers, and so are set to the right.
    notes, command
        Sentences that say what the table is, and the command that repeats it.
    """

    header: list[list[str]]
    sections: dict[str, list[list[Cell]]]
    numeric: list[bool]
    notes: list[str] = field(default_factory=list)
    command: str = ""

    def spans(self, level: int) -> list[tuple[str, int, int]]:
        """Return each title in a row of the header, with its first column and its number of columns."""
        paths = [tuple(row[column] for row in self.header[: level + 1]) for column in range(len(self.numeric))]
        found, first = [], 0
        for path, members in groupby(paths):
            count = len(list(members))
            found.append((path[-1], first, count))
            first += count
        return found


def of_frame(frame: "pd.DataFrame", exact: Sequence[str] = ()) -> Layout:
    """Lay out any data frame, with its index unless that only numbers the rows.

    Fractions get one decimal, or three digits in a column with nothing above 1; those in the ``exact`` columns are not
    rounded. A column ``NAME_std`` follows ``NAME`` as its spread. What produced the rows goes into a note, where it is
    the same for all.
    """
    plain_columns = frame.columns.nlevels == 1 and frame.columns.name is None and frame.columns.is_unique
    notes, spreads = [], {}
    if plain_columns:
        spreads = {name: frame[f"{name}_std"] for name in frame if f"{name}_std" in frame}
        same = [name for name in ORIGIN if name in frame and len(frame) > 1 and frame[name].nunique(dropna=False) == 1]
        if shared := [f"{_words(name)}: {frame[name].iloc[0]}" for name in same if frame[name].notna().all()]:
            notes.append("; ".join(shared))
        if spreads:
            notes.insert(0, "± is the standard deviation.")
        frame = frame.drop(columns=[*same, *(f"{name}_std" for name in spreads)])

    levels = frame.columns.nlevels
    titles: list[Sequence[str]] = []
    columns, numeric = [], []
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        for level, name in enumerate(frame.index.names):
            titles.append([""] * (levels - 1) + ["" if name is None else _words(name)])
            columns.append(_cells(frame.index.get_level_values(level).to_series(), exact=True))
            numeric.append(False)
    for name, values in frame.items():
        titles.append([_words(name)] if plain_columns else [literal(part) for part in (name if levels > 1 else [name])])
        columns.append(_cells(values, name in exact, spreads.get(name)))
        numeric.append(values.infer_objects().dtype.kind in "iuf")
    header = [[title[level] for title in titles] for level in range(levels)]
    return Layout(header, {"": [list(row) for row in zip(*columns, strict=True)]}, numeric, notes)


def _words(name: Any) -> str:
    return literal(name).replace("_", " ")


def _cells(values: "pd.Series", exact: bool, spreads: "pd.Series | None" = None) -> list[Cell]:
    import pandas as pd

    fractions = [abs(value) for value in values.tolist() if isinstance(value, float) and pd.notna(value)]
    rounding = ".3g" if 0 < max(fractions, default=0) <= 1 else ".1f"
    cells = []
    for row, (value, missing) in enumerate(zip(values.tolist(), values.isna(), strict=True)):
        if missing:
            cells.append(MISSING)
        elif exact or not isinstance(value, float):
            cells.append(Cell(literal(value)))
        elif spreads is None or pd.isna(spreads.iloc[row]):
            cells.append(Cell(format(value, rounding)))
        else:
            cells.append(Cell(format(value, rounding), format(spreads.iloc[row], rounding)))
    return cells
