"""``classify``: from photographs or texts and the names of their classes to answers, in one step."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.datasets import from_names
from zslcore.datasets.files import AnyPath, existing
from zslcore.datasets.labels import Labels
from zslcore.datasets.readers.class_lists import ClassList
from zslcore.errors import ZslError
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.experiments.result import Run
from zslcore.experiments.running import run_spec
from zslcore.experiments.spec import Spec
from zslcore.methods import METHODS, Method
from zslcore.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_READING = ("encoding", "ignore", "columns", "sheet")


def classify(
    source: Any,
    classes: ClassList,
    *,
    encoder: AnyPath | None = None,
    templates: str | Sequence[str] = (),
    method: str | type[Method] = "refine",
    labels: "Labels | None" = None,
    only_unseen: bool = False,
    device: str = "auto",
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """Classify photographs or texts from the names of their classes. ``answers`` gives the run's table.

    Parameters
    ----------
    source, classes, encoder, templates
        As for ``from_names``.
    method
        A method that needs no seen class.
    labels
        The classes of a few samples, as ``Dataset.with_labels`` takes them.
    only_unseen
        Say that every sample belongs to a listed class. Otherwise the answer can be "none of these".
    **options
        The method's settings; and ``encoding``, ``ignore``, ``columns`` and ``sheet``, as for ``load``.
    """
    reading = {name: options.pop(name) for name in _READING if name in options}
    spec = Spec.of({}, method, {"generalized": not only_unseen} | options)
    _check_before_encoding(spec.kind, labels)
    dataset = from_names(
        source, classes, encoder=encoder, templates=templates, device=device, progress=progress, **reading
    )
    return run_spec(spec, dataset if labels is None else dataset.with_labels(labels), device, progress)


def _check_before_encoding(method: type[Method], labels: "Labels | None") -> None:
    if method.needs_seen:
        others = ", ".join(name for name, kind in METHODS.items() if not kind.needs_seen)
        raise ZslError(f"{method.name} needs seen classes, and names alone give none; choose one of {others}.")
    if isinstance(labels, str | PathLike):
        existing(labels)


def answers(run: Run) -> "pd.DataFrame":
    """Return a row for every sample of a ``classify`` run, in the input's order.

    A sample that was ``labelled`` has its label as the answer, with probability 1. ``class`` is there only if the
    input gave true classes.
    """
    import pandas as pd

    dataset, _ = run.training_data()
    true_classes = np.append(dataset.classes, "")[dataset.labels]
    predicted = np.append(dataset.classes, NONE_OF_THESE)[dataset.labels].astype(object)
    probability = np.ones(len(predicted))
    pool, rows = run.predictions(), np.sort(run.rows)
    predicted[rows], probability[rows] = pool["predicted"], pool["probability"]

    table = pd.DataFrame(dataset.identify(np.arange(len(predicted))))
    if dataset.texts is not None:
        table["text"] = list(dataset.texts)
    table["predicted"], table["probability"] = predicted, probability.round(4)
    if (dataset.labels[dataset.test] >= 0).any():
        table["class"] = true_classes
    in_pool = np.isin(np.arange(len(table)), rows)
    labelled = ~dataset.test  # those labelled "none of these" are not for training either
    if labelled.any():
        table["labelled"] = labelled
    return table[in_pool | labelled].reset_index(drop=True)
