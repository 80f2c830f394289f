"""The two papers' experiments, as sweeps with names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from zslcore.datasets import Dataset, load, with_text_vectors
from zslcore.datasets.task import make_task
from zslcore.errors import ZslError
from zslcore.experiments.sweeps import published
from zslcore.experiments.sweeps.journal import sweeps_folder
from zslcore.experiments.sweeps.plan import Plan, Vary
from zslcore.experiments.sweeps.result import Sweep
from zslcore.experiments.sweeps.running import Datasets, as_datasets, run_plan
from zslcore.methods import METHODS
from zslcore.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_VSC = ("vcl", "cdvsc", "bmvsc", "wdvsc")
_SCCT = ("scct-ovo", "scct-struct")


@dataclass(frozen=True)
class Experiment:
    """A sweep with a name.

    ``vary`` gives its values for a dataset, ``settings`` are what it holds fixed, and ``prepare`` returns the dataset
    as the experiment needs it.
    """

    title: str
    vary: Callable[[Dataset], Vary]
    settings: Mapping[str, Any] = field(default_factory=dict)
    figures: Sequence[published.Published] = ()
    prepare: Callable[[Dataset], Dataset] = lambda dataset: dataset

    def published(self) -> "pd.DataFrame":
        """Return the paper's own figures. They come from other features, so they are not comparable with a run's."""
        return published.as_frame(self.figures)


def _all_methods(dataset: Dataset) -> Vary:
    task, _ = make_task(dataset, False, 0.0)
    return {"method": [name for name, method in METHODS.items() if not method.objection(task)]}


def _filters(dataset: Dataset) -> Vary:
    return {"method": [*_VSC, "refine"], "filter_unrelated": [False, True], "filter_rule": ["radius", "mixture"]}


def _cluster_counts(dataset: Dataset) -> Vary:
    unseen = int((dataset.roles == "unseen").sum())
    counts = sorted({round(tenths * unseen / 10) for tenths in (0, *range(3, 11))})
    return {"method": ["bmvsc", "wdvsc"], "n_clusters": counts}


def _with_unrelated(dataset: Dataset) -> Dataset:
    return dataset if "unrelated" in dataset.roles else dataset.with_unrelated(0.3, seed=0)


def _with_word_vectors(dataset: Dataset) -> Dataset:
    if "class_vectors" in dataset.source:
        return dataset
    return load(**dataset.source, class_vectors="names") if dataset.source else with_text_vectors(dataset)


EXPERIMENTS = {
    "methods": Experiment(
        "All methods",
        _all_methods,
        figures=(published.WAN_1_RESNET, published.WAN_1_VGG, published.WAN_2, published.CHEN_II),
    ),
    "generalized": Experiment("All methods, among all classes", _all_methods, {"generalized": True}, [published.WAN_3]),
    "unrelated": Experiment(
        "Unrelated samples in the pool, with and without each filter",
        _filters,
        {"unrelated_fraction": 0.3},
        [published.WAN_4],
        _with_unrelated,
    ),
    "word-vectors": Experiment(
        "Word vectors in place of attributes",
        lambda _: {"method": [*_VSC, "refine"]},
        figures=[published.WAN_5],
        prepare=_with_word_vectors,
    ),
    "clusters": Experiment("The number of clusters K", _cluster_counts, figures=[published.WAN_6]),
    "neighbors": Experiment(
        "R_n/R, with the other settings held fixed",
        lambda _: {"method": _SCCT, "neighbor_fraction": [tenths / 10 for tenths in range(1, 11)]},
        figures=[published.CHEN_III],
    ),
    "distances": Experiment(
        "Euclidean, Manhattan and Chebyshev distance",
        lambda _: {"method": _SCCT, "distance": ["euclidean", "manhattan", "chebyshev"]},
    ),
}


def plan_experiment(name: str, datasets: Sequence[Dataset], **options: Any) -> Plan:
    """Return the plan of one of ``EXPERIMENTS``. ``options`` are settings and attributes of a ``Plan``."""
    if name not in EXPERIMENTS:
        raise ZslError(f"There is no experiment {name!r}; the experiments are {', '.join(EXPERIMENTS)}.")
    preset = EXPERIMENTS[name]
    attributes = {each.name: options.pop(each.name) for each in fields(Plan) if each.name in options}
    vary = [preset.vary(dataset) for dataset in datasets]
    return Plan.of(datasets, "", vary, {**preset.settings, **options}, preset=name, **attributes)


def prepared(plan: Plan, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Return the datasets on which a plan is to run."""
    return [EXPERIMENTS[plan.preset].prepare(dataset) if plan.preset else dataset for dataset in datasets]


def experiment(
    name: str,
    dataset: Datasets,
    *,
    scheduler: str | None = None,
    resume: bool = True,
    device: str = "auto",
    progress: Progress | None = None,
    on_point: Callable[[Sweep], object] | None = None,
    **options: Any,
) -> Sweep:
    """Run one of ``EXPERIMENTS`` on one dataset or on each of a list. The options are those of ``sweep``.

    ``word-vectors`` uses the class vectors that were swapped into the dataset, or else encodes its class names.
    ``unrelated`` drops three tenths of the unseen classes from the class list if the dataset has no unrelated ones.
    """
    datasets = as_datasets(dataset)
    plan = plan_experiment(name, datasets, **options)
    folder = sweeps_folder() if resume else None
    return run_plan(plan, prepared(plan, datasets), folder, scheduler, device, progress, on_point)
