"""A new class for a fitted run, which needs none of its training data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import fingerprint
from zslcore.datasets.descriptions import name_vectors
from zslcore.datasets.encoded import has_names
from zslcore.datasets.names import key, listed, suggestion
from zslcore.datasets.readers.arrays import matrix
from zslcore.datasets.readers.inputs import new_samples
from zslcore.errors import ZslError
from zslcore.methods.extending import with_classes
from zslcore.tensors import unit

if TYPE_CHECKING:
    from zslcore.experiments.result import Run

_LIKEST = 3  # a class that is known only by its samples takes after this many others


def with_class(run: "Run", name: str, vector: Any, description: str, samples: Any, **reading: Any) -> "Run":
    """Do the work of ``Run.with_class``."""
    record, model, name = run.record, run.calibrated(), name.strip()
    if not name or key(name) in map(key, run.classes):
        raise ZslError(f"The run already has a class {name!r}; give the new one a name of its own.")
    examples = None
    if samples is not None:
        shape = {"dimensions": model.n_features_in_, "feature_names": record.feature_names}
        examples = new_samples(samples, record.encoder, device=str(model.device), **shape, **reading).features
    x = None if examples is None else model.transform(examples)
    vector = class_vector(run, name, description, x) if vector is None else _checked(vector, record.attribute_names)
    count = 0 if x is None else len(x)
    labels = torch.full((count,), len(run.classes), device=model.device)
    extended = with_classes(model, vector[None], run.pool, x, labels if count else None)
    record = replace(
        record,
        spec=replace(record.spec, source={}),  # no command repeats this
        classes=(*run.classes, name),
        fingerprint=fingerprint(record.fingerprint, name, vector, examples),
        n_labelled=record.n_labelled + count,
        notes=(*record.notes, f"The class {name!r} was added after the fit."),
    )
    vectors = np.vstack([run.class_vectors, vector])
    return replace(
        run, model=extended, record=record, class_vectors=vectors, dataset=None, task=None, given_dataset=None
    )


def class_vector(run: "Run", name: str, description: str = "", x: Tensor | None = None) -> np.ndarray:
    """(A,) A vector for a new class: its name encoded as the run's classes were, or else one that suits its samples.

    ``x`` holds those samples in the run's feature space.
    """
    if has_names(run.record.encoder):
        return name_vectors([name], run.record.encoder, {name: description}, device=str(run.model.device))[0]
    if x is None:
        raise ZslError(f"The run's classes are not encoded names, so give the attributes or some samples of {name!r}.")
    if run.record.same_space:
        return unit(x.mean(0)).cpu().numpy()
    likeness = unit(run.model.centres_) @ run.model.as_scored(x).mean(0)
    return run.class_vectors[likeness.topk(min(_LIKEST, len(likeness))).indices.tolist()].mean(0)


def _checked(vector: Any, attributes: tuple[str, ...]) -> np.ndarray:
    """Return a vector that may be given by the attributes' names, in any letter case."""
    if hasattr(vector, "items"):
        vector = _by_name(dict(vector.items()), attributes)
    values = matrix([np.asarray(vector).ravel().tolist()], "The class's attributes", "class")[0]
    if len(values) != len(attributes):
        raise ZslError(f"The new class has {len(values):,} attributes, but the run's classes have {len(attributes):,}.")
    return values


def _by_name(values: Mapping[str, Any], attributes: tuple[str, ...]) -> list[Any]:
    given, known = {key(str(name)): value for name, value in values.items()}, set(map(key, attributes))
    if unknown := [str(name) for name in values if key(str(name)) not in known]:
        raise ZslError(f"The run has no attribute {unknown[0]!r}{suggestion(unknown[0], attributes)}.")
    if missing := [name for name in attributes if key(name) not in given]:
        raise ZslError(f"The new class lacks the attributes {listed(missing)}; give a value for each.")
    return [given[key(name)] for name in attributes]
