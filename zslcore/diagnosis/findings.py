"""From the steps of lost accuracy to a plain sentence and a setting to try."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zslcore.diagnosis.steps import main_cause
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.experiments.result import Run
from zslcore.experiments.spec import PEEKED
from zslcore.methods import Remedy

NEGLIGIBLE = 0.5  # points
_HARD_WHITENING = 0.03  # the automatic shrinkage is always more
HUB = 2.0  # times a class's fair share of the answers

_CAUSES = {
    "features": "the features: the classes overlap, so even their real centres confuse them",
    "clustering": "the clustering: the clusters merge or split the real classes",
    "matching": "the matching: good clusters are given to the wrong classes",
    "projection": "the projection: the final centres lie away from their classes' samples",
    "scoring": "the scoring: the method's scores favour the wrong classes",
    "seen classes": "the seen classes, which take samples of unseen ones",
    "rejection": "rejection: samples of listed classes are answered with none of these",
}
_REASONS = {
    "features": "the features: its samples overlap those of {}, even around the real centres",
    "clustering": "the clustering: its samples fall in the cluster of {}",
    "matching": "the matching: its cluster is given to {}",
    "projection": "the projection: its centre misses its samples, which go to {}",
    "scoring": "the scoring: its samples score higher for {}",
    "seen classes": "the seen classes: its samples go to {}",
    "rejection": "rejection: its samples are answered with {}",
}


@dataclass(frozen=True)
class Finding:
    """The step that loses most (empty if none does), a sentence on it, and one on what to try.

    ``change`` holds that advice as arguments of ``rerun``; it is empty where no setting can help. Advice that read
    test labels marks the run that follows it.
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
    rival = (NONE_OF_THESE, *run.classes)[np.bincount(1 + answers[cause][answers[cause] != index]).argmax()]
    reason = _REASONS[cause].format(f"“{rival}”")
    sentence = f"“{name}” scores {accuracy:.1f}. The main cause ({_size(lost, cause)}) is {reason}."
    return Finding(cause, sentence, *remedy(run, cause))


def _size(lost: Mapping[str, float], cause: str) -> str:
    regained = -sum(min(points, 0) for points in list(lost.values())[list(lost).index(cause) :])
    return f"{lost[cause]:.1f} points" + (f"; later steps win back {regained:.1f}" if regained >= 1 else "")


def without_labels(run: Run, pull: np.ndarray) -> Finding:
    """Say what the answers alone suggest."""
    start, unused = _unknown_accuracy(run), int((pull == 0).sum())
    if unused:
        sign = f"{unused} of the {len(pull)} unseen classes got no sample: they are absent, or their centres miss."
    elif pull.max() >= HUB:
        hub = run.classes[run.n_seen + int(pull.argmax())]
        sign = f"“{hub}” gets {pull.max():.1f} times an even share of the answers: it is common, or a hub."
    else:
        return Finding("", f"{start} The answers are spread evenly over the unseen classes.")
    return Finding("", f"{start} {sign}", *(() if run.model.transductive else remedy(run, "projection")))


def _unknown_accuracy(run: Run) -> str:
    if run.predicted_accuracy is None:
        return "There are no test labels, so the accuracy is unknown."
    return f"There are no test labels; the probabilities predict an accuracy of {run.predicted_accuracy:.0f}."


def remedy(run: Run, cause: str) -> tuple[str, dict[str, Any]]:
    """Return advice against a cause, and its settings: the first change that applies to the run and is not yet made."""
    now = {"method": run.record.method, **run.record.spec.active()}
    for each in _remedies(run):
        if each.cause == cause and now.get(each.setting, each.value) != each.value:
            mark = {} if run.unseen_accuracy is None else {PEEKED.name: True}
            return f"Try {each.setting}={str(each.value).lower()}, which {each.why}.", {each.setting: each.value} | mark
    better = (
        "a better encoder, other wordings or a few labels"
        if run.record.same_space
        else "better features or class vectors"
    )
    return f"No setting is likely to help; {better} would.", {}


def _remedies(run: Run) -> list[Remedy]:
    """List the method's own remedies amid those that suit any method."""
    found = [] if run.record.same_space else _better_features(run)
    if np.isin(run.roles, ("unrelated", "unlabelled")).any():
        found.append(Remedy("clustering", "filter_unrelated", True, "keeps unrelated samples out of the clusters"))
    found += run.model.remedies()
    why = "aligns the centres with the unlabelled samples themselves"
    found += [Remedy(cause, "method", "refine", why) for cause in _CAUSES if cause != "features"]
    found.append(Remedy("seen classes", "generalized", False, "is right only if the pool holds no seen class"))
    return [*found, Remedy("rejection", "generalized", False, "is right only if every sample is of a listed class")]


def _better_features(run: Run) -> list[Remedy]:
    settings = run.settings
    found = [Remedy("features", "features", "whitened", "evens out the scatter within classes")]
    if settings["dimensions"] < run.model.n_features_in_:
        found.append(Remedy("features", "dimensions", min(2 * settings["dimensions"], 8192), "keeps more features"))
    if (settings["shrinkage"] or 1) > _HARD_WHITENING:
        found.append(Remedy("features", "shrinkage", _HARD_WHITENING, "whitens harder"))
    return found
