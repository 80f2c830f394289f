"""Class vectors from a file: a table, word vectors, an array, or the ``att`` of a MATLAB file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zslcore.datasets.choices import Reading
from zslcore.datasets.files import Folder
from zslcore.datasets.names import key, listed, words
from zslcore.datasets.readers import bundles, plain, xlsa
from zslcore.datasets.readers.arrays import TEXT, matrix, texts
from zslcore.datasets.readers.classes import Classes, numbered_attributes, read_classes
from zslcore.datasets.readers.numeric import share_of_numbers
from zslcore.datasets.readers.tables import Table, read_table
from zslcore.errors import ZslError

_NAME_ARRAYS = ("class", "classes", "names", "classnames", "words", "labels")
_VECTOR_LINE = re.compile(r"(?P<word>\S*[^\s\d.+-]\S*)[ \t]+(?P<numbers>([+-]?[\d.]+([eE][+-]?\d+)?([ \t]+|$))+)")


def read_class_vectors(path: Path, order: Sequence[str], wanted: Sequence[str], reading: Reading) -> Classes:
    """Read the vectors of the ``wanted`` classes. Rows that have no names belong to the classes in ``order``."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        names, vectors = xlsa.read_vectors(path, len(order))
        return _named(path, vectors, names or None, order, reading)
    if suffix in (*bundles.SUFFIXES, *bundles.PICKLES):
        return _from_arrays(path, order, reading)
    if suffix == ".vec" or (suffix == ".txt" and _holds_word_vectors(path, reading)):
        return _from_word_vectors(path, wanted, reading)
    table = read_table(path, replace(reading, sheet=None))
    if not table.titled and all(share_of_numbers(cells) > 0.5 for cells in table.columns):
        return _named(path, unnamed_vectors(table), None, order, reading)
    return read_classes(table)


def unnamed_vectors(table: Table) -> np.ndarray:
    """Return the numbers of a table that has neither a header nor class names."""
    names = np.array([f"class {row}" for row in table.rows], dtype=TEXT)
    header = [*map(table.title, range(len(table.header))), "class"]
    return read_classes(replace(table, header=header, columns=[*table.columns, names], titled=True)).vectors


def _from_arrays(path: Path, order: Sequence[str], reading: Reading) -> Classes:
    arrays = bundles.read_arrays(path, reading)
    tables = [title for title, array in arrays.items() if array.ndim == 2]
    if not tables and len({array.shape for array in arrays.values()}) == 1 and len(arrays) > 1:  # one array a class
        return _named(path, np.stack(list(arrays.values())), list(arrays), order, reading)
    if len(tables) != 1:
        raise ZslError(f"{path.name} holds {listed(map(repr, arrays))}; keep one table of numbers, one row a class.")
    listing = next((title for title in arrays if key(title) in _NAME_ARRAYS and title not in tables), None)
    names = None if listing is None else texts(arrays[listing], f"{listing!r} in {path.name}")
    return _named(path, arrays[tables[0]], names, order, reading)


def _named(
    path: Path, values: np.ndarray, names: Sequence[str] | None, order: Sequence[str], reading: Reading
) -> Classes:
    """Give the rows of a matrix their class names: its own, those in a list beside it, or those in ``order``."""
    vectors = matrix(values, f"The class vectors in {path.name}", "class")
    notes = []
    if names is None:
        for beside in Folder(path.parent, confined=True).files(".txt"):
            stem = key(beside.stem).removeprefix(key(path.stem)).strip("-.")
            if beside != path and stem in ("", "names", "classnames") and names is None:
                found = plain.read_names(beside, reading.encoding)
                if len(found) == len(vectors):
                    names, notes = found, [f"The rows of {path.name} are named by {beside.name}."]
    if names is None:
        if len(vectors) != len(order) == vectors.shape[1]:
            vectors = np.ascontiguousarray(vectors.T)
        names, notes = order, [f"{path.name} has no names, so its rows are taken as {listed(order, 3)}, in that order."]
    if len(names) != len(vectors):
        raise ZslError(f"{path.name} has {len(vectors):,} rows for {len(names):,} classes; give one row a class.")
    return Classes(path.name, tuple(names), vectors, numbered_attributes(vectors.shape[1]), notes=tuple(notes))


def _holds_word_vectors(path: Path, reading: Reading) -> bool:
    """Say whether a text file begins as GloVe's do, with a word and its numbers, or as word2vec's, with two sizes."""
    start = [line.strip() for line in plain.first_lines(path, reading.encoding, 2)]
    if len(start) == 2 and re.fullmatch(r"\d+ \d+", start[0]):
        return len(start[1].split()) == int(start[0].split()[1]) + 1
    found = _VECTOR_LINE.fullmatch(start[0]) if start else None
    return found is not None and "." in found["numbers"] and "\t" not in start[0]


def _from_word_vectors(path: Path, wanted: Sequence[str], reading: Reading) -> Classes:
    """Look each class up by its whole name, or else take the mean of its words. Other lines are not kept."""
    spellings = {name: _spellings(name) for name in wanted}
    needed = {word for ways in spellings.values() for way in ways for word in way}
    needed |= {name.split()[0] for name in wanted}
    found: dict[str, np.ndarray] = {}
    for number, line in enumerate(plain.lines(path, reading.encoding), 1):
        first = line.split(maxsplit=1)[0] if line.strip() else ""
        if first in needed and not (number == 1 and re.fullmatch(r"\d+ \d+", line.strip())):
            word, numbers = _entry(line)
            if not len(numbers) or (found and len(numbers) != len(next(iter(found.values())))):
                raise ZslError(f"{path.name}, line {number} does not hold a word and as many numbers as the others.")
            found.setdefault(word, numbers)

    chosen = {name: next((way for way in ways if set(way) <= found.keys()), None) for name, ways in spellings.items()}
    if missing := [repr(name) for name, way in chosen.items() if way is None]:
        raise ZslError(f"{path.name} has no vector for {listed(missing)}; add a line for each, or rename the classes.")
    means = [np.mean([found[word] for word in way or ()], axis=0) for way in chosen.values()]
    vectors = matrix(means, f"The vectors in {path.name}", "class")
    averaged = [name for name, way in chosen.items() if len(way or ()) > 1]
    notes = (f"Names of several words have the mean of those words' vectors: {listed(averaged)}.",) if averaged else ()
    return Classes(path.name, tuple(wanted), vectors, numbered_attributes(vectors.shape[1]), notes=notes)


def _entry(line: str) -> tuple[str, np.ndarray]:
    """Split a line into its word, which may hold spaces, and the numbers that end it."""
    parts = line.split()
    start = len(parts)
    while start > 1 and re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", parts[start - 1]):
        start -= 1
    return " ".join(parts[:start]), np.array(parts[start:], dtype=float)


def _spellings(name: str) -> list[tuple[str, ...]]:
    """List the words that could stand for a class, best first."""
    parts = words(name).split()
    whole = [name, *(joint.join(parts) for joint in (" ", "_", "-", ""))]
    ways = [(word,) for word in (*whole, *map(str.lower, whole))]
    pieces = re.findall(r"\w+", words(name))
    return [way for way in (*ways, tuple(parts), tuple(map(str.lower, parts)), tuple(map(str.lower, pieces))) if way]
