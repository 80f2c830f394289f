"""Wan et al., "Transductive Zero-Shot Learning with Visual Structure Constraint", NeurIPS 2019.

VCL learns a projection from class vectors to the seen classes' centres. On unseen classes its synthetic centres miss
the real ones: that is domain shift. The three transductive methods cluster the unlabelled pool and also pull the
synthetic centres towards the cluster centres. They differ only in which centre is pulled towards which cluster.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from zslcore.cache import cached
from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.methods.base import Method
from zslcore.progress import Progress, silent
from zslcore.settings import Setting
from zslcore.solvers import clustering, couplings, kernel, network, unrelated
from zslcore.solvers.constraint import Constraint, Constraints, Trace
from zslcore.solvers.problem import Problem
from zslcore.tensors import in_batches, unit

Projection = network.Network | kernel.KernelRidge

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
        "Clusters sought in the pool, by default one for each unseen class; 0 gives VCL.",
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


class VCL(Method):
    """Visual Center Learning. Inductive: it minimises ``mean_s |f(a_s) - c_s|^2 / 2`` over the seen classes."""

    name = "vcl"
    title = "VCL"
    settings: ClassVar[tuple[Setting, ...]] = PROJECTION
    loss_names: ClassVar[tuple[str, ...]] = ("seen loss", "constraint")

    def _fit(self, problem: Problem, progress: Progress) -> None:
        self._keep(problem, self._inductive(problem, progress)[1])

    def _keep(self, problem: Problem, trace: Trace) -> None:
        self.centres_ = torch.cat([problem.seen_centres, trace.snapshots[-1]])
        self.snapshots_, self.epochs_, self.losses_ = trace.snapshots, trace.epochs, trace.losses

    def _key(self, *names: str) -> tuple[Any, ...]:
        """Return the values that the projection reads, and these others."""
        read = [setting.name for setting in PROJECTION if setting.applies(self.params)]
        return tuple(self.params[name] for name in (*read, "recipe", *names))

    def _schedule(self) -> network.Schedule:
        p = self.params
        return network.Schedule(p["epochs"], p["learning_rate"], p["weight_decay"], p["recipe"] == "fast")

    def _untrained(self, problem: Problem) -> network.Network:
        return network.Network.random(problem, self.params["hidden"], self.params["seed"], self._schedule().fast)

    def _inductive_key(self, problem: Problem) -> Hashable:
        return "vcl", problem.class_key, self._key("seed")

    def _inductive(self, problem: Problem, progress: Progress) -> tuple[Projection, Trace]:
        return cached(self._inductive_key(problem), lambda: self._learn([self], problem, progress)[0])

    @classmethod
    def _learn(cls, models: Sequence[Self], problem: Problem, progress: Progress) -> Sequence[tuple[Projection, Trace]]:
        """Fit the projection to the seen classes, for models that differ at most in their seed."""
        if models[0].params["projection"] == "kernel":
            ridge = kernel.KernelRidge.fit(problem.seen_vectors, problem.seen_centres, models[0].params["ridge"])
            return [(ridge, ridge.trace(problem.unseen_vectors))] * len(models)
        return network.train([m._untrained(problem) for m in models], problem, models[0]._schedule(), None, progress)

    @classmethod
    def _fill_cache(
        cls,
        models: Sequence[Self],
        task: Task,
        key: Callable[[Self, Problem], Hashable],
        shared: Sequence[str],
        work: Callable[[Sequence[Self], Problem], Sequence[Any]],
    ) -> None:
        """Do ``work`` for the models whose ``key`` is not cached, batching those that agree on ``shared`` settings."""
        groups: dict[Hashable, dict[Hashable, Self]] = defaultdict(dict)
        for model in models:
            # On a CPU one network already fills the cores, and a batch of them only spills out of its caches.
            if model.device.type == "cuda" or model.params["projection"] == "kernel":
                problem = model.problem(task)
                if key(model, problem) not in cached:
                    groups[problem.key, model._key(*shared)][key(model, problem)] = model
        for group in groups.values():
            members = list(group.values())
            results = in_batches(partial(work, problem=members[0].problem(task)), members)  # type: ignore[call-arg]
            for name, result in zip(group, results, strict=True):
                cached.put(name, result)

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Train the networks of all the seeds as one batch."""
        cls._fill_cache(models, task, cls._inductive_key, (), partial(cls._learn, progress=progress))


@dataclass(frozen=True, eq=False)
class Structure:
    """The clustered pool samples (m,), the clusters (K, d), the anchors (M, A) and each class's anchor (U,)."""

    kept: Tensor
    clusters: Tensor
    anchors: Tensor
    groups: Tensor


class VSC(VCL):
    """VCL's loss plus ``beta * sum(P * D)``. Transductive; a subclass chooses the coupling P."""

    transductive = True
    settings = (BETA, *CLUSTERING, *unrelated.FILTER, *PROJECTION)
    _STRUCTURE = tuple(setting.name for setting in (*CLUSTERING, *unrelated.FILTER))

    def _fit(self, problem: Problem, progress: Progress) -> None:
        if not self._constrained(problem):
            return super()._fit(problem, progress)
        structure = self._structure(problem, progress)
        trace = cached(self._aligned_key(problem), lambda: self._align([self], problem, progress)[0])
        assert trace.plan is not None
        self._keep(problem, trace)
        self.kept_, self.clusters_ = structure.kept, structure.clusters
        self.coupling_ = trace.plan[structure.groups] / torch.bincount(structure.groups)[structure.groups, None]

    def _coupling(self) -> couplings.Coupling:
        raise NotImplementedError

    def _constrained(self, problem: Problem) -> bool:
        return self.params["beta"] > 0 and self.params["n_clusters"] != 0 and len(problem.pool) > 0

    def _aligned_key(self, problem: Problem) -> Hashable:
        return self.name, problem.key, self._key("seed", "beta", *self._STRUCTURE)

    def _structure(self, problem: Problem, progress: Progress) -> Structure:
        key = ("structure", problem.key, self._key("seed", *self._STRUCTURE))
        return cached(key, lambda: self._cluster(problem, progress))

    def _cluster(self, problem: Problem, progress: Progress) -> Structure:
        p, pool, unseen = self.params, problem.pool, problem.unseen_vectors
        if (p["n_clusters"] or 0) > len(pool):
            raise ZslError(f"n_clusters is {p['n_clusters']}, but the pool has only {len(pool)} samples to cluster.")

        def project(vectors: Tensor) -> Tensor:
            return self._inductive(problem, progress)[0](vectors)

        kept = unrelated.related(problem, p, lambda: project(unseen), progress)
        if problem.generalized:
            found = unit(clustering.lloyd(problem.keeping(kept).pool, project(unseen), problem.seen_centres))
            kept = kept & (clustering.nearest(pool, torch.cat([found, problem.seen_centres])) < len(found))
        if not kept.any():
            kept = ~kept
        pool = problem.keeping(kept).pool

        count = min(p["n_clusters"] or len(unseen), len(pool))
        anchors, groups = unseen, torch.arange(len(unseen), device=pool.device)
        if count < len(unseen):  # section 4.4: cluster the semantic side too
            anchors = clustering.kmeans(unseen, count, p["seed"], restarts=3)
            anchors, groups = unit(anchors), clustering.nearest(unseen, anchors)
        if p["clustering"] == "seeded":
            seeds = project(anchors)
            if count > len(seeds):
                generator = torch.Generator().manual_seed(p["seed"])
                seeds = clustering.plus_plus(pool, count, generator, clustering.lloyd(pool, seeds))
            clusters = clustering.lloyd(pool, seeds)
        elif p["clustering"] == "kmeans++":
            progress("Clustering", 0.0)
            clusters = clustering.kmeans(pool, count, p["seed"], p["restarts"], thorough=p["recipe"] == "paper")
        else:
            progress("Clustering", 0.0)
            clusters = clustering.spectral(pool, count, p["seed"])
        return Structure(kept, unit(clusters), anchors, groups)

    @classmethod
    def _align(cls, models: Sequence[Self], problem: Problem, progress: Progress) -> list[Trace]:
        """Train under the constraint, for models that differ at most in beta and their seed."""
        first, fast = models[0], models[0].params["recipe"] == "fast"
        structures = [model._structure(problem, progress) for model in models]
        if len({structure.clusters.shape for structure in structures}) > 1:  # a filter left too few samples for some
            return [cls._align([model], problem, progress)[0] for model in models]
        constraints = Constraints(
            [
                Constraint(structure.anchors, structure.clusters, model.params["beta"], model._coupling(), fast)
                for model, structure in zip(models, structures, strict=True)
            ]
        )
        if first.params["projection"] == "network" and not fast:
            untrained = [model._untrained(problem) for model in models]
            return [trace for _, trace in network.train(untrained, problem, first._schedule(), constraints, progress)]
        starts: list[Any] = [model._inductive(problem, progress) for model in models]
        if first.params["projection"] == "kernel":
            return kernel.align(starts[0][0], problem.unseen_vectors, constraints, progress)
        trained = network.train([start for start, _ in starts], problem, first._schedule(), constraints, progress)
        return [before.then(after) for (_, before), (_, after) in zip(starts, trained, strict=True)]

    @classmethod
    def prepare(cls, models: Sequence[Self], task: Task, progress: Progress = silent) -> None:
        """Train all the seeds and betas as one batch."""
        super().prepare([model for model in models if model.params["recipe"] == "fast"], task, progress)
        models = [model for model in models if model._constrained(model.problem(task))]
        cls._fill_cache(models, task, cls._aligned_key, cls._STRUCTURE, partial(cls._align, progress=progress))


class CDVSc(VSC):
    """The Chamfer constraint: each centre and each cluster is pulled to its nearest, so many may share one."""

    name = "cdvsc"
    title = "CDVSc (Chamfer)"
    settings = (replace(BETA, paper=1e-4), *VSC.settings[1:])

    def _coupling(self) -> couplings.Coupling:
        return couplings.chamfer


class BMVSc(VSC):
    """The bipartite constraint: centres and clusters are matched one to one."""

    name = "bmvsc"
    title = "BMVSc (bipartite)"
    settings = (replace(BETA, paper=2e-5), *VSC.settings[1:])

    def _coupling(self) -> couplings.Coupling:
        return couplings.bipartite


class WDVSc(VSC):
    """The Wasserstein constraint: a soft one-to-one matching, which forgives imperfect clusters."""

    name = "wdvsc"
    title = "WDVSc (Wasserstein)"

    def _coupling(self) -> couplings.Coupling:
        return couplings.wasserstein if self.params["recipe"] == "fast" else couplings.early_wasserstein
