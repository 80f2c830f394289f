"""Runs beside each other."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.experiments.record import Record
from zslcore.experiments.result import Run
from zslcore.experiments.statistics import Difference, paired_difference

if TYPE_CHECKING:
    import pandas as pd

_SCORES = ("unseen_accuracy", "seen_accuracy", "harmonic_mean", "ausuc", "validation_accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two runs, with what differs in their settings and in their results."""

    first: Run
    second: Run

    @property
    def same_samples(self) -> bool:
        """Whether both runs classified the same samples in the same order, so that one map can show both."""
        a, b = self.first, self.second
        same_data = a.record.pool_key == b.record.pool_key or a.record.fingerprint == b.record.fingerprint
        return same_data and a.classes == b.classes and np.array_equal(a.rows, b.rows)

    def settings(self) -> "pd.DataFrame":
        """Return, as text, what differs in how the runs were made. A dash marks a setting that one does not use."""
        import pandas as pd

        a, b = _described(self.first), _described(self.second)
        rows = [(name, a.get(name, "-"), b.get(name, "-")) for name in a | b if a.get(name) != b.get(name)]
        return pd.DataFrame(rows, columns=["setting", "first", "second"])

    def classes(self) -> "pd.DataFrame":
        """Return the accuracy of each class that both runs scored, from the largest gain to the largest loss."""
        first, second = (
            run.per_class()[["class", "role", "accuracy"]].dropna().rename(columns={"accuracy": side})
            for side, run in (("first", self.first), ("second", self.second))
        )
        table = first.merge(second, on=["class", "role"])
        table["change"] = table["second"] - table["first"]
        return table.sort_values("change", ascending=False, kind="stable").reset_index(drop=True)

    def difference(self, role: str = "unseen") -> Difference | None:
        """Return the second run's accuracy less the first's, paired over the classes of a role that both scored.

        Its interval says how the change might turn out on other such classes. None if the runs share no such class.
        """
        table = self.classes()
        table = table[table["role"] == role]
        return None if table.empty else paired_difference(table["second"], table["first"])

    @property
    def verdict(self) -> str:
        """The differences and their intervals in words; empty if the runs share no scored class."""
        sentences = []
        for role in ("unseen", "seen"):
            if (found := self.difference(role)) is None:
                continue
            sentence = f"The second run's {role} accuracy differs by {found.mean:+.1f} points"
            if found.pairs > 1:
                low, high = found.interval
                sentence += f" (95% interval {low:+.1f} to {high:+.1f}, paired over {found.pairs} classes)"
            sentences.append(f"{sentence}.")
        return " ".join(sentences)

    def __str__(self) -> str:
        changed = self.classes().query("change != 0").round(1)
        tables = [table.to_string(index=False) for table in (self.settings(), changed) if not table.empty]
        return "\n\n".join(filter(None, [str(self.first), str(self.second), self.verdict, *tables]))

    def __repr__(self) -> str:
        return str(self)


def compare(first: Run, second: Run) -> Comparison:
    """Put two runs side by side."""
    return Comparison(first, second)


def _described(run: Run) -> dict[str, str]:
    record, spec = run.record, run.record.spec
    about = {name: getattr(record, name) for name in ("dataset", "split", "class_vectors", "method")}
    if str(spec.source.get("source")).startswith("playground:"):
        about["dataset"] = spec.source["source"]
    return about | {name: _shown(value) for name, value in spec.active().items()}


def _shown(value: Any) -> str:
    if value is None:
        return "automatic"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def runs_table(runs: Iterable[tuple[Record, Mapping[str, Any]]]) -> "pd.DataFrame":
    """Return a row for each record and summary: the scores that any of them has, and what produced them."""
    import pandas as pd

    rows = [
        (
            record.dataset,
            record.method,
            *(summary.get(name) for name in _SCORES),
            ", ".join(f"{name}={_shown(value)}" for name, value in record.spec.changed().items()),
            record.class_vectors,
            record.split,
            *(record.path[name] for name in ("features", "recipe")),
            record.fit_seconds,
            record.created,
            record.caution,
        )
        for record, summary in runs
    ]
    origin = ["settings", "class_vectors", "split", "features", "recipe", "fit_seconds", "created", "caution"]
    table = pd.DataFrame(rows, columns=["dataset", "method", *_SCORES, *origin]).astype(dict.fromkeys(_SCORES, float))
    empty = [name for name in _SCORES[1:] if table[name].isna().all()]
    return table.drop(columns=empty if table["caution"].any() else [*empty, "caution"])
