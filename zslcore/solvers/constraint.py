"""What a projection is asked to do with the unseen classes, and the record of how it went."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.solvers.couplings import Coupling, chamfer


@dataclass(frozen=True, eq=False)
class Constraint:
    """The term ``beta * sum(P * D)``, with D the squared distances from the projected ``anchors`` to ``clusters``.

    ``anchors`` (M, A) are the unseen class vectors, or the centres of their groups. ``clusters`` is (K, d).
    With ``unit_mass``, P is scaled to sum to 1, so that one beta means the same for every coupling.
    """

    anchors: Tensor
    clusters: Tensor
    beta: float
    coupling: Coupling
    unit_mass: bool = True


class Constraints:
    """Constraints with the same shapes and coupling, stacked into one batch."""

    def __init__(self, members: Sequence[Constraint]) -> None:
        self._first = members[0]
        self.on_device = self._first.coupling is chamfer  # the others are solved on the host
        self.anchors = torch.stack([member.anchors for member in members])
        self.clusters = torch.stack([member.clusters for member in members])
        self.beta = self.clusters.new_tensor([member.beta for member in members])

    def couple(self, distances: Tensor) -> Tensor:
        """(B, M, K) The coupling for these distances."""
        plan = self._first.coupling(distances)
        return plan / plan.sum((1, 2), keepdim=True) if self._first.unit_mass else plan


@dataclass(frozen=True, eq=False)
class Trace:
    """Unseen centres (T, U, d) and the seen and constraint losses (T, 2) at T epochs, and the last coupling (M, K)."""

    epochs: Tensor
    snapshots: Tensor
    losses: Tensor
    plan: Tensor | None = None

    def then(self, later: "Trace") -> "Trace":
        """Append a stage that starts where this one ends."""
        return Trace(
            torch.cat([self.epochs[:-1], later.epochs + self.epochs[-1]]),
            torch.cat([self.snapshots[:-1], later.snapshots]),
            torch.cat([self.losses[:-1], later.losses]),
            later.plan,
        )


def unstack(epochs: list[int], snapshots: list[Tensor], losses: list[Tensor], plans: Tensor | None) -> list[Trace]:
    """Turn a batch's records, each with the batch as its first dimension, into one trace a member."""
    steps = torch.tensor(epochs)

    def member(records: list[Tensor], b: int) -> Tensor:
        return torch.stack([record[b] for record in records])

    return [
        Trace(steps, member(snapshots, b), member(losses, b), None if plans is None else plans[b].clone())
        for b in range(len(snapshots[0]))
    ]
