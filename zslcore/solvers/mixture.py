"""A mixture model of the pool whose class centres have the kernel projection as their prior. See docs/methods.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.solvers import clustering, couplings
from zslcore.solvers.kernel import KernelRidge, weighted_update
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

SMALLEST_CLASS = 5.0  # added to each count, with a tenth of the mean count, before counts become class priors


@dataclass(frozen=True)
class Options:
    """See the settings of ``Refine``."""

    concentration: float = 40.0
    trust: float = 2.0
    balance: float = 0.0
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


@dataclass(frozen=True, eq=False)
class Prior:
    """What the seen classes say about the unseen centres.

    ``mean`` is (U, d), and ``covariance`` (U, U) is scaled to a mean variance of 1. ``worth`` is the number of samples
    whose mean would be as close to a class's centre as the prior mean is. ``span`` (d, r) is a basis of the seen means,
    outside which the prior predicts nothing.
    """

    mean: Tensor
    covariance: Tensor
    worth: Tensor
    span: Tensor

    @classmethod
    def of(cls, problem: Problem, ridge: float) -> "Prior":
        """Regress the seen classes' means on their vectors; the errors when each is left out give the ``worth``."""
        model = KernelRidge.fit(problem.seen_vectors, problem.seen_means, ridge)
        unseen = problem.unseen_vectors
        covariance = model.covariance(unseen, unseen) + ridge * torch.eye(len(unseen), device=unseen.device)
        errors = model.inverse @ (model.centres - model.centres.mean(0)) / model.inverse.diagonal()[:, None]
        spread = 1 - model.centres.square().sum(1).mean()  # of unit samples around their class's mean
        worth = (spread / errors.square().sum(1).mean().clamp(min=1e-6)).clamp(min=0.1)
        covariance = (covariance / covariance.diagonal().mean()).float()
        return cls(model.mean(unseen).float(), covariance, worth.float(), torch.linalg.qr(problem.seen_means.T).Q)

    def likeness(self, means: Tensor) -> Tensor:
        """(U, K) The cosine of each unseen class and cluster within the span, so that a novel look is no handicap."""
        return unit(self.mean @ self.span) @ unit(means @ self.span).T


def fit(problem: Problem, options: Options, spare: Tensor | None = None) -> Iterator[State]:
    """Yield the prior and then each round of expectation-maximisation.

    ``spare`` (E, d) seeds components that belong to no class. In a generalized problem the seen centres compete too.
    """
    prior = Prior.of(problem, options.ridge)
    start, covariance, n_unseen = prior.mean, prior.covariance, len(prior.mean)
    spare = start[:0] if spare is None else spare
    rivals = problem.rivals
    free = n_unseen + len(spare)
    x = clustering.thinned(problem.pool, clustering.SAMPLES_PER_CLUSTER * (free + len(rivals)))
    rival_cosines = x @ rivals.T
    even = len(x) / (free + len(rivals))

    worth = prior.worth + even / 20  # a cluster far smaller than the others is more likely a fragment than a class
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
            order = _match(prior.likeness(means) * counts[:free] / (counts[:free] + worth))
            means, shares[:, :free], counts[:free] = means[order], shares[:, order], counts[order]
        log_sizes = (counts + even / 10 + SMALLEST_CLASS).log() * options.class_sizes

        weights = counts[:n_unseen] / (worth + counts[:n_unseen] / options.trust)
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


def _match(likeness: Tensor) -> Tensor:
    """Order the clusters so that the classes get, one to one, those most like them; unmatched ones come last."""
    plan = couplings.bipartite(-likeness[None])[0]
    return torch.cat([plan.argmax(1), (plan.sum(0) == 0).nonzero()[:, 0]])
