"""Refine: align the unseen centres with the pool's samples, not with clusters that were fixed beforehand.

The pool is modelled as a mixture with one component a class. The kernel projection is the prior on the centres, so the
class vectors decide which component is which class and hold a centre in place where samples are few. Where
the class vectors lie in the samples' space, they are the prior themselves. Transductive, and it learns from labels.
"""

from dataclasses import fields, replace

import torch
from torch import Tensor

from zslcore.evaluation.probabilities import confidence
from zslcore.evaluation.rejection import least_score
from zslcore.methods.base import Remedy
from zslcore.methods.cosine import FromNames
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import kernel, mixture, naming, nuisance, unrelated
from zslcore.solvers.names import little_to_learn
from zslcore.solvers.problem import Problem
from zslcore.tensors import unit

_DEFAULT = mixture.Options()


class Refine(FromNames, isolated=False):
    """Expectation-maximisation for ``x ~ sum_u pi_u exp(kappa x.c_u)`` with a Gaussian-process prior on the c_u."""

    name = "refine"
    title = "Refine"
    transductive = True
    uses_labels = True
    idle_in_one_space = (*FromNames.idle_in_one_space, "neighbors", "ridge", "rematch")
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
            "How sharply a sample is assigned to its nearest centre; by default 40 or more, and 30 with names.",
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
            "Rounds of assigning samples and moving centres, by default 12, or 6 with names; 0 is inductive.",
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

    kept_: Tensor

    def _fit(self, problem: Problem, progress: Progress) -> None:
        options = mixture.Options(**{field.name: self.params[field.name] for field in fields(mixture.Options)})
        examples = nuisance.Examples.of(problem)
        self.examples_, self.example_labels_ = examples.samples, examples.labels
        if problem.same_space:
            self._fit_names(problem, options, progress)
        else:
            self._fit_attributes(problem, options, progress)
        self.notes_ += unrelated.notes(self.kept_)

    def _fit_attributes(self, problem: Problem, options: mixture.Options, progress: Progress) -> None:
        p = self.params
        self.kept_ = unrelated.related(
            problem, unrelated.rule(p), p["seed"], lambda: unit(mixture.Prior.of(problem, options.ridge).mean), progress
        )
        states: list[mixture.State] = []
        for state in mixture.fit(nuisance.cleaned(problem, p["neighbors"]).keeping(self.kept_), options):
            progress("Refining", len(states) / ((options.rounds or mixture.ROUNDS) + 1))
            states.append(state)
        self.centres_ = torch.cat([problem.seen_centres, state.centres])
        self._keep([state.centres for state in states], [state.loss for state in states], state)

    def _fit_names(self, problem: Problem, options: mixture.Options, progress: Progress) -> None:
        self.kept_ = self._related(problem)
        problem, n_seen = problem.keeping(self.kept_), problem.n_seen
        if not len(problem.pool):  # the labelled samples, if any, show where samples lie
            problem = replace(problem, pool=problem.labelled)
        if options.rounds == 0 or not len(problem.pool) or len(problem.rivals) + len(problem.unseen_vectors) < 2:
            return self._fit_cosine(problem)
        has_examples = len(problem.labelled) or len(problem.rivals)
        if not has_examples and (reason := little_to_learn(problem)):
            self.notes_ += (f"Each sample gets its nearest name, as with cosine, because {reason}.",)
            return self._fit_cosine(problem)
        centres, intercepts, losses = list[Tensor](), list[Tensor](), list[Tensor]()
        for state in naming.fit(problem, options):
            progress("Refining", len(losses) / (options.rounds or naming.ROUNDS))
            centres.append(state.centres[n_seen:])
            intercepts.append(state.intercepts[n_seen:])
            losses.append(state.loss)
        names = state.names
        self.origin_, self.damped_ = names.origin, names.damped
        self.centres_, self.leanings_, self.intercepts_ = state.centres, state.leanings, state.intercepts
        # A sample is part of its own centre, so the final scores of a small pool would look too sure.
        self.threshold_, self.confidence_ = least_score(state.left_out), confidence(state.left_out)
        self.snapshot_intercepts_ = torch.stack([state.name_intercepts[n_seen:], *intercepts])
        self._keep([names.directions[n_seen:], *centres], [state.loss * torch.nan, *losses], state)

    def _keep(self, snapshots: list[Tensor], losses: list[Tensor], last: mixture.State) -> None:
        self.snapshots_, self.losses_ = torch.stack(snapshots), torch.stack(losses)[:, None]
        self.epochs_ = torch.arange(len(snapshots))
        if last.counts.any():
            self.clusters_, self.coupling_ = unit(last.means), (last.counts / last.counts.sum()).diag()

    def as_scored(self, x: Tensor) -> Tensor:
        """(n, d) The samples without the nuisance that their nearest training samples, or the pool, show."""
        if self.same_space_ or self.seen_means_ is None:
            return super().as_scored(x)
        examples = nuisance.Examples(self.examples_, self.example_labels_, self.seen_means_)
        return examples.clean(x, self.params["neighbors"])

    def _kept_training(self) -> tuple[Tensor, Tensor]:
        return self.examples_, self.example_labels_

    def remedies(self) -> list[Remedy]:
        """Let the pool, or the class vectors, count for more."""
        p, found = self.params, []
        if p["balance"] < 0.8:
            found.append(Remedy("clustering", "balance", 0.8, "keeps one cluster from swallowing two classes"))
        if p["ridge"] > 0.02 and not self.same_space_:
            found.append(Remedy("matching", "ridge", 0.02, "follows the class vectors more closely"))
        if p["rounds"] == 0:
            found.append(Remedy("projection", "rounds", mixture.ROUNDS, "lets the centres move towards the pool"))
        if p["trust"] < 100:
            found.append(Remedy("projection", "trust", round(5 * p["trust"], 6), "lets the centres follow the pool"))
        return found
