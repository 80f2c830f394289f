"""Choosing, from the seen classes alone, how to classify among all classes."""

from typing import TYPE_CHECKING

import numpy as np

from zslcore.datasets.task import Task
from zslcore.evaluation.metrics import SeenUnseenCurve
from zslcore.evaluation.scoring import all_scores
from zslcore.evaluation.splitter import FEWEST_CLASSES, FOLDS, folds_of
from zslcore.progress import Progress, silent, within

if TYPE_CHECKING:
    from zslcore.methods import Method

REJECTED_SHARE = 0.02  # of held-out samples of known classes, the share that falls below the "none of these" score


def calibrate(model: "Method", task: Task, progress: Progress = silent) -> None:
    """Set a fitted model's ``bias_`` and ``threshold_``, by refitting it with some seen classes treated as unseen.

    The bias, which is added to the unseen classes' scores, gives the best harmonic mean on samples held out of those
    fits. The threshold is a score that nearly all those samples reach; below it the answer can be "none of these".
    """
    if task.n_seen < FEWEST_CLASSES or len(task.labels) < 2 * task.n_seen:  # too little to hide any of it
        model.bias_, model.threshold_ = 0.0, -float(np.finfo(np.float32).max)
        return
    curves, best = [], []
    for index, fold in enumerate(folds_of(task)):
        report = within(progress, "Calibrating on seen classes", index, FOLDS)
        trial = model.for_fold(task, fold.task).fit_task(fold.task, report)
        x = trial.problem(fold.task).pool if task.generalized else trial.space(fold.held_out, trial.device)
        scores, n_seen = all_scores(trial, x, generalized=True).cpu().numpy(), fold.task.n_seen
        if (fold.held_out_truth < n_seen).any():
            curves.append(SeenUnseenCurve.of(scores, fold.held_out_truth, n_seen))
        best.append(np.stack([scores[:, :n_seen].max(1), scores[:, n_seen:].max(1)], axis=1))
    candidates = np.quantile(np.concatenate([curve.bias for curve in curves]), np.linspace(0, 1, 201))
    model.bias_ = float(candidates[np.argmax(sum(curve.harmonic_at(candidates) for curve in curves))])
    model.threshold_ = float(np.quantile((np.concatenate(best) + np.array([0, model.bias_])).max(1), REJECTED_SHARE))
