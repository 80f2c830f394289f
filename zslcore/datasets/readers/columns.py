"""What each column of a table is: by the user's word, by its title or by its cells. What stays unclear is asked."""

import shlex
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from zslcore.datasets.choices import COLUMN_ROLES, ChoiceNeeded, Column
from zslcore.datasets.names import join_list, key, listed, title_words
from zslcore.datasets.readers import numeric, suspects, titles
from zslcore.datasets.readers.arrays import TEXT, text
from zslcore.datasets.readers.tables import Table

_IDENTIFIES, _NO_NUMBERS = "holds identifiers", "holds no numbers"
_MOST_DISTINCT = 8  # a column of splits or roles has no more different cells


class Survey:
    """The roles of a table's columns, settled step by step. A step only looks at columns that are still ``open``.

    ``kind`` is ``samples`` or ``classes``. After ``read_numbers``, ``values`` holds the columns that are features or
    attributes so far. ``conclude`` ends the survey, or asks.
    """

    def __init__(self, table: Table, kind: str) -> None:
        self.table, self.kind = table, kind
        self.measure = COLUMN_ROLES[kind][0]  # what a column of numbers is called here
        self.titles = [table.title(column) for column in range(len(table.header))]
        self.keys = [key(title) for title in table.header]
        self.roles = table.reading.answers(kind, self.titles)
        self.answered = set(self.roles)
        self.reasons: dict[int, str] = {}
        self.doubts: list[int] = []
        self.values: dict[int, np.ndarray] = {}

    def open(self) -> list[int]:
        """List the columns that have no role yet."""
        return [column for column in range(len(self.titles)) if column not in self.roles]

    def open_text(self) -> list[int]:
        """List the open columns that hold words."""
        columns = self.table.columns
        worded = (column for column in self.open() if columns[column].dtype == TEXT)
        worded = (column for column in worded if numeric.share_of_numbers(columns[column]) < 0.5)
        return [column for column in worded if not numeric.holds_vectors(columns[column])]

    def find(self, *roles: str) -> int | None:
        """Return the one column that has one of these roles, if there is any."""
        found = [column for column, role in self.roles.items() if role in roles]
        if len(found) > 1:
            names = listed(repr(self.titles[column]) for column in found)
            raise self.question(f"{self.table.name}: only one of {names} can be the {roles[0]}", "keep one", found)
        return found[0] if found else None

    def cells(self, role: str) -> list[str] | None:
        """Return the text of the column that has this role."""
        column = self.find(role)
        return None if column is None else self.table.cells(column)

    def settle(self, column: int, role: str, reason: str = "") -> None:
        """Give a column its role. A ``reason`` becomes a note."""
        self.roles[column] = role
        if role != self.measure:
            self.values.pop(column, None)
        if reason:
            self.reasons[column] = reason

    def doubt(self, column: int, guess: str, reason: str) -> None:
        """Mark a column as one to ask about."""
        self.settle(column, guess, reason)
        self.doubts.append(column)

    def by_title(self, role: str, names: Sequence[str], among: Iterable[int] | None = None) -> None:
        """Give a role that no column has yet to the column with the first of these titles."""
        if self.find(role) is not None:
            return
        titled = [column for column in (self.open() if among is None else among) if self.keys[column] in names]
        titled = [column for column in titled if self.table.columns[column].ndim == 1]
        if titled:
            best = min((self.keys[column] for column in titled), key=names.index)
            for column in titled:
                if self.keys[column] == best:
                    self.settle(column, role)

    def by_words(self, role: str, meaning: Callable[[str], str], flags: tuple[str, str]) -> None:
        """Find the split or the roles: a column whose cells all have a ``meaning``, or one of the two ``flags``."""
        if self.find(role, *flags) is not None:
            return
        found = {}
        for column in self.open_text():
            distinct = set(self.table.columns[column].tolist()) - {""}
            if 0 < len(distinct) <= _MOST_DISTINCT and all(map(meaning, distinct)):
                found[column] = role
        for column in self.open():
            flag = titles.flag_named(self.titles[column])
            if flag in flags and numeric.is_flag(self.table.columns[column]):
                found[column] = flag
        for rank, (column, guess) in enumerate(found.items()):
            if len(found) > 1 or self.keys[column] == "test":  # the result of a test is a measurement
                self.doubt(column, "ignore" if rank else guess, f"may mark the {role}")
            else:
                self.settle(column, guess, f"is read as the {role}")

    def words(self, role: str, meaning: Callable[[str], str], flags: tuple[str, str], allowed: str) -> list[str] | None:
        """Return what ``by_words`` found, as one word a row; None if there is no such column, or it is empty."""
        column = self.find(role, *flags)
        if column is None or column in self.doubts:
            return None
        if self.roles[column] in flags:
            if not numeric.is_flag(self.table.columns[column]):
                problem = f"{self.table.name}: column {self.titles[column]!r} holds more than yes and no, or 1 and 0"
                raise self.question(problem, "give it another role", [column])
            marked = numeric.numbers(self.table, [column], np.ones(len(self.table.rows), dtype=bool))[column] != 0
            return [flags[0] if is_first else flags[1] for is_first in marked == (self.roles[column] == flags[0])]
        cells = self.table.cells(column)
        meanings = {cell: meaning(cell) for cell in dict.fromkeys(cells) if cell}
        for cell, meant in meanings.items():
            if not meant:
                remedy = f"write {allowed}"
                if numeric.is_flag(self.table.columns[column]):
                    option = join_list([f"{self.titles[column]}={flags[0]}"])
                    remedy += f", or say what 1 means with --columns {option} (or ={flags[1]})"
                raise self.question(f"{self.table.at(cells.index(cell))}: the {role} is {cell!r}", remedy, [column])
        return [meanings.get(cell, "") for cell in cells] if meanings else None

    def read_numbers(self, needed: np.ndarray | None = None) -> None:
        """Leave out identifiers and words, and read the other open columns. Only ``needed`` rows must be filled."""
        table = self.table
        needed = np.ones(len(table.rows), dtype=bool) if needed is None else needed
        patterned = table.reading.answers(self.kind, self.titles, patterns=True)
        for column in self.open():
            cells, title = table.columns[column], table.header[column]
            if patterned.get(column, self.measure) != self.measure:
                self.settle(column, patterned[column])
            elif cells.ndim == 1 and (
                titles.IDENTIFIER.fullmatch(title) or (table.titled and not title and not column)
            ):
                self.settle(column, "ignore", _IDENTIFIES)
            elif (share := numeric.share_of_numbers(cells)) < 0.5 and not numeric.holds_vectors(cells):
                if share > 0.1:
                    self.doubt(column, "ignore", "holds both words and numbers")
                elif numeric.hides_vectors(cells):
                    self.doubt(column, "ignore", "seems to hold vectors, but not as [1, 2, 3]")
                else:
                    self.settle(column, "ignore", _NO_NUMBERS)
            elif table.titled and not title:
                self.doubt(column, "ignore", "has numbers but no title")
            else:
                self.settle(column, self.measure)
                if column in patterned:
                    self.answered.add(column)
        try:
            measured = [column for column, role in self.roles.items() if role == self.measure]
            self.values = numeric.numbers(table, measured, needed)
        except numeric.BadCells as error:
            problem, _, remedy = str(error).rstrip(".").rpartition("; ")
            raise self.question(problem, remedy, error.columns) from None

    def unconfirmed(self) -> dict[int, np.ndarray]:
        """Return the columns of single numbers that are features or attributes only for want of another role."""
        return {
            column: cells for column, cells in self.values.items() if cells.ndim == 1 and column not in self.answered
        }

    def suspect(
        self, sign: Callable[[np.ndarray], bool], reason: str, sure: Callable[[int], bool] | None = None
    ) -> None:
        """Leave out the columns that show a ``sign`` if it is ``sure``, and otherwise doubt them.

        A sign that every one of several columns shows is the nature of the data.
        """
        found = [column for column, cells in self.unconfirmed().items() if sign(cells)]
        certain = [column for column in found if sure and sure(column)]
        if len(certain) < len(self.values):
            for column in certain:
                self.settle(column, "ignore", reason)
        doubted = [column for column in found if column in self.values]
        if len(doubted) < len(self.values) or len(doubted) == 1:
            for column in doubted:
                self.doubt(column, "ignore", reason)

    def suspect_counters(self) -> None:
        """Look for columns that number the rows."""
        self.suspect(
            suspects.may_count_rows, "numbers the rows", lambda column: suspects.counts_rows(self.values[column])
        )

    def suspect_titles(self, words: frozenset[str], reason: str) -> None:
        """Doubt the columns of whole numbers that have one of these ``words`` in their title."""
        for column, cells in self.unconfirmed().items():
            if words.intersection(title_words(self.titles[column])) and suspects.is_whole(cells):
                self.doubt(column, "ignore", reason)

    def suspect_beside_vectors(self) -> None:
        """Where a column holds whole vectors, doubt any other numbers."""
        vectors = [column for column, cells in self.values.items() if cells.ndim == 2]
        if not vectors:
            return
        main = min(vectors, key=lambda column: (column not in self.answered, self.keys[column] != "features"))
        for column in [column for column in self.values if column != main and column not in self.answered]:
            reason = f"stands beside the vectors in {self.titles[main]!r}"
            is_clear = self.values[column].ndim == 1 or self.keys[main] == "features" or main in self.answered
            if self.table.of_arrays and is_clear:
                self.settle(column, "ignore", reason)
            else:
                self.doubt(column, "ignore", reason)

    def columns(self) -> tuple[Column, ...]:
        """Describe every column as it stands."""
        doubts = set(self.doubts)
        described = []
        for column, title in enumerate(self.titles):
            cells = self.table.columns[column]
            role, reason = self.roles.get(column) or self._guess(cells[:3]), self.reasons.get(column, "")
            examples = tuple(_example(cell) for cell in cells[:3])
            described.append(Column(self.kind, self.table.name, title, role, examples, reason, column in doubts))
        return tuple(described)

    def _guess(self, cells: np.ndarray) -> str:
        """Return the likely role of a column that the survey had not reached when it had to ask."""
        return self.measure if numeric.share_of_numbers(cells) > 0.5 or numeric.holds_vectors(cells) else "ignore"

    def question(self, problem: str, remedy: str, columns: Sequence[int] = ()) -> ChoiceNeeded:
        """Return the error for a ``problem`` that other roles for these ``columns`` might solve."""
        self.doubts += [column for column in columns if column not in self.doubts]
        choices = [self.titles[column] for column in self.doubts]
        message = f"{problem}; {remedy}."
        question = f"{problem}." if "--" in remedy else message  # a page has controls in place of options
        return ChoiceNeeded(message, question, "columns", choices, columns=self.columns())

    def lacking(self, role: str) -> ChoiceNeeded:
        """Return the error for a table in which no column has a role that is needed."""
        found = listed(repr(title[:40]) for title in self.titles)
        problem = f"{self.table.name} has no column named {role!r}, only {found}"
        return self.question(problem, f"add one, or say which it is with --columns NAME={role}")

    def conclude(self) -> None:
        """Ask about the columns that are in doubt."""
        if not self.doubts:
            return
        self.doubts.sort()
        problems = listed((f"{self.titles[column]!r} {self.reasons[column]}" for column in self.doubts), 4)
        first = self.doubts[0]
        role = self.measure if self.roles[first] == "ignore" else self.roles[first]
        names = shlex.quote(join_list(self.titles[column] for column in self.doubts[:8]))
        example = shlex.quote(join_list([f"{self.titles[first]}={role}"]))
        if "split" in self.reasons[first] and self.kind == "samples":
            example += " (or =split for train and test, or =train if 1 marks the training rows)"
        raise self.question(
            f"{self.table.name}: column {problems}",
            f"leave such columns out with --ignore {names}, or say what they are, as in --columns {example}",
        )

    def matrix(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the features or attributes as one float32 matrix, and the titles of its columns."""
        names: list[str] = []
        for column, cells in self.values.items():
            title = self.titles[column]
            names += [title] if cells.ndim == 1 else [f"{title} {number}" for number in range(cells.shape[1])]
        return numeric.side_by_side(list(self.values.values()), len(self.table.rows)), tuple(names)

    def notes(self) -> tuple[str, ...]:
        """Return a sentence for each reason why columns were left out, or given a role that is not their title."""
        by_reason: dict[tuple[str, bool], list[str]] = {}
        for column, reason in sorted(self.reasons.items()):
            by_reason.setdefault((reason, self.roles[column] == "ignore"), []).append(repr(self.titles[column]))
        notes = list(self.table.notes)
        for (reason, left_out), names in by_reason.items():
            subject = names[0] if len(names) == 1 else f"each of {listed(names)}"
            notes.append(f"{self.table.name}: {subject} {reason}{', and is not used' if left_out else ''}.")
        return tuple(notes)


def _example(cell: object) -> str:
    if isinstance(cell, np.ndarray):
        return f"{len(cell):,} numbers"
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else f"{cell:.10g}"
    return text(cell)[:60]
