"""The results of a sweep, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from zslcore.cache import cached_property
from zslcore.display import card
from zslcore.experiments.spec import Spec

if TYPE_CHECKING:
    import pandas as pd

REPEATS = ("seed", "class_split")
SCORES = ("validation_accuracy", "unseen_accuracy", "seen_accuracy", "harmonic_mean")
ORIGIN = ("dataset", "method", "features", "recipe", "projection", "split", "class_vectors")


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The finished ``rows`` out of ``total``, the names of what was ``varied``, and each row's description."""

    rows: Sequence[Mapping[str, Any]]
    varied: tuple[str, ...]
    total: int
    specs: Sequence[Spec]

    @cached_property
    def points(self) -> "pd.DataFrame":
        """A row for each run: the varied values, seed, class split, scores, and what produced them."""
        import pandas as pd

        columns = list(dict.fromkeys([*self.varied, *REPEATS, *SCORES, *ORIGIN]))
        frame = pd.DataFrame(list(self.rows), columns=columns, dtype=object)  # so that None and whole numbers survive
        frame = frame.astype(dict.fromkeys(SCORES, float))
        return frame.drop(columns=[name for name in SCORES if frame[name].isna().all()])

    @cached_property
    def _groups(self) -> "pd.Series":
        """The number of each run's combination of varied values."""
        numbers: dict[tuple[Any, ...], int] = {}
        keys = (tuple(row[name] for name in self.varied) for row in self.rows)
        return self.points.assign(group=[numbers.setdefault(key, len(numbers)) for key in keys])["group"]

    @cached_property
    def chosen(self) -> "pd.DataFrame":
        """The runs of the combination with the best mean validation accuracy; empty without validation.

        Each class split chooses for itself, because its test classes are validation classes of the others.
        """
        points = self.points
        if "validation_accuracy" not in points:
            return points.iloc[:0]
        split = points["class_split"].astype(str).fillna("")
        mean = points.groupby([split, self._groups])["validation_accuracy"].transform("mean")
        return points[self._groups == split.map(mean.groupby(split).idxmax().map(self._groups))]

    @property
    def best(self) -> dict[str, Any] | None:
        """The values that validation chose; over several class splits, those that it chose most often."""
        if self.chosen.empty:
            return None
        groups = self._groups[self.chosen.index]
        return {name: self.rows[groups.index[groups == groups.mode()[0]][0]][name] for name in self.varied}

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each combination: each score's mean and standard deviation over seeds and class splits.

        Seeds that give the very same scores, as in a method without randomness, count as one run and have no spread.
        ``chosen`` is the share of the class splits in which validation chose the row.
        """
        outcomes = [row.get("outcome", number) for number, row in enumerate(self.rows)]
        runs = self.points.assign(group=self._groups, outcome=outcomes)
        repeated = runs.duplicated(["group", "class_split", "outcome"])
        points, groups = self.points[~repeated], self._groups[~repeated]
        firsts = points.groupby(groups).head(1).set_axis(groups.unique())
        table = firsts[list(self.varied)].copy()
        for name in (name for name in SCORES if name in points):
            table[name] = points[name].groupby(groups).mean()
            if groups.duplicated().any():
                table[f"{name}_std"] = points[name].groupby(groups).std()
        table["runs"] = groups.value_counts()
        if not self.chosen.empty:
            table["chosen"] = points.assign(c=points.index.isin(self.chosen.index))["c"].groupby(groups).mean()
        return table.join(firsts[[name for name in ORIGIN if name not in table]]).infer_objects()

    @property
    def verdict(self) -> str:
        """What validation chose, and its test score, in words; empty without validation."""
        if not self.best:
            return ""
        chosen = ", ".join(f"{name}={value}" for name, value in self.best.items())
        name = "harmonic_mean" if "harmonic_mean" in self.chosen else "unseen_accuracy"
        test = f" (test {name.replace('_', ' ')} {self.chosen[name].mean():.1f})" if name in self.chosen else ""
        return f"chosen by validation on seen classes: {chosen}{test}"

    def _shown(self) -> tuple["pd.DataFrame", str]:
        """Return the table as text, and in one line what all its rows have in common."""
        table = self.table
        same = [name for name in ORIGIN if name not in self.varied and table[name].nunique() <= 1]
        origin = ", ".join(f"{name.replace('_', ' ')} {v}" for name in same for v in table[name].dropna().unique())
        return formatted(table.drop(columns=[*same, "chosen"], errors="ignore"), self.varied), origin

    def __str__(self) -> str:
        table, origin = self._shown()
        return "\n".join([table.to_string(index=False), "", origin, self.verdict]).rstrip()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        table, origin = self._shown()
        return card([origin, self.verdict], table)


def as_text(table: "pd.DataFrame", exact: Sequence[str] = ()) -> str:
    """Lay a table out for a terminal."""
    return formatted(table, exact).to_string(index=False)


def formatted(table: "pd.DataFrame", exact: Sequence[str] = ()) -> "pd.DataFrame":
    """Turn numbers into text, with each spread beside its mean. Columns in ``exact`` are not rounded."""
    shown = table.astype(object)
    for name in table:
        if name in exact or table[name].dtype.kind != "f":
            shown[name] = table[name].map(lambda value: f"{value:g}" if isinstance(value, float) else value, "ignore")
        elif not name.endswith("_std"):
            shown[name] = table[name].map("{:.1f}".format, "ignore")
            if f"{name}_std" in table:
                shown[name] = shown[name] + table[f"{name}_std"].map(" ± {:.1f}".format, "ignore").fillna("")
    return shown[[name for name in table if not name.endswith("_std")]].astype(object).fillna("-")
