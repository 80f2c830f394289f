"""A mixture of the pool whose centres have the names themselves as their prior. See docs/methods.md."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from zslcore.solvers import shares
from zslcore.solvers.labels import Labels
from zslcore.solvers.mixture import Options, State
from zslcore.solvers.names import DAMPING_SAMPLES, MOST_SHARES, SHARPNESS, Names
from zslcore.solvers.problem import Problem
from zslcore.tensors import total, unit

CONCENTRATION = 30.0
ROUNDS = 6
UNDAMPED_ROUNDS = 3
#: The prior is worth this many samples, plus this share of a typical class, at the default trust.
WORTH, WORTH_SHARE = 1.4, 0.06
#: Of the likeness of two classes, the share that comes from the samples that their names fetch, not from the names.
FETCHED, LIKENESS_SCALE, OWN_VARIANCE = 0.6, 1.3, 0.25
#: The logit for a standard deviation of the cosines to the names, and what each unit of their clarity adds to it.
NAME_WEIGHT, CLARITY_WEIGHT = 0.6, 0.14
ANCHORING = 0.35  # a sample counts in a mean by this power of the name's own probability for it
OWN_PART = 0.9  # of a sample's part in a centre, the share that is left out
#: Counts whose squared coefficient of variation is below EVEN are evened out, and above it they are believed.
EVEN, EVENING, BELIEF, MOST_BELIEF = 0.7, 4.0, 2.6, 5.0
ABSENT, PRESENT = 0.01, 0.7  # shares of a typical class, between which a class's size tells whether it is there
#: For a label that the names did not expect: its weight in samples, and its logit for the samples beside it.
LABEL_WEIGHT, LABEL_VOICE = 4.0, 12.0
LABEL_REACH = 4.0
#: How far a label's own name turns towards it, and the name that led turns away, for each unit by which it led.
CORRECTION, RETREAT = 1.3, 1.0
#: Where two samples of a class have a lower cosine than this, an unexpected label more likely marks an odd sample than
#: a poor name, and tells less in proportion.
TIGHT = 0.45
DISTRUST = 3.0  # one unexpected label for each class divides the names' weight by one more than this


@dataclass(frozen=True, eq=False)
class Named(State):
    """A round of the fit. Unlike the ``means`` and ``counts`` of the unseen classes, ``centres`` has all C classes.

    A sample placed by ``names`` scores ``x @ (centres + leanings).T + intercepts``, and ``name_intercepts`` are
    those without the classes' sizes. ``left_out`` holds the pool's scores from centres found without each sample.
    """

    names: Names
    leanings: Tensor
    intercepts: Tensor
    name_intercepts: Tensor
    left_out: Tensor


def fit(problem: Problem, options: Options) -> Iterator[Named]:
    """Yield each round of expectation-maximisation. The pool must not be empty."""
    mixture = _Mixture(problem, options)
    for _ in range(UNDAMPED_ROUNDS):
        mixture.m_step()
        mixture.e_step()
    mixture.damp()
    for _ in range(ROUNDS if options.rounds is None else options.rounds):
        mixture.m_step()
        yield mixture.e_step()


class _Mixture:
    """The placed pool ``x`` (n, d), its ``shares`` among the ``competing`` classes, and the ``centres`` of all C."""

    def __init__(self, problem: Problem, options: Options) -> None:
        self.problem, self.options, names = problem, options, Names.of(problem)
        self.competing, self.concentration = slice(names.first, None), options.concentration or CONCENTRATION
        self.pool = shares.learned_from(problem.pool, len(names.counts), MOST_SHARES)
        self.telling = min(max(_cohesion(self.pool, names) / TIGHT, 0), 1) if len(problem.labelled) else 0.0
        self._place(names)
        self.shares = shares.softmax(SHARPNESS * self.by_name)
        self.known = self.labels.counts()[self.competing]
        self.unevenness = _unevenness(names.counts + self.known)

        # Labels that the names would not have given count for more, and show that the names deserve less weight.
        self.label_weights = 1 + (LABEL_WEIGHT - 1) * self.surprise
        self.voices = LABEL_VOICE * self.labels.spread(self.x, LABEL_REACH, self.surprise)[:, self.competing]
        distrust = 1 + DISTRUST * self.surprise.sum() / len(names.counts)
        scarcity = (10 * len(names.counts) / len(self.x)) ** 0.17  # the fewer samples, the more names matter
        self.name_weight = (NAME_WEIGHT + CLARITY_WEIGHT * names.clarity) * scarcity / distrust
        self.anchoring = shares.softmax(2 * self.by_name) ** (2 * ANCHORING / (1 + distrust))
        self.covariance = self._covariance()

    def _place(self, names: Names) -> None:
        problem = self.problem
        self.names, self.x, self.directions = names, names.place(self.pool), names.directions
        self.labels = Labels(names.place(problem.labelled), problem.labelled_classes, len(problem.vectors))
        self.seen = Labels(names.place(problem.train), problem.labels, len(problem.vectors))
        self.seen_sums, self.seen_counts = self.seen.sums(), self.seen.counts()
        self.weights, self.offsets = names.scoring()
        self._correct_names()
        self.by_name = torch.addmm(self.offsets[self.competing], self.x, self.weights[self.competing].T)

    def _correct_names(self) -> None:
        """Measure each label's ``surprise``, from 0 to 1, and turn the names so that its own leads."""
        scores = torch.addmm(self.offsets, self.labels.samples, self.weights.T)[:, self.competing]
        classes = self.labels.classes[:, None] - self.names.first
        self.surprise = self.telling * (1 - (4 * scores).softmax(1).gather(1, classes)[:, 0])
        behind = scores.amax(1) - scores.gather(1, classes)[:, 0]
        rivals = replace(self.labels, classes=scores.argmax(1) + self.names.first)
        towards = self.labels.turns(CORRECTION * (self.telling * behind + self.surprise))
        self.weights = self.weights + towards - rivals.turns(RETREAT * self.telling * behind)

    def _covariance(self) -> Tensor:
        """(C, C) How alike two classes' shifts are, from their names and from the samples that each name likes best."""
        fetched = self.seen_sums.clone()
        fetched[self.competing] += shares.softmax(3 * self.by_name.T.contiguous()) @ self.x
        fetched, directions = unit(fetched), self.directions
        likeness = FETCHED * fetched @ fetched.T + (1 - FETCHED) * directions @ directions.T
        return (LIKENESS_SCALE * (likeness - 1)).exp() + OWN_VARIANCE * torch.eye(len(fetched), device=fetched.device)

    def damp(self) -> None:
        """Place the samples anew, with less of what varies within the classes found so far."""
        means = self.shares.T @ self.x / self.shares.sum(0)[:, None]
        residuals = self.x[:DAMPING_SAMPLES] - self.shares[:DAMPING_SAMPLES] @ means
        seen, rows = self.seen, slice(DAMPING_SAMPLES // 2)
        seen_means = self.seen_sums / self.seen_counts[:, None].clamp(min=1)
        residuals = torch.cat([residuals, seen.samples[rows] - seen_means[seen.classes[rows]]])
        self._place(self.names.damping(self.pool, residuals))

    def m_step(self) -> None:
        """Move the centres to fit the shares, the labels and the seen classes."""
        competing, self.counts = self.competing, self.shares.sum(0)
        self.typical = self.counts.square().sum() / len(self.x)
        members = self.shares * self.anchoring
        members *= self.counts / members.sum(0)
        sums = self.seen_sums + self.labels.sums(self.label_weights)
        sizes = self.seen_counts + self.labels.counts(self.label_weights)
        self.evidence = self.counts + self.labels.counts(self.label_weights)[competing]
        sums[competing] += members.T @ self.x
        sizes[competing] += self.counts
        self.means = sums / sizes[:, None].clamp(min=1e-6)

        prior = self.directions * total(sums[competing] * self.directions[competing]) / sizes[competing].sum()
        worth = (WORTH + WORTH_SHARE * self.typical) * Options.trust / self.options.trust
        gain = shares.gain(self.covariance, sizes / worth)
        self.centres = prior + gain @ (self.means - prior)
        own_part = OWN_PART if self.options.leave_out else 0
        parts = own_part * gain / sizes.clamp(min=1)
        self.own = members @ parts[competing, competing].T

    def e_step(self) -> Named:
        """Share each sample among the classes by its cosine to their centres, by their names and by their sizes."""
        competing, n_seen = self.competing, self.problem.n_seen
        logits = shares.left_out_cosines(self.x, self.centres[competing], self.own).mul_(self.concentration)
        logits.add_(self.by_name, alpha=float(self.name_weight))
        if len(self.labels):
            logits += self.voices
        log_sizes = torch.zeros_like(self.offsets)
        log_sizes[competing] = self._log_sizes(logits)
        logits += log_sizes[competing]
        self.shares = shares.softmax(logits)

        scores = logits / self.concentration
        return Named(
            centres=unit(self.centres),
            means=self.means[n_seen:],
            counts=self.counts[n_seen - self.names.first :],
            loss=self.concentration * (1 - total(scores.amax(1, keepdim=True)) / len(scores)),
            names=self.names,
            leanings=self.name_weight * self.weights / self.concentration,
            intercepts=(self.name_weight * self.offsets + log_sizes) / self.concentration,
            name_intercepts=self.name_weight * self.offsets / self.concentration,
            left_out=scores,
        )

    def _log_sizes(self, logits: Tensor) -> Tensor:
        """Even out counts that are no more uneven than good and poor names make them; else doubt the small classes."""
        strength = self.options.balance
        if self.options.class_sizes:
            evening = (EVENING * (1 - self.unevenness / EVEN)).clamp(min=0)
            strength = max(float(evening / (1 + evening)), strength)
        if strength:
            offsets = shares.balancing(logits, strength, self.known, slack=3)
            return offsets - offsets.mean()
        if not self.options.class_sizes:
            return torch.zeros_like(self.evidence)
        belief = (BELIEF * (self.unevenness - EVEN)).clamp(0, MOST_BELIEF)
        evidence = self.evidence + 0.5
        return belief * ((evidence + ABSENT * self.typical) / (evidence + PRESENT * self.typical)).log()


def _cohesion(pool: Tensor, names: Names) -> float:
    """The mean cosine of two different placed samples that are nearest to the same name."""
    x, members = names.place(pool), shares.softmax(SHARPNESS * (pool @ names.offsets[names.first :].T))
    selves, counts = members.square().sum(0), members.sum(0).clamp(min=1)
    products, pairs = (members.T @ x).square().sum(1) - selves, members.sum(0).square() - selves
    return float((products / counts).sum() / (pairs / counts).sum().clamp(min=1e-3))


def _unevenness(counts: Tensor) -> Tensor:
    """The squared coefficient of variation beyond chance, and more with few classes, where it can hardly show."""
    return ((counts.var() - counts.mean()) / counts.mean() ** 2).clamp(min=0) + 2 / len(counts)
