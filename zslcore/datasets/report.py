"""What a dataset holds, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from zslcore.datasets.dataset import ROLES, Dataset
from zslcore.datasets.names import key, listed

if TYPE_CHECKING:
    import pandas as pd

_COLUMN_LABELS = {"feature": "Feature columns", "attribute": "Attribute columns", "ignore": "Unused columns"}


@dataclass(frozen=True)
class Problem:
    """One sentence. An ``error`` stops every method; a ``warning`` makes results misleading; a ``note`` informs."""

    level: str
    message: str


@dataclass(frozen=True, eq=False)
class Report:
    """``summary`` maps labels to text, ``classes`` has a row a class, and ``attributes`` is indexed by class."""

    summary: dict[str, str]
    classes: "pd.DataFrame"
    attributes: "pd.DataFrame"
    problems: tuple[Problem, ...]

    @property
    def usable(self) -> bool:
        """Whether methods can run on the dataset."""
        return all(problem.level != "error" for problem in self.problems)

    def __str__(self) -> str:
        shown = self.attributes.rename(columns=lambda name: name if len(name) < 15 else f"{name[:6]}…{name[-7:]}")
        parts = [
            "\n".join(f"{label + ':':<19}{value}" for label, value in self.summary.items()),
            self.classes.to_string(index=False),
            shown.to_string(max_rows=10, max_cols=6, float_format="{:.3g}".format, index_names=False),
            "\n".join(f"{p.level.capitalize()}: {p.message}" for p in self.problems) or "No problems found.",
        ]
        return "\n\n".join(parts)


def check(dataset: Dataset) -> Report:
    """Describe a dataset and look for problems. Those that make it unreadable have been raised by ``load``."""
    import pandas as pd

    classes = dataset.class_table()
    train, test = classes["train"].to_numpy(), classes["test"].to_numpy()
    tested = dataset.sample_roles[dataset.test]
    kinds = [f"{count:,} {role} test" for role in (*ROLES, "unlabelled") if (count := (tested == role).sum())]
    if unused := int((~dataset.train & ~dataset.test).sum()):
        kinds.append(f"{unused:,} unused")
    model = (dataset.encoder or {}).get("model")
    summary = {
        "Dataset": dataset.name,
        "Classes": ", ".join(f"{count:,} {role}" for role in ROLES if (count := (dataset.roles == role).sum())),
        "Samples": ", ".join([f"{train.sum():,} training", *kinds]),
        "Features": f"{dataset.features.shape[1]:,}" + (f" ({model})" if model else ""),
        "Class vectors": f"{len(dataset.attribute_names):,} dimensions ({dataset.vectors_name})"
        + (", in the samples' space" if dataset.same_space else ""),
        **_columns_used(dataset),
        "Split": dataset.split_name,
        "Fingerprint": dataset.fingerprint,
    }
    described = dataset.roles != "unrelated"
    names = pd.Index(dataset.classes, name="class")
    return Report(
        summary,
        classes,
        pd.DataFrame(dataset.class_vectors[described], names[described], list(dataset.attribute_names)),
        (*_errors(dataset, train), *_warnings(dataset), *_notes(dataset, test)),
    )


def _columns_used(dataset: Dataset) -> dict[str, str]:
    """Say which columns of the files are the features, the attributes and the rest."""
    by_label = defaultdict(list)
    for column in dataset.columns:
        if column.role in _COLUMN_LABELS:
            by_label[_COLUMN_LABELS[column.role]].append(column.title)
        else:
            by_label["Other columns"].append(
                f"{column.title} ({column.role})" if column.title != column.role else column.role
            )
    labels = ("Feature columns", "Attribute columns", "Other columns", "Unused columns")
    return {label: _abridged(list(dict.fromkeys(by_label[label]))) for label in labels if by_label[label]}


def _abridged(titles: list[str]) -> str:
    """List titles, with a numbered run such as f0, f1, f2, f3, f4, f5, f6 as its two ends."""
    runs = [list(run) for _, run in groupby(titles, key=lambda title: title.rstrip("0123456789"))]
    return listed((", ".join(run) if len(run) < 7 else f"{run[0]} ... {run[-1]} ({len(run):,})" for run in runs), 40)


def _named(dataset: Dataset, mask: np.ndarray) -> str:
    return listed(repr(dataset.classes[position]) for position in np.flatnonzero(mask))


def _errors(dataset: Dataset, train: np.ndarray) -> Iterator[Problem]:
    seen = dataset.roles == "seen"
    widths = dataset.features.shape[1], dataset.class_vectors.shape[1]
    if not seen.any() and widths[0] != widths[1]:
        yield Problem(
            "error",
            f"No class is seen, and samples of {widths[0]:,} numbers cannot be compared with class vectors of "
            f"{widths[1]:,}; mark some classes as seen, or make both with one encoder.",
        )
    if seen.sum() == 1 and not dataset.same_space:
        yield Problem("error", "Fewer than two classes are seen; mark more as seen.")
    if "unseen" not in dataset.roles:
        yield Problem("error", "No class is unseen; mark at least one as unseen.")
    if names := _named(dataset, seen & (train == 0)):
        yield Problem("error", f"Seen classes have no training samples: {names}; add some or make them unseen.")


def _warnings(dataset: Dataset) -> Iterator[Problem]:
    described = dataset.roles != "unrelated"
    by_vector, by_name = defaultdict(list), defaultdict(list)
    for position in np.flatnonzero(described):
        name = dataset.classes[position]
        by_vector[(dataset.class_vectors[position] + 0.0).tobytes()].append(repr(name))  # -0.0 + 0.0 is 0.0
        by_name[key(name)].append((repr(name), dataset.roles[position]))
    for twins in by_vector.values():
        if len(twins) > 1:
            yield Problem("warning", f"Classes {listed(twins)} have identical vectors; add an attribute that differs.")
    for alike in by_name.values():
        if len({role for _, role in alike}) > 1:
            names = listed(name for name, _ in alike)
            yield Problem("warning", f"{names} may be one class that is both seen and unseen; merge or rename them.")
    if names := _named(dataset, described & ~dataset.class_vectors.any(1)):
        yield Problem("warning", f"Classes have a vector of zeros, which describes nothing: {names}; fill it in.")

    hashes = dataset.row_hashes
    leaked = np.flatnonzero(dataset.test & np.isin(hashes, hashes[dataset.train]))
    if len(leaked):
        original = np.flatnonzero(dataset.train & (hashes == hashes[leaked[0]]))[0]
        first, second = (
            dataset.sample_names[row] if dataset.sample_names else row + 1 for row in (original, leaked[0])
        )
        yield Problem(
            "warning",
            f"Samples are in both train and test ({len(leaked):,} in all): test sample {second} has the same features "
            f"as training sample {first}; remove one of each pair.",
        )
    if not np.isin(dataset.sample_roles[dataset.test], ("unseen", "unlabelled")).any():
        yield Problem("warning", "There are no unseen or unlabelled samples to classify; add some.")


def _notes(dataset: Dataset, test: np.ndarray) -> Iterator[Problem]:
    if not test.any():
        yield Problem("note", "No test sample has a label, so there will be answers but no accuracy.")
    elif names := _named(dataset, (dataset.roles == "unseen") & (test == 0)):
        yield Problem("note", f"Unseen classes without labelled samples are predicted but not scored: {names}.")
    yield from (Problem("note", note) for note in dataset.notes)
