"""Choosing, from the seen classes alone, how to classify among all classes."""

import math
from typing import TYPE_CHECKING

import numpy as np

from zslcore.datasets.task import Task
from zslcore.evaluation import rejection
from zslcore.evaluation.metrics import SeenUnseenCurve, harmonic_mean
from zslcore.evaluation.scoring import all_scores
from zslcore.evaluation.splitter import FEWEST_CLASSES, Fold, folds_of
from zslcore.progress import Progress, silent, within

if TYPE_CHECKING:
    from zslcore.methods import Method

REJECTED_SHARE = 0.02  # of held-out samples of known classes, the share that falls below the "none of these" score
MOST_SCORES = 2**26  # samples times classes, in one fold
CHECKED_SAMPLES = 600
HELD_OUT_A_CLASS = 30  # samples that a fold scores, unless they are its pool and so cost little more
ENOUGH_HIDDEN = 32  # classes, over the folds; more no longer move the bias
DOUBTED_CLASSES = 3  # with S seen classes, this over S of a training sample's lead is kept in reserve


def calibrate(model: "Method", task: Task, progress: Progress = silent) -> None:
    """Set a fitted model's ``bias_`` and ``threshold_``, by refitting it with some seen classes treated as unseen.

    The bias, which is added to the unseen classes' scores, gives the best harmonic mean on samples held out of those
    fits. The threshold is a score that nearly all those samples reach, and nearly all training samples too; below it
    the answer can be "none of these".
    """
    if task.same_space and not model.needs_seen:  # names favour no class, and the pool shows what a good score is
        if model.threshold_ is None:
            pool = all_scores(model, model.problem(task).pool, model.generalized_, rejection.MOST_SAMPLES)
            model.threshold_ = rejection.least_score(pool if model.generalized_ else pool[:, model.n_seen_ :])
        return
    if task.n_seen < FEWEST_CLASSES or len(task.labels) < 2 * task.n_seen:  # too little to hide any of it
        model.bias_, model.threshold_ = 0.0, rejection.NEVER
        return
    curves, best = [], []
    folds = _enough_folds(task)
    for index, fold in enumerate(folds):
        report = within(progress, "Calibrating on seen classes", index, len(folds))
        trial = model.for_fold(task, fold.task).set_params(**model.units_).fit_task(fold.task, report)
        scores, truth = _held_out_scores(trial, fold)
        n_seen = fold.task.n_seen
        if (truth < n_seen).any():
            curves.append(SeenUnseenCurve.of(scores, truth, n_seen))
        best.append(np.stack([scores[:, :n_seen].max(1), scores[:, n_seen:].max(1)], axis=1))
    model.bias_ = 0.0  # the training samples are scored without one
    own = all_scores(model, model.problem(task).train[:CHECKED_SAMPLES], generalized=True).cpu().numpy()
    model.bias_ = _best_bias(curves, _leads(own, task))
    held_out = (np.concatenate(best) + np.array([0, model.bias_])).max(1)
    model.threshold_ = float(min(np.quantile(scores, REJECTED_SHARE) for scores in (held_out, own.max(1))))


def _enough_folds(task: Task) -> list[Fold]:
    """Return the first folds that together hide enough classes, since each costs about as much as the fit."""
    folds = list(folds_of(task))
    return folds[: math.ceil(ENOUGH_HIDDEN / folds[0].task.n_unseen)]


def _held_out_scores(trial: "Method", fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores among all classes of some of a fold's held-out samples, and their classes."""
    task, truth = fold.task, fold.held_out_truth
    classes = len(task.vectors)
    wanted = len(truth) if task.generalized else HELD_OUT_A_CLASS * classes
    count = min(wanted, MOST_SCORES // classes)
    rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:count])
    if not task.generalized:
        x = trial.space(fold.held_out.subset(rows), trial.device)
    else:
        pool = trial.problem(task).pool
        x = pool if len(rows) == len(pool) else pool[rows]
    return all_scores(trial, x, generalized=True).cpu().numpy(), truth[rows]


def _leads(scores: np.ndarray, task: Task) -> np.ndarray:
    """Return, in order, how far training samples that get their own seen class score above any unseen class.

    The fewer the seen classes, the less a fold resembles the task, and the more of each lead is kept in reserve.
    """
    seen, unseen = scores[:, : task.n_seen], scores[:, task.n_seen :]
    leads = (seen.max(1) - unseen.max(1))[seen.argmax(1) == task.labels[:CHECKED_SAMPLES]]
    return np.sort(np.minimum(leads, leads * (1 - DOUBTED_CLASSES / task.n_seen)))


def _best_bias(curves: list[SeenUnseenCurve], leads: np.ndarray) -> float:
    """Return the bias with the best mean H in the folds; of equal ones, that nearest to 0.

    A fold's model knows fewer classes, so it may need a bias under which the real model would give its own training
    samples away. No fold is therefore credited with a larger share of its seen samples than the real model keeps.
    """
    biases = np.append(np.quantile(np.concatenate([curve.bias for curve in curves]), np.linspace(0, 1, 201)), 0)
    biases = biases[np.argsort(np.abs(biases), kind="stable")]
    kept = 1 - np.searchsorted(leads, biases) / max(len(leads), 1)
    total = np.zeros(len(biases))
    for curve in curves:
        seen = np.minimum(np.interp(biases, curve.bias, curve.seen), curve.seen[0] * kept)
        total += harmonic_mean(seen, np.interp(biases, curve.bias, curve.unseen))
    return float(biases[total.argmax()])
