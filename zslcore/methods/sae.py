"""Kodirov, Xiang and Gong, "Semantic Autoencoder for Zero-Shot Learning", CVPR 2017.

One matrix encodes samples as class vectors and, transposed, decodes class vectors as samples. Inductive.
"""

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_sums, unit


class SAE(Method, isolated=False):
    """Minimises ``|X - A W|^2 + lambda |X W' - A|^2``, a Sylvester equation; the centres are the decoded vectors."""

    name = "sae"
    title = "SAE"
    settings = (
        Setting(
            "encoder_weight",
            "Encoder weight",
            "The weight of encoding samples as class vectors, beside 1 for decoding them.",
            1.0,
            symbol="λ",
            low=1e-4,
            steps=(0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100, 1000),
            tune=(0.1, 0.3, 1.0, 3.0, 10.0),
        ),
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        weight, seen = self.params["encoder_weight"], problem.seen_vectors
        a, left = torch.linalg.eigh(seen.T @ (torch.bincount(problem.labels)[:, None] * seen))
        b, right = _spectrum(problem.gram())
        target = (1 + weight) * left.T @ seen.T @ group_sums(problem.train, problem.labels, problem.n_seen) @ right
        scale = a[:, None] + weight * b
        solution = torch.where(scale > 1e-7 * scale.max(), target / scale, 0)
        self.map_ = left @ solution @ right.T
        self._describe(problem.vectors)

    def _describe(self, vectors: Tensor) -> None:
        self.centres_ = unit(vectors @ self.map_)


@stage
def _spectrum(gram: Tensor) -> tuple[Tensor, Tensor]:
    return tuple(torch.linalg.eigh(gram))
