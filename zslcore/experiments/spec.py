"""The description of a run. Whatever runs, repeats, sweeps, tunes, saves or links one uses it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from zslcore.cache import cached_property
from zslcore.datasets import Dataset, load
from zslcore.datasets.files import AnyPath
from zslcore.datasets.task import Answers, Task, make_task
from zslcore.methods import METHODS, Method, method_named
from zslcore.settings import Setting, resolve

#: Set by whatever proposes settings after reading test labels, so that the mark goes wherever the settings go.
PEEKED = Setting(
    "saw_test_labels",
    "Chosen with the test labels in view",
    "Marks a run whose settings were chosen with the test labels in view; it changes no result.",
    False,
    bool,
)
EXPERIMENT = (
    Setting(
        "generalized",
        "Among all classes",
        "Any class, or none, can be the answer; by default, only if the pool has unlabelled samples.",
        None,
        bool,
    ),
    Setting(
        "unrelated_fraction",
        "Unrelated share",
        "The share of the pool that is made up of samples of unrelated classes.",
        0.0,
        high=0.9,
        steps=(0, 0.1, 0.2, 0.3, 0.4, 0.5),
    ),
    Setting(
        "class_split",
        "Random class split",
        "Draw the unseen classes at random with this seed; by default the dataset's own split is used.",
        None,
        int,
        high=2**31 - 1,
        steps=tuple(range(10)),
    ),
)


def declared(method: str | type[Method]) -> tuple[Setting, ...]:
    """Return every setting that ``run`` takes for a method."""
    return (*as_method(method).declared(), *EXPERIMENT, PEEKED)


def as_method(method: str | type[Method]) -> type[Method]:
    """Return the class of a method that may be given by name."""
    return method_named(method) if isinstance(method, str) else method


def as_dataset(dataset: Dataset | AnyPath) -> Dataset:
    """Return a dataset that may be given by name or folder."""
    return dataset if isinstance(dataset, Dataset) else load(dataset)


@dataclass(frozen=True)
class Spec:
    """A run as its user described it. Defaults are filled in late, so a change of recipe brings its own.

    Attributes
    ----------
    source
        The arguments of ``load``; empty for data that has no file.
    method
        The method's name. ``code`` is its class, where that is at hand.
    given
        The settings that were given, among them those of the split and the pool.
    """

    source: Mapping[str, Any]
    method: str
    given: Mapping[str, Any]
    code: type[Method] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, source: Mapping[str, Any], method: str | type[Method], given: Mapping[str, Any]) -> "Spec":
        """Check a method and its settings, which may be typed text."""
        kind = as_method(method)
        checked = resolve(declared(kind), given, kind.name)
        return cls(source, kind.name, {name: checked[name] for name in given}, kind)

    @property
    def kind(self) -> type[Method]:
        """The method's class."""
        return self.code or method_named(self.method)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The value of every setting."""
        return resolve(declared(self.kind), self.given, self.method)

    def active(self) -> dict[str, Any]:
        """Return the values of the settings that have an effect."""
        return {s.name: self.settings[s.name] for s in declared(self.kind) if s.applies(self.settings)}

    def changed(self) -> dict[str, Any]:
        """Return the given settings that differ from their recipe's defaults."""
        if not self.code and self.method not in METHODS:
            return dict(self.given)
        recipe = self.settings["recipe"]
        return {s.name: v for s in declared(self.kind) if (v := self.settings[s.name]) != s.default_in(recipe)}

    def path(self, same_space: bool) -> dict[str, Any]:
        """Return the feature space, recipe and projection. Names in the samples' space are taken as they are."""
        path = {name: self.settings.get(name) for name in ("features", "recipe", "projection")}
        if same_space and not self.kind.needs_seen:
            return path | {"features": "l2", "projection": None}
        return path

    def shared_with(self, methods: Iterable[str | type[Method]]) -> dict[str, Any]:
        """Return the given settings that some of these methods have, and none has with another meaning."""
        own, same, other = self.kind, set(), set()
        for kind in map(as_method, methods):
            for setting in declared(kind):
                if own.related_to(kind) or setting in declared(own):
                    same.add(setting.name)
                else:
                    other.add(setting.name)
        return {name: value for name, value in self.given.items() if name in same - other}

    def but(self, method: str | type[Method] | None = None, **changes: Any) -> "Spec":
        """Return the description with other settings, or with another method, which keeps those that it shares.

        A method of another family gets the same features, but not the recipe, which is that of one paper.
        """
        kind = as_method(method or self.kind)
        kept = self.shared_with([kind])
        if not self.kind.related_to(kind) and kept.pop("recipe", "fast") != "fast":
            kept["features"] = self.settings["features"]
        return Spec.of(self.source, kind, kept | changes)

    def model(self, device: str) -> Method:
        """Return the unfitted model."""
        own = {setting.name for setting in self.kind.declared()}
        return self.kind(device, **{name: value for name, value in self.given.items() if name in own})

    def split(self, dataset: Dataset) -> Dataset:
        """Return the dataset with the class split that is asked for."""
        seed = self.settings["class_split"]
        return dataset if seed is None else dataset.with_random_split(seed)

    def task(self, dataset: Dataset) -> tuple[Task, Answers]:
        """Return the task and its answers, for a dataset that ``split`` returned."""
        generalized = self.settings["generalized"]
        if generalized is None:
            strangers = self.settings["unrelated_fraction"] > 0 and "seen" not in dataset.roles
            generalized = strangers or bool((dataset.labels[dataset.test] < 0).any())
        return make_task(dataset, generalized, self.settings["unrelated_fraction"])
