"""A mixture model of the pool whose class centres have the kernel projection as their prior. See docs/methods.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.methods import clustering, couplings
from zslcore.methods.kernel import KernelRidge, weighted_update
from zslcore.methods.problem import Problem
from zslcore.tensors import unit

HALF_TRUST = 10.0  # samples that a cluster needs to be trusted half as much as a very large one
SMALLEST_CLASS = 5.0  # added to each count, with a tenth of the mean count, before counts become class priors


@dataclass(frozen=True)
class Options:
    """See the settings of ``Refine``."""

    concentration: float = 40.0
    trust: float = 2.0
    balance: float = 0.5
    rounds: int = 12
    ridge: float = 0.1
    class_sizes: bool = True
    rematch: bool = True
    leave_out: bool = True


@dataclass(frozen=True, eq=False)
class State:
    """Unit centres and the means of their samples (U + spare, d), the samples' soft counts, and the mean log-loss."""

    centres: Tensor
    means: Tensor
    counts: Tensor
    loss: Tensor


def prior(problem: Problem, ridge: float) -> tuple[Tensor, Tensor]:
    """Return the unseen centres' prior mean (U, d), and their covariance (U, U) scaled to a mean variance of 1."""
    model = KernelRidge.fit(problem.seen_vectors, problem.seen_means, ridge)
    unseen = problem.unseen_vectors
    covariance = model.covariance(unseen, unseen) + ridge * torch.eye(len(unseen), device=unseen.device)
    return model.mean(unseen).float(), (covariance / covariance.diagonal().mean()).float()


def fit(problem: Problem, options: Options, spare: Tensor | None = None) -> Iterator[State]:
    """Yield the prior and then each round of expectation-maximisation.

    ``spare`` (E, d) seeds components that belong to no class. In a generalized problem the seen centres compete too.
    """
    start, covariance = prior(problem, options.ridge)
    n_unseen = len(start)
    spare = start[:0] if spare is None else spare
    rivals = problem.rivals
    free = n_unseen + len(spare)
    x = clustering.thinned(problem.pool, clustering.SAMPLES_PER_CLUSTER * (free + len(rivals)))
    rival_cosines = x @ rivals.T
    even = len(x) / (free + len(rivals))

    centres, own, log_sizes = torch.cat([start, spare]), x.new_zeros(len(x), free), x.new_zeros(free + len(rivals))
    yield State(unit(centres), centres, log_sizes[:free], x.new_full((), torch.nan))
    for step in range(options.rounds if len(x) else 0):
        # A sample is compared with centres from which its own share has been taken, so it cannot vote for itself.
        dots = x @ centres.T
        lengths = (centres.square().sum(1) - own * (2 * dots - own)).clamp(min=1e-8).sqrt()
        logits = options.concentration * torch.cat([(dots - own) / lengths, rival_cosines], 1)
        if options.balance and step < options.rounds // 2:
            log_sizes = _balancing(logits, options.balance)
        logits += log_sizes.log_softmax(0)
        shares = _softmax(logits)
        counts = shares.sum(0)
        means = shares[:, :free].T @ x / counts[:free, None].clamp(min=1e-6)

        if options.rematch:
            order = _match(start, means, counts[:free])
            means, shares[:, :free], counts[:free] = means[order], shares[:, order], counts[order]
        log_sizes = (counts + even / 10 + SMALLEST_CLASS).log() * options.class_sizes

        weights = counts[:n_unseen] / (HALF_TRUST + counts[:n_unseen] / options.trust)
        gain = covariance @ weighted_update(covariance, weights, weights.diag())
        centres = torch.cat([start + gain @ (means[:n_unseen] - start), means[n_unseen:]])
        if options.leave_out:
            own = shares[:, :free] / counts[:free].clamp(min=1)
            own[:, :n_unseen] = own[:, :n_unseen] @ gain.T
        yield State(unit(centres), means, counts[:free], options.concentration - logits.amax(1).mean())


def _softmax(logits: Tensor) -> Tensor:
    """The floor keeps the shares out of the subnormal range, where a CPU is many times slower."""
    shares = (logits - logits.amax(1, keepdim=True)).clamp_(min=-30).exp_()
    return shares.div_(shares.sum(1, keepdim=True))


def _balancing(logits: Tensor, strength: float) -> Tensor:
    """Return offsets that move the components part of the way to equal sizes: unbalanced Sinkhorn scaling."""
    shares, even = _softmax(logits), len(logits) / logits.shape[1]
    scale = torch.ones_like(shares[0])
    for _ in range(5):
        counts = scale * (shares.T @ (1 / (shares @ scale)))
        scale = (scale * (even + 1) / (counts + 1)) ** strength
    return scale.log()


def _match(start: Tensor, means: Tensor, counts: Tensor) -> Tensor:
    """Order the clusters so that each class gets the one most like its prior centre; unmatched ones come last."""
    likeness = unit(start) @ unit(means).T * counts / (counts + HALF_TRUST)
    plan = couplings.bipartite(-likeness[None])[0]
    return torch.cat([plan.argmax(1), (plan.sum(0) == 0).nonzero()[:, 0]])
