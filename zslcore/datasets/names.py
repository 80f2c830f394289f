"""Matching names as people type them."""

import csv
import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from zslcore.errors import ZslError


@lru_cache(maxsize=2**14)
def key(name: str) -> str:
    """Return what is left of a name without case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def words(name: str) -> str:
    """Return a name without the benchmarks' decoration: ``002.Laysan_Albatross``, ``grizzly+bear``."""
    return re.sub(r"_|(?<=[a-z])\+(?=[a-z])", " ", re.sub(r"^\d{3}\.(?=[^\W\d])", "", name))


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return the first few names for a message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def title_words(title: str) -> list[str]:
    """Return the words of a column's or a file's name in lower case, as in ``isTraining_img2``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", title))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def whole_number(text: str) -> str:
    """Return ``3`` for ``3``, ``003`` or ``3.0``, and nothing for a text that is no whole number."""
    found = re.fullmatch(r"(-?\d{1,18})([.,]0*)?", text)
    return str(int(found[1])) if found else ""


def split_list(names: Iterable[str] | str) -> list[str]:
    """Return names that are given as a list, or between commas. Double quotes protect a comma in a name."""
    if isinstance(names, str):
        names = next(csv.reader([" ".join(names.splitlines())], skipinitialspace=True), [])
    return [str(name).strip() for name in names if str(name).strip()]


def join_list(names: Iterable[str]) -> str:
    """Undo ``split_list``."""
    return ",".join('"{}"'.format(name.replace('"', '""')) if re.search('[,"]', name) else name for name in names)


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return `` (did you mean ...?)`` if one of the ``known`` names is near ``name``, else nothing."""
    by_key = {key(words(other)): other for other in known}
    near = difflib.get_close_matches(key(words(name)), by_key, n=1)
    return f" (did you mean {by_key[near[0]]!r}?)" if near else ""


class Names:
    """Finds a name in a list: as typed, or else loosely where only one entry fits.

    ``owner`` is what messages call the list.
    """

    _SPELLINGS: tuple[Callable[[str], str], ...] = (str, key, lambda name: key(words(name)))

    def __init__(self, names: Sequence[str], owner: str) -> None:
        self.names, self.owner = names, owner
        self._tables: list[dict[str, list[int]]] = [defaultdict(list) for _ in self._SPELLINGS]
        for spell, table in zip(self._SPELLINGS, self._tables, strict=True):
            for position, name in enumerate(names):
                table[spell(name)].append(position)

    def has(self, name: str) -> bool:
        """Say whether any entry fits ``name``."""
        return any(spell(name) in table for spell, table in zip(self._SPELLINGS, self._tables, strict=True))

    def find(self, name: str, where: str, remedy: str = "correct the name or add the class") -> int:
        """Return the position of ``name``, which was met at ``where``."""
        for spell, table in zip(self._SPELLINGS, self._tables, strict=True):
            found = table.get(spell(name), [])
            if len(found) == 1:
                return found[0]
            if found:
                rivals = " or ".join(repr(self.names[position]) for position in found[:3])
                raise ZslError(f"{where}: class {name!r} could be {rivals} of {self.owner}; spell it exactly.")
        raise ZslError(f"{where}: class {name!r} is not in {self.owner}{suggestion(name, self.names)}; {remedy}.")
