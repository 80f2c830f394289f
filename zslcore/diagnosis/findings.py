"""From the steps of lost accuracy to a plain sentence and a setting to try."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zslcore.diagnosis.steps import main_cause
from zslcore.experiments.result import Run

NEGLIGIBLE = 0.5  # points
HUB = 2.0  # times a class's fair share of the answers

_CAUSES = {
    "features": "the features: the classes overlap, so even their real centres confuse them",
    "clustering": "the clustering: the clusters merge or split the real classes",
    "matching": "the matching: good clusters are given to the wrong classes",
    "projection": "the projection: the final centres lie away from their classes' samples",
    "seen classes": "the seen classes, which take samples of unseen ones",
}
_REASONS = {
    "features": "the features: its samples overlap those of {}, even around the real centres",
    "clustering": "the clustering: its samples fall in the cluster of {}",
    "matching": "the matching: its cluster is given to {}",
    "projection": "the projection: its centre misses its samples, which go to {}",
    "seen classes": "the seen classes: its samples go to {}",
}


@dataclass(frozen=True)
class Finding:
    """The step that loses most (empty if none does), a sentence on it, and one on what to try.

    ``change`` holds that advice as arguments of ``rerun``; it is empty where no setting can help.
    """

    cause: str
    sentence: str
    advice: str = ""
    change: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.sentence} {self.advice}".strip()


def overall(run: Run, lost: Mapping[str, float]) -> Finding:
    """Name the step that loses most over all unseen classes."""
    cause, total = main_cause(lost), sum(lost.values())
    if total < NEGLIGIBLE:
        return Finding("", "Almost nothing is lost on the unseen classes.")
    sentence = f"{total:.1f} points are lost. The main cause ({_size(lost, cause)}) is {_CAUSES[cause]}."
    return Finding(cause, sentence, *remedy(run, cause))


def of_class(run: Run, index: int, lost: Mapping[str, float], answers: Mapping[str, np.ndarray]) -> Finding:
    """Name the step that loses most on one class, given the ``answers`` that its samples get after each step."""
    name, accuracy = run.classes[index], max(100 - sum(lost.values()), 0)
    if accuracy > 100 - 1e-6:
        return Finding("", f"Every sample of “{name}” is classified correctly.")
    cause = main_cause(lost)
    rival = run.classes[np.bincount(answers[cause][answers[cause] != index]).argmax()]
    reason = _REASONS[cause].format(f"“{rival}”")
    sentence = f"“{name}” scores {accuracy:.1f}. The main cause ({_size(lost, cause)}) is {reason}."
    return Finding(cause, sentence, *remedy(run, cause))


def _size(lost: Mapping[str, float], cause: str) -> str:
    regained = -sum(min(points, 0) for points in list(lost.values())[list(lost).index(cause) :])
    return f"{lost[cause]:.1f} points" + (f"; later steps win back {regained:.1f}" if regained >= 1 else "")


def without_labels(run: Run, pull: np.ndarray) -> Finding:
    """Say what the answers alone suggest."""
    start, unused = "There are no test labels, so the accuracy is unknown.", int((pull == 0).sum())
    if unused:
        sign = f"{unused} of the {len(pull)} unseen classes got no sample: they are absent, or their centres miss."
    elif pull.max() >= HUB:
        hub = run.classes[run.n_seen + int(pull.argmax())]
        sign = f"“{hub}” gets {pull.max():.1f} times an even share of the answers: it is common, or a hub."
    else:
        return Finding("", f"{start} The answers are spread evenly over the unseen classes.")
    return Finding("", f"{start} {sign}", *(() if run.model.transductive else remedy(run, "projection")))


def remedy(run: Run, cause: str) -> tuple[str, dict[str, Any]]:
    """Return advice against a cause, and its settings: the first change that applies to the run and is not yet made."""
    now = {"method": run.record.method, **run.settings}
    unseen = len(run.classes) - run.n_seen
    stranger = bool(np.isin(run.roles, ("unrelated", "unlabelled")).any())
    wide = now["features"] == "whitened" and now["dimensions"] < run.model.n_features_in_
    clustered = run.model.clusters_ is not None
    beta, trust = now.get("beta", np.inf), now.get("trust", np.inf)
    refine = (True, "method", "refine", "aligns the centres with the unlabelled samples themselves")
    options: dict[str, list[tuple[bool, str, Any, str]]] = {
        "features": [
            (True, "features", "whitened", "evens out the scatter within classes"),
            (wide, "dimensions", min(2 * now["dimensions"], 8192), "keeps more of the features"),
            (True, "shrinkage", 0.03, "whitens harder; beyond that, only a better encoder helps"),
        ],
        "clustering": [
            (stranger, "filter_unrelated", True, "keeps unrelated samples out of the clusters"),
            (now.get("n_clusters") is not None, "n_clusters", unseen, "gives each class a cluster"),
            (True, "clustering", "seeded", "starts the clusters at the synthetic centres"),
            refine,
            (True, "balance", 0.8, "keeps one cluster from swallowing two classes"),
        ],
        "matching": [
            (now["method"] == "cdvsc", "method", "wdvsc", "does not let several classes share a cluster"),
            refine,
            (True, "ridge", 0.02, "follows the class vectors more closely; or correct the vectors"),
        ],
        "projection": [
            (now.get("n_clusters") == 0, "n_clusters", unseen, "switches the constraint on"),
            (beta < 1, "beta", max(round(10 * beta, 6), 0.1), "pulls the centres harder towards their clusters"),
            refine,
            (not clustered, "rounds", 12, "lets the centres move towards the pool"),
            (trust < 100, "trust", round(5 * trust, 6), "lets the centres follow the pool further"),
        ],
        "seen classes": [refine, (True, "generalized", False, "is right only if the pool holds no seen class")],
    }
    for applies, name, value, why in options[cause]:
        if applies and name in now and now[name] != value:
            return f"Try {name}={str(value).lower()}, which {why}.", {name: value}
    return "No setting is likely to help; better features or class vectors would.", {}
