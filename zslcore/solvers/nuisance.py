"""Removing pose, background and lighting by example.

Whitening damps the directions in which all seen classes vary. What varies in one region of the space it cannot know.
But a sample's nearest training samples share that variation, and their labels say how much of each is variation: its
offset from its own class's mean. Subtracting the mean of those offsets leaves more of the class and less of the rest.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.solvers.problem import Problem
from zslcore.tensors import slices, unit

MOST_EXAMPLES = 16_384
NEIGHBOURS = 30


@dataclass(frozen=True, eq=False)
class Examples:
    """Training samples (n, d), their classes (n,), and the classes' means (S, d)."""

    samples: Tensor
    labels: Tensor
    means: Tensor

    @classmethod
    def of(cls, problem: Problem) -> "Examples":
        """Take the first of the shuffled training samples."""
        return cls(problem.train[:MOST_EXAMPLES], problem.labels[:MOST_EXAMPLES], problem.seen_means)

    def clean(self, x: Tensor, neighbours: int) -> Tensor:
        """(m, d) Subtract from each sample the mean offset of its nearest examples."""
        return _clean(self, x, neighbours) if neighbours and len(x) else x


@stage
def _clean(examples: Examples, x: Tensor, neighbours: int) -> Tensor:
    offsets, out = examples.samples - examples.means[examples.labels], torch.empty_like(x)
    for rows in slices(len(x), len(offsets) // 2):
        near = (x[rows] @ examples.samples.T).topk(min(neighbours, len(offsets)), sorted=False).indices
        out[rows] = unit(x[rows] - torch.nn.functional.embedding_bag(near, offsets, mode="mean"))
    return out


def cleaned(problem: Problem, neighbours: int = NEIGHBOURS) -> Problem:
    """Return the problem with its pool and its labelled samples cleaned."""
    examples = Examples.of(problem)
    pool, labelled = (examples.clean(x, neighbours) for x in (problem.pool, problem.labelled))
    return replace(problem, pool=pool, labelled=labelled)
