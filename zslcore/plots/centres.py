"""A run's centres and clusters as figures need them: where they are drawn, and what is true in the feature space."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.evaluation.metrics import class_accuracies
from zslcore.experiments import Run
from zslcore.plots import theme
from zslcore.plots.maps import SampleMap
from zslcore.tensors import slices


def centre_title(run: Run, before: bool = False) -> str:
    """Return the legend's word for a run's centres; ``before`` if it is drawn as another run's baseline."""
    if run.record.same_space:
        return "Moved centre" if run.model.transductive else "Name"
    if before:
        return f"Without the pool ({theme.escape(run.model.title)})"
    return "Synthetic centre" if run.model.intercepts_ is None else "Classifier"


@stage
def _members(pool: Tensor, clusters: Tensor) -> np.ndarray:
    """(m,) Each sample's nearest cluster. Most settings leave the clusters alone, so a large pool is searched once."""
    return torch.cat([(pool[rows] @ clusters.T).argmax(1) for rows in slices(len(pool), len(clusters))]).cpu().numpy()


@dataclass(frozen=True, eq=False)
class Matching:
    """A method's clusters, and how it coupled them to the unseen classes.

    Attributes
    ----------
    clusters : (K, d)
    members : (m,)
        Each pool sample's cluster, or -1 if a filter dropped it.
    shares : (U, K)
        The share of each synthetic centre's coupling that goes to each cluster.
    sizes, majority, purity : (K,)
        Each cluster's number of samples, their commonest true class (-1 without labels), and its share of them.
    owner : (K,)
        The class that is coupled to the cluster most strongly, or -1.
    """

    clusters: Tensor
    members: np.ndarray
    shares: np.ndarray
    sizes: np.ndarray
    majority: np.ndarray
    purity: np.ndarray
    owner: np.ndarray

    @classmethod
    def of(cls, run: Run) -> "Matching | None":
        """Return the matching of a run, if its method clusters."""
        clusters, coupling, kept = run.model.clusters_, run.model.coupling_, run.model.kept_
        if clusters is None or coupling is None:
            return None

        members = _members(run.points, clusters)
        if kept is not None:
            members = np.where(kept.cpu().numpy(), members, -1)
        width = len(run.classes) + 1
        cells = (members * width + run.truth + 1)[members >= 0]
        counts = np.bincount(cells, minlength=len(clusters) * width).reshape(-1, width)
        plan, sizes, best = coupling.cpu().numpy(), counts.sum(1), counts[:, 1:].max(1)
        return cls(
            clusters=clusters,
            members=members,
            shares=plan / plan.sum(1, keepdims=True).clip(1e-12),
            sizes=sizes,
            majority=np.where(best > 0, counts[:, 1:].argmax(1), -1),
            purity=best / sizes.clip(1),
            owner=np.where(plan.max(0) > 0, plan.argmax(0) + run.n_seen, -1),
        )

    def places(self, chart: SampleMap) -> np.ndarray:
        """(K, 2 or 3) Where the clusters are on a map."""
        return chart.place_clusters(self.clusters, self.members[chart.shown])

    @property
    def coupled(self) -> np.ndarray:
        """(U, K) Whether a cluster gets enough of a centre's coupling to count as a match."""
        return self.shares >= np.minimum(0.1, self.shares.max(1, keepdims=True)).clip(1e-6)

    def wrong(self, n_seen: int) -> np.ndarray:
        """(U, K) Whether most of a cluster's labelled samples belong to another class than the centre's."""
        return (self.majority >= 0) & (self.majority != n_seen + np.arange(len(self.shares))[:, None])

    def hover(self, run: Run) -> list[str]:
        """Describe each cluster."""
        texts = []
        for k, (most, owner) in enumerate(zip(self.majority, self.owner, strict=True)):
            lines = [f"<b>Cluster {k + 1}</b>, {self.sizes[k]:,} samples"]
            if most >= 0:
                lines.append(f"{self.purity[k]:.0%} are {theme.escape(run.classes[most])}")
            if owner >= 0:
                lines.append(f"matched to {theme.escape(run.classes[owner])}")
            texts.append("<br>".join(lines))
        return texts


@dataclass(frozen=True, eq=False)
class Centres:
    """The unseen classes' centres on a map.

    Attributes
    ----------
    classes, known : (U,)
        Their numbers in ``Run.classes``, and whether test labels give them a real centre.
    synthetic, real : (U, 2 or 3)
    shift : (U,)
        The distance between the two in the feature space; NaN where there is no real centre.
    """

    classes: np.ndarray
    known: np.ndarray
    synthetic: np.ndarray
    real: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, run: Run, chart: SampleMap) -> "Centres":
        """Place a run's centres."""
        classes, chart = np.arange(run.n_seen, len(run.classes)), chart.for_run(run)
        synthetic, real = run.centres[run.n_seen :], run.real_centres[run.n_seen :]
        known = np.isin(classes, chart.classes)
        shift = np.where(known, (synthetic - real).norm(dim=1).cpu().numpy(), np.nan)
        return cls(classes, known, chart.place(synthetic, classes), chart.place_real(real, classes), shift)

    @property
    def drawn_shift(self) -> np.ndarray:
        """(U,) The length of each line on the map; NaN where there is none."""
        return np.where(self.known, np.linalg.norm(self.synthetic - self.real, axis=1), np.nan)

    def hover(self, run: Run, heading: str) -> list[str]:
        """Describe each class's result under a heading, with distances in the feature space."""
        accuracy = class_accuracies(run.truth, run.predicted, len(run.classes))
        texts = [f"<b>{theme.escape(run.classes[c])}</b><br>{heading}" for c in self.classes]
        for u in np.flatnonzero(self.known).tolist():
            texts[u] += f"<br>{self.shift[u]:.2f} from its real centre<br>accuracy {accuracy[self.classes[u]]:.0f}%"
        if run.model.clusters_ is not None:
            near, index = torch.cdist(run.centres[run.n_seen :], run.model.clusters_).min(1)
            for u, (distance, k) in enumerate(zip(near.tolist(), index.tolist(), strict=True)):
                texts[u] += f"<br>{distance:.2f} from the nearest cluster, {k + 1}"
        return texts
