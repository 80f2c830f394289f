"""Finding a fitted model's features, by their names, among the columns of a table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zslcore.datasets.names import key, listed
from zslcore.datasets.readers import numeric, titles
from zslcore.datasets.readers.tables import Table, from_frame
from zslcore.errors import ZslError

#: A feature's column and, if that holds whole vectors, its place in them.
Place = tuple[int, int | None]


def by_name(samples: Any, names: Sequence[str]) -> Any:
    """Return a data frame's features of these names, in this order. Without a frame or names, return the samples."""
    if not (len(names) and hasattr(samples, "columns")):
        return samples
    table = from_frame(samples, "The data frame")
    places = find_places(table, list(names))
    columns = sorted({column for column, _ in places})
    return in_order(table, numeric.numbers(table, columns, np.ones(len(samples), dtype=bool)), places)


def find_places(table: Table, names: Sequence[str]) -> list[Place]:
    """Return where each feature is. A name such as ``embedding 3`` may be a place in a column of vectors."""
    exact, loose, wanted = defaultdict(list), defaultdict(list), set(names)
    for column, title in enumerate(table.header):
        exact[title].append(column)
        if title not in wanted:
            loose[key(title)].append(column)
    vectors = {title: found[0] for title, found in loose.items() if numeric.holds_vectors(table.columns[found[0]])}

    places: list[Place] = []
    missing = []
    for name in names:
        stem, _, entry = name.rpartition(" ")
        if found := exact.get(name) or loose.get(key(name)):
            places.append((found.pop(0), None))
        elif entry.isdigit() and key(stem) in vectors:
            places.append((vectors[key(stem)], int(entry)))
        else:
            missing.append(name)
    if missing:
        raise _lacking(table, missing, {column for column, _ in places})
    if twice := [name for name in names if exact.get(name)]:
        raise ZslError(f"{table.name} has two columns named {twice[0]!r}; keep one.")
    return places


def _lacking(table: Table, missing: list[str], used: set[int]) -> ZslError:
    others = [title for column, title in enumerate(table.header) if title and column not in used]
    others = [title for title in others if key(title) not in titles.KNOWN and not titles.IDENTIFIER.fullmatch(title)]
    unknown = listed(map(repr, others))
    message = f"{table.name} lacks columns that the model learned from ({listed(map(repr, missing))})"
    if unknown:
        message += f", and has columns that it does not know ({unknown})"
    return ZslError(f"{message}; add or rename them.")


def in_order(table: Table, values: Mapping[int, np.ndarray], places: Sequence[Place]) -> np.ndarray:
    """Return the (N, D) features that lie at these ``places`` in a table's ``values``."""
    widths = Counter(column for column, entry in places if entry is not None)
    for column, cells in values.items():
        if cells.shape[1:] != ((widths[column],) if column in widths else ()):
            raise ZslError(
                f"{table.name}: column {table.title(column)!r} has {cells[0].size:,} numbers a row, "
                f"but the model learned from {widths[column] or 1:,}; give features made as its own were."
            )
    features = [values[column] if entry is None else values[column][:, entry] for column, entry in places]
    return numeric.side_by_side(features, len(table.rows))
