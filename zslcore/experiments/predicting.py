"""Classifying new samples with a run."""

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.datasets import read_samples
from zslcore.datasets.readers.frames import by_name
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import top_scores
from zslcore.experiments.record import Record
from zslcore.methods import Method
from zslcore.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

NONE_OF_THESE = "none of these"


def classify_samples(
    model: Method, record: Record, samples: Any, only_unseen: bool, top: int, progress: Progress | None, **reading: Any
) -> "pd.DataFrame":
    """Do the work of ``Run.predict``. Unless ``only_unseen``, the model must be calibrated."""
    import pandas as pd

    if top < 1:
        raise ZslError(f"The number of guesses must be 1 or more, not {top}.")
    names = index = None
    if isinstance(samples, str | PathLike):
        names, samples = read_samples(
            samples,
            record.encoder,
            dimensions=model.n_features_in_,
            feature_names=record.feature_names,
            device=str(model.device),
            progress=progress,
            **reading,
        )
    elif isinstance(samples, pd.DataFrame):
        names, index = samples.index.tolist(), samples.index
    scores, classes = top_scores(model, model.transform(by_name(samples, record.feature_names)), not only_unseen, top)
    guesses = np.array(record.classes)[classes]
    rejected = scores[:, 0] < (-np.inf if only_unseen or model.threshold_ is None else model.threshold_)
    columns = {
        "sample": np.arange(len(scores)) + 1 if names is None else names,
        "predicted": np.where(rejected, NONE_OF_THESE, guesses[:, 0]),
    }
    for rank in range(scores.shape[1]):
        columns |= {f"guess_{rank + 1}": guesses[:, rank], f"score_{rank + 1}": scores[:, rank]}
    return pd.DataFrame(columns, index=index)
