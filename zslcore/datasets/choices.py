"""Know, or ask: the question that a reader raises, and the answers with which it is called again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from zslcore.datasets.names import join_list, key, split_list, suggestion
from zslcore.errors import ZslError

#: What a column can be, in each kind of table. ``train``, ``test``, ``seen`` and ``unseen`` are columns of yes and no.
COLUMN_ROLES = {
    "samples": ("feature", "class", "split", "train", "test", "sample", "image", "text", "ignore"),
    "classes": ("attribute", "class", "role", "seen", "unseen", "description", "ignore"),
}

#: Column names, as a list or separated by commas.
Ignore = Sequence[str] | str
#: A role for each column, as a mapping or as ``"NAME=ROLE,NAME=ROLE"``.
Roles = Mapping[str, str] | str


@dataclass(frozen=True)
class Column:
    """What a column of a table of ``samples`` or of ``classes`` (its ``kind``) was taken for.

    ``reason`` completes a sentence that begins with the title. If the column is ``in_doubt``, its role is only a guess.
    """

    kind: str
    table: str
    title: str
    role: str
    examples: tuple[str, ...]
    reason: str = ""
    in_doubt: bool = False


class ChoiceNeeded(ZslError):
    """The files leave something open. Call ``load`` again with ``argument`` set from ``choices``.

    Attributes
    ----------
    argument
        The argument of ``load`` that settles it. Most take one choice. ``unseen`` takes several, or a count to draw,
        and ``columns`` maps the titles in ``choices`` to their roles.
    question
        What to ask the user.
    examples
        For some choices, what the data would look like with them.
    columns
        For a question about columns, every column of the table.
    """

    def __init__(
        self,
        message: str,
        question: str = "",
        argument: str = "",
        choices: Iterable[str] = (),
        *,
        examples: Mapping[str, str] | None = None,
        columns: Iterable[Column] = (),
    ) -> None:
        super().__init__(message)
        self.question, self.argument, self.choices = question, argument, tuple(choices)
        self.examples, self.columns = dict(examples or {}), tuple(columns)


@dataclass(frozen=True)
class Reading:
    """What the user has said about how to read some files.

    ``roles`` maps a column's title to its role. A title may begin with ``samples:`` or ``classes:``, and ``*`` in it
    stands for anything. ``header`` says whether a first row holds titles, and ``expected`` are titles that would show
    it. ``met`` gathers the titles that the files turned out to have.
    """

    encoding: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    header: bool | None = None
    expected: frozenset[str] = frozenset()
    met: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        *,
        encoding: str | None = None,
        ignore: Ignore | None = None,
        columns: Roles | None = None,
        sheet: str | None = None,
        header: bool | None = None,
    ) -> "Reading":
        """Check the arguments of ``load`` that say how to read a file."""
        return cls(
            encoding, overruled(dict.fromkeys(split_list(ignore or ()), "ignore"), parse_roles(columns)), sheet, header
        )

    def answers(self, kind: str, titles: Sequence[str], *, patterns: bool = False) -> dict[int, str]:
        """Return the roles given to a table's columns, by position: those named outright, or else by ``patterns``."""
        self.met.update(titles)
        found: dict[int, str] = {}
        keys = [key(title) for title in titles] if self.roles else []
        for given, role in self.roles.items():
            given_kind, name = _split_kind(given)
            if given_kind not in ("", kind):
                continue
            matches = [place for place, title in enumerate(titles) if title == name]
            matches = matches or [place for place, title in enumerate(keys) if title == key(name)]
            if patterns:
                is_pattern = "*" in name and not matches
                matches = [place for place, title in enumerate(keys) if is_pattern and _fits(title, name)]
            role = _for_kind(role, kind)
            if role in COLUMN_ROLES[kind]:
                found |= dict.fromkeys(matches, role)
        return found

    def unmet(self) -> list[str]:
        """Return a sentence for each title that was given a role but that no file has."""
        keys = {key(title) for title in self.met}
        names = [_split_kind(given)[1] for given in self.roles]
        missing = [name for name in names if key(name) not in keys and not any(_fits(title, name) for title in keys)]
        return [f"There is no column {name!r}{suggestion(name, self.met)}" for name in missing]

    def require_met(self) -> None:
        """Refuse a role for a column that no file has: it is most likely mistyped."""
        if unmet := self.unmet():
            raise ZslError(f"{unmet[0]}; correct its name in --ignore or --columns.")


def parse_roles(columns: Roles | None) -> dict[str, str]:
    """Return ``columns`` as a mapping from titles to checked roles."""
    if isinstance(columns, str):
        pairs = [entry.rpartition("=")[::2] for entry in split_list(columns)]
    else:
        pairs = [(str(title), str(role)) for title, role in (columns or {}).items()]
    known = dict.fromkeys(role for roles in COLUMN_ROLES.values() for role in roles)
    for title, role in pairs:
        if not title.strip() or key(role) not in known:
            raise ZslError(
                f"{f'{title}={role}'.lstrip('=')!r} does not give a column a role; "
                f"write NAME=ROLE, where ROLE is one of {', '.join(known)}."
            )
    return {title.strip(): key(role) for title, role in pairs}


def spell_roles(roles: Mapping[str, str]) -> str:
    """Undo ``parse_roles``."""
    return join_list(f"{title}={role}" for title, role in roles.items())


def overruled(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """Join two sets of roles. Where both speak of one column, the later wins, because it comes last."""
    return {title: role for title, role in earlier.items() if title not in later} | dict(later)


def _split_kind(given: str) -> tuple[str, str]:
    kind, colon, name = given.partition(":")
    return (kind, name) if colon and kind in COLUMN_ROLES else ("", given)


def _fits(title: str, pattern: str) -> bool:
    return "*" in pattern and fnmatchcase(title, key(pattern).replace("[", "[[]").replace("?", "[?]"))


def _for_kind(role: str, kind: str) -> str:
    """A column of numbers is a feature of a sample and an attribute of a class, and either word says so."""
    return COLUMN_ROLES[kind][0] if role in ("feature", "attribute") else role
