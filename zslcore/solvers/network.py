"""The ``network`` projection: class vector -> leaky-ReLU layer -> linear layer -> unit length (Wan et al., Eq. 1).

Several networks train as one batch, since on a GPU one of them is too small to fill the card.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.optim.adam import adam

from zslcore.progress import Progress
from zslcore.solvers.constraint import Constraints, Trace, unstack
from zslcore.solvers.kernel import SLOPE
from zslcore.solvers.problem import Problem
from zslcore.tensors import one_thread, replayed, squared_distances, unit

SNAPSHOTS = 20
FAST_RECOUPLING = 10  # epochs between two couplings in the fast recipe


@dataclass(frozen=True, eq=False)
class Network:
    """Weights and biases of the two layers. The input is first moved by ``offset`` and multiplied by ``gain``.

    With a ``basis`` (m, d) of orthonormal rows, the output is in that basis. Every gradient lies in the span of the
    centres, so nothing is lost by a basis of that span, and m can be far below d.
    """

    weights: tuple[Tensor, ...]
    offset: Tensor
    gain: float
    basis: Tensor | None

    @classmethod
    def random(cls, problem: Problem, hidden: int, seed: int, fast: bool) -> "Network":
        """Initialise as ``torch.nn.Linear`` does. A ``fast`` network has standardised inputs and a basis,
        and starts near the mean centre, which would otherwise take it hundreds of epochs to reach.
        """
        vectors, centres = problem.seen_vectors, problem.seen_centres
        basis = _orthonormal(centres) if fast else None
        width = centres.shape[1] if basis is None else len(basis)
        generator = torch.Generator().manual_seed(seed)
        weights = tuple(
            ((2 * torch.rand(rows, outputs, generator=generator) - 1) / math.sqrt(inputs)).to(centres.device)
            for inputs, outputs in ((vectors.shape[1], hidden), (hidden, width))
            for rows in (inputs, 1)
        )
        if basis is None:
            return cls(weights, torch.zeros_like(vectors[0]), 1.0, None)
        w1, b1, w2, b2 = weights
        spread = float(vectors.var(0, correction=0).sum().sqrt().clamp(min=1e-6))
        return cls((w1, b1, w2 / 10, b2 / 10 + centres.mean(0) @ basis.T), vectors.mean(0), 0.7 / spread, basis)

    def inputs(self, vectors: Tensor) -> Tensor:
        """Return class vectors as the first layer takes them."""
        return (vectors - self.offset) * self.gain

    def inside(self, centres: Tensor) -> Tensor:
        """Return points of the feature space in the output's coordinates."""
        return centres if self.basis is None else centres @ self.basis.T

    def outside(self, outputs: Tensor) -> Tensor:
        """Return outputs as points of the feature space."""
        return outputs if self.basis is None else outputs @ self.basis

    def reaching(self, clusters: Tensor) -> "Network":
        """Return the same function with a basis that also spans the cluster centres."""
        if self.basis is None:
            return self
        basis = _orthonormal(torch.cat([self.basis, clusters]))
        change = self.basis @ basis.T
        return replace(self, weights=(*self.weights[:2], *(w @ change for w in self.weights[2:])), basis=basis)

    def __call__(self, vectors: Tensor) -> Tensor:
        """(n, d) Synthetic centres."""
        return self.outside(forward([w[None] for w in self.weights], self.inputs(vectors)[None])[0])


def _orthonormal(rows: Tensor) -> Tensor:
    """Return orthonormal rows with the same span, computed so that every device finds the same ones."""
    with one_thread():
        return torch.linalg.qr(rows.T.double()).Q.T.float().contiguous()


def forward(weights: Sequence[Tensor], inputs: Tensor) -> Tensor:
    """(B, n, m) The outputs of a batch of networks."""
    w1, b1, w2, b2 = weights
    return unit(torch.baddbmm(b2, torch.nn.functional.leaky_relu(torch.baddbmm(b1, inputs, w1), SLOPE), w2))


def seen_loss(outputs: Tensor, centres: Tensor) -> Tensor:
    """(B,) Half the mean squared distance between synthetic and real seen centres (Eq. 2, halved as its authors do)."""
    return 0.5 * (outputs - centres).square().sum(-1).mean(-1)


@dataclass(frozen=True)
class Schedule:
    """Adam's settings. A ``fast`` schedule warms up, decays along a cosine and keeps a coupling for several epochs."""

    epochs: int
    rate: float
    weight_decay: float
    fast: bool

    def rate_at(self, epoch: int) -> float:
        """Return the learning rate."""
        if not self.fast:
            return self.rate
        return self.rate * min(1, 10 * (epoch + 1) / self.epochs) * (1 + math.cos(math.pi * epoch / self.epochs)) / 2


def train(
    networks: Sequence[Network],
    problem: Problem,
    schedule: Schedule,
    constraints: Constraints | None,
    progress: Progress,
) -> list[tuple[Network, Trace]]:
    """Train copies of the networks on the seen loss, plus one constraint each if given."""
    if constraints is not None:
        networks = [network.reaching(c) for network, c in zip(networks, constraints.clusters, strict=True)]
        clusters = torch.stack([network.inside(c) for network, c in zip(networks, constraints.clusters, strict=True)])
    n_seen, first = problem.n_seen, networks[0]
    centres = torch.stack([network.inside(problem.seen_centres) for network in networks])
    seen, unseen = (
        first.inputs(v).expand(len(networks), -1, -1) for v in (problem.seen_vectors, problem.unseen_vectors)
    )
    inputs = seen if constraints is None else torch.cat([seen, first.inputs(constraints.anchors)], 1)
    plan = (
        None if constraints is None else centres.new_zeros(len(networks), inputs.shape[1] - n_seen, clusters.shape[1])
    )

    weights = [torch.stack(layer).requires_grad_() for layer in zip(*(n.weights for n in networks), strict=True)]
    means, squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
    counters, rate = [centres.new_zeros(()) for _ in weights], centres.new_zeros(())

    def losses() -> tuple[Tensor, Tensor | None]:
        outputs = forward(weights, inputs)
        mismatch = None if plan is None else (plan * squared_distances(outputs[:, n_seen:], clusters)).sum((1, 2))
        return seen_loss(outputs[:, :n_seen], centres), mismatch

    def couple() -> None:
        if plan is not None and constraints is not None:
            plan.copy_(constraints.couple(squared_distances(forward(weights, inputs[:, n_seen:]), clusters)))

    def descend() -> None:
        with torch.enable_grad():
            fit, mismatch = losses()
            total = fit if constraints is None or mismatch is None else fit + constraints.beta * mismatch
            gradients = list(torch.autograd.grad(total.sum(), weights))
        # The functional form, because constructing an optimizer imports the compiler, which takes a second.
        adam(
            weights, gradients, means, squares, [], counters, fused=True, amsgrad=False, beta1=0.9, beta2=0.999,
            lr=rate, weight_decay=schedule.weight_decay, eps=1e-8, maximize=False,
        )  # fmt: skip

    step = replayed(descend, centres.device)
    recouple = replayed(couple, centres.device) if constraints is not None and constraints.on_device else couple
    epochs, snapshots, records = [], [], []
    with torch.no_grad():
        for epoch in range(schedule.epochs + 1):
            progress("Learning the seen centres" if constraints is None else "Aligning", epoch / schedule.epochs)
            if not schedule.fast or epoch % FAST_RECOUPLING == 0:
                recouple()
            if epoch == schedule.epochs or epoch % math.ceil(schedule.epochs / SNAPSHOTS) == 0:
                fit, mismatch = losses()
                epochs.append(epoch)
                snapshots.append(forward(weights, unseen))
                records.append(torch.stack([fit, fit * torch.nan if mismatch is None else mismatch], 1))
            if epoch < schedule.epochs:
                rate.fill_(schedule.rate_at(epoch))
                step()
    return [
        (
            replace(network, weights=tuple(w[b].detach().clone() for w in weights)),
            replace(trace, snapshots=network.outside(trace.snapshots)),
        )
        for b, (network, trace) in enumerate(zip(networks, unstack(epochs, snapshots, records, plan), strict=True))
    ]
