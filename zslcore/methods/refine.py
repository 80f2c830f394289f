"""Refine: align the unseen centres with the pool's samples, not with clusters that were fixed beforehand.

The pool is modelled as a mixture with one component a class. The kernel projection is the prior on the centres, so the
class vectors decide which component is which class and hold a centre in place where samples are few. Transductive.
"""

from dataclasses import fields, replace

import torch
from torch import Tensor

from zslcore.methods.base import Method, Remedy
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import kernel, mixture, nuisance, unrelated
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

_DEFAULT = mixture.Options()


class Refine(Method, isolated=False):
    """Expectation-maximisation for ``x ~ sum_u pi_u exp(kappa x.c_u)`` with a Gaussian-process prior on the c_u."""

    name = "refine"
    title = "Refine"
    transductive = True
    loss_names = ("mixture loss",)
    settings = (
        Setting(
            "trust",
            "Trust in the pool",
            "The weight of a large cluster's mean beside a weight of 1 for the centre that the class vector predicts.",
            _DEFAULT.trust,
            symbol="τ",
            low=1e-3,
            high=1000,
            steps=(0.01, 0.1, 0.3, 0.5, 1, 2, 4, 10, 100),
            tune=(1.0, 2.0, 4.0),
        ),
        Setting(
            "concentration",
            "Concentration",
            "How sharply a sample is assigned to its nearest centre; by default 40, and more for very tight classes.",
            _DEFAULT.concentration,
            symbol="κ",
            low=0.1,
            high=100_000,
            steps=(5, 10, 20, 30, 40, 60, 100),
            tune=(20.0, 40.0, 80.0),
        ),
        Setting(
            "neighbors",
            "Nuisance neighbours",
            "Training samples whose offsets from their class means are subtracted from a nearby sample; 0 for none.",
            nuisance.NEIGHBOURS,
            int,
            "k",
            high=1000,
            steps=(0, 5, 10, 20, 30, 60, 100, 200),
        ),
        Setting(
            "balance",
            "Early balancing",
            "How far the first half of the rounds pushes the classes towards equal sizes; 0 not at all, 1 fully.",
            _DEFAULT.balance,
            high=1,
            steps=(0, 0.1, 0.2, 0.3, 0.5, 0.8, 1),
        ),
        Setting(
            "rounds",
            "Rounds",
            "Rounds of assigning samples and moving centres; 0 leaves the inductive centres.",
            _DEFAULT.rounds,
            int,
            high=200,
            steps=(0, 1, 2, 4, 8, 12, 20, 40),
        ),
        replace(kernel.RIDGE, default=_DEFAULT.ridge),
        Setting("class_sizes", "Estimate class sizes", "Let large classes claim more doubtful samples.", True, bool),
        Setting("rematch", "Rematch", "Match clusters to classes one to one again in every round.", True, bool),
        Setting("leave_out", "Leave one out", "Keep a sample from voting for itself through its centre.", True, bool),
        *unrelated.FILTER,
    )

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p = self.params
        options = mixture.Options(**{field.name: p[field.name] for field in fields(mixture.Options)})
        self.kept_ = unrelated.related(
            problem, unrelated.rule(p), p["seed"], lambda: unit(mixture.Prior.of(problem, options.ridge).mean), progress
        )
        self.notes_ += unrelated.notes(self.kept_)
        examples, states = nuisance.Examples.of(problem), list[mixture.State]()
        self.examples_, self.example_labels_, self.seen_means_ = examples.samples, examples.labels, examples.means
        for state in mixture.fit(nuisance.cleaned(problem, p["neighbors"]).keeping(self.kept_), options):
            progress("Refining", len(states) / (options.rounds + 1))
            states.append(state)
        self.centres_ = torch.cat([problem.seen_centres, state.centres])
        self.snapshots_ = torch.stack([state.centres for state in states])
        self.epochs_, self.losses_ = torch.arange(len(states)), torch.stack([state.loss for state in states])[:, None]
        if len(states) > 1:
            self.clusters_, self.coupling_ = unit(state.means), (state.counts / state.counts.sum()).diag()

    def as_scored(self, x: Tensor) -> Tensor:
        """(n, d) The samples without the nuisance that their nearest training samples show."""
        examples = nuisance.Examples(self.examples_, self.example_labels_, self.seen_means_)
        return examples.clean(x, self.params["neighbors"])

    def remedies(self) -> list[Remedy]:
        """Let the pool, or the class vectors, count for more."""
        p, found = self.params, []
        if p["balance"] < 0.8:
            found.append(Remedy("clustering", "balance", 0.8, "keeps one cluster from swallowing two classes"))
        if p["ridge"] > 0.02:
            found.append(Remedy("matching", "ridge", 0.02, "follows the class vectors more closely"))
        if not p["rounds"]:
            found.append(Remedy("projection", "rounds", _DEFAULT.rounds, "lets the centres move towards the pool"))
        if p["trust"] < 100:
            found.append(Remedy("projection", "trust", round(5 * p["trust"], 6), "lets the centres follow the pool"))
        return found
