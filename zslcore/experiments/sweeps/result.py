"""The results of a sweep, as data frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.cache import cached_property
from zslcore.datasets import write_table
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.experiments.spec import EXPERIMENT, Spec
from zslcore.experiments.statistics import half_interval, holm, paired_difference
from zslcore.experiments.sweeps import layout, notes
from zslcore.experiments.sweeps.plan import REPEATS, Plan
from zslcore.experiments.tables.latex import as_latex
from zslcore.experiments.tables.layout import ORIGIN
from zslcore.experiments.tables.text import as_html, as_markdown, as_text
from zslcore.outputs import REPORT_SUFFIXES, TABLE_SUFFIXES, writing

if TYPE_CHECKING:
    import pandas as pd

SCORES = ("validation_accuracy", "unseen_accuracy", "seen_accuracy", "harmonic_mean")

Row = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The finished ``rows`` out of ``total``, the names of what was ``varied``, and each row's description.

    ``failures`` are the points that were refused, each with its ``error``. ``remarks`` say how running it went.
    """

    rows: Sequence[Row]
    varied: tuple[str, ...]
    total: int
    specs: Sequence[Spec]
    plan: Plan | None = None
    failures: Sequence[Row] = ()
    remarks: tuple[str, ...] = ()

    @cached_property
    def datasets(self) -> list[str]:
        """The titles of the datasets that have finished points."""
        return list(dict.fromkeys(row.get("dataset", "") for row in self.rows))

    def on(self, dataset: str) -> "Sweep":
        """Return the part of the sweep that was run on one dataset."""
        if dataset not in self.datasets:
            raise ZslError(f"The sweep has no points on {dataset!r}, only on {', '.join(self.datasets)}.")
        kept = [number for number, row in enumerate(self.rows) if row["dataset"] == dataset]
        rows, specs = [self.rows[number] for number in kept], [self.specs[number] for number in kept]
        return replace(self, rows=rows, specs=specs, total=self.total - len(self.rows) + len(rows))

    @cached_property
    def points(self) -> "pd.DataFrame":
        """A row for each run: the varied values, seed, class split, scores, and what produced them."""
        import pandas as pd

        columns = list(dict.fromkeys([*self.varied, *REPEATS, *SCORES, *ORIGIN, "validation_measure", "fit_seconds"]))
        frame = pd.DataFrame(list(self.rows), columns=columns, dtype=object)  # so that None and whole numbers survive
        frame = frame.astype(dict.fromkeys([*SCORES, "fit_seconds"], float))
        if any(row.get("tuned") for row in self.rows):
            frame["tuned"] = [notes.assigned(row["tuned"]) for row in self.rows]
        empty = [name for name in SCORES if frame[name].isna().all()]
        return frame.drop(columns=[*empty, "validation_measure"] if "validation_accuracy" in empty else empty)

    @cached_property
    def members(self) -> list[list[int]]:
        """For each row of ``table``, the positions of its runs in ``points``.

        Seeds that give the very same scores, as in a method without randomness, count as one run.
        """
        groups: dict[tuple[Any, ...], dict[Any, int]] = {}
        for number, row in enumerate(self.rows):
            runs = groups.setdefault((row.get("dataset"), *(row[name] for name in self.varied)), {})
            runs.setdefault((row["class_split"], row.get("outcome", number)), number)
        return [list(runs.values()) for runs in groups.values()]

    def by_split(self, line: int, score: str) -> dict[int | None, float]:
        """Return a score of one row of ``table`` in each class split, as the mean over seeds."""
        scores: dict[int | None, list[float]] = {}
        for row in (self.rows[number] for number in self.members[line]):
            if row.get(score) is not None:
                scores.setdefault(row["class_split"], []).append(row[score])
        return {split: float(np.mean(values)) for split, values in scores.items()}

    def lines_on(self, dataset: str) -> list[int]:
        """Return the positions of a dataset's rows in ``table``."""
        return [line for line, runs in enumerate(self.members) if self.rows[runs[0]].get("dataset", "") == dataset]

    def first(self, line: int) -> Row:
        """Return the first run of a row of ``table``."""
        return self.rows[self.members[line][0]]

    def headline(self, dataset: str) -> str:
        """Return the test score by which a dataset's rows are compared: H if all have one, else unseen accuracy."""
        generalized = all(self.first(line).get("harmonic_mean") is not None for line in self.lines_on(dataset))
        return "harmonic_mean" if generalized else "unseen_accuracy"

    @property
    def conditions(self) -> list[str]:
        """The varied settings that change the test itself, between whose values validation cannot choose."""
        names = [setting.name for setting in EXPERIMENT if setting.name in self.varied]
        return [name for name in names if len({row[name] for row in self.rows}) > 1]

    @cached_property
    def choices(self) -> dict[str, dict[int | None, int]]:
        """For each dataset and class split, the row of ``table`` that has the best validation score there.

        Each class split chooses for itself, because its test classes are validation classes of the others.
        """
        if self.conditions:
            return {}
        found = {}
        for dataset in self.datasets:
            scores: dict[int | None, dict[int, float]] = {}
            for line in self.lines_on(dataset):
                for split, score in self.by_split(line, "validation_accuracy").items():
                    scores.setdefault(split, {})[line] = score
            if scores:
                found[dataset] = {split: max(lines, key=lines.__getitem__) for split, lines in scores.items()}
        return found

    @cached_property
    def favourites(self) -> dict[str, int]:
        """For each dataset, the row of ``table`` that validation chose most often; then, with the best mean."""

        def merit(line: int, chosen: list[int]) -> tuple[int, float]:
            return chosen.count(line), float(np.mean(list(self.by_split(line, "validation_accuracy").values())))

        chosen = {dataset: list(splits.values()) for dataset, splits in self.choices.items()}
        return {dataset: max(lines, key=lambda line: merit(line, lines)) for dataset, lines in chosen.items()}

    @cached_property
    def chosen(self) -> "pd.DataFrame":
        """The runs of the combinations that validation chose; empty without validation."""
        numbers = [
            number
            for splits in self.choices.values()
            for split, line in splits.items()
            for number in self.members[line]
            if self.rows[number]["class_split"] == split
        ]
        return self.points.iloc[sorted(numbers)]

    @property
    def best(self) -> dict[str, Any] | None:
        """The values that validation chose most often. With several datasets, those of each under its title."""
        values = {title: {n: self.first(line)[n] for n in self.varied} for title, line in self.favourites.items()}
        if not values:
            return None
        return values if len(self.datasets) > 1 else values[self.datasets[0]]

    @cached_property
    def references(self) -> dict[int, int]:
        """For each row of ``table`` that gets a paired test, the row that it is tested against."""
        if not self.plan or (self.plan.against is None and "method" not in self.varied):
            return {}
        found = {}
        for dataset in self.datasets:
            lines = self.lines_on(dataset)
            candidates = [line for line in lines if self.plan.is_reference(self.first(line))]
            telling = [name for name in self.varied if len({self.first(line)[name] for line in candidates}) > 1]
            by_values = {tuple(self.first(line)[name] for name in telling): line for line in candidates}
            for line in lines:
                match = by_values.get(tuple(self.first(line)[name] for name in telling))
                if match is not None and match != line:
                    found[line] = match
        return found

    def _tests(self) -> dict[str, np.ndarray]:
        """Return the columns of the paired tests; none unless some row shares two class splits with its reference."""
        difference, interval, p = np.full((3, len(self.members)), np.nan)
        for line, reference in self.references.items():
            score = self.headline(self.first(line)["dataset"])
            own, other = self.by_split(line, score), self.by_split(reference, score)
            if len(shared := [split for split in own if split in other]) > 1:
                found = paired_difference([own[split] for split in shared], [other[split] for split in shared])
                difference[line], interval[line], p[line] = found.mean, found.half_interval, found.p
        return {} if np.isnan(p).all() else {"difference": difference, "difference_ci": interval, "p_value": holm(p)}

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each dataset and combination of values, with each score's mean.

        ``NAME_std`` is the standard deviation over all runs, and ``NAME_ci`` half the 95% interval over class splits.
        ``chosen`` is the share of its class splits in which validation chose the row. ``difference`` and ``p_value``
        come from the paired test, corrected for the number of tests in the table.
        """
        points, lines = self.points, range(len(self.members))
        firsts = points.iloc[[runs[0] for runs in self.members]].reset_index(drop=True)
        table = firsts[["dataset", *self.varied] if len(self.datasets) > 1 else list(self.varied)].copy()
        splits = [len({self.rows[number]["class_split"] for number in runs}) for runs in self.members]
        line_of = {number: line for line, runs in enumerate(self.members) for number in runs}
        for name in (name for name in SCORES if name in points):
            means = [list(self.by_split(line, name).values()) for line in lines]
            table[name] = [np.mean(each) if each else np.nan for each in means]
            if len(line_of) > len(lines):
                table[f"{name}_std"] = points[name].groupby(line_of).std().to_numpy()
            if max(splits) > 1:
                table[f"{name}_ci"] = [half_interval(each) for each in means]
        table["runs"] = [len(runs) for runs in self.members]
        if max(splits, default=0) > 1:
            table["class_splits"] = splits
        if self.choices:
            wins = [line for chosen in self.choices.values() for line in chosen.values()]
            table["chosen"] = np.bincount(wins, minlength=len(lines)) / splits
        table = table.assign(**self._tests())
        if self.plan and self.plan.times:
            table["fit_seconds"] = points["fit_seconds"].groupby(line_of).median().to_numpy()
        origin = [name for name in (*ORIGIN, "validation_measure") if name in firsts and name not in table]
        return table.join(firsts[origin]).infer_objects()

    @property
    def spread(self) -> str:
        """The suffix of the columns of ``table`` that tables and figures show as ±."""
        return "_ci" if "class_splits" in self.table else "_std"

    @property
    def verdict(self) -> str:
        """What validation chose, and its test score, in words; empty without validation."""
        return notes.verdict(self)

    @property
    def failure(self) -> str:
        """One sentence on the points that were refused; empty if none was."""
        return notes.failure(self)

    @property
    def command(self) -> str:
        """The command that repeats the sweep."""
        return self.plan.command() if self.plan else ""

    def described(self) -> "pd.DataFrame":
        """Return ``table`` with the columns that let it stand alone in a file."""
        held = [notes.assigned(notes.held(self, self.first(line))) for line in range(len(self.members))]
        return self.table.assign(settings=held, repeated=notes.repeats(self, "_std", "_ci"), command=self.command)

    def to_latex(self) -> str:
        """Return the table for a paper, with notes that say what it is."""
        return as_latex(layout.of_sweep(self))

    def to_markdown(self) -> str:
        """Return the same table as Markdown."""
        return as_markdown(layout.of_sweep(self))

    def save(self, path: AnyPath) -> None:
        """Write the table as ``.tex`` or ``.md``, or its numbers as ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet``."""
        suffix = Path(path).suffix.lower()
        if suffix in TABLE_SUFFIXES or not suffix:
            write_table(self.described(), path)
            return
        with writing(path, REPORT_SUFFIXES) as temporary:
            temporary.write_text(self.to_latex() if suffix == ".tex" else self.to_markdown(), encoding="utf-8")

    def __str__(self) -> str:
        return "\n".join([as_text(layout.of_sweep(self, titles=False)), *self.remarks])

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(layout.of_sweep(self))
