"""Class-wise cross-validation: accuracy on seen classes that were treated as unseen. It never reads a test label."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.evaluation.metrics import accuracies
from zslcore.methods import Method
from zslcore.progress import Progress, silent, within

FOLDS = 3


def validate(models: Sequence[Method], task: Task, folds: int = FOLDS, progress: Progress = silent) -> np.ndarray:
    """Return each model's mean unseen accuracy over the folds; for a generalized task, its mean H.

    The models must be of one method, and are left as they are. Each fold fits its own feature space and calibration.
    """
    scores = np.zeros((folds, len(models)))
    for index, fold in enumerate(task.folds(folds, task.generalized)):
        copies = [model.for_fold(task, fold.task) for model in models]
        type(copies[0]).prepare(copies, fold.task, within(progress, "Validating", index, folds, moving=False))
        for position, model in enumerate(copies):
            model.fit(fold.task, progress=within(progress, "Validating", index * len(models) + position, scores.size))
            predicted = model.best(model.problem(fold.task).pool, task.generalized)[1]
            result = accuracies(fold.truth, predicted, fold.task.n_seen)
            scores[index, position] = result["harmonic_mean" if task.generalized else "unseen_accuracy"] or 0
    return scores.mean(0)


def grid(values: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return every combination of these values."""
    for name, options in values.items():
        if isinstance(options, str) or not len(options):
            raise ZslError(f"Give a list of values for {name}, not {options!r}.")
    return [dict(zip(values, point, strict=True)) for point in product(*values.values())]


def tuning_values(model: Method, fixed: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """Return what ``--tune`` searches: the declared values of the settings that apply and are not ``fixed``.

    The current value comes first, so that it wins a tie.
    """
    return {
        setting.name: list(dict.fromkeys([model.params[setting.name], *setting.tune]))
        for setting in model.declared()
        if setting.tune and setting.name not in fixed and setting.applies(model.params)
    }
