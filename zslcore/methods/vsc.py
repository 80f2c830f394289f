"""Wan et al., "Transductive Zero-Shot Learning with Visual Structure Constraint", NeurIPS 2019.

VCL learns a projection from class vectors to the seen classes' centres. On unseen classes its synthetic centres miss
the real ones: that is domain shift. The three transductive methods cluster the unlabelled pool and also pull the
synthetic centres towards the cluster centres. They differ only in which centre is pulled towards which cluster.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import torch
from torch import Tensor

from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.methods.base import Remedy
from zslcore.methods.cosine import FromNames
from zslcore.progress import Progress, silent
from zslcore.settings import Setting
from zslcore.solvers import clustering, couplings, kernel, names, network, projection, unrelated
from zslcore.solvers.constraint import Constraint, Trace
from zslcore.solvers.problem import Problem
from zslcore.solvers.structure import Search, Structure, find_structure

_NAME_PULL = 20.0  # times beta, since a name is far less exact than the centre of a seen class
_LONG_TRAINING = 400_000  # epochs times hidden units
_NETWORK, _KERNEL = {"projection": ("network",)}, {"projection": ("kernel",)}
PROJECTION = (
    Setting(
        "projection",
        "Projection",
        "network is the paper's model; kernel is its closed-form limit at infinite width, and answers at once.",
        "network",
        str,
        choices=("network", "kernel"),
    ),
    Setting(
        "epochs",
        "Epochs",
        "Steps of Adam. The fast recipe takes this many without the constraint and as many again with it.",
        100,
        int,
        low=1,
        high=100_000,
        steps=(10, 20, 50, 100, 200, 500, 1000, 5000),
        paper=5000,
        when=_NETWORK,
    ),
    Setting(
        "hidden",
        "Hidden units",
        "The width of the network's hidden layer.",
        512,
        int,
        low=1,
        high=16384,
        steps=(64, 128, 256, 512, 1024, 2048, 4096),
        paper=2048,
        when=_NETWORK,
    ),
    Setting(
        "learning_rate",
        "Learning rate",
        "Adam's step size; the fast recipe warms up to it and then decays.",
        1.5e-3,
        low=1e-8,
        high=1,
        steps=(1e-5, 1e-4, 3e-4, 1.5e-3, 5e-3, 2e-2),
        paper=1e-4,
        when=_NETWORK,
    ),
    Setting(
        "weight_decay",
        "Weight decay",
        "The L2 penalty on the network's weights (Eq. 2).",
        5e-4,
        symbol="λ",
        high=1,
        steps=(0, 1e-5, 1e-4, 5e-4, 2e-3, 1e-2),
        tune=(1e-4, 5e-4, 2e-3),
        when=_NETWORK,
    ),
    replace(kernel.RIDGE, tune=(0.01, 0.05, 0.3), when=_KERNEL),
)
BETA = Setting(
    "beta",
    "Constraint weight",
    "How hard the synthetic centres are pulled towards the clusters; 0 gives VCL.",
    0.1,
    symbol="β",
    high=1000,
    steps=(0, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3),
    tune=(0.01, 0.1, 1.0),
    paper=1e-3,
)
CLUSTERING = (
    Setting(
        "n_clusters",
        "Clusters",
        "Clusters sought in the pool, by default one for each unseen class that seems to be in it; 0 gives VCL.",
        None,
        int,
        "K",
        share_of="unseen",
    ),
    Setting(
        "clustering",
        "Clustering",
        "seeded is k-means started from VCL's centres; kmeans++ starts at random; spectral cuts a neighbour graph.",
        "seeded",
        str,
        choices=("seeded", "kmeans++", "spectral"),
        paper="kmeans++",
    ),
    Setting(
        "restarts",
        "Restarts",
        "Runs of k-means++, of which the tightest is kept.",
        1,
        int,
        low=1,
        high=100,
        steps=(1, 3, 10),
        paper=10,
        when={"clustering": ("kmeans++",)},
    ),
)


class VCL(FromNames, isolated=False):
    """Visual Center Learning. Inductive: it minimises ``mean_s |f(a_s) - c_s|^2 / 2`` over the seen classes."""

    name = "vcl"
    title = "VCL"
    family = "vsc"
    settings: ClassVar[tuple[Setting, ...]] = PROJECTION
    loss_names: ClassVar[tuple[str, ...]] = ("seen loss", "constraint")

    def _plan(self) -> projection.Plan:
        p = self.params
        if p["projection"] == "kernel":
            return projection.Plan(ridge=p["ridge"])
        schedule = network.Schedule(p["epochs"], p["learning_rate"], p["weight_decay"], p["recipe"] == "fast")
        return projection.Plan(schedule=schedule, hidden=p["hidden"], seed=p["seed"])

    def _fit(self, problem: Problem, progress: Progress) -> None:
        if problem.same_space:
            self.notes_ += ("The class vectors need no projection, so without a constraint this is cosine.",)
            return self._fit_cosine(problem)
        self._keep(problem.seen_centres, projection.learned(problem.without_pool(), self._plan(), progress)[1])

    def _keep(self, seen_centres: Tensor, trace: Trace) -> None:
        self.centres_ = torch.cat([seen_centres, trace.snapshots[-1]])
        self.snapshots_, self.epochs_, self.losses_ = trace.snapshots, trace.epochs, trace.losses

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Train the networks of all the seeds as one batch."""
        if task.same_space:
            return
        fast = [model for model in models if model.params["recipe"] == "fast" and model._plan().batches(model.device)]
        projection.learn_together([(model.problem(task).without_pool(), model._plan()) for model in fast], progress)

    def is_slow(self, size: int) -> bool:
        """A wide network or a long training is slow on any data."""
        plan = self._plan()
        return super().is_slow(size) or bool(plan.schedule and plan.schedule.epochs * plan.hidden > _LONG_TRAINING)


class VSC(VCL, isolated=False):
    """VCL's loss plus ``beta * sum(P * D)``. Transductive; a subclass chooses the coupling P."""

    transductive = True
    settings = (BETA, *CLUSTERING, *unrelated.FILTER, *PROJECTION)

    def _coupling(self) -> couplings.Coupling:
        raise NotImplementedError

    def _structure(self, problem: Problem, progress: Progress, may_filter: bool = True) -> Structure | None:
        """Return the pool's clusters, or None if the constraint is switched off or there is no pool."""
        p = self.params
        if not (p["beta"] and p["n_clusters"] != 0 and len(problem.pool)):
            return None
        if (p["n_clusters"] or 0) > len(problem.pool):
            raise ZslError(f"n_clusters is {p['n_clusters']}, but the pool has only {len(problem.pool)} samples.")
        search = Search(p["n_clusters"], p["clustering"], p["restarts"], p["recipe"] == "paper", p["seed"])
        return find_structure(problem, self._plan(), search, unrelated.rule(p) if may_filter else None, progress)

    def _constraint(self, structure: Structure, weight: float = 1.0) -> Constraint:
        fast = self.params["recipe"] == "fast"
        return Constraint(structure.anchors, structure.clusters, weight * self.params["beta"], self._coupling(), fast)

    def _fit(self, problem: Problem, progress: Progress) -> None:
        if problem.same_space:
            return self._fit_names(problem, progress)
        structure = self._structure(problem, progress)
        if structure is not None:
            self.kept_ = structure.kept
            self.notes_ += unrelated.notes(structure.kept)
        if structure is None or not len(structure.clusters):
            return super()._fit(problem, progress)
        self._align(problem, structure, self._constraint(structure), progress)

    def _fit_names(self, problem: Problem, progress: Progress) -> None:
        """Let each name stand in for a seen centre, and cluster the samples that no seen class's name takes."""
        self.kept_ = self._related(problem)
        related = problem.keeping(self.kept_)
        if not len(related.pool):
            return super()._fit(problem, progress)
        read = names.Names.of(related)
        if problem.generalized:
            self.kept_ = self.kept_ & (clustering.nearest(problem.pool, problem.vectors) >= problem.n_seen)
        stand_in = names.as_projection(problem.keeping(self.kept_), read)
        structure = self._structure(stand_in, progress, may_filter=False)
        if structure is None:
            return super()._fit(problem, progress)
        self.origin_, self.damped_ = read.origin, read.damped
        self._align(stand_in, structure, self._constraint(structure, _NAME_PULL), progress)

    def _align(self, problem: Problem, structure: Structure, constraint: Constraint, progress: Progress) -> None:
        trace = projection.aligned(problem.without_pool(), self._plan(), constraint, progress)
        assert trace.plan is not None
        self._keep(problem.seen_centres[: self.n_seen_], trace)
        self.clusters_ = structure.clusters
        self.coupling_ = structure.by_class(trace.plan)

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Train all the seeds and betas as one batch."""
        if task.same_space:
            return
        super().prepare(models, task, progress)
        jobs = []
        for model in (model for model in models if model._plan().batches(model.device)):
            problem = model.problem(task)
            if (structure := model._structure(problem, progress)) and len(structure.clusters):
                jobs.append((problem.without_pool(), model._plan(), model._constraint(structure)))
        projection.align_together(jobs, progress)

    def remedies(self) -> list[Remedy]:
        """Give each class a cluster, and pull harder."""
        p, unseen, found = self.params, self.n_classes_ - self.n_seen_, []
        if p["n_clusters"] == 0:
            found.append(Remedy("projection", "n_clusters", unseen, "switches the constraint on"))
        elif p["n_clusters"]:
            found.append(Remedy("clustering", "n_clusters", unseen, "gives each class a cluster"))
        if p["beta"] < 1:
            harder = max(round(10 * p["beta"], 6), 0.1)
            found.append(Remedy("projection", "beta", harder, "pulls the centres harder towards their clusters"))
        return [*found, Remedy("clustering", "clustering", "seeded", "starts the clusters at the synthetic centres")]


class CDVSc(VSC, isolated=False):
    """The Chamfer constraint: each centre and each cluster is pulled to its nearest, so many may share one."""

    name = "cdvsc"
    title = "CDVSc (Chamfer)"
    settings = (replace(BETA, paper=1e-4), *VSC.settings[1:])

    def _coupling(self) -> couplings.Coupling:
        return couplings.chamfer

    def remedies(self) -> list[Remedy]:
        """Chamfer's own fault is that classes share a cluster."""
        return [Remedy("matching", "method", "wdvsc", "does not let classes share a cluster"), *super().remedies()]


class BMVSc(VSC, isolated=False):
    """The bipartite constraint: centres and clusters are matched one to one."""

    name = "bmvsc"
    title = "BMVSc (bipartite)"
    settings = (replace(BETA, paper=2e-5), *VSC.settings[1:])

    def _coupling(self) -> couplings.Coupling:
        return couplings.bipartite


class WDVSc(VSC, isolated=False):
    """The Wasserstein constraint: a soft one-to-one matching, which forgives imperfect clusters."""

    name = "wdvsc"
    title = "WDVSc (Wasserstein)"

    def _coupling(self) -> couplings.Coupling:
        return couplings.wasserstein if self.params["recipe"] == "fast" else couplings.early_wasserstein
