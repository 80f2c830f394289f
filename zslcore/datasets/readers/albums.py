"""An album is a folder of photographs. Its subfolders say each one's class and split, and which classes are unseen."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from zslcore.datasets import limits
from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import ROLES
from zslcore.datasets.files import Folder, hidden
from zslcore.datasets.names import Names, listed, title_words
from zslcore.datasets.readers import tables, titles
from zslcore.errors import ZslError

#: Files that lie beside photographs, and are passed over in silence: notes, data, and results.
_OTHER_FILES = (*tables.SUFFIXES, ".txt", ".md", ".json", ".zsl", ".tex", ".pdf", ".svg")
SPLITS = ("train", "val", "test")
_MARKS = {
    **{word: split for word, split in titles.SPLIT_OF.items() if split in SPLITS},
    **dict.fromkeys(("unlabelled", "unlabeled"), "unlabelled"),
    **{role: role for role in ROLES},
}
_FILLERS = {"set", "data", "dataset", "split", "images", "image", "imgs", "img", "photos", "classes", "labels", "seg"}
CLASS_FOLDERS = ("outer", "inner")


@dataclass(frozen=True)
class Album:
    """The photographs under ``top``, in a fixed order, with its ``tables`` and its ``empty`` folders."""

    top: Path
    paths: list[Path]
    tables: list[Path]
    empty: list[Path]

    @property
    def names(self) -> list[str]:
        """Each photograph's path in the album."""
        return [path.relative_to(self.top).as_posix() for path in self.paths]


@dataclass(frozen=True)
class Layout:
    """Each photograph's class and split ("" for none), the roles that are known, and classes without photographs."""

    labels: list[str]
    splits: list[str]
    roles: dict[str, str]
    empty_classes: list[str]
    notes: tuple[str, ...] = ()


def open_album(folder: Folder) -> Album:
    """List every file under a folder that could be a photograph."""
    album = Album(folder.path, [], [], [])
    visited = set()
    for parent, children, names in os.walk(folder.path, followlinks=True):
        place = folder.allowed(Path(parent))
        encoded = "samples.npz" in names and place != folder.path  # an earlier result, with its thumbnails
        if encoded or place.resolve() in visited:  # or a link back to a folder above
            children.clear()
            continue
        visited.add(place.resolve())
        children[:] = sorted(name for name in children if not hidden(name))
        files = [place / name for name in sorted(names) if not hidden(name)]
        if not files and not children and not place.is_symlink():
            album.empty.append(place)
        for path in files:
            if path.suffix.lower() not in _OTHER_FILES:
                album.paths.append(folder.allowed(path))
            elif path.suffix.lower() in (*tables.SUFFIXES, ".txt"):
                album.tables.append(folder.allowed(path))
        limits.within(len(album.paths), limits.PHOTOGRAPHS, folder.path.name, "files or more")
    if not album.paths:
        raise ZslError(f"{folder.path.name} holds no photographs; put JPEG or PNG files in it.")
    return album


def marks_in(name: str) -> set[str]:
    """Return the splits and roles that a name such as ``Training``, ``val2017`` or ``test_unseen`` consists of."""
    parts = [word for word in title_words(name) if not word.isdecimal()]
    words = [word.removesuffix("set") for word in parts if word not in _FILLERS]
    return {_MARKS[word] for word in words} if all(word in _MARKS for word in words) else set()


def read_layout(album: Album, known: Sequence[str] = (), class_folders: str | None = None) -> Layout:
    """Read the classes, splits and roles from an album's folders.

    Where folders lie in folders, the classes are on the level that has the most ``known`` names, or else on the one
    that ``class_folders`` names. If that is open, ``ChoiceNeeded`` is raised.
    """
    if class_folders not in (None, *CLASS_FOLDERS):
        raise ZslError(f"class_folders is {class_folders!r}; write {' or '.join(CLASS_FOLDERS)}.")
    places = [path.parent.relative_to(album.top).parts for path in album.paths]
    marking = _marking_folders(set(places))
    routes = {place: _Route.to(place, marking) for place in set(places)}
    chains = {route.chain for route in routes.values() if route.chain}
    level = _class_level(album, chains, known, class_folders)

    labels = [routes[place].label(level) for place in places]
    splits = [routes[place].marked(SPLITS) for place in places]
    roles = _roles(routes.values(), level)
    above_classes = {chain[:level] for chain in chains if len(chain) > level} or {()}
    empty_classes = []
    for folder in album.empty:
        route = _Route.to(folder.relative_to(album.top).parts, marking)
        if route.chain[:-1] in above_classes and not marks_in(folder.name):
            empty_classes.append(route.label(level))
    return Layout(labels, splits, roles, sorted(set(empty_classes) - set(labels) - {""}))


@dataclass(frozen=True)
class _Route:
    """The way to a folder: the ``marks`` of the folders that name a split or role, and the ``chain`` of the rest."""

    marks: frozenset[str]
    chain: tuple[str, ...]

    @classmethod
    def to(cls, place: tuple[str, ...], marking: set[tuple[str, ...]]) -> "_Route":
        marks, chain = set(), []
        for depth, name in enumerate(place, 1):
            if place[:depth] in marking:
                marks |= marks_in(name)
            else:
                chain.append(name.strip())
        return cls(frozenset(marks), () if "unlabelled" in marks else tuple(chain))

    def label(self, level: int) -> str:
        return self.chain[level] if len(self.chain) > level else ""

    def marked(self, kinds: Sequence[str]) -> str:
        return next((kind for kind in kinds if kind in self.marks), "")


def _marking_folders(places: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Find the folders that name a split or a role. A ``train`` of photographs beside ``bus`` is a class."""
    children = defaultdict(set)
    for place in places:
        for depth in range(len(place)):
            children[place[:depth]].add(place[depth])
    marking = set()
    for parent, names in children.items():
        marked = {name for name in names if marks_in(name)}
        unlabelled = {name for name in marked if "unlabelled" in marks_in(name)}
        for name in marked:
            inside = children.get((*parent, name), ())
            holds_classes = len(inside) > 1 or (inside and marks_in(name).intersection(ROLES))
            if name in unlabelled or marked == names or len(marked - unlabelled) > 1 or holds_classes:
                marking.add((*parent, name))
    return marking


def _class_level(album: Album, chains: set[tuple[str, ...]], known: Sequence[str], class_folders: str | None) -> int:
    """Return the position in the chains of folders at which the classes are named."""
    depth = max(map(len, chains), default=0)
    levels = [sorted({chain[level] for chain in chains if len(chain) > level}) for level in range(depth)]
    lookup = Names(known, "the classes")
    matches = [sum(map(lookup.has, names)) for names in levels]
    if any(matches) and not class_folders:
        return matches.index(max(matches))

    outer = next((level for level, names in enumerate(levels) if len(names) > 1), depth)  # past the likes of images/
    inner = outer + 1
    if inner >= depth or class_folders == "outer":
        return outer
    deeper = [chain for chain in chains if len(chain) > outer]
    by_initial = all(len(chain) > inner and chain[inner][:1].lower() == chain[outer].lower() for chain in deeper)
    if class_folders == "inner" or by_initial:
        return inner
    only_holds_folders = all(len(chain) > inner for chain in deeper)
    inner_are_words = all(re.search(r"[^\W\d_]", name) for name in levels[inner])  # not years or numbers
    if only_holds_folders and inner_are_words and len(levels[inner]) > 1 and not known:
        raise ChoiceNeeded(
            f"The classes of {album.top.name} could be its outer folders ({listed(levels[outer], 3)}) or the inner "
            f"ones ({listed(levels[inner], 3)}); choose with --class-folders outer or inner.",
            f"Are the classes the outer folders ({listed(levels[outer], 3)}) or the inner ones?",
            "class_folders",
            CLASS_FOLDERS,
        )
    return outer


def _roles(routes: Iterable[_Route], level: int) -> dict[str, str]:
    roles: dict[str, str] = {}
    for route in routes:
        name, role = route.label(level), route.marked(ROLES)
        if name and role and roles.setdefault(name, role) != role:
            both = " and ".join(sorted((role, roles[name])))
            raise ZslError(f"Class {name!r} has a folder under both {both}; keep it under one.")
    return roles
