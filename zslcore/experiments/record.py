"""What produced a run, and how to say it: as JSON, as text, as a command and as Python."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from zslcore.experiments.configuration import declared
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

    ``source`` holds the arguments of ``load``, and is empty for data that existed only in memory. ``fingerprint``
    identifies the data and its split, and ``pool_key`` the pool in its feature space: runs with the same one can share
    a map. ``tuned`` holds the values that validation chose.
    """

    dataset: str
    method: str
    settings: Mapping[str, Any]
    split: str
    class_vectors: str
    classes: tuple[str, ...]
    attribute_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    source: Mapping[str, Any]
    encoder: Mapping[str, Any] | None
    fingerprint: str
    pool_key: str
    notes: tuple[str, ...]
    tuned: Mapping[str, Any]
    validation_accuracy: float | None
    fit_seconds: float
    device: str
    created: str

    def summary(self, scores: Mapping[str, float | None]) -> dict[str, Any]:
        """Return the scores with everything that is needed to interpret them."""
        return {
            "dataset": self.dataset,
            "method": self.method,
            **scores,
            "validation_accuracy": self.validation_accuracy,
            **{name: self.settings.get(name) for name in ("features", "recipe", "projection")},
            "split": self.split,
            "class_vectors": self.class_vectors,
            "settings": dict(self.settings),
            "tuned": dict(self.tuned),
            "notes": list(self.notes),
            "fit_seconds": self.fit_seconds,
            "device": self.device,
        }

    def changed(self) -> dict[str, Any]:
        """Return the settings that differ from their recipe's defaults."""
        if self.method not in METHODS:
            return dict(self.settings)
        recipe = self.settings["recipe"]
        defaults = {setting.name: setting.default_in(recipe) for setting in declared(self.method)}
        return {name: value for name, value in self.settings.items() if value != defaults.get(name)}

    def describe(self, summary: Mapping[str, Any]) -> str:
        """Return a summary as a few lines of text."""
        scores = [f"{label} {summary[name]:.1f}" for name, label in _SCORES.items() if summary[name] is not None]
        origin = [f"{name} {summary[name]}" for name in ("features", "recipe", "projection", "split") if summary[name]]
        lines = [
            f"{self.method} on {self.dataset}: {', '.join(scores) or 'no test labels, so no accuracy'}",
            ", ".join([*origin, f"class vectors {self.class_vectors}"]),
        ]
        if changed := self.changed():
            lines.append("settings: " + ", ".join(f"{name}={value}" for name, value in changed.items()))
        if self.validation_accuracy is not None:
            chosen = ", ".join(f"{name}={value}" for name, value in self.tuned.items())
            lines.append(f"tuned on seen classes: {chosen} (validation {self.validation_accuracy:.1f})")
        return "\n".join([*lines, f"fitted in {self.fit_seconds:.2f} s on {self.device}", *self.notes])

    def command(self) -> str:
        """Return the ``zsl run`` command that repeats the run. DATASET stands for data that has no file."""
        words = ["zsl", "run", self.source.get("source", "DATASET"), "--method", self.method]
        for name, value in self._options().items():
            words += [f"--{name.replace('_', '-')}", ",".join(value) if isinstance(value, list) else str(value)]
        for name, value in self.changed().items():
            words += ["--set", f"{name}={str(value).lower()}"]
        return shlex.join(words)

    def python(self) -> str:
        """Return the Python lines that repeat the run."""
        options, settings = (
            "".join(f", {name}={value!r}" for name, value in values.items())
            for values in (self._options(), self.changed())
        )
        loading = f"zslcore.load({self.source['source']!r}{options})" if self.source else "...  # it has no file"
        return f"import zslcore\n\ndataset = {loading}\nrun = zslcore.run(dataset, {self.method!r}{settings})\n"

    def _options(self) -> dict[str, Any]:
        return {name: value for name, value in self.source.items() if name not in ("source", "confine")}
