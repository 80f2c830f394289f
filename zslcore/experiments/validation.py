"""Fitting and scoring, on the test pool and on class-wise folds of the seen classes, which read no test label."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import Scored
from zslcore.evaluation.splitter import Fold
from zslcore.methods import Method
from zslcore.progress import Progress, within


def fit_and_score(model: Method, task: Task, truth: np.ndarray, progress: Progress) -> Scored:
    """Fit a model, and only then set it beside the true classes of the task's pool."""
    return Scored(model.fit(task, progress=progress), model.problem(task).pool, truth)


def validate(models: Sequence[Method], task: Task, folds: Sequence[Fold], progress: Progress) -> np.ndarray:
    """Return each model's mean unseen accuracy over a task's folds; for a generalized task, its mean H.

    The models must be of one method, and are left as they are. Each fold fits its own feature space and calibration.
    """
    scores = np.zeros((len(folds), len(models)))
    for index, fold in enumerate(folds):
        copies = [model.for_fold(task, fold.task) for model in models]
        if len(copies) > 1:
            copies[0].prepare(copies, fold.task, within(progress, "Validating", index, len(folds), moving=False))
        for position, model in enumerate(copies):
            report = within(progress, "Validating", index * len(models) + position, scores.size)
            result = fit_and_score(model, fold.task, fold.truth, report).accuracies
            scores[index, position] = result["harmonic_mean" if task.generalized else "unseen_accuracy"] or 0
    return scores.mean(0)


def grid(values: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return every combination of these values, the last setting changing fastest."""
    from sklearn.model_selection import ParameterGrid

    for name, options in values.items():
        if isinstance(options, str) or not len(options):
            raise ZslError(f"Give a list of values for {name}, not {options!r}.")
    by_position = ParameterGrid(dict(enumerate(map(list, values.values()))))  # it sorts its keys
    return [dict(zip(values, point.values(), strict=True)) for point in by_position]


def tuning_values(model: Method, fixed: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """Return what ``--tune`` searches: the declared values of the settings that apply and are not ``fixed``.

    The current value comes first, so that it wins a tie.
    """
    return {
        setting.name: list(dict.fromkeys([model.params[setting.name], *setting.tune]))
        for setting in model.declared()
        if setting.tune and setting.name not in fixed and setting.applies(model.params)
    }
