"""Frome et al., "DeViSE: A Deep Visual-Semantic Embedding Model", NIPS 2013.

A linear map takes a sample to the class vectors' space, where its own class must beat every other by a margin.
Inductive.
"""

from torch import Tensor

from zslcore.methods.bilinear import Bilinear
from zslcore.solvers.bilinear import violations


class DeViSE(Bilinear, isolated=False):
    """Class c scores ``x W a_c``, and W minimises a hinge loss against every wrong class."""

    name = "devise"
    title = "DeViSE"

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean of ``sum_c max(0, 1 + s_c - s_y)``, over the wrong classes c."""
        return violations(scores, labels).sum(1).mean()
