"""The map of a run's samples. It is computed once, and centres are placed into it, so it holds still as they move."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from zslcore import __version__
from zslcore.cache import fingerprint, stage
from zslcore.datasets.readers import store
from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.paths import BUNDLE
from zslcore.plots.embedding import TITLES, embed
from zslcore.plots.placing import Territories, heart
from zslcore.progress import Progress, reporting
from zslcore.solvers import clustering
from zslcore.tensors import group_means, unit

MOST_SAMPLES = 3000
#: Holds the maps with which the app opens.
SHIPPED = BUNDLE / "data" / "alphabets" / "maps.npz"

_FEWEST_SAMPLES = 8  # fewer have no neighbourhoods for t-SNE or UMAP to keep
_REDUCED = 50  # t-SNE and UMAP see this many principal components
_FEWEST_GROUPS, _MOST_GROUPS = 12, 200
_GROUPS_A_CLASS = 2  # without labels, so that few groups mix two classes


@dataclass(frozen=True, eq=False)
class SampleMap:
    """Coordinates of pool samples, and a way to place other points of the feature space among them.

    Attributes
    ----------
    kind
        ``pca``, ``tsne`` or ``umap``.
    shown, points : (n,), (n, 2 or 3)
        The drawn samples' positions in the pool, and their coordinates.
    classes
        The true classes that occur among them, in order. They are the first groups of ``territories``.
    linear : (d + 1, 2 or 3)
        PCA's projection, with its offset last; None where centres are placed by their nearest samples.
    """

    kind: str
    shown: np.ndarray
    points: np.ndarray
    classes: np.ndarray
    territories: Territories
    linear: Tensor | None

    @property
    def samples(self) -> Tensor:
        """(n, d) The drawn samples in the feature space, on the CPU."""
        return self.territories.samples

    def place(self, centres: Tensor, classes: np.ndarray | None = None) -> np.ndarray:
        """(..., U, 2 or 3) The coordinates of centres (..., U, d), which are taken at unit length.

        Given their ``classes`` (U,), each one's distance to its class's real centre is kept as well as it can be.
        """
        x = unit(centres.detach().cpu().float()).reshape(-1, centres.shape[-1])
        if self.linear is not None:
            placed = (x @ self.linear[:-1] + self.linear[-1]).numpy()
        else:
            tied = -1 if classes is None else self._groups(classes)
            placed = self.territories.place(x, np.broadcast_to(tied, centres.shape[:-1]).ravel())
        return placed.reshape(*centres.shape[:-1], self.points.shape[1])

    def place_real(self, centres: Tensor, classes: np.ndarray) -> np.ndarray:
        """(U, 2 or 3) The coordinates of these classes' real centres."""
        if self.linear is not None:
            return self.place(centres)
        return self.territories.hearts[self._groups(classes)]

    def place_clusters(self, clusters: Tensor, members: np.ndarray) -> np.ndarray:
        """(K, 2 or 3) The coordinates of cluster centres, given the cluster of each drawn sample, or -1."""
        placed = self.place(clusters)
        if self.linear is None:
            for cluster in np.unique(members[members >= 0]):
                placed[cluster] = heart(self.points[members == cluster])
        return placed

    def in_space(self, pool: Tensor) -> "SampleMap":
        """Return this map for the same pool in another feature space."""
        x, groups = pool[self.shown.tolist()].cpu(), self.territories.groups
        return replace(self, territories=replace(self.territories, samples=x, landmarks=_means(x, groups)), linear=None)

    def for_run(self, run: Run) -> "SampleMap":
        """Return this map as a run on its pool measures distances. With names, each run has its own way."""
        return self.in_space(run.points) if run.record.same_space else self

    def _groups(self, classes: np.ndarray) -> np.ndarray:
        return np.where(np.isin(classes, self.classes), np.searchsorted(self.classes, classes), -1)


def stratified(groups: np.ndarray, most: int) -> np.ndarray:
    """Return at most ``most`` positions, in order: the same share of every group, and each group's first."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    depth = (np.arange(len(groups)) - np.repeat(starts, sizes)) / np.repeat(sizes, sizes)
    return np.sort(order[np.argsort(depth, kind="stable")[:most]])


def map_key(run: Run, kind: str, dimensions: int) -> str:
    """Return a hash of what a map depends on. Runs on the same pool in the same feature space share it."""
    return f"{kind}-{fingerprint(run.record.pool_key, run.truth, dimensions, MOST_SAMPLES, __version__)}"


def is_ready(run: Run, kind: str, dimensions: int = 2) -> bool:
    """Say whether ``sample_map`` would return at once."""
    if kind == "pca" or _build.holds(*_arguments(run, kind, dimensions)):
        return True
    return _kept(run.pool, kind, dimensions, map_key(run, kind, dimensions)) is not None


def sample_map(run: Run, kind: str = "pca", dimensions: int = 2, progress: Progress | None = None) -> SampleMap:
    """Map a run's pool, or a stratified sample of a large one, by ``pca``, ``tsne`` or ``umap``.

    The slow maps are kept in ``ZSL_HOME``. Test labels only stratify the sample and anchor the centres.
    """
    if kind not in TITLES or dimensions not in (2, 3):
        raise ZslError(f"A map is one of {', '.join(TITLES)} in 2 or 3 dimensions, not {kind!r} in {dimensions}.")
    if not len(run.pool):
        raise ZslError("This run has no test samples to draw; add some, with or without labels, to the dataset.")
    kind = kind if len(run.pool) >= _FEWEST_SAMPLES else "pca"
    with reporting(progress) as report:
        return _build(*_arguments(run, kind, dimensions), report)


def _arguments(run: Run, kind: str, dimensions: int) -> tuple[Tensor, np.ndarray, int, bool, str, int, str]:
    # Projected, the gap between names and samples would put all names in one corner.
    projected = kind == "pca" and not run.record.same_space
    return (
        run.pool,
        run.truth,
        len(run.classes) - run.n_seen,
        projected,
        kind,
        dimensions,
        map_key(run, kind, dimensions),
    )


@stage
def _build(
    pool: Tensor, truth: np.ndarray, unseen: int, projected: bool, kind: str, dims: int, key: str, progress: Progress
) -> SampleMap:
    shown = stratified(truth, MOST_SAMPLES)
    x = pool[shown].cpu()
    classes, groups = _grouped(x, truth[shown], unseen)
    centred, linear = x - x.mean(0), None
    if kind == "pca":
        axes = _principal_axes(centred, dims)
        points = (centred @ axes).numpy()
        if projected:
            means = group_means(x, torch.as_tensor(groups), groups.max() + 1)
            radius = means.norm(dim=1).mean()  # means are shorter than unit centres
            linear = torch.cat([radius * axes, -x.mean(0, keepdim=True) @ axes])
    elif (kept := _kept(pool, kind, dims, key)) is not None:
        points = kept
    else:
        points = embed((centred @ _principal_axes(centred, _REDUCED)).numpy(), kind, dims, progress)
        store.write("maps", key, {"points": points})
    return SampleMap(kind, shown, points, classes, Territories.of(x, points, groups, _means(x, groups)), linear)


def _grouped(x: Tensor, truth: np.ndarray, unseen: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes that occur, and each sample's group: its class or, if it has none, a k-means cluster."""
    loose, labels = truth < 0, truth.copy()
    if loose.any():
        wanted = max(_GROUPS_A_CLASS * unseen, _FEWEST_GROUPS) * loose.mean()
        count = min(math.ceil(wanted), int(loose.sum()), _MOST_GROUPS)
        unlabelled = x[torch.tensor(loose)]
        clusters = clustering.nearest(unlabelled, clustering.kmeans(unlabelled, count, 0, 1))
        labels[loose] = truth.max() + 1 + clusters.numpy()
    return np.unique(truth[~loose]), np.unique(labels, return_inverse=True)[1]


def _means(x: Tensor, groups: np.ndarray) -> Tensor:
    return unit(group_means(x, torch.tensor(groups), groups.max() + 1))


def _principal_axes(centred: Tensor, count: int) -> Tensor:
    """(d, count) The same every time; zero beyond the samples' rank."""
    from sklearn.utils.extmath import randomized_svd

    axes = torch.tensor(randomized_svd(centred.numpy(), count, n_oversamples=20, random_state=0)[2].T)
    return torch.nn.functional.pad(axes, (0, count - axes.shape[1]))


def signature(pool: Tensor) -> np.ndarray:
    """(m,) Each sample's cosine to the first. Unlike a hash, it is alike on machines that round differently."""
    return (pool @ pool[0]).cpu().numpy()


@cache
def _shipped() -> dict[str, np.ndarray]:
    with np.load(SHIPPED) as arrays:
        return dict(arrays)


def _kept(pool: Tensor, kind: str, dimensions: int, key: str) -> np.ndarray | None:
    """Return the coordinates that were shipped or computed earlier, if there are any."""
    shipped = _shipped()
    possible = dimensions == 2 and kind in shipped and len(pool) == len(shipped["signature"])
    if possible and np.allclose(signature(pool), shipped["signature"], atol=0.02):
        return shipped[kind]
    return (store.read("maps", key) or {}).get("points")
