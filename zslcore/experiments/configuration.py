"""A method's name and settings, turned into a model and the task that it gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from zslcore.datasets import Dataset, load
from zslcore.datasets.files import AnyPath
from zslcore.datasets.task import Answers, Task, make_task
from zslcore.methods import Method, method_named
from zslcore.settings import Setting, resolve

EXPERIMENT = (
    Setting(
        "generalized",
        "Among all classes",
        "Classify among seen and unseen classes; by default, only if the pool has unlabelled samples.",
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
    return (*as_method(method).declared(), *EXPERIMENT)


def as_method(method: str | type[Method]) -> type[Method]:
    """Return the class of a method that may be given by name."""
    return method_named(method) if isinstance(method, str) else method


def as_dataset(dataset: Dataset | AnyPath) -> Dataset:
    """Return a dataset that may be given by name or folder."""
    return dataset if isinstance(dataset, Dataset) else load(dataset)


@dataclass(frozen=True)
class Configuration:
    """A method with checked values of all its settings and the experiment's."""

    method: type[Method]
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, method: str | type[Method], settings: Mapping[str, Any]) -> "Configuration":
        """Check the settings and fill in the defaults."""
        kind = as_method(method)
        return cls(kind, resolve(declared(kind), settings, kind.name))

    def model(self, device: str) -> Method:
        """Return the unfitted model."""
        return self.method(device, **{setting.name: self.settings[setting.name] for setting in self.method.declared()})

    @property
    def protocol(self) -> tuple[Any, ...]:
        """The values that decide the task."""
        return tuple(self.settings[setting.name] for setting in EXPERIMENT)

    def split(self, dataset: Dataset) -> Dataset:
        """Return the dataset with the class split that is asked for."""
        seed = self.settings["class_split"]
        return dataset if seed is None else dataset.with_random_split(seed)

    def task(self, dataset: Dataset) -> tuple[Task, Answers]:
        """Return the task and its answers, for a dataset that ``split`` returned."""
        generalized = self.settings["generalized"]
        if generalized is None:
            generalized = bool((dataset.labels[dataset.test] < 0).any())
        return make_task(dataset, generalized, self.settings["unrelated_fraction"])
