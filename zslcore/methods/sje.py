"""Akata, Reed, Walter, Lee and Schiele, "Evaluation of Output Embeddings for Fine-Grained Image Classification",
CVPR 2015.

Structured joint embedding: a bilinear model is trained as a multiclass support vector machine. Inductive.
"""

from torch import Tensor

from zslcore.methods.bilinear import Bilinear
from zslcore.solvers.bilinear import violations


class SJE(Bilinear, isolated=False):
    """Class c scores ``x W a_c``, and W minimises a hinge loss against the best wrong class."""

    name = "sje"
    title = "SJE"

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean of ``max_c max(0, 1 + s_c - s_y)``, over the wrong classes c."""
        return violations(scores, labels).amax(1).mean()
