"""The sentences with which a sweep's table says what it is."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.experiments import record
from zslcore.experiments.sweeps.plan import REPEATS, typed

if TYPE_CHECKING:
    from zslcore.experiments.sweeps.result import Row, Sweep

MEASURES = {"unseen_accuracy": "unseen accuracy", "harmonic_mean": "H"}
_ALWAYS_STATED = ("features", "recipe", "projection")


def assigned(values: Mapping[str, Any]) -> str:
    """Return settings as ``name=value, ...``."""
    return ", ".join(f"{name}={typed(value)}" for name, value in values.items())


def label(sweep: "Sweep", row: "Row") -> str:
    """Name a point by its varied values, leaving out those that its method lacks."""
    values = {name: row[name] for name in sweep.varied if row[name] is not None or name in row["automatic"]}
    return assigned(values) or row["method"]


def held(sweep: "Sweep", row: "Row") -> dict[str, Any]:
    """Return the settings that a point holds away from their defaults, other than those that it is repeated over."""
    settings = dict(row.get("held", {}))
    for name in REPEATS:
        if name in settings and any(other[name] != row[name] for other in sweep.rows):
            del settings[name]
    return settings


def repeats(sweep: "Sweep", deviation: str = "±", interval: str = "±") -> str:
    """Say what the means and spreads are taken over. The arguments are what the two kinds of spread are called."""
    splits, seeds = (len({row.get(name) for row in sweep.rows}) for name in ("class_split", "seed"))
    if splits > 1:
        each = f", each the mean of {seeds} seeds" if seeds > 1 else ""
        also = f", and {deviation} the standard deviation of all runs" if deviation != interval else ""
        return f"Means over {splits} random class splits{each}; {interval} is the 95% t-interval over the splits{also}."
    if seeds == 1:
        return "One run each."
    sentence = f"Means over {seeds} seeds on one class split; {deviation} is the standard deviation over the seeds"
    if any(len(runs) == 1 for runs in sweep.members):
        sentence += ", and is left out where the seed changes nothing"
    return f"{sentence}."


def verdict(sweep: "Sweep") -> str:
    """Say what validation chose on each dataset. The score beside a choice is the one in its row."""
    sentences = []
    for dataset, line in sweep.favourites.items():
        choices, score = sweep.choices[dataset], sweep.headline(dataset)
        own = list(sweep.by_split(line, score).values())
        words = label(sweep, sweep.first(line))
        if own:
            words += f" (test {MEASURES[score]} {np.mean(own):.1f})"
        if (wins := list(choices.values()).count(line)) < len(choices):
            words += f" in {wins} of {len(choices)} class splits"
            picked = [sweep.by_split(chosen, score).get(split, np.nan) for split, chosen in choices.items()]
            if own:
                words += f", while each split's own choice scores {np.mean(picked):.1f} on average"
        sentences.append(f"on {dataset}, {words}" if len(sweep.datasets) > 1 else words)
    return f"chosen by validation on seen classes: {'; '.join(sentences)}" if sentences else ""


def no_validation(sweep: "Sweep") -> list[str]:
    """Say where validation was asked for but is impossible."""
    if sweep.conditions and "validation_accuracy" in sweep.table:
        return [f"Nothing was chosen, because {sweep.conditions[0]} changes the test itself."]
    reasons = {row["dataset"]: row["no_validation"] for row in sweep.rows if "no_validation" in row}
    return [f"Nothing was chosen on {dataset}. {reason}" for dataset, reason in reasons.items()]


def failure(sweep: "Sweep") -> str:
    """Say which points were refused, and why the first one was."""
    if not sweep.failures:
        return ""
    first, count = sweep.failures[0], len(sweep.failures)
    if count == sweep.total:
        return first["error"]
    which = f"{label(sweep, first)} on {first['dataset']}"
    if count > 1:
        return f"{count:,} of {sweep.total:,} runs failed, the first at {which}: {first['error']}"
    return f"The run at {which} failed: {first['error']}"


def unfinished(sweep: "Sweep") -> list[str]:
    """Say what is missing from the table."""
    sentences = [failure(sweep)] if sweep.failures else []
    if len(sweep.rows) + len(sweep.failures) < sweep.total:
        sentences.append(f"Unfinished: {len(sweep.rows):,} of {sweep.total:,} runs are done.")
    return sentences


def caution(sweep: "Sweep") -> str:
    """Say why the accuracy is no zero-shot estimate for new data, if it is not."""
    pairs = [(record.caution(row["class_vectors"], row["held"], row["labels"]), row["dataset"]) for row in sweep.rows]
    return " ".join(_attributed([pair for pair in pairs if pair[0]], set(sweep.datasets)))


def origin(sweep: "Sweep") -> list[str]:
    """Say what produced the rows, and which settings were held away from their defaults or tuned."""
    rows = [sweep.first(line) for line in range(len(sweep.members))]
    stated = [name for name in ("dataset", "method") if len({row[name] for row in rows}) == 1]
    facts = [f"{name}: {rows[0][name]}" for name in stated if name not in sweep.varied]
    for owner, names in (("dataset", ("split", "class_vectors")), ("method", _ALWAYS_STATED)):
        for name in (name for name in names if name not in sweep.varied):
            pairs = [(f"{name.replace('_', ' ')}: {row[name]}", row[owner]) for row in rows if row[name] is not None]
            facts += _attributed(pairs, {owner for _, owner in pairs})
    methods = {row["method"] for row in rows}
    changed = [
        (assigned({name: value}), row["method"])
        for row in rows
        for name, value in held(sweep, row).items()
        if name not in _ALWAYS_STATED
    ]
    made = "; ".join(facts)
    sentences = [f"{made[:1].upper()}{made[1:]}."]
    if tuned := _attributed([(name, row["method"]) for row in rows for name in row["tuned"]], methods):
        sentences.append(f"Tuned in each run by validation on seen classes: {', '.join(tuned)}.")
    if changed:
        sentences.append(f"Held away from the defaults: {', '.join(_attributed(changed, methods))}.")
    else:
        sentences.append("All other settings are at their defaults.")
    return sentences


def _attributed(pairs: Iterable[tuple[str, str]], everyone: set[str]) -> list[str]:
    """Return each fact once, followed by its owners unless it holds for ``everyone``."""
    owners: dict[str, dict[str, None]] = {}
    for fact, owner in pairs:
        owners.setdefault(fact, {})[owner] = None
    return [fact if set(names) == everyone else f"{fact} ({', '.join(names)})" for fact, names in owners.items()]
