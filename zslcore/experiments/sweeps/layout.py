"""A sweep as a paper's table: a row for each method or combination of values, and columns for each dataset."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.experiments.sweeps import notes
from zslcore.experiments.tables.layout import MISSING, Cell, Layout
from zslcore.settings import literal

if TYPE_CHECKING:
    from zslcore.experiments.sweeps.result import Row, Sweep

_SIGNIFICANT = 0.05
_TEST_SCORES = {"unseen_accuracy": "unseen", "seen_accuracy": "seen", "harmonic_mean": "H"}


def of_sweep(sweep: "Sweep", titles: bool = True) -> Layout:
    """Lay out a sweep. Methods go by their ``titles``, or else by the names that are typed."""
    names = sweep.varied or ("method",)
    stubs = [name.replace("_", " ") for name in names]
    if not sweep.rows:
        return Layout([stubs], {}, [False] * len(names), notes.unfinished(sweep), sweep.command)
    records: list[Any] = sweep.table.to_dict("records")
    columns = [(dataset, name) for dataset in sweep.datasets for name in _columns(sweep, records, dataset)]
    best = {(dataset, name): _best(sweep, dataset, name) for dataset, name in columns if name in _TEST_SCORES}

    combinations: dict[tuple[Any, ...], dict[str, int]] = {}
    for line, record in enumerate(records):
        values = tuple(sweep.first(line)[name] for name in names)
        combinations.setdefault(values, {})[record["dataset"]] = line

    most_splits = max(record.get("class_splits", 1) for record in records)
    sections: dict[str, list[list[Cell]]] = {"Inductive": [], "Transductive": []}
    leading = list(dict.fromkeys(values[0] for values in combinations))  # datasets may differ in the later values
    for _, lines in sorted(combinations.items(), key=lambda item: leading.index(item[0][0])):
        first = sweep.first(next(iter(lines.values())))
        counts = [records[line].get("class_splits", 1) for line in lines.values()]
        fewer = "/".join(map(str, counts)) if len(set(counts)) > 1 else counts[0]
        cells = [Cell(_value(first, name, titles)) for name in names]
        if min(counts) < most_splits:
            cells[-1] = Cell(cells[-1].text, marks=f"({fewer})")
        for dataset, name in columns:
            if dataset in lines:
                line = lines[dataset]
                cells.append(_cell(sweep, line, records[line], name, line in best.get((dataset, name), ())))
            else:
                cells.append(MISSING)
        sections["Transductive" if first["transductive"] else "Inductive"].append(cells)
    if not all(sections.values()):
        sections = {"": sections["Inductive"] + sections["Transductive"]}

    header = [stubs + [_title(sweep, dataset, name) for dataset, name in columns]]
    if len(sweep.datasets) > 1:
        above = [dataset for dataset, _ in columns]
        alone = len(columns) == len(sweep.datasets) and {name for _, name in columns} == {"unseen_accuracy"}
        header = [stubs + above] if alone else [[""] * len(stubs) + above, *header]
    numeric = [False] * len(stubs) + [True] * len(columns)
    return Layout(header, sections, numeric, _notes(sweep, any(best.values())), sweep.command)


def _columns(sweep: "Sweep", records: list[Mapping[str, Any]], dataset: str) -> list[str]:
    """Return the columns of ``table`` that are shown for a dataset. Only a single one has room for its tests."""
    tests = ("difference", "p_value") if len(sweep.datasets) == 1 else ()
    wanted = ("validation_accuracy", *_TEST_SCORES, *tests, "fit_seconds")
    own = [records[line] for line in sweep.lines_on(dataset)]
    return [name for name in wanted if any(math.isfinite(record.get(name, math.nan)) for record in own)]


def validation_measure(sweep: "Sweep", dataset: str) -> str:
    """Say what validation measured on a dataset: ``H``, ``accuracy``, or either in different rows."""
    measures = {sweep.first(line)["validation_measure"] for line in sweep.lines_on(dataset)}
    return " or ".join(sorted(measure.removeprefix("unseen ") for measure in measures))


def _title(sweep: "Sweep", dataset: str, name: str) -> str:
    if name == "validation_accuracy":
        measure = validation_measure(sweep, dataset)
        return "validation" if measure == "accuracy" else f"validation {measure}"
    if name == "unseen_accuracy" and "harmonic_mean" not in sweep.table:
        return "unseen accuracy"
    return {**_TEST_SCORES, "difference": "difference", "p_value": "p", "fit_seconds": "seconds"}[name]


def _value(row: "Row", name: str, titles: bool) -> str:
    if name == "method":
        return row["title" if titles else "method"]
    if row[name] is None:
        return "auto" if name in row["automatic"] else MISSING.text
    return literal(row[name])


def _best(sweep: "Sweep", dataset: str, score: str) -> set[int]:
    """Return the rows with the highest score as shown; none if there is nothing to compare.

    Class splits differ in difficulty, so a row with fewer is compared with the leader on those that it has.
    """
    scores = {line: found for line in sweep.lines_on(dataset) if (found := sweep.by_split(line, score))}
    if len(scores) < 2:
        return set()
    most = max(map(len, scores.values()))
    means = {line: float(np.mean(list(found.values()))) for line, found in scores.items() if len(found) == most}
    leader = max(means, key=means.__getitem__)
    for line in scores.keys() - means.keys():
        gaps = [value - scores[leader][split] for split, value in scores[line].items() if split in scores[leader]]
        means[line] = means[leader] + float(np.mean(gaps or [-np.inf]))
    return {line for line, mean in means.items() if round(mean, 1) == round(max(means.values()), 1)}


def _cell(sweep: "Sweep", line: int, record: Mapping[str, Any], name: str, is_best: bool) -> Cell:
    value, spread = record[name], record.get(name + sweep.spread, math.nan)
    if math.isnan(value):
        return MISSING
    if name == "p_value":
        return Cell("<0.001" if value < 0.001 else f"{value:.3f}")
    if name == "fit_seconds":
        return Cell(f"{value:.2f}" if value < 10 else f"{value:.0f}")
    marks = ""
    if name == "validation_accuracy" and sweep.varied and sweep.favourites.get(record["dataset"]) == line:
        marks = "†"
    elif name == sweep.headline(record["dataset"]) and record.get("p_value", 1) < _SIGNIFICANT:
        marks = "↑" if record["difference"] > 0 else "↓"
    text = format(value, "+.1f" if name == "difference" else ".1f")
    return Cell(text, "" if math.isnan(spread) else f"{spread:.1f}", marks, is_best)


def _notes(sweep: "Sweep", has_best: bool) -> list[str]:
    table = sweep.table
    sentences = notes.unfinished(sweep)
    if caution := notes.caution(sweep):
        sentences.append(caution)
    if "harmonic_mean" in table:
        sentences.append("Mean per-class accuracy among all classes, in %; H is the harmonic mean of unseen and seen.")
    elif "unseen_accuracy" in table:
        sentences.append("Mean per-class accuracy on the unseen classes, in %.")
    else:
        sentences.append("There are no test labels, so there is no test accuracy.")
    sentences.append(notes.repeats(sweep))
    uneven = "class_splits" in table and table["class_splits"].nunique() > 1
    if uneven:
        sentences.append("(n): on only n of the class splits, and compared with other rows on those alone.")
    if has_best:
        sentences.append("Bold: the best of a column.")
    if "p_value" in table:
        sentences.append(_tests(sweep))
    if "fit_seconds" in table:
        sentences.append("Seconds: the median fit, without the feature space and validation.")
    if sweep.varied and sweep.verdict:
        sentences.append(f"†: {sweep.verdict}.")
    return sentences + notes.no_validation(sweep) + notes.origin(sweep)


def _tests(sweep: "Sweep") -> str:
    assert sweep.plan is not None
    count = int(sweep.table["p_value"].notna().sum())
    measures = " or ".join(sorted({notes.MEASURES[sweep.headline(dataset)] for dataset in sweep.datasets}))
    reference = sweep.plan.against or sweep.plan.method
    if len(set(sweep.references.values())) > len(sweep.datasets):
        reference += " with the same other values"
    corrected = f", with Holm's correction for {count} tests" if count > 1 else ""
    return (
        f"↑, ↓: {measures} above or below that of {reference} "
        f"(two-sided paired t-test over the class splits, p < {_SIGNIFICANT}{corrected})."
    )
