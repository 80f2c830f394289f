"""The description of a sweep: the runs that it stands for, and the command that repeats it."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.errors import ZslError
from zslcore.evaluation.splitter import FOLDS
from zslcore.experiments.record import source_options
from zslcore.experiments.spec import Spec, as_method, declared
from zslcore.experiments.validation import grid
from zslcore.methods import Method
from zslcore.settings import assignments

MOST_POINTS = 100_000
#: The settings whose values are repeats of one measurement.
REPEATS = ("seed", "class_split")

Vary = Mapping[str, Sequence[Any]]


def typed(value: Any) -> str:
    """Return a setting's value as it is typed in a command. ``Setting.parse`` undoes this."""
    text = "auto" if value is None else str(value).strip()
    return text.lower() if text in ("True", "False") else text


@dataclass(frozen=True)
class Part:
    """One of a sweep's datasets: its title in tables, the arguments of ``load``, its hash, and the values to try."""

    title: str
    source: Mapping[str, Any]
    fingerprint: str
    vary: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Plan:
    """A sweep as its user described it, in values that JSON can hold. ``sweep`` explains the attributes.

    ``preset`` names the paper's experiment that it is, if any, and ``origins`` says which file each of the user's own
    methods came from. ``classes`` holds the methods' classes while they are at hand.
    """

    parts: Sequence[Part]
    method: str
    settings: Mapping[str, str]
    repeats: int = 1
    class_splits: int = 0
    fewer_splits: Mapping[str, int] = field(default_factory=dict)
    folds: int = FOLDS
    tune: bool = False
    against: str | None = None
    times: bool = False
    preset: str = ""
    origins: Mapping[str, str] = field(default_factory=dict)
    classes: Mapping[str, type[Method]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls,
        datasets: Sequence[Dataset],
        method: str | type[Method],
        vary: Sequence[Vary],
        settings: Mapping[str, Any],
        **options: Any,
    ) -> "Plan":
        """Check a sweep. ``vary`` has an entry for each dataset, and ``options`` are the other attributes."""
        if not datasets:
            raise ZslError("A sweep needs a dataset.")
        classes: dict[str, type[Method]] = {}

        def named(given: str | type[Method]) -> str:
            kind = as_method(given)
            if classes.setdefault(kind.name, kind) is not kind:
                raise ZslError(f"Two methods are named {kind.name}; give each class a name of its own.")
            return kind.name

        parts = []
        for title, dataset, values in zip(_titles(datasets), datasets, vary, strict=True):
            if options.get("class_splits") and "seen" not in dataset.roles:
                raise ZslError(f"{title} has no seen class, so it has no other class splits; sweep without them.")
            for name, listed in values.items():
                grid({name: listed})  # refuses anything but a list of values
            texts = {name: list(map(named if name == "method" else typed, values[name])) for name in values}
            parts.append(Part(title, dict(dataset.source), dataset.fingerprint, texts))
        first = parts[0].vary["method"][0] if "method" in parts[0].vary else named(method)
        fewer = {as_method(classes.get(m, m)).name: n for m, n in (options.pop("fewer_splits", None) or {}).items()}
        origins = {name: kind.origin for name, kind in classes.items() if kind.origin}
        given = {name: typed(value) for name, value in settings.items()}
        plan = cls(parts, first, given, fewer_splits=fewer, origins=origins, classes=classes, **options)
        plan._check()
        return plan

    def _check(self) -> None:
        if self.repeats < 1 or self.class_splits < 0 or self.folds < 0:
            raise ZslError("A sweep needs 1 repeat or more, and neither class splits nor folds can be negative.")
        if self.size > MOST_POINTS:
            raise ZslError(f"The sweep has {self.size:,} points, and the limit is {MOST_POINTS:,}; vary fewer values.")
        if both := [name for name in self.parts[0].vary if name in self.settings]:
            raise ZslError(f"{both[0]} is both set and varied; do one or the other.")
        if self.class_splits and "class_split" in (*self.settings, *self.parts[0].vary):
            raise ZslError("class_split is given, and class splits are asked for too; do one or the other.")
        for name, count in self.fewer_splits.items():
            if name not in self.classes:
                raise ZslError(f"{name} is given fewer class splits, but it is not among the sweep's methods.")
            if not 1 <= count <= self.class_splits:
                raise ZslError(f"{name} can use from 1 to all {self.class_splits} of the class splits, not {count}.")
        if self.against is not None:
            if self.class_splits < 2 and len(self.parts[0].vary.get("class_split", ())) < 2:
                raise ZslError(f"A paired test against {self.against} needs 2 class splits or more; ask for them.")
            if not any(self.is_reference(self.values(spec)) for part in self.parts for spec in self.specs(part)):
                raise ZslError(f"No row of the sweep is {self.against}; name a method or a NAME=VALUE that it varies.")

    def as_json(self) -> dict[str, Any]:
        """Return what ``from_json`` takes."""
        return asdict(replace(self, classes={}))

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Plan":
        """Undo ``as_json``. Methods are then found by their names."""
        return cls(**{**values, "parts": [Part(**part) for part in values["parts"]]})

    @property
    def name(self) -> str:
        """A hash of all that decides the points, which leaves out how they are shown."""
        settings = dict(sorted(self.settings.items()))
        return fingerprint(json.dumps(replace(self, settings=settings, against=None, times=False).as_json()))[:12]

    @property
    def varied(self) -> tuple[str, ...]:
        """The settings, and ``method``, whose values name the rows of the table."""
        return tuple(name for name in self.parts[0].vary if name not in REPEATS)

    @property
    def size(self) -> int:
        """The most points that the sweep can have."""
        combinations = sum(math.prod(map(len, part.vary.values())) for part in self.parts)
        return self.repeats * max(self.class_splits, 1) * combinations

    def values(self, spec: Spec) -> dict[str, Any]:
        """Return the values that name a point. A setting that has no effect there has none."""
        active = spec.active() | {"method": spec.method}
        return {name: active.get(name) for name in ("method", *REPEATS, *self.varied)}

    def is_reference(self, values: Mapping[str, Any]) -> bool:
        """Say whether a point with these ``values`` is one that the others are tested against."""
        wanted = self.against or self.method
        pairs = assignments(wanted.split(",")) if "=" in wanted else {"method": wanted}
        return all(name in values and _same(values[name], text) for name, text in pairs.items())

    def _kinds(self, part: Part) -> list[type[Method]]:
        return [as_method(self.classes.get(name, name)) for name in part.vary.get("method", [self.method])]

    def specs(self, part: Part) -> list[Spec]:
        """Return the runs on one dataset. Those that differ only in a setting without effect are one."""
        kinds = self._kinds(part)
        known = {kind: {s.name for s in declared(kind)} for each in self.parts for kind in self._kinds(each)}
        anywhere = set().union(*known.values())
        first = Spec.of({}, kinds[0], {name: self.settings[name] for name in REPEATS if name in self.settings}).settings
        axes = {
            "class_split": range(self.class_splits) if self.class_splits else [first["class_split"]],
            "method": kinds,
            "seed": range(first["seed"], first["seed"] + self.repeats),
        }
        specs: dict[str, Spec] = {}
        for values in grid({**axes, **part.vary, "method": kinds}):
            kind = values.pop("method")
            if kind.name in self.fewer_splits and values["class_split"] >= self.fewer_splits[kind.name]:
                continue
            every = {**self.settings, **values}
            given = {name: value for name, value in every.items() if name in known[kind] or name not in anywhere}
            spec = Spec.of(part.source, kind, given)
            specs.setdefault(repr(self.values(spec)), spec)
        for name in self.varied:
            if name != "method" and len(part.vary[name]) > 1 and all(name not in s.active() for s in specs.values()):
                raise ZslError(f"{name} has no effect with these settings, so varying it would show nothing.")
        return list(specs.values())

    def command(self) -> str:
        """Return the command that repeats the sweep; empty if its datasets were opened with different options.

        DATASET stands for data that has no file.
        """
        options = [_within(part.source) for part in self.parts]
        if any(each != options[0] for each in options):
            return ""
        words = ["zsl", "experiment", self.preset] if self.preset else ["zsl", "sweep"]
        words += [_nearby(part.source.get("source", "DATASET")) for part in self.parts]
        words += options[0] + self._method_words()
        for name, value in self.settings.items():
            words += ["--set", f"{name}={value}"]
        others = {
            "--repeats": (self.repeats, 1),
            "--class-splits": (self.class_splits, 0),
            "--fewer-splits": (",".join(f"{name}={count}" for name, count in self.fewer_splits.items()), ""),
            "--folds": (self.folds, 0 if self.preset else FOLDS),
            "--against": (self.against, None),
        }
        for option, (given, default) in others.items():
            if given != default:
                words += [option, str(given)]
        words += [flag for flag, wanted in (("--tune-each", self.tune), ("--times", self.times)) if wanted]
        return shlex.join(words)

    def _method_words(self) -> list[str]:
        files = {name: _nearby(origin) for name, origin in self.origins.items()}
        if self.preset:
            return [word for file in files.values() for word in ("--method", file)]
        vary = self.parts[0].vary
        words = [] if "method" in vary else ["--method", files.get(self.method, self.method)]
        for name, values in vary.items():
            listed = [files.get(value, value) for value in values] if name == "method" else values
            words += ["--vary", f"{name}={','.join(listed)}"]
        return words


def _same(value: Any, text: str) -> bool:
    try:
        return float(text) == value
    except ValueError:
        return typed(value).lower() == text.strip().lower()


def _titles(datasets: Sequence[Dataset]) -> list[str]:
    """Return the datasets' names, made to differ by their sources or else by numbers."""
    names = [dataset.name for dataset in datasets]
    sources = [_nearby(dataset.source.get("source", dataset.name)) for dataset in datasets]
    titles = [name if names.count(name) == 1 else source for name, source in zip(names, sources, strict=True)]
    return [title if titles.count(title) == 1 else f"{title} ({n})" for n, title in enumerate(titles, start=1)]


def _nearby(word: str) -> str:
    """Shorten a path in the working folder, so that a paper's table does not show where its author keeps things."""
    path = Path(word)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        return f"./{path.relative_to(Path.cwd()).as_posix()}"
    return word


def _within(source: Mapping[str, Any]) -> list[str]:
    """Return a dataset's options, with the files in its own folder by their names alone."""
    folder = Path(source.get("source", ""))
    words = source_options(source)
    return [Path(word).name if Path(word).parent == folder else _nearby(word) for word in words]
