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
from zslcore.tensors import slices, unit


@stage
def _members(pool: Tensor, truth: np.ndarray, kept: Tensor | None, clusters: Tensor, n_classes: int) -> np.ndarray:
    """(K, 1 + n_classes) Count each cluster's kept samples by their class, the unlabelled ones first."""
    nearest = torch.cat([(pool[rows] @ clusters.T).argmax(1) for rows in slices(len(pool), len(clusters))])
    used = slice(None) if kept is None else kept.cpu().numpy()
    counts = np.zeros((len(clusters), n_classes + 1), dtype=int)
    np.add.at(counts, (nearest.cpu().numpy()[used], truth[used] + 1), 1)
    return counts


@dataclass(frozen=True, eq=False)
class Matching:
    """A method's clusters, and how it coupled them to the unseen classes.

    Attributes
    ----------
    clusters : (K, d)
    shares : (U, K)
        The share of each synthetic centre's coupling that goes to each cluster.
    sizes, majority, purity : (K,)
        Each cluster's number of samples, their commonest true class (-1 without labels), and its share of them.
    owner : (K,)
        The class that is coupled to the cluster most strongly, or -1.
    """

    clusters: Tensor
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

        counts, plan = _members(run.pool, run.truth, kept, clusters, len(run.classes)), coupling.cpu().numpy()
        sizes, best = counts.sum(1), counts[:, 1:].max(1)
        return cls(
            clusters,
            plan / plan.sum(1, keepdims=True).clip(1e-12),
            sizes,
            np.where(best > 0, counts[:, 1:].argmax(1), -1),
            best / sizes.clip(1),
            np.where(plan.max(0) > 0, plan.argmax(0) + run.n_seen, -1),
        )

    @property
    def coupled(self) -> np.ndarray:
        """(U, K) Whether a cluster gets enough of a centre's coupling to count as a match."""
        return self.shares >= np.minimum(0.1, self.shares.max(1, keepdims=True)).clip(1e-6)

    def wrong(self, n_seen: int) -> np.ndarray:
        """(U, K) Whether most of a cluster's labelled samples belong to another class than the centre's."""
        return (self.majority >= 0) & (self.majority != n_seen + np.arange(len(self.shares))[:, None])

    def hover(self, run: Run) -> list[str]:
        """Describe each cluster."""
        return [
            f"<b>Cluster {k + 1}</b>, {self.sizes[k]:,} samples"
            + f"<br>{self.purity[k]:.0%} are {theme.escape(run.classes[most])}" * int(most >= 0)
            + f"<br>matched to {theme.escape(run.classes[owner])}" * int(owner >= 0)
            for k, (most, owner) in enumerate(zip(self.majority, self.owner, strict=True))
        ]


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
    matching: Matching | None

    @staticmethod
    def directions(run: Run) -> Tensor:
        """(S + U, d) The method's centres at unit length; for a linear classifier, its direction."""
        return unit(run.model.centres_)

    @classmethod
    def of(cls, run: Run, chart: SampleMap) -> "Centres":
        """Place a run's centres."""
        synthetic, real = cls.directions(run)[run.n_seen :], run.real_centres[run.n_seen :]
        known = real.any(1).cpu().numpy()
        shift = np.where(known, (synthetic - real).norm(dim=1).cpu().numpy(), np.nan)
        classes = np.arange(run.n_seen, len(run.classes))
        return cls(classes, known, chart.place(synthetic), chart.place(real), shift, Matching.of(run))

    @property
    def drawn_shift(self) -> np.ndarray:
        """(U,) The length of each line on the map; NaN where there is none."""
        return np.where(self.known, np.linalg.norm(self.synthetic - self.real, axis=1), np.nan)

    def hover(self, run: Run) -> list[str]:
        """Describe each synthetic centre, with distances in the feature space."""
        accuracy = class_accuracies(run.truth, run.predicted, len(run.classes))
        texts = [f"<b>{theme.escape(run.classes[c])}</b><br>{theme.escape(run.model.title)}" for c in self.classes]
        for u in np.flatnonzero(self.known).tolist():
            texts[u] += f"<br>{self.shift[u]:.2f} from its real centre<br>accuracy {accuracy[self.classes[u]]:.0f}%"
        if self.matching is not None:
            near, index = torch.cdist(self.directions(run)[run.n_seen :], self.matching.clusters).min(1)
            for u, (distance, k) in enumerate(zip(near.tolist(), index.tolist(), strict=True)):
                texts[u] += f"<br>{distance:.2f} from the nearest cluster, {k + 1}"
        return texts
