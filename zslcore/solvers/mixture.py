"""A mixture model of the pool whose class centres have the kernel projection as their prior. See docs/methods.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from zslcore.solvers import couplings, presence, shares
from zslcore.solvers.kernel import KernelRidge
from zslcore.solvers.labels import Labels
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_sums, one_thread, unit

SMALLEST_CLASS = 5.0  # added to each count, with a tenth of the mean count, before counts become class priors
CONCENTRATION = 40.0
USUAL_SPREAD = 0.2  # classes that are tighter than this get a concentration that is higher in proportion
LEAST_SPREAD = 1e-4  # below this, cosines differ by little more than their rounding
ROUNDS = 12
LABEL_REACH, SIZE_FADING = 3.0, 2.0
#: A label's weight in samples, its logit for the samples beside it, and what it adds to its cluster's likeness.
LABEL_WEIGHT, LABEL_VOICE, LABEL_VOTE = 2.0, 9.0, 0.3


@dataclass(frozen=True)
class Options:
    """See the settings of ``Refine``."""

    concentration: float | None = None
    trust: float = 2.0
    balance: float = 0.0
    rounds: int | None = None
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
        errors = model.left_out_errors()
        spread = 1 - model.centres.square().sum(1).mean()  # of unit samples around their class's mean
        worth = (spread / errors.square().sum(1).mean().clamp(min=1e-6)).clamp(min=0.1)
        covariance = (covariance / covariance.diagonal().mean()).float()
        with one_thread():
            span = torch.linalg.qr(problem.seen_means.T).Q
        return cls(model.mean(unseen).float(), covariance, worth.float(), span)

    def likeness(self, means: Tensor) -> Tensor:
        """(U, K) The cosine of each unseen class and cluster within the span, so that a novel look is no handicap."""
        return unit(self.mean @ self.span) @ unit(means @ self.span).T


def fit(problem: Problem, options: Options, spare: Tensor | None = None) -> Iterator[State]:
    """Yield the prior and then each round of expectation-maximisation.

    ``spare`` (E, d) seeds components that belong to no class. In a generalized problem the seen centres compete too.
    """
    mixture = _Mixture(problem, options, spare)
    centres = mixture.centres
    yield State(unit(centres), centres, centres.new_zeros(len(centres)), centres.new_full((), torch.nan))
    if not len(problem.pool) and not len(problem.labelled):
        return
    rounds = ROUNDS if options.rounds is None else options.rounds
    for step in range(rounds):
        members, loss = mixture.e_step(balancing=step < rounds // 2)
        means, counts = mixture.m_step(members)
        yield State(unit(mixture.centres), means, counts, loss)


class _Mixture:
    """The samples ``x`` (n, d), and what changes from round to round.

    The components are the U unseen classes, then any spare ones, which together are ``free`` to move, and then the
    rivals. ``own`` (n, free) is the weight with which each sample is part of each centre.
    """

    def __init__(self, problem: Problem, options: Options, spare: Tensor | None) -> None:
        self.options, self.prior = options, Prior.of(problem, options.ridge)
        self.centres = self.prior.mean if spare is None else torch.cat([self.prior.mean, spare])
        self.free, components = len(self.centres), len(self.centres) + len(problem.rivals)
        self.x = shares.learned_from(problem.pool, components)
        self.concentration = options.concentration or _concentration(problem)
        self.widest = presence.widest_class(problem)
        self.rival_cosines = self.x @ problem.rivals.T
        self.even = len(self.x) / components
        # A cluster far smaller than the others is more likely a fragment than a class.
        self.worth = self.prior.worth + self.even / 20
        self.own, self.log_sizes = self.x.new_zeros(len(self.x), self.free), self.x.new_zeros(components)
        self.labels = Labels(problem.labelled, problem.labelled_classes - problem.n_seen, len(self.prior.mean))
        voices = LABEL_VOICE * self.labels.spread(self.x, LABEL_REACH)
        self.voices = voices - voices.mean(0)  # or a class with more labels would be favoured everywhere

    def e_step(self, balancing: bool) -> tuple[Tensor, Tensor]:
        """Share each sample among the components. Return the (n, components) shares and the mean loss."""
        cosines, options = shares.left_out_cosines(self.x, self.centres, self.own), self.options
        logits = self.concentration * torch.cat([cosines, self.rival_cosines], 1)
        logits[:, : self.labels.count] += self.voices
        log_sizes = shares.balancing(logits, options.balance) if options.balance and balancing else self.log_sizes
        logits += log_sizes.log_softmax(0)
        return shares.softmax(logits), self.concentration - logits.amax(1).mean()

    def m_step(self, members: Tensor) -> tuple[Tensor, Tensor]:
        """Move the centres and the sizes to fit these shares. Return the free components' means and counts."""
        options, prior, free, n_unseen = self.options, self.prior, self.free, len(self.prior.mean)
        counts = members.sum(0)
        means = members[:, :free].T @ self.x / counts[:free, None].clamp(min=1e-6)
        if options.rematch:
            likeness = prior.likeness(means) * counts[:free] / (counts[:free] + self.worth)
            order = _match(likeness + LABEL_VOTE * self._votes(means))
            means, members[:, :free], counts[:free] = means[order], members[:, order], counts[order]
        if options.class_sizes:  # labels hold the classes in place, and sizes would let a large cluster undo that
            fading = 1 + SIZE_FADING * len(self.labels) / n_unseen
            self.log_sizes = (counts + self.even / 10 + SMALLEST_CLASS).log() / fading

        # A class's mean holds its labelled samples too. With labels it is known to be present, and followed further.
        known = self.labels.counts()
        sizes = counts[:n_unseen] + LABEL_WEIGHT * known
        labelled = self.labels.sums() - known[:, None] * means[:n_unseen]
        targets = means[:n_unseen] + LABEL_WEIGHT * labelled / sizes[:, None].clamp(min=1e-6)
        belief = presence.belief(counts[:n_unseen], means[:n_unseen], self.widest)
        weights = sizes / (self.worth + sizes / (options.trust + known.mean())) * (belief + known) / (1 + known)
        gain = shares.gain(prior.covariance, weights)
        self.centres = torch.cat([prior.mean + gain @ (targets - prior.mean), means[n_unseen:]])
        if options.leave_out:
            self.own = members[:, :free] / torch.cat([sizes, counts[n_unseen:free]]).clamp(min=1)
            self.own[:, :n_unseen] = self.own[:, :n_unseen] @ gain.T
        return means, counts[:free]

    def _votes(self, means: Tensor) -> Tensor:
        """(U, free) The labels of each class that lie in each cluster. One alone does not outweigh a clear likeness."""
        clusters = shares.softmax(self.concentration / 2 * self.labels.samples @ unit(means).T)
        return group_sums(clusters, self.labels.classes, self.labels.count)


def _concentration(problem: Problem) -> float:
    spreads = problem.spreads()
    spread = float(spreads.mean()) if len(spreads) else USUAL_SPREAD
    return CONCENTRATION * max(1, USUAL_SPREAD / max(spread, LEAST_SPREAD))


def _match(likeness: Tensor) -> Tensor:
    """Order the clusters so that the classes get, one to one, those most like them; unmatched ones come last."""
    plan = couplings.bipartite(-likeness[None])[0]
    return torch.cat([plan.argmax(1), (plan.sum(0) == 0).nonzero()[:, 0]])
