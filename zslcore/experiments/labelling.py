"""Spending a few labels: which samples to ask about, what the answers do to a dataset, and what they are worth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from zslcore.datasets import Dataset
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import all_scores
from zslcore.experiments.result import Run
from zslcore.experiments.running import rerun
from zslcore.progress import Progress, reporting, silent
from zslcore.solvers import choosing

if TYPE_CHECKING:
    import pandas as pd


def most_helpful(run: Run, count: int) -> np.ndarray:
    """Return the pool positions of the samples whose labels would help most, the best first. It reads no label."""
    if count < 1:
        raise ZslError(f"The number of samples to label must be 1 or more, not {count}.")
    if not len(run.pool):
        raise ZslError("There is no test sample left to label.")
    model, count = run.model, min(count, len(run.pool))
    candidates = max(choosing.MOST_CANDIDATES, count)  # a pool is in random order
    probabilities = (all_scores(model, run.pool, run.generalized, candidates) / model.temperature_).softmax(1)
    return choosing.most_helpful(model.as_scored(run.pool)[:candidates], probabilities, count).cpu().numpy()


def suggest_labels(run: Run, count: int) -> "pd.DataFrame":
    """Return the ``count`` samples whose labels would help most, as a table whose ``class`` is to be filled in.

    Examples
    --------
    >>> import zslcore
    >>> list(suggest_labels(zslcore.run("playground"), 8))
    ['sample', 'row', 'class', 'likeliest']
    """
    import pandas as pd

    positions = most_helpful(run, count)
    columns = {name: cells[positions] for name, cells in run.identities().items()}
    return pd.DataFrame(columns | {"class": "", "likeliest": np.array(run.classes)[run.best[1][positions]]})


@dataclass(frozen=True)
class Answer:
    """Someone's word that the samples at these ``rows`` of a dataset are of a class. A new class has its ``vector``."""

    name: str
    rows: tuple[int, ...]
    vector: tuple[float, ...] | None = None


def given_labels(dataset: Dataset, answers: Sequence[Answer]) -> "pd.DataFrame":
    """Return the answers as a table of labels. Of two on one sample, the later one counts."""
    import pandas as pd

    names = {row: answer.name for answer in answers for row in answer.rows}
    return pd.DataFrame(dataset.identify(np.array(list(names), dtype=int)) | {"class": list(names.values())})


def answers_table(run: Run, dataset: Dataset, answers: Sequence[Answer]) -> "pd.DataFrame":
    """Return the run's predictions together with the samples that these answers took out of its pool."""
    import pandas as pd

    labels = given_labels(dataset, answers).rename(columns={"class": "predicted"})
    if dataset.texts is not None:
        labels["text"] = [dataset.texts[row] for row in dict.fromkeys(r for answer in answers for r in answer.rows)]
    table = pd.concat([run.predictions(), labels.assign(probability=1.0, role="labelled")])
    return table.sort_values("row", kind="stable", ignore_index=True)


def with_answers(dataset: Dataset, answers: Sequence[Answer]) -> Dataset:
    """Return a copy of the dataset with the new classes of these answers, and their samples labelled."""
    for answer in answers:
        if answer.vector is not None:
            dataset = _with_unseen_class(dataset, answer.name, np.array(answer.vector, dtype=np.float32))
    return dataset.with_labels(given_labels(dataset, answers))


def _with_unseen_class(dataset: Dataset, name: str, vector: np.ndarray) -> Dataset:
    if name not in dataset.classes:
        roles, vectors = np.append(dataset.roles, "unseen"), np.vstack([dataset.class_vectors, vector])
        return replace(dataset, classes=(*dataset.classes, name), roles=roles, class_vectors=vectors)
    unlisted = (np.array(dataset.classes) == name) & (dataset.roles == "unrelated")
    vectors = np.where(unlisted[:, None], vector, dataset.class_vectors)
    return replace(dataset, roles=np.where(unlisted, "unseen", dataset.roles), class_vectors=vectors)


def simulate_labelling(
    run: Run, per_class: int = 3, draws: int = 3, progress: Progress | None = None
) -> "pd.DataFrame":
    """Return the unseen accuracy of ``refine`` against the labels spent, if they are ``chosen`` and if ``random``.

    The test labels play the person who answers. Each round labels as many samples as there are unseen classes, and
    only the samples left are scored. The random figure is the mean of several ``draws``.
    """
    import pandas as pd

    if run.unseen_accuracy is None:
        raise ZslError("The simulation needs test labels to answer with, and this dataset has none.")
    start = rerun(run, "refine", progress=silent, generalized=run.generalized)
    batch, known = len(run.classes) - run.n_seen, int((run.truth >= 0).sum())
    rounds = min(per_class, known // (2 * batch))  # so that half of the samples are left to score
    if not rounds:
        raise ZslError("The simulation needs at least two test samples a class.")
    accuracies = np.full((1 + draws, 1 + rounds), start.unseen_accuracy)
    with reporting(progress) as report:
        for draw, curve in enumerate(accuracies):
            now, random = start, np.random.default_rng(draw)
            for step in range(rounds):
                report("Labelling", (draw * rounds + step) / ((1 + draws) * rounds))
                asked = random.permutation(len(now.pool))[:batch] if draw else most_helpful(now, batch)
                now = _answered(now, asked)
                curve[1 + step] = now.unseen_accuracy
    spent = batch * np.arange(1 + rounds)
    return pd.DataFrame({"labels": spent, "chosen": accuracies[0], "random": accuracies[1:].mean(0)})


def _answered(run: Run, positions: np.ndarray) -> Run:
    """Refit with the true labels of these pool samples. A question about a sample without one is wasted."""
    known = positions[run.truth[positions] >= 0]
    answers = [Answer(run.classes[run.truth[position]], (int(run.rows[position]),)) for position in known]
    return rerun(run, dataset=with_answers(run.training_data()[0], answers), progress=silent)
