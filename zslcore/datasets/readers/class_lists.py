"""Classes as people list them: typed with commas, in a file with one a line, or in a table."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.descriptions import Descriptions
from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.names import key
from zslcore.datasets.readers import tables
from zslcore.datasets.readers.classes import Classes, read_classes
from zslcore.datasets.readers.texts import read_lines
from zslcore.errors import ZslError

#: Names as a list or with commas between, a mapping from names to descriptions, or a file.
ClassList = AnyPath | Iterable[str] | Descriptions

_TITLES = ("class", "classes", "classname", "name", "names", "label", "labels", "category")
_COMMAS = "[,，、\n]"


def listed_classes(classes: ClassList, encoding: str | None = None) -> Classes:
    """Return the classes of a list, a mapping, a typed line or a file."""
    if isinstance(classes, Mapping):
        several = {
            name.strip(): about if isinstance(about, str) else "\n".join(about) for name, about in classes.items()
        }
        return named_classes(several, "the classes", several)
    if not isinstance(classes, str | os.PathLike):
        return named_classes(classes, "the classes")
    path = Path(classes).expanduser()
    is_file = os.path.isfile(path)  # noqa: PTH113 (unlike Path.is_file, it takes a name of any length)
    if isinstance(classes, str) and not is_file and path.suffix.lower() not in (*tables.SUFFIXES, ".txt"):
        return named_classes(re.split(_COMMAS, classes), "the classes")
    return _from_file(existing(path), encoding)


def _from_file(path: Path, encoding: str | None) -> Classes:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".parquet"):
        return read_classes(tables.read_table(path))
    _, lines = read_lines(path, encoding)
    cells = [[key(cell.strip('"')) for cell in re.split("[,;\t|]", line)] for line in lines]
    has_columns = suffix in tables.SUFFIXES and len(lines) > 1 and all(sum(map(bool, row)) > 1 for row in cells)
    if has_columns or "class" in cells[0] or (suffix in tables.SUFFIXES and any("class" in row for row in cells[:5])):
        return read_classes(tables.read_table(path))
    if len(lines) == 1:
        return named_classes(re.split(_COMMAS, lines[0]), path.name)
    if suffix in tables.SUFFIXES:  # one column, as a spreadsheet saves it
        lines = [line.rstrip(",;").strip('"') for line in lines]
        if key(lines[0]) in _TITLES:
            del lines[0]
    return named_classes(lines, path.name)


def named_classes(names: Iterable[str], owner: str, descriptions: Mapping[str, str] | None = None) -> Classes:
    """Return classes that have no vectors yet. A name that is repeated counts once."""
    distinct = tuple(dict.fromkeys(name for name in (str(name).strip() for name in names) if name))
    if not distinct:
        raise ZslError(f"There is no name in {owner}; list the classes, such as heron,finch,robin.")
    limits.within(len(distinct), limits.CLASSES, owner, "classes")
    return Classes(owner, distinct, np.empty((len(distinct), 0), dtype=np.float32), (), descriptions=descriptions)
