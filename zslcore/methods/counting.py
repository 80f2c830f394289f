"""Suggesting K from the data."""

from zslcore.methods import mixture
from zslcore.methods.problem import Problem


def count_classes(problem: Problem, seed: int = 0) -> int:
    """Return the number of classes that the pool seems to hold."""
    *_, state = mixture.fit(problem, mixture.Options())
    return int((state.counts > 0.25 * state.counts.mean()).sum())
