"""Tables beside photographs that give each one's class or split, such as ``labels.csv`` or ``train.txt``."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from zslcore.datasets.choices import ChoiceNeeded, Reading
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers.albums import SPLITS, Album, Layout, marks_in
from zslcore.datasets.readers.tables import read_table
from zslcore.errors import ZslError

_CLASS_TITLES = ("class", "classname", "label", "labelname", "labels", "category", "species", "breed", "target")
_SPLIT_TITLES = ("split", "set", "subset", "dataset", "partition")
_MOST_LISTS = 20  # a folder with more tables has one a photograph, such as its boxes

_Columns = dict[str, list[str]]


class _Photographs:
    """Finds photographs as lists name them: by any end of their path, with or without the suffix."""

    def __init__(self, album: Album) -> None:
        self._paths = album.paths
        self._rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row, name in enumerate(album.names):
            *folders, file = name.casefold().split("/")
            for start in range(len(folders) + 1):
                for last in {file, Path(file).stem}:
                    self._rows[(*folders[start:], last)].append(row)

    def find(self, name: str, table: Path) -> list[int]:
        """Return the rows of the photographs that could be meant; of several, those that lie with the table."""
        parts = PureWindowsPath(name.casefold()).parts  # understands both kinds of slash
        ends = (parts[start:] for start in range(len(parts)))
        rows = next((self._rows[end] for end in ends if end in self._rows), [])
        beside = [row for row in rows if self._paths[row].is_relative_to(table.parent)] or rows
        split = marks_in(table.stem)
        return [row for row in beside if split & marks_in(self._paths[row].parent.name)] or beside


def with_lists(layout: Layout, album: Album, encoding: str | None = None) -> Layout:
    """Return the layout with what the album's lists say. A list's classes replace those of the folders."""
    crowds = Counter(path.parent for path in album.tables)
    candidates = [path for path in album.tables if crowds[path.parent] <= _MOST_LISTS]
    candidates = [path for path in candidates if not path.stem.lower().startswith("classes")]
    if not candidates:
        return layout
    photographs, has_class_folders = _Photographs(album), len(set(layout.labels) - {""}) > 1
    labels: dict[int, str] = {}
    splits: dict[int, str] = {}
    notes = list(layout.notes)
    for path in candidates:
        files, columns = _read_list(path, photographs, encoding)
        classes = _class_column(path, columns, has_class_folders) if files else None
        parts = _split_column(path, columns, len(files)) if files else None
        if classes is None and parts is None:
            if files or "split" in path.stem.lower():
                notes.append(f"{path.name} is left out: it has no columns 'file' and 'class' or 'split'.")
            continue
        rows = _rows_of(files, path, photographs)
        _gather(labels, rows, classes, path, album)
        _gather(splits, rows, parts, path, album)
        if lost := [name for name, row in zip(files, rows, strict=True) if name and row is None]:
            notes.append(f"{path.name} names photographs that were not found: {listed(lost, 3)}.")
    every = range(len(album.paths))
    if not has_class_folders or not set(layout.labels).isdisjoint(labels.values()):
        labels = dict(enumerate(layout.labels)) | labels
    elif labels:  # the folders, such as part1 and part2, were not classes after all
        layout = replace(layout, roles={}, empty_classes=[])
    if labels:
        layout = replace(layout, labels=[labels.get(row, "") for row in every])
    return replace(layout, splits=[splits.get(row, layout.splits[row]) for row in every], notes=tuple(notes))


def _read_list(path: Path, photographs: _Photographs, encoding: str | None) -> tuple[list[str], _Columns]:
    """Return the column that names photographs, and the others by title; nothing if the file is no such list."""
    try:
        table = read_table(path, Reading(encoding))
    except ZslError as error:
        is_text = path.suffix.lower() == ".txt"
        is_called_list = marks_in(path.stem) or re.search("label|annotation|metadata", path.stem.lower())
        if (is_called_list and not is_text) or (isinstance(error, ChoiceNeeded) and (is_called_list or not is_text)):
            raise
        return [], {}  # such as a licence
    titles = [key(title) for title in table.header]
    if "predicted" in titles or "likeliest" in titles:  # the answers of a run, or samples to label
        return [], {}
    columns = [table.cells(column) for column in range(len(titles))]

    def fit(position: int) -> tuple[bool, int]:
        """Rank a column by the photographs that it names. Bare numbers need a title such as ``id``, and come last."""
        cells = set(columns[position])
        numbers = all(cell.isdigit() for cell in cells)
        if numbers and table.titled and not re.search(r"id$|image|img|file|photo|name|^\d+$", titles[position]):
            return False, 0
        count = sum(bool(photographs.find(cell, path)) for cell in cells)
        return count > 0 and not numbers, count

    position = max(range(len(columns)), key=fit)
    if not fit(position)[1]:
        return [], {}
    if table.titled and photographs.find(table.header[position], path):  # the list has no header
        columns = [[first, *rest] for first, rest in zip(table.header, columns, strict=True)]
        titles = [f"column {number}" for number in range(1, len(columns) + 1)]
    files = columns.pop(position)
    del titles[position]
    return files, dict(zip(titles, columns, strict=True))


def _class_column(path: Path, columns: _Columns, has_class_folders: bool) -> list[str] | None:
    titled = [columns[title] for title in _CLASS_TITLES if title in columns]
    named = [cells for cells in titled if not all(cell.isdigit() for cell in cells if cell)]
    if named or has_class_folders:  # the folders' names say more than a list's numbers
        return named[0] if named else None
    if titled:
        return titled[0]
    others = [title for title in columns if title and title not in _SPLIT_TITLES]
    is_called_labels = marks_in(path.stem) or re.search("label|annotation|class", path.stem.lower())
    if others and is_called_labels and len(others) > 1:
        raise ZslError(f"{path.name} does not say which of {listed(map(repr, others))} is the class; title it 'class'.")
    return columns[others[0]] if others and is_called_labels else None


def _split_column(path: Path, columns: _Columns, length: int) -> list[str] | None:
    """Return the splits from a column, or else from the list's own name."""
    for title, cells in columns.items():
        named = {cell: _split_in(cell) for cell in set(cells)}
        strays = sorted(cell for cell, split in named.items() if cell and not split)
        if any(named.values()) and not strays:
            return [named[cell] for cell in cells]
        if title == "split" and strays:
            raise ZslError(f"{path.name} has the split {strays[0]!r}; write train, val or test.")
        if re.fullmatch(r"is(train|training|trainingimage|test)", title):
            yes, no = ("test", "train") if title == "istest" else ("train", "test")
            return [yes if cell.lower() in ("1", "true", "yes") else no for cell in cells]
    return [split] * length if (split := _split_in(path.stem)) else None


def _split_in(name: str) -> str:
    return next((split for split in SPLITS if split in marks_in(name)), "")


def _rows_of(files: list[str], path: Path, photographs: _Photographs) -> list[int | None]:
    rows: list[int | None] = []
    for name in files:
        found = photographs.find(name, path)
        if len(found) > 1:
            raise ZslError(f"{path.name} names {name!r}, which fits {len(found)} photographs; give its folder too.")
        rows.append(found[0] if found else None)
    return rows


def _gather(known: dict[int, str], rows: list[int | None], cells: list[str] | None, path: Path, album: Album) -> None:
    """Add what a list says of each photograph to what is ``known``."""
    for row, cell in zip(rows, cells or (), strict=False):
        if row is not None and cell and known.setdefault(row, cell) != cell:
            raise ZslError(
                f"{path.name} lists {album.paths[row].name} as {cell!r}, but it is also listed as {known[row]!r}; "
                "keep one."
            )
