"""Finding and adding classes for a fitted method, from nothing but what it has saved."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zslcore.evaluation.probabilities import set_temperature
from zslcore.methods.base import Method
from zslcore.solvers import units
from zslcore.solvers.problem import Problem
from zslcore.solvers.unlisted import unlisted
from zslcore.tensors import unit


def unlisted_cluster(model: Method, pool: Tensor) -> np.ndarray:
    """Return the positions of a cluster of transformed samples that fits no listed class; none if all fit."""
    centres, first = unit(model.centres_), 0 if model.generalized_ else model.n_seen_
    expected = unit(model.at(0).centres_ if model.transductive else model.centres_)
    if model.labelled_ is not None:  # a class that has been named is where its labels say
        named = model.labelled_[1]
        expected[named] = centres[named]
    return unlisted(model.as_scored(pool), centres[first:], expected[first:]).nonzero()[:, 0].cpu().numpy()


def with_classes(
    model: Method, vectors: np.ndarray, pool: Tensor, labelled: Tensor | None = None, labelled_classes: Any = None
) -> Method:
    """Return a model that also knows the classes with these (N, A) vectors, numbered after the present ones.

    ``pool`` and ``labelled`` hold transformed samples. The training data is not needed.
    """
    every = np.vstack([model.class_vectors_, vectors])
    larger = model._extended(_problem(model, every, pool, labelled, labelled_classes))
    numbers = np.arange(model.n_classes_, len(every))
    larger.class_labels_ = np.concatenate([model.class_labels_, numbers.astype(model.class_labels_.dtype)])
    larger.class_vectors_, larger.n_features_in_, larger.columns_ = every, model.n_features_in_, model.columns_
    if larger.threshold_ is None:
        larger.bias_, larger.threshold_ = model.bias_, model.threshold_
    vars(larger).pop("task_", None)
    set_temperature(larger, pool)
    return larger


def _problem(model: Method, vectors: np.ndarray, pool: Tensor, labelled: Tensor | None, classes: Any) -> Problem:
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
