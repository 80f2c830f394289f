"""Classes as people list them: typed with commas, in a file with one a line, or in a table."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from zslcore.datasets import limits
from zslcore.datasets.choices import Reading
from zslcore.datasets.descriptions import Descriptions
from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.names import key, split_list
from zslcore.datasets.readers import plain, tables
from zslcore.datasets.readers.classes import Classes, read_classes
from zslcore.errors import ZslError

#: Names as a list or with commas between, a mapping from names to descriptions, or a file.
ClassList = AnyPath | Iterable[str] | Descriptions

_TITLES = ("class", "classes", "classname", "name", "names", "label", "labels", "category")
_TITLE_ROWS = 5  # a header may stand below a title


def listed_classes(classes: ClassList, reading: Reading) -> Classes:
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
        return named_classes(_typed(classes), "the classes")
    return _from_file(existing(path), reading)


def _typed(line: str) -> list[str]:
    """Split names at commas, also Chinese and Japanese ones, or else at semicolons."""
    line = re.sub("[，、\n]", ",", line)
    return split_list(line if "," in line else line.replace(";", ","))


def _from_file(path: Path, reading: Reading) -> Classes:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".parquet"):
        table = tables.read_table(path, reading)
        if len(table.header) > 1 or key(table.header[0]) in _TITLES:
            return read_classes(table)
        return named_classes([*(table.header if table.titled else ()), *table.cells(0)], path.name)
    lines = plain.read_names(path, reading.encoding)
    rows = [[key(cell.strip('"')) for cell in re.split("[,;\t|]", line) if cell.strip()] for line in lines]
    if len(lines) == 1:
        return named_classes(_typed(lines[0]), path.name)
    is_table = suffix in tables.SUFFIXES
    has_columns = is_table and 2 * sum(len(row) > 1 for row in rows) > len(rows)
    if has_columns or any("class" in row for row in rows[: _TITLE_ROWS if is_table else 1]):
        return read_classes(tables.read_table(path, reading))
    if is_table:  # one column, as a spreadsheet saves it
        lines = [line.rstrip(",;").strip('"') for line in lines]
        if lines and key(lines[0]) in _TITLES:
            del lines[0]
    return named_classes(lines, path.name)


def named_classes(names: Iterable[str], owner: str, descriptions: Mapping[str, str] | None = None) -> Classes:
    """Return classes that have no vectors yet. A name that is repeated counts once."""
    distinct = tuple(dict.fromkeys(name for name in (str(name).strip() for name in names) if name))
    if not distinct:
        raise ZslError(f"There is no name in {owner}; list the classes, such as heron,finch,robin.")
    limits.within(len(distinct), limits.CLASSES, owner, "classes")
    return Classes(owner, distinct, np.empty((len(distinct), 0), dtype=np.float32), (), descriptions=descriptions)
