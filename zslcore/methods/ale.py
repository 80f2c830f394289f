"""Akata, Perronnin, Harchaoui and Schmid, "Label-Embedding for Image Classification", TPAMI 2016.

Attribute label embedding: a bilinear model ranks the classes, and mistakes near the top count most. Inductive.
"""

import torch
from torch import Tensor

from zslcore.methods.bilinear import Bilinear
from zslcore.solvers.bilinear import violations


class ALE(Bilinear, isolated=False):
    """Class c scores ``x W a_c``, and W minimises a ranking loss that is weighted towards the top of the ranking."""

    name = "ale"
    title = "ALE"

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean of ``(1 + 1/2 + ... + 1/r) / r * sum_c max(0, 1 + s_c - s_y)``; r terms are positive."""
        excess = violations(scores, labels)
        ranks = torch.arange(1, scores.shape[1] + 1, device=scores.device)
        weight_of_rank = (1 / ranks).cumsum(0) / ranks
        rank = (excess > 0).sum(1).clamp(min=1)
        return (weight_of_rank[rank - 1] * excess.sum(1)).mean()
