"""What produced a run, and how to say it: as JSON, as text, as a command and as Python."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from zslcore.datasets.dataset import EDITED
from zslcore.experiments.spec import PEEKED, Spec
from zslcore.methods import METHODS

_SCORES = {
    "unseen_accuracy": "unseen accuracy",
    "seen_accuracy": "seen accuracy",
    "harmonic_mean": "H",
    "ausuc": "AUSUC",
}


@dataclass(frozen=True)
class Record:
    """The part of a run that is JSON.

    ``spec`` describes the run, and ``settings`` holds the value that every setting had. ``fingerprint`` identifies
    the data and its split, and ``pool_key`` the pool in its feature space: runs with the same one can share a map.
    ``same_space`` says whether the class vectors lie in the samples' space, and ``n_labelled`` how many labelled
    samples of unseen classes the method was given.
    ``tuned`` holds the values that validation chose, and ``treatment`` says how the data's units were read.
    """

    spec: Spec
    dataset: str
    settings: Mapping[str, Any]
    split: str
    class_vectors: str
    classes: tuple[str, ...]
    attribute_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    encoder: Mapping[str, Any] | None
    fingerprint: str
    pool_key: str
    notes: tuple[str, ...]
    tuned: Mapping[str, Any]
    validation_accuracy: float | None
    fit_seconds: float
    device: str
    created: str
    treatment: str = ""
    same_space: bool = False
    n_labelled: int = 0

    @property
    def method(self) -> str:
        """The method's name."""
        return self.spec.method

    @property
    def caution(self) -> str:
        """Why the accuracy is no zero-shot estimate for new data, if it is not. Every figure and table shows this."""
        return caution(self.class_vectors, self.settings, self.n_labelled)

    @property
    def path(self) -> dict[str, Any]:
        """The feature space, recipe and projection, also of a saved run whose method has not been loaded."""
        if self.same_space and (self.spec.code or self.method in METHODS):
            return self.spec.path(same_space=True)
        return {name: self.settings.get(name) for name in ("features", "recipe", "projection")}

    def summary(self, scores: Mapping[str, float | None]) -> dict[str, Any]:
        """Return the scores with everything that is needed to interpret them."""
        return {
            "dataset": self.dataset,
            "method": self.method,
            **scores,
            "validation_accuracy": self.validation_accuracy,
            **self.path,
            "split": self.split,
            "class_vectors": self.class_vectors,
            "treatment": self.treatment,
            "same_space": self.same_space,
            "labelled_samples": self.n_labelled,
            "settings": dict(self.settings),
            "caution": self.caution,
            "tuned": dict(self.tuned),
            "notes": list(self.notes),
            "fit_seconds": self.fit_seconds,
            "device": self.device,
        }

    def describe(self, summary: Mapping[str, Any]) -> str:
        """Return a summary as a few lines of text."""
        scores = [f"{label} {summary[name]:.1f}" for name, label in _SCORES.items() if summary[name] is not None]
        if not scores and summary["predicted_accuracy"] is not None:
            scores = [f"no test labels; predicted accuracy {summary['predicted_accuracy']:.1f}"]
        origin = [f"{name} {summary[name]}" for name in ("features", "recipe", "projection", "split") if summary[name]]
        vectors = f"{self.class_vectors}, in the samples' space" if self.same_space else self.class_vectors
        lines = [
            f"{self.method} on {self.dataset}: {', '.join(scores) or 'no test labels, so no accuracy'}",
            ", ".join([*origin, f"class vectors {vectors}"]),
        ]
        if self.treatment:
            lines.append(self.treatment)
        if changed := self.spec.changed():
            lines.append("settings: " + ", ".join(f"{name}={value}" for name, value in changed.items()))
        if self.validation_accuracy is not None:
            chosen = ", ".join(f"{name}={value}" for name, value in self.tuned.items())
            lines.append(f"tuned on seen classes: {chosen} (validation {self.validation_accuracy:.1f})")
        if self.caution:
            lines.append(self.caution)
        return "\n".join([*lines, f"fitted in {self.fit_seconds:.2f} s on {self.device}", *self.notes])

    def command(self) -> str:
        """Return the ``zsl run`` command that repeats the run. DATASET stands for data that has no file."""
        spec = self.spec
        words = ["zsl", "run", spec.source.get("source", "DATASET"), "--method", spec.kind.origin or spec.method]
        words += source_options(spec.source)
        for name, value in spec.changed().items():
            words += ["--set", f"{name}={str(value).lower()}"]
        return shlex.join(words)

    def python(self) -> str:
        """Return the Python lines that repeat the run."""
        spec, kind = self.spec, self.spec.kind
        options, settings = (
            "".join(f", {name}={value!r}" for name, value in values.items())
            for values in (_options(spec.source), spec.changed())
        )
        loading = f"zslcore.load({spec.source['source']!r}{options})" if spec.source else "...  # it has no file"
        method = repr(spec.method) if METHODS.get(spec.method) is kind else kind.__name__
        if kind.origin:
            method = f"zslcore.load_method({kind.origin!r})"
        return f"import zslcore\n\ndataset = {loading}\nrun = zslcore.run(dataset, {method}{settings})\n"


def caution(class_vectors: str, settings: Mapping[str, Any], n_labelled: int) -> str:
    """Return the sentences of ``Record.caution`` for a run with these class vectors, settings and number of labels."""
    sentences = []
    if class_vectors.endswith(EDITED):
        sentences.append(f"Class vectors {EDITED}.")
    elif settings.get(PEEKED.name):
        sentences.append(f"Settings {PEEKED.label.lower()}.")
    if n_labelled:
        samples = "1 labelled sample" if n_labelled == 1 else f"{n_labelled:,} labelled samples"
        sentences.append(f"Not zero-shot: {samples} of unseen classes.")
    return " ".join(sentences)


def _options(source: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in source.items() if name not in ("source", "confine")}


def source_options(source: Mapping[str, Any]) -> list[str]:
    """Return the words of a command that stand for the arguments of ``load`` after the first."""
    words = []
    for name, value in _options(source).items():
        words += [f"--{name.replace('_', '-')}", ",".join(value) if isinstance(value, list) else str(value)]
    return words
