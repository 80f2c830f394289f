"""The map of a run's samples. It is computed once, and centres are placed into it, so it holds still as they move."""

from dataclasses import dataclass, replace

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
from zslcore.progress import Progress, reporting
from zslcore.solvers import clustering
from zslcore.tensors import group_means, unit

MOST_SAMPLES = 3000
#: Holds the map with which the app opens.
SHIPPED = BUNDLE / "data" / "alphabets" / "maps"

_FEWEST_SAMPLES = 8  # fewer have no neighbourhoods for t-SNE or UMAP to keep
_REDUCED = 50  # t-SNE and UMAP see this many principal components
_NEIGHBOURS = 4
_BEYOND = 2  # a centre as far from a landmark as its samples are is drawn at least this many times as far as they are
_REACH = 0.6  # a centre as far from a landmark as landmarks are from each other is drawn this share of the gap away


@dataclass(frozen=True, eq=False)
class SampleMap:
    """Coordinates of pool samples, and a way to place other points of the feature space among them.

    Attributes
    ----------
    kind
        ``pca``, ``tsne`` or ``umap``.
    shown, points : (n,), (n, 2 or 3)
        The drawn samples' positions in the pool, and their coordinates.
    landmarks, landmark_points : (L, d), (L, 2 or 3)
        The real centres, and cluster centres of the samples without a class; and where their samples lie on the map.
    scale
        The map's length for a distance of 1 from a landmark.
    linear : (d + 1, 2 or 3)
        PCA's projection, with its offset last.
    """

    kind: str
    shown: np.ndarray
    points: np.ndarray
    landmarks: Tensor
    landmark_points: Tensor
    scale: float
    linear: Tensor | None

    def place(self, centres: Tensor) -> np.ndarray:
        """(..., 2 or 3) The coordinates of centres (..., d), which are taken at unit length.

        PCA projects them. t-SNE and UMAP have no projection, and the usual mean of the nearest samples would snap even
        a distant centre into a cluster. So a centre goes to a weighted mean of its nearest landmarks, and then away
        from the nearest until the drawn distance is at least ``scale`` times the true one.
        """
        x = unit(centres.detach().cpu().float()).reshape(-1, centres.shape[-1])
        if self.linear is not None:
            placed = x @ self.linear[:-1] + self.linear[-1]
        else:
            count = min(_NEIGHBOURS + 1, len(self.landmarks))
            near, index = torch.cdist(x, self.landmarks).clamp(min=1e-4).topk(count, largest=False)
            cutoff = 1 / near[:, -1:] if count > _NEIGHBOURS else 0
            weights = (1 / near - cutoff).square() + 1e-9
            nearest = self.landmark_points[index[:, 0]]
            offset = (weights[..., None] * (self.landmark_points[index] - nearest[:, None])).sum(1)
            length = torch.maximum(offset.norm(dim=1) / weights.sum(1), self.scale * near[:, 0])
            placed = nearest + unit(offset + 1e-12) * length[:, None]
        return placed.reshape(*centres.shape[:-1], self.points.shape[1]).numpy()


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
    key = map_key(run, kind, dimensions)
    stored = store.holds("maps", key) or (SHIPPED / f"{key}.npy").is_file()
    return kind == "pca" or stored or _build.holds(*_arguments(run, kind, dimensions))


def _arguments(run: Run, kind: str, dimensions: int) -> tuple[Tensor, np.ndarray, int, str, int, str]:
    return run.pool, run.truth, len(run.classes) - run.n_seen, kind, dimensions, map_key(run, kind, dimensions)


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
        built = _build(*_arguments(run, kind, dimensions), report)
    return replace(built, shown=built.shown.copy())  # PyTorch warns of a read-only index


@stage
def _build(
    pool: Tensor, labels: np.ndarray, n_unseen: int, kind: str, dimensions: int, key: str, progress: Progress
) -> SampleMap:
    shown = stratified(labels, MOST_SAMPLES)
    x, truth = pool[shown].cpu(), torch.as_tensor(labels[shown])
    classes, groups = truth.unique(return_inverse=True)
    means = group_means(pool, torch.as_tensor(labels + 1, device=pool.device), labels.max() + 2)
    landmarks = unit(means[1:]).cpu()[classes[classes >= 0]]
    if (loose := truth < 0).any():
        count = min(int(loose.sum()), max(round(float(loose.float().mean()) * n_unseen), 2))
        found = clustering.nearest(x[loose], clustering.kmeans(x[loose], count, 0, 1)).unique(return_inverse=True)[1]
        groups = (groups - 1).masked_scatter(loose, found + len(landmarks))
        landmarks = torch.cat([landmarks, unit(group_means(x[loose], found, int(found.max()) + 1))])

    linear = None
    if kind == "pca":
        axes = _principal_axes(x, dimensions)
        points = (x - x.mean(0)) @ axes
        radius = group_means(x, groups, len(landmarks)).norm(dim=1).mean()  # means are shorter than unit centres
        linear = torch.cat([radius * axes, -x.mean(0, keepdim=True) @ axes])
    else:
        points = torch.as_tensor(_embedded(x, kind, dimensions, key, progress)).float()
    places = torch.stack([points[groups == group].quantile(0.5, dim=0) for group in range(len(landmarks))])
    drawn, true = ((a - b[groups]).norm(dim=1).median() for a, b in ((points, places), (x, landmarks)))
    scale = max(_BEYOND * float(drawn / true.clamp(min=1e-3)), _REACH * _gap(places) / _gap(landmarks))
    return SampleMap(kind, shown, points.numpy().copy(), landmarks, places, scale, linear)


def _gap(points: Tensor) -> float:
    """Return the median distance from a point to the nearest other, or 1 for a single point."""
    gaps = torch.cdist(points, points).fill_diagonal_(torch.inf).amin(1)
    return max(float(gaps.median()), 1e-6) if len(points) > 1 else 1.0


def _principal_axes(x: Tensor, count: int) -> Tensor:
    """(d, count) The same every time; zero beyond the samples' rank."""
    from sklearn.utils.extmath import randomized_svd

    axes = torch.tensor(randomized_svd((x - x.mean(0)).numpy(), count, n_oversamples=20, random_state=0)[2].T)
    return torch.nn.functional.pad(axes, (0, count - axes.shape[1]))


def _embedded(x: Tensor, kind: str, dimensions: int, key: str, progress: Progress) -> np.ndarray:
    if (shipped := SHIPPED / f"{key}.npy").is_file():
        return np.load(shipped)
    if kept := store.read("maps", key):
        return kept["points"]
    points = embed(((x - x.mean(0)) @ _principal_axes(x, _REDUCED)).numpy(), kind, dimensions, progress)
    store.write("maps", key, {"points": points})
    return points
