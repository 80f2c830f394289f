"""The two papers' experiments, and the figures that the papers report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from zslcore.datasets import Dataset, load, with_text_vectors
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.experiments.spec import as_dataset
from zslcore.experiments.sweep_result import Sweep
from zslcore.experiments.sweeping import sweep
from zslcore.methods import METHODS

if TYPE_CHECKING:
    import pandas as pd

_VSC = ("vcl", "cdvsc", "bmvsc", "wdvsc")
_SCCT = ("scct-ovo", "scct-struct")

#: The paper and table, the dataset, the features and split there, what is measured, and the figure of each row.
Published = tuple[str, str, str, str, Mapping[str, float]]


def _wan(
    table: int, data: str, split: str, *figures: float, rows: Sequence[str] = _VSC, of: str = "unseen"
) -> Published:
    return f"Wan et al., Table {table}", data, split, of, dict(zip(rows, figures, strict=True))


def _chen(table: str, data: str, of: str, *figures: float, rows: Sequence[str] = _SCCT) -> Published:
    setup = {"AwA": "AlexNet, standard split", "CUB": "AlexNet, 4 splits", "SUN": "GoogLeNet, 10 splits"}[data]
    return f"Chen et al., Table {table}", data, setup, of, dict(zip(rows, figures, strict=True))


_PROPOSED, _STANDARD = "ResNet-101, proposed split", "ResNet-101, standard split"
_CHEN_ROWS = ("conse", "sync", *_SCCT)
_FILTERED = (*_VSC, *(f"{name}, filtered" for name in _VSC[1:]))
_K = [f"K = {count}" for count in (0, *range(3, 11))]


@dataclass(frozen=True)
class Experiment:
    """A sweep with a name. ``vary`` gives its values for a dataset, and ``settings`` are what it holds fixed."""

    title: str
    vary: Callable[[Dataset], Mapping[str, Sequence[Any]]]
    settings: Mapping[str, Any] = field(default_factory=dict)
    figures: Sequence[Published] = ()

    def published(self) -> "pd.DataFrame":
        """Return the paper's own figures. They come from other features, so they are not comparable with a run's."""
        import pandas as pd

        rows = [(*about, row, value) for *about, values in self.figures for row, value in values.items()]
        return pd.DataFrame(rows, columns=["source", "dataset", "features and split", "measure", "row", "published"])


def _cluster_counts(dataset: Dataset) -> Mapping[str, Sequence[Any]]:
    unseen = int((dataset.roles == "unseen").sum())
    counts = sorted({round(tenths * unseen / 10) for tenths in (0, *range(3, 11))})
    return {"method": ["bmvsc", "wdvsc"], "n_clusters": counts}


EXPERIMENTS = {
    "methods": Experiment(
        "All methods",
        lambda _: {"method": list(METHODS)},
        figures=(
            _wan(2, "AwA2", _PROPOSED, 61.5, 78.2, 81.7, 87.3),
            _wan(2, "CUB", _PROPOSED, 59.6, 71.7, 71.0, 73.4),
            _wan(2, "SUN72", _PROPOSED, 59.4, 61.2, 62.2, 63.4),
            _chen("II", "AwA", "unseen", 63.3, 69.7, 72.3, 74.6, rows=_CHEN_ROWS),
            _chen("II", "CUB", "unseen", 36.2, 49.8, 47.1, 48.5, rows=_CHEN_ROWS),
            _chen("II", "SUN", "unseen", 51.9, 62.1, 62.4, 62.7, rows=_CHEN_ROWS),
        ),
    ),
    "generalized": Experiment(
        "All methods, among all classes",
        lambda _: {"method": list(METHODS)},
        {"generalized": True},
        (
            _wan(3, "AwA2", "ResNet-101, split not stated", 34.6, 76.0, 79.2, 81.8, of="H"),
            _wan(3, "CUB", "ResNet-101, split not stated", 26.5, 51.4, 47.9, 57.5, of="H"),
        ),
    ),
    "unrelated": Experiment(
        "Unrelated samples in the pool, with and without each filter",
        lambda _: {
            "method": [*_VSC, "refine"],
            "filter_unrelated": [False, True],
            "filter_rule": ["radius", "mixture"],
        },
        {"unrelated_fraction": 0.3},
        (
            _wan(4, "AwA2", _STANDARD, 82.5, 79.7, 78.3, 81.3, 89.3, 86.9, 92.4, rows=_FILTERED),
            _wan(4, "AwA2", _PROPOSED, 61.5, 57.4, 58.9, 60.8, 65.3, 66.7, 78.3, rows=_FILTERED),
        ),
    ),
    "word-vectors": Experiment(
        "Word vectors in place of attributes",
        lambda _: {"method": [*_VSC, "refine"]},
        figures=(_wan(5, "AwA1", "ResNet-101 and GloVe, split not stated", 72.3, 79.4, 83.9, 90.8),),
    ),
    "clusters": Experiment(
        "The number of clusters K",
        _cluster_counts,
        figures=(
            _wan(6, "AwA2", _PROPOSED, 61.5, 62.3, 62.9, 64.5, 65.1, 68.2, 70.1, 74.3, 81.7, rows=_K, of="bmvsc"),
            _wan(6, "AwA2", _PROPOSED, 61.5, 63.4, 64.0, 66.3, 67.0, 69.2, 75.1, 80.3, 87.3, rows=_K, of="wdvsc"),
        ),
    ),
    "neighbors": Experiment(
        "R_n/R, with the other settings held fixed",
        lambda _: {"method": _SCCT, "neighbor_fraction": [tenths / 10 for tenths in range(1, 11)]},
        figures=(
            _chen("III", "AwA", "best R_n/R", 0.4, 0.4),
            _chen("III", "CUB", "best R_n/R", 0.46, 0.45),
            _chen("III", "SUN", "best R_n/R", 0.713, 0.748),
        ),
    ),
    "distances": Experiment(
        "Euclidean, Manhattan and Chebyshev distance",
        lambda _: {"method": _SCCT, "distance": ["euclidean", "manhattan", "chebyshev"]},
    ),
}


def experiment(name: str, dataset: Dataset | AnyPath, **options: Any) -> Sweep:
    """Run one of ``EXPERIMENTS``. ``options`` are those of ``sweep``.

    ``word-vectors`` uses the class vectors that were swapped into the dataset, or else encodes its class names.
    ``unrelated`` drops three tenths of the unseen classes from the class list if the dataset has no unrelated ones.
    """
    if name not in EXPERIMENTS:
        raise ZslError(f"There is no experiment {name!r}; the experiments are {', '.join(EXPERIMENTS)}.")
    dataset, preset = as_dataset(dataset), EXPERIMENTS[name]
    if name == "word-vectors" and "class_vectors" not in dataset.source:
        dataset = load(**dataset.source, class_vectors="names") if dataset.source else with_text_vectors(dataset)
    if name == "unrelated" and "unrelated" not in dataset.roles:
        dataset = dataset.with_unrelated(0.3, seed=0)
    return sweep(dataset, vary=preset.vary(dataset), **{**preset.settings, **options})
