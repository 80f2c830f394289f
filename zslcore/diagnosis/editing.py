"""What if the class vectors were different?"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from zslcore.datasets.dataset import EDITED
from zslcore.datasets.descriptions import name_vectors
from zslcore.datasets.names import Names, suggestion
from zslcore.diagnosis.comparison import Comparison
from zslcore.errors import ZslError
from zslcore.experiments.result import Run
from zslcore.experiments.running import rerun
from zslcore.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Comparison):
    """A run (``first``) beside its repeat with edited class vectors (``second``)."""

    def table(self) -> "pd.DataFrame":
        """Return the edited class table. It loads as class vectors, and its ``note`` says how it was reached."""
        import pandas as pd

        run = self.second
        roles = np.where(np.arange(len(run.classes)) < run.n_seen, "seen", "unseen")
        about = pd.DataFrame({"class": run.classes, "role": roles, "note": f"Vectors: {run.record.class_vectors}"})
        return pd.concat([about, pd.DataFrame(run.class_vectors, columns=run.record.attribute_names)], axis=1)


def what_if(
    run: Run,
    edits: Mapping[str, Mapping[str, float]] | None = None,
    off: Iterable[str] = (),
    progress: Progress | None = None,
    *,
    wordings: Mapping[str, str] | None = None,
) -> WhatIf:
    """Repeat a run with edited class vectors.

    If the run has test labels, the new run's ``class_vectors`` name says that they were in view, wherever it is shown,
    saved or exported. Its accuracy is then no estimate of the accuracy on new data.

    Parameters
    ----------
    edits
        New values, by class and then by attribute.
    off
        Attributes to set to zero in every class.
    wordings
        Other words for some classes, to encode in place of their names, if the class vectors are encoded names.

    Examples
    --------
    >>> import zslcore
    >>> run = zslcore.run("playground", "vcl", projection="kernel")
    >>> what_if(run, {"unseen 1": {"attribute A": 0}}).second.record.class_vectors
    'attributes, edited with the test labels in view'
    """
    dataset, _ = run.training_data()
    vectors, classes = dataset.class_vectors.copy(), Names(dataset.classes, dataset.name)

    def column(attribute: str) -> int:
        if attribute not in dataset.attribute_names:
            raise ZslError(f"There is no attribute {attribute!r}{suggestion(attribute, dataset.attribute_names)}.")
        return dataset.attribute_names.index(attribute)

    for name, wording in (wordings or {}).items():
        if not wording.strip():
            raise ZslError(f"The new wording of class {name!r} is empty; write some words.")
        vectors[classes.find(name, "What if", "correct the name")] = name_vectors([wording], dataset.encoder)[0]
    for name, values in (edits or {}).items():
        row = classes.find(name, "What if", "correct the name")
        for attribute, value in values.items():
            if not isinstance(value, int | float | np.number) or not abs(value) < 1e18:
                raise ZslError(f"{attribute!r} of class {name!r} must be a number of ordinary size, not {value!r}.")
            vectors[row, column(attribute)] = value
    vectors[:, [column(attribute) for attribute in ([off] if isinstance(off, str) else off)]] = 0
    if not vectors[dataset.roles != "unrelated"].any():
        raise ZslError("Every attribute is switched off, so no class can be told from another; keep at least one.")
    mark = EDITED if (run.truth >= 0).any() else "edited"
    name = dataset.vectors_name if dataset.vectors_name.endswith(mark) else f"{dataset.vectors_name}, {mark}"
    edited = replace(dataset, class_vectors=vectors, vectors_name=name)
    return WhatIf(run, rerun(run, dataset=edited, progress=progress))
