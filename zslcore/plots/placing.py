"""Where to draw a point of the feature space on a map that has no projection.

The samples fall into groups: their classes or, without labels, k-means clusters. A group's *territory* is the part of
the map where most of the nearest drawn samples are its own, and its *landmark* is its centre, drawn at the heart of its
samples. A point is drawn in the territory of the group that it is truly among. There it takes the place whose distances
to the landmarks are most nearly proportional to the true ones. Only the order of the nearest samples decides the
territory, so a point that is far from all samples, as a name is from photographs, still finds its own.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from torch import Tensor

from zslcore.tensors import slices

NEIGHBOURS = 15
_FIRM = 0.6  # in a territory, at least this share of the nearest drawn samples are the group's
_GRID = {2: 128, 3: 28}  # places along each axis
_MARGIN = 0.05  # the grid reaches this share of the map's size beyond the samples
_COAST = 0.12  # and a territory at most this share beyond its nearest sample
_ROOM = 0.1  # the scale lets all but this share of the territories hold a long line
_LONG = 1.15  # between unit vectors; at 1.41 they are unrelated
_LEANING = 0.02  # among places that fit the distances alike, a point leans towards its nearest samples
_HOME = 0.1  # the weight of the distance to the territory's own landmark, against 1 for the line that is drawn


def commonest(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the commonest value in each row of (n, k), the earliest among equals, and its share of the row."""
    shares = (groups[:, :, None] == groups[:, None, :]).mean(2)
    return groups[np.arange(len(groups)), shares.argmax(1)], shares.max(1)


def _voters(groups: np.ndarray) -> int:
    """Return how many nearest samples decide a point's group: fewer where groups are small, or one would win all."""
    return int(np.clip(0.75 * len(groups) / (groups.max() + 1), 1, NEIGHBOURS))


def heart(points: np.ndarray) -> np.ndarray:
    """Return a place in the thick of these points. Their mean would fall between two islands."""
    distances = cdist(points[:300], points)
    middle = distances[np.sqrt(distances).sum(1).argmin()]
    return points[middle <= np.median(middle)].mean(0)


@dataclass(frozen=True, eq=False)
class Territories:
    """A map's samples in groups, and the places at which a point that is among each group may be drawn.

    Attributes
    ----------
    samples, points, groups : (n, d), (n, 2 or 3), (n,)
        The drawn samples in the feature space and on the map, and the group of each.
    landmarks, hearts : (L, d), (L, 2 or 3)
        Each group's centre in the feature space and on the map.
    places : L arrays of (P, 2 or 3)
    step, scale
        The distance between neighbouring places, and the map's length for a true distance of 1.
    """

    samples: Tensor
    points: np.ndarray
    groups: np.ndarray
    landmarks: Tensor
    hearts: np.ndarray
    places: list[np.ndarray]
    step: float
    scale: float

    @classmethod
    def of(cls, samples: Tensor, points: np.ndarray, groups: np.ndarray, landmarks: Tensor) -> "Territories":
        """Divide a map among the groups, none of which may be empty."""
        dimensions, size = points.shape[1], float(np.ptp(points, axis=0).max()) or 1.0
        step, margin = size / _GRID[dimensions], _MARGIN * size
        axes = [np.arange(column.min() - margin, column.max() + margin, step) for column in points.T]
        grid = np.concatenate([points, np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, dimensions)])
        distances, nearest = KDTree(points).query(grid, np.arange(_voters(groups)) + 1)
        owners, shares = commonest(groups[nearest])
        around = KDTree(grid).query(grid, 3**dimensions)[1]
        inland = (owners[around] == owners[:, None]).all(1) & (owners == groups[nearest[:, 0]])
        firm = inland & (shares >= _FIRM) & (distances[:, 0] <= _COAST * size)

        hearts, places, reaches = [], [], []
        for group in range(len(landmarks)):
            own, held = points[groups == group], owners == group
            hearts.append(heart(own))
            # A group that lies mixed with others makes do with a bare majority, or with its own samples' places.
            places.append(next(each for each in (grid[held & firm], grid[held], own) if len(each)))
            reaches.append(np.linalg.norm(places[-1] - hearts[-1], axis=1).max())
        scale = max(float(np.quantile(reaches, _ROOM)) / _LONG, step)
        return cls(samples, points, groups, landmarks, np.array(hearts), places, step, scale)

    def place(self, x: Tensor, tied: np.ndarray) -> np.ndarray:
        """(m, 2 or 3) Where to draw unit vectors (m, d).

        ``tied`` (m,) is the group to whose landmark a line will be drawn from each, or -1.
        """
        count = _voters(self.groups)
        parts = [(x[rows] @ self.samples.T).topk(count).indices for rows in slices(len(x), len(self.samples))]
        nearest = torch.cat(parts).numpy()
        home = commonest(self.groups[nearest])[0]
        tied = np.where(tied >= 0, tied, home)
        leaning = self.points[nearest].mean(1)
        to_home, to_tied = (self.scale * (x - self.landmarks[each]).norm(dim=1).numpy() for each in (home, tied))

        placed = np.empty_like(leaning)
        for group in np.unique(home):
            rows, places = np.flatnonzero(home == group), self.places[group]
            misfit = self._stress(places, tied[rows], to_tied[rows])
            misfit += _HOME * self._stress(places, home[rows], to_home[rows])
            misfit += _LEANING * cdist(leaning[rows], places) / self.scale
            placed[rows] = places[misfit.argmin(1)]

        # Places are a step apart, so the last half step along the line makes its length exact.
        line = placed - self.hearts[tied]
        length = np.linalg.norm(line, axis=1)
        exact = np.clip(to_tied, length - self.step / 2, length + self.step / 2)
        return self.hearts[tied] + line * (exact / np.maximum(length, 1e-12))[:, None]

    def _stress(self, places: np.ndarray, groups: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """(m, P) The squared relative error of each place's distance to the landmark of each of these groups."""
        return ((cdist(self.hearts[groups], places) - wanted[:, None]) / (wanted[:, None] + self.step)) ** 2
