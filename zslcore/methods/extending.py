"""More classes for a fitted method, from nothing but what it has saved."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from zslcore.solvers import units
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

if TYPE_CHECKING:
    from zslcore.methods import Method


def extended_problem(
    model: "Method", vectors: np.ndarray, pool: Tensor, labelled: Tensor | None, classes: Any
) -> Problem:
    """Return a model's problem with these vectors for all classes, and with these labels beside its own.

    The training samples are those that the model has kept, if any.
    """
    means = model.centres_[: model.n_seen_] if model.seen_means_ is None else model.seen_means_
    no_labels = torch.zeros(0, dtype=torch.long, device=pool.device)
    train, labels = model._kept_training() or (pool[:0], no_labels)
    given = [] if model.labelled_ is None else [model.labelled_]
    if labelled is not None:
        given.append((labelled, torch.as_tensor(classes, device=pool.device)))
    is_noise = model.noise_
    if is_noise is None or len(is_noise) != len(pool):
        is_noise = torch.zeros(len(pool), dtype=torch.bool, device=pool.device)
    return Problem(
        space=model.space,
        train=train,
        labels=labels,
        seen_means=means,
        seen_centres=unit(means),
        vectors=units.class_vectors(vectors, means, model.units_.get("attribute_units", "l2"))[0],
        pool=pool,
        generalized=model.generalized_,
        is_noise=is_noise,
        usable=~is_noise,
        treatment=units.Treatment(model.units_, model.treatment_, model.params["features"] == "l2"),
        labelled=torch.cat([pool[:0], *(samples for samples, _ in given)]),
        labelled_classes=torch.cat([no_labels, *(numbers for _, numbers in given)]),
        same_space=model.same_space_,
    )
