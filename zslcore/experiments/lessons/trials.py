"""What each lesson fits: a few real runs that follow its controls, and a sentence on what they show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from zslcore.datasets import Dataset, load
from zslcore.datasets.builtin.playground import playground
from zslcore.experiments.labelling import simulate_labelling
from zslcore.experiments.result import Run
from zslcore.experiments.running import run
from zslcore.methods.scct import NEIGHBOURS
from zslcore.progress import silent
from zslcore.settings import Setting

_KERNEL = {"projection": "kernel"}
# Clusters that owe nothing to the synthetic centres, and a pull strong enough to reach them.
_CLEAN = {"beta": 1, "clustering": "kmeans++", "restarts": 10, **_KERNEL}


@dataclass(frozen=True, eq=False)
class Outcome:
    """The ``runs`` at the controls' values, by caption; and, by name, accuracy ``curves`` along the first control.

    ``here`` is the point of the curves at the controls' values.
    """

    runs: Mapping[str, Run]
    sentence: str
    curves: Mapping[str, Mapping[float, float]] = field(default_factory=dict)
    here: tuple[float, float] | None = None


@cache
def _alphabets() -> Dataset:
    return load("alphabets")


def _run(dataset: Dataset, method: str, **settings: Any) -> Run:
    return run(dataset, method, progress=silent, **settings)


def _score(result: Run) -> float:
    return result.unseen_accuracy or 0.0


def _effect(before: Run, after: Run) -> str:
    """Say what a change did to the accuracy, as it is shown: in whole points."""
    old, new = round(_score(before)), round(_score(after))
    if old == new:
        return "leaves that as it is"
    return f"{'raises' if new > old else 'lowers'} that to {new}%"


@cache
def _curve(fit: Callable[..., Run], stops: Sequence[float], *others: Any) -> dict[float, float]:
    return {stop: _score(fit(stop, *others)) for stop in stops}


ATTRIBUTES = Setting(
    "attributes",
    "Attributes described",
    "How many of the 32 shape attributes each letter's description holds.",
    32,
    int,
    "A",
    low=1,
    high=32,
    steps=(1, 2, 4, 6, 8, 12, 16, 24, 32),
)


def described(attributes: int) -> Outcome:
    """Name the unseen letters from their first attributes."""
    data = _alphabets()
    vectors, names = data.class_vectors[:, :attributes], data.attribute_names[:attributes]
    result = _run(replace(data, class_vectors=vectors, attribute_names=names), "vcl", **_KERNEL)
    count = len(result.classes) - result.n_seen
    sentence = (
        f"From {attributes} of the attributes and not one example, {_score(result):.0f}% of the unseen letters are "
        f"named correctly. Guessing gives {100 / count:.0f}%."
    )
    return Outcome({"VCL": result}, sentence)


def shifted(shift: float, overlap: float) -> Outcome:
    """Fit the synthetic data with and without alignment."""
    data = playground(shift=shift, overlap=overlap, draw=1)
    alone, aligned = _run(data, "vcl", **_KERNEL), _run(data, "wdvsc", **_CLEAN)
    sentence = (
        f"From the attributes alone the accuracy is {_score(alone):.0f}%. "
        f"Pulling the centres towards the unlabelled clusters {_effect(alone, aligned)}."
    )
    if round(_score(aligned)) < round(_score(alone)):
        sentence += " Here the clusters are not the classes, so they lead the centres astray."
    return Outcome({"Attributes alone (VCL)": alone, "Aligned with the clusters (WDVSc)": aligned}, sentence)


def coupled(shift: float, imbalance: float) -> Outcome:
    """Fit the synthetic data under each of the three constraints."""
    data = playground(shift=shift, overlap=0.4, imbalance=imbalance)
    methods = {"Chamfer": "cdvsc", "Bipartite": "bmvsc", "Wasserstein": "wdvsc"}
    runs = {caption: _run(data, method, **_CLEAN) for caption, method in methods.items()}
    chamfer = runs["Chamfer"].model.coupling_
    crowded = 0 if chamfer is None else int(((chamfer > 0).sum(0) > 1).sum())
    sharing = f"Chamfer ties several centres to {crowded} of the clusters" if crowded else "Chamfer is one to one here"
    scores = "{:.0f}%; bipartite reaches {:.0f}% and Wasserstein {:.0f}%.".format(*map(_score, runs.values()))
    sentence = f"{sharing} and reaches {scores}"
    free, *matched = (round(_score(run)) for run in runs.values())
    if free > max(matched):
        sentence += " Chamfer wins here: the others must give every cluster to a class, however wrong the cluster is."
    return Outcome(runs, sentence)


CLUSTERS = Setting(
    "n_clusters",
    "Clusters",
    "How many clusters are sought among the 16 unseen letters; 0 uses none.",
    8,
    int,
    "K",
    high=32,
    steps=(0, 4, 6, 8, 10, 12, 14, 16, 20, 24, 32),
)


def _with_clusters(count: int) -> Run:
    return _run(_alphabets(), "bmvsc", n_clusters=count, **_KERNEL)


def counted(n_clusters: int) -> Outcome:
    """Align with this many clusters."""
    result, curve = _with_clusters(n_clusters), _curve(_with_clusters, CLUSTERS.steps)
    true = len(result.classes) - result.n_seen
    sentence = (
        f"K = {n_clusters} gives {_score(result):.0f}%. The true number of classes, {true}, gives {curve[true]:.0f}%, "
        f"and using no clusters {curve[0]:.0f}%."
    )
    return Outcome({f"K = {n_clusters}": result}, sentence, {"BMVSc": curve}, (n_clusters, _score(result)))


UNRELATED = Setting(
    "unrelated_fraction",
    "Unrelated share",
    "The share of the pool that belongs to no listed class.",
    0.35,
    high=0.35,  # Alphabets has no more
    steps=(0, 0.1, 0.2, 0.3, 0.35),
)
FILTER = Setting(
    "filter_unrelated", "Filter them out", "Cluster only the samples that seem to belong to a class.", False, bool
)


def _with_unrelated(share: float, filtered: bool) -> Run:
    return _run(_alphabets(), "wdvsc", unrelated_fraction=share, filter_unrelated=filtered, **_KERNEL)


def polluted(unrelated_fraction: float, filter_unrelated: bool) -> Outcome:
    """Mix unrelated images into the pool."""
    result = _with_unrelated(unrelated_fraction, filter_unrelated)
    curves = {"No filter": _curve(_with_unrelated, UNRELATED.steps, False)}
    plain, sentence = _with_unrelated(unrelated_fraction, False), f"A clean pool gives {curves['No filter'][0]:.0f}%."
    if unrelated_fraction:
        sentence += f" With {unrelated_fraction:.0%} unrelated samples the accuracy is {_score(plain):.0f}%."
    if filter_unrelated and result.model.kept_ is not None:
        curves["Filtered"] = _curve(_with_unrelated, UNRELATED.steps, True)
        dropped, unrelated = ~result.model.kept_.cpu().numpy(), result.roles == "unrelated"
        sentence += (
            f" The filter {_effect(plain, result)}. It drops {np.sum(dropped & ~unrelated):,} of the "
            f"{np.sum(~unrelated):,} letters"
        )
        strangers = f" and {np.sum(dropped & unrelated):,} of the {unrelated.sum():,} unrelated samples."
        sentence += strangers if unrelated.any() else "."
    return Outcome(
        {"Filtered" if filter_unrelated else "No filter": result},
        sentence,
        curves,
        (unrelated_fraction, _score(result)),
    )


NEIGHBOUR_SHARE = replace(NEIGHBOURS, default=0.05, steps=(0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1))


def _with_neighbours(share: float) -> Run:
    return _run(_alphabets(), "scct-ovo", neighbor_fraction=share)


def blended(neighbor_fraction: float) -> Outcome:
    """Synthesise classifiers from this share of the phantoms."""
    result, curve = _with_neighbours(neighbor_fraction), _curve(_with_neighbours, NEIGHBOUR_SHARE.steps)
    weights = result.model.weights_.cpu().numpy()
    sentence = (
        f"Each class blends {np.count_nonzero(weights[-1])} of the {weights.shape[1]} phantoms, and the accuracy is "
        f"{_score(result):.0f}%. Blending all of them, as SynC does, gives {curve[1]:.0f}%."
    )
    return Outcome({"SCCT": result}, sentence, {"SCCT": curve}, (neighbor_fraction, _score(result)))


POOL = Setting(
    "per_class",
    "Messages a class",
    "How many unlabelled messages of each class the pool holds.",
    40,
    int,
    low=1,
    high=40,
    steps=(1, 2, 5, 10, 20, 40),
)


def named(per_class: int) -> Outcome:
    """Classify the built-in messages from their classes' names, with and without the pool's help."""
    data = load("messages")
    classes = (np.flatnonzero(data.labels == label)[:per_class] for label in range(len(data.classes)))
    kept = np.isin(np.arange(len(data.labels)), np.concatenate(list(classes)))
    data = data if kept.all() else replace(data, test=kept)
    alone, refined = _run(data, "cosine"), _run(data, "refine")
    sentence = (
        f"The nearest name is right for {_score(alone):.0f}%. Learning from the {len(refined.pool):,} unlabelled "
        f"messages {_effect(alone, refined)}."
    )
    return Outcome({"The nearest name (cosine)": alone, "Names moved by the pool (Refine)": refined}, sentence)


LABELS = Setting(
    "labels",
    "Labels a class",
    "How many labels are spent, over the number of classes.",
    1,
    int,
    high=3,
    steps=(0, 1, 2, 3),
)


@cache
def _simulated() -> tuple[Run, dict[str, dict[float, float]]]:
    start = _run(load("messages"), "refine")
    table = simulate_labelling(start, int(LABELS.high), progress=silent)
    return start, {f"{name.capitalize()} samples": table[name].to_dict() for name in ("chosen", "random")}


def labelled(labels: int) -> Outcome:
    """Spend labels on chosen and on random messages."""
    start, curves = _simulated()
    chosen, random = (curve[labels] for curve in curves.values())
    sentence = f"Without a label, {_score(start):.0f}% of the messages are right."
    if labels:
        sentence += (
            f" With {labels * len(start.classes)} labels, {chosen:.0f}% of the others are if the labelled ones were "
            f"chosen, and {random:.0f}% if they were drawn at random."
        )
    return Outcome({"Without labels": start}, sentence, curves, (labels, chosen))
