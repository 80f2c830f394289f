"""Evidence about a run that needs its training data, but no test label."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from zslcore.evaluation.splitter import folds_of
from zslcore.experiments.result import Run
from zslcore.experiments.running import rerun
from zslcore.experiments.validation import validate
from zslcore.progress import Progress, reporting, within

if TYPE_CHECKING:
    import pandas as pd

SECOND_OPINIONS = ("refine", "vcl", "eszsl", "sae")
SECOND_OPINIONS_ON_NAMES = ("refine", "cosine", "wdvsc", "transclip")


def validation_accuracy(run: Run, progress: Progress | None = None) -> float:
    """Return the run's accuracy on seen classes that are treated as unseen; for a generalized run, H."""
    _, task = run.training_data()
    with reporting(progress) as report:
        return float(validate([run.model], task, list(folds_of(task)), report)[0])


def agreement(run: Run, methods: Sequence[str] = (), progress: Progress | None = None) -> "pd.DataFrame":
    """Return, for each pair among the run and these other methods, the per cent of the pool given the same answer."""
    import pandas as pd

    methods = methods or (SECOND_OPINIONS_ON_NAMES if run.record.same_space else SECOND_OPINIONS)
    answers = {run.record.method: run.predicted}
    others = [method for method in methods if method not in answers]
    with reporting(progress) as report:
        for part, method in enumerate(others):
            asking = within(report, "Asking other methods", part, len(others))
            answers[method] = rerun(run, method, progress=asking).predicted
    same = [[100 * np.sum(a == b) / max(len(a), 1) for b in answers.values()] for a in answers.values()]
    return pd.DataFrame(same, index=list(answers), columns=list(answers))
