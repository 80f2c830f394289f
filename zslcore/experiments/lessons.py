"""Short lessons. Each is a few real runs that follow one or two controls, and a sentence on what they show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from zslcore.datasets import Dataset, load
from zslcore.datasets.builtin.playground import KNOBS, playground
from zslcore.experiments.result import Run
from zslcore.experiments.running import run
from zslcore.methods.scct import NEIGHBOURS
from zslcore.progress import silent
from zslcore.settings import Setting, resolve

_KNOBS = {knob.name: knob for knob in KNOBS}
_KERNEL = {"projection": "kernel"}
# Clusters that owe nothing to the synthetic centres, and a pull strong enough to reach them.
_CLEAN = {"beta": 1, "clustering": "kmeans++", "restarts": 10, **_KERNEL}


@dataclass(frozen=True, eq=False)
class Outcome:
    """The ``runs`` at the controls' values, by caption; and, by name, accuracy ``curves`` along the first control."""

    runs: Mapping[str, Run]
    sentence: str
    curves: Mapping[str, Mapping[float, float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Lesson:
    """A lesson's words (Markdown and LaTeX) and controls. Call it with values of the controls."""

    title: str
    text: str
    formula: str
    task: str
    controls: tuple[Setting, ...]
    work: Callable[..., Outcome]

    def __call__(self, **values: Any) -> Outcome:
        return self.work(**resolve(self.controls, values, "This lesson"))


@cache
def _alphabets() -> Dataset:
    return load("alphabets")


def _run(dataset: Dataset, method: str, **settings: Any) -> Run:
    return run(dataset, method, progress=silent, **settings)


def _score(result: Run) -> float:
    return result.unseen_accuracy or 0.0


@cache
def _curve(fit: Callable[..., Run], stops: Sequence[float], *others: Any) -> dict[float, float]:
    return {stop: _score(fit(stop, *others)) for stop in stops}


_ATTRIBUTES = Setting(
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


def _described(attributes: int) -> Outcome:
    data = _alphabets()
    vectors, names = data.class_vectors[:, :attributes], data.attribute_names[:attributes]
    result = _run(replace(data, class_vectors=vectors, attribute_names=names), "vcl", **_KERNEL)
    count = len(result.classes) - result.n_seen
    sentence = (
        f"From {attributes} of the attributes and not one example, {_score(result):.0f}% of the unseen letters are "
        f"named correctly. Guessing gives {100 / count:.0f}%."
    )
    return Outcome({"VCL": result}, sentence)


def _shifted(shift: float, overlap: float) -> Outcome:
    data = playground(shift=shift, overlap=overlap, draw=1)
    alone, aligned = _run(data, "vcl", **_KERNEL), _run(data, "wdvsc", **_CLEAN)
    sentence = (
        f"From the attributes alone the accuracy is {_score(alone):.0f}%. "
        f"Pulled towards the unlabelled clusters, the centres reach {_score(aligned):.0f}%."
    )
    return Outcome({"Attributes alone (VCL)": alone, "Aligned with the clusters (WDVSc)": aligned}, sentence)


def _coupled(shift: float, imbalance: float) -> Outcome:
    data = playground(shift=shift, overlap=0.4, imbalance=imbalance)
    methods = {"Chamfer": "cdvsc", "Bipartite": "bmvsc", "Wasserstein": "wdvsc"}
    runs = {caption: _run(data, method, **_CLEAN) for caption, method in methods.items()}
    chamfer = runs["Chamfer"].model.coupling_
    crowded = 0 if chamfer is None else int(((chamfer > 0).sum(0) > 1).sum())
    sharing = f"Chamfer ties several centres to {crowded} of the clusters" if crowded else "Chamfer is one to one here"
    scores = "{:.0f}%; bipartite reaches {:.0f}% and Wasserstein {:.0f}%.".format(*map(_score, runs.values()))
    return Outcome(runs, f"{sharing} and reaches {scores}")


_CLUSTERS = Setting(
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


def _counted(n_clusters: int) -> Outcome:
    result, curve = _with_clusters(n_clusters), _curve(_with_clusters, _CLUSTERS.steps)
    true = len(result.classes) - result.n_seen
    sentence = (
        f"K = {n_clusters} gives {_score(result):.0f}%. The true number of classes, {true}, gives {curve[true]:.0f}%, "
        f"and using no clusters {curve[0]:.0f}%."
    )
    return Outcome({f"K = {n_clusters}": result}, sentence, {"BMVSc": curve})


_UNRELATED = Setting(
    "unrelated_fraction",
    "Unrelated share",
    "The share of the pool that belongs to no listed class.",
    0.35,
    high=0.35,  # Alphabets has no more
    steps=(0, 0.1, 0.2, 0.3, 0.35),
)
_FILTER = Setting(
    "filter_unrelated", "Filter them out", "Cluster only the samples that seem to belong to a class.", False, bool
)


def _with_unrelated(share: float, filtered: bool) -> Run:
    return _run(_alphabets(), "wdvsc", unrelated_fraction=share, filter_unrelated=filtered, **_KERNEL)


def _polluted(unrelated_fraction: float, filter_unrelated: bool) -> Outcome:
    result = _with_unrelated(unrelated_fraction, filter_unrelated)
    curves = {"No filter": _curve(_with_unrelated, _UNRELATED.steps, False)}
    sentence = (
        f"With {unrelated_fraction:.0%} unrelated samples the accuracy is {_score(result):.0f}%; "
        f"a clean pool gives {curves['No filter'][0]:.0f}%."
    )
    if filter_unrelated and result.model.kept_ is not None:
        curves["Filtered"] = _curve(_with_unrelated, _UNRELATED.steps, True)
        dropped, unrelated = ~result.model.kept_.cpu().numpy(), result.roles == "unrelated"
        sentence += (
            f" The filter drops {np.sum(dropped & unrelated):,} of the {unrelated.sum():,} unrelated samples "
            f"and {np.sum(dropped & ~unrelated):,} of the {np.sum(~unrelated):,} others."
        )
    return Outcome({"Filtered" if filter_unrelated else "No filter": result}, sentence, curves)


_NEIGHBOURS = replace(NEIGHBOURS, default=0.05, steps=(0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1))


def _with_neighbours(share: float) -> Run:
    return _run(_alphabets(), "scct-ovo", neighbor_fraction=share)


def _blended(neighbor_fraction: float) -> Outcome:
    result, curve = _with_neighbours(neighbor_fraction), _curve(_with_neighbours, _NEIGHBOURS.steps)
    weights = result.model.weights_.cpu().numpy()
    sentence = (
        f"Each class blends {np.count_nonzero(weights[-1])} of the {weights.shape[1]} phantoms, and the accuracy is "
        f"{_score(result):.0f}%. Blending all of them, as SynC does, gives {curve[1]:.0f}%."
    )
    return Outcome({"SCCT": result}, sentence, {"SCCT": curve})


LESSONS = {
    "zsl": Lesson(
        "What ZSL is",
        "Zero-shot learning names classes of which it has seen no example. Every class has a description $a$, such as "
        "*has a top bar, is symmetric*. On Latin letters and digits the model learns a map $f$ from a description to "
        "the place where that class's images lie. A Greek or Cyrillic letter then goes to the nearest such place.",
        r"\hat y(x) = \arg\min_u \lVert x - f(a_u) \rVert^2",
        "Take attributes away until letters share a description.",
        (_ATTRIBUTES,),
        _described,
    ),
    "shift": Lesson(
        "Domain shift",
        "The map $f$ was fitted to seen classes, so an unseen class's *synthetic centre* $f(a_u)$ misses its *real "
        "centre* $c_u$. The unlabelled test samples still form clusters in the right places, and a transductive "
        "method pulls the synthetic centres towards them.",
        r"\text{shift}_u = \lVert f(a_u) - c_u \rVert",
        "Change the shift, then the overlap. Which of the two can alignment repair?",
        (replace(_KNOBS["shift"], default=2.0), replace(_KNOBS["overlap"], default=0.4)),
        _shifted,
    ),
    "couplings": Lesson(
        "Three couplings",
        "Which centre is pulled to which cluster? **Chamfer** joins each to its nearest, so several centres can "
        "crowd on one cluster: the many-to-one failure. **Bipartite** matching is strictly one to one. "
        "**Wasserstein** is its soft form, and can split a centre between clusters.",
        r"L = L_\text{seen} + \beta \sum_{u,k} P_{uk} \lVert f(a_u) - c_k \rVert^2",
        "Lower the shift until Chamfer is right. Then let unequal classes spoil the clusters for all three.",
        (replace(_KNOBS["shift"], default=1.5), _KNOBS["imbalance"]),
        _coupled,
    ),
    "clusters": Lesson(
        "Unknown K",
        "Clustering needs the number of classes in the pool, $K$, which is often unknown. With too few clusters, "
        "letters merge and their centres are pulled to a point between them. With a few too many, letters split, "
        "which does less harm.",
        r"\min_{c_1, \dots, c_K} \sum_x \min_k \lVert x - c_k \rVert^2",
        "Compare four clusters too few with four too many.",
        (_CLUSTERS,),
        _counted,
    ),
    "unrelated": Lesson(
        "Unrelated images",
        "A real pool also holds images of no listed class. They form clusters of their own, which draw synthetic "
        "centres away. A filter gives the pool spare clusters that belong to no class, and leaves out what they "
        "take. Samples that are left out are still classified.",
        r"\text{keep } x \iff \arg\min_k \lVert x - c_k \rVert \notin \text{spare}",
        "Switch the filter on, and see what it costs when the pool is clean.",
        (_UNRELATED, _FILTER),
        _polluted,
    ),
    "phantoms": Lesson(
        "Phantom classes",
        "SCCT builds an unseen class's classifier $w_u$ by blending those of $R$ *phantom classes* $v_r$, which here "
        "sit at the seen letters. Only the $R_n$ phantoms with the nearest descriptions take part. One or two are "
        "too few to make something new; distant ones add little.",
        r"w_u = \sum_{r \in N(u)} s_{ur} v_r, \quad s_{ur} \propto e^{-g \lVert a_u - b_r \rVert^2}",
        "Find the share of the phantoms beyond which more do not help.",
        (_NEIGHBOURS,),
        _blended,
    ),
}
