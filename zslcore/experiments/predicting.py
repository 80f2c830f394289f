"""Classifying new samples with a run."""

from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.datasets import new_samples
from zslcore.datasets.dataset import NONE_OF_THESE as NONE_OF_THESE
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import top_probabilities, top_scores
from zslcore.experiments.record import Record
from zslcore.methods import Method
from zslcore.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


def classify_samples(
    model: Method, record: Record, samples: Any, only_unseen: bool, top: int, progress: Progress | None, **reading: Any
) -> "pd.DataFrame":
    """Do the work of ``Run.predict``. Unless ``only_unseen``, the model must be calibrated."""
    import pandas as pd

    if top < 1:
        raise ZslError(f"The number of guesses must be 1 or more, not {top}.")
    found = new_samples(
        samples,
        record.encoder,
        dimensions=model.n_features_in_,
        feature_names=record.feature_names,
        device=str(model.device),
        progress=progress,
        **reading,
    )
    index = samples.index[np.array(found.rows) - 1] if isinstance(samples, pd.DataFrame) else None
    unnamed = np.arange(len(found.rows)) + 1 if index is None else index.tolist()
    x = model.transform(found.features)
    scores, classes = top_scores(model, x, not only_unseen, top)
    probabilities, _ = top_probabilities(model, x, not only_unseen, top)
    guesses = np.array(record.classes)[classes]
    rejected = np.zeros(len(scores), bool)
    if not only_unseen and model.threshold_ is not None:
        rejected = (scores[:, 0] < model.threshold_) | model.is_noise(found.features)
    columns = {
        "sample": found.names or unnamed,
        "row": found.rows,
        **({"text": found.texts} if found.texts else {}),
        "predicted": np.where(rejected, NONE_OF_THESE, guesses[:, 0]),
        "probability": probabilities[:, 0],
    }
    for rank in range(scores.shape[1]):
        for name, values in (("guess", guesses), ("probability", probabilities), ("score", scores)):
            columns[f"{name}_{rank + 1}"] = values[:, rank]
    return pd.DataFrame(columns, index=index)
