"""An exact view of one class: the plane through its real centre, its synthetic centre and its worst rival's centre.

Which of two classes wins a sample depends only on its position along the line between their centres. That line is the
horizontal axis, so the boundary is upright and every sample is drawn on the side on which it truly lies. Where a
classifier is more than its centre, the axis joins the two classifiers, and the centres lie a little off the plane.
"""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
import torch
from torch import Tensor

from zslcore.datasets.names import words
from zslcore.errors import ZslError
from zslcore.evaluation.scoring import all_scores
from zslcore.experiments import Run
from zslcore.plots import dots, theme
from zslcore.plots.centres import centre_title
from zslcore.plots.marks import Trace, handle, markers
from zslcore.plots.origin import marked
from zslcore.tensors import unit

_MOST_SAMPLES = 1000  # of each class
_LETTERS = 20
_STRAIGHT = 1e-3  # a boundary is straight if a line explains the scores' difference to within this share of its range


@dataclass(frozen=True, eq=False)
class Plane:
    """The plane of a class and its rival.

    Attributes
    ----------
    own, rival
        The two classes' numbers in ``Run.classes``.
    shown, points : (n,), (n, 2)
        Their samples' positions in the pool, and in the plane.
    classes : (n,)
        Those samples' true classes or, if the class has no labelled sample, their answers.
    real : (d,)
        The unit mean of the class's samples; its centre if it has none.
    origin, axes : (d,), (d, 2)
    boundary
        Where the two classes' scores are equal on the horizontal axis; None if the method's boundary is not straight.
    """

    own: int
    rival: int
    shown: np.ndarray
    points: np.ndarray
    classes: np.ndarray
    real: Tensor
    origin: Tensor
    axes: Tensor
    boundary: float | None

    @classmethod
    def of(cls, run: Run, name: str) -> "Plane":
        """Find the plane of the class with this name."""
        first = 0 if run.generalized else run.n_seen
        if name not in run.classes[first:]:
            raise ZslError(f"This run has no class {name!r} among its answers.")
        if len(run.classes) - first < 2:
            raise ZslError("This run has only one class to choose, so there is no rival; use the 2D view.")
        own, model = run.classes.index(name), run.model
        classes = run.truth if (run.truth == own).any() else run.predicted
        mine, directions = np.flatnonzero(classes == own), unit(model.centres_)
        rival = _rival(run, own, mine[:_MOST_SAMPLES])
        shown = np.concatenate([mine[:_MOST_SAMPLES], np.flatnonzero(classes == rival)[:_MOST_SAMPLES]])
        real = unit(model.as_scored(run.pool[mine]).mean(0)) if len(mine) else directions[own]

        origin = (directions[own] + directions[rival]) / 2
        classifiers = model._classifiers()
        across = unit(classifiers[rival] - classifiers[own])
        up = unit(real - origin - (real - origin) @ across * across)
        axes = torch.stack([across, up], dim=1)
        points = ((model.as_scored(run.pool[shown]) - origin) @ axes).cpu().numpy()
        scores = all_scores(model, run.pool[shown], run.generalized).cpu().numpy()
        boundary = _boundary(points[:, 0], scores[:, rival] - scores[:, own])
        return cls(own, rival, shown, points, classes[shown], real, origin, axes, boundary)

    def place(self, x: Tensor) -> np.ndarray:
        """(n, 2) Project points (n, d) of the feature space."""
        return ((x - self.origin) @ self.axes).cpu().numpy()


def _rival(run: Run, own: int, samples: np.ndarray) -> int:
    """Return the class that takes most of these samples or, if none does, the one that is closest to taking them."""
    answers = run.predicted[samples]
    mistakes = answers[(answers != own) & (answers >= 0)]
    if len(mistakes):
        return int(np.bincount(mistakes).argmax())
    x = run.pool[samples] if len(samples) else unit(run.model.centres_)[[own]]
    scores = all_scores(run.model, x, run.generalized).mean(0)
    scores[own] = -torch.inf
    return int(scores.argmax())


def _boundary(along: np.ndarray, lead: np.ndarray) -> float | None:
    """Return where the rival's ``lead`` is zero, if it is a straight function of the position ``along`` the axis."""
    if len(along) < 3 or np.ptp(along) < 1e-6 or not np.ptp(lead):
        return None
    slope, level = np.polyfit(along.astype(float), lead.astype(float), 1)
    straight = np.abs(slope * along + level - lead).max() <= _STRAIGHT * np.ptp(lead)
    return float(-level / slope) if straight else None


def class_plane(run: Run, name: str | Plane, height: int = 560) -> go.Figure:
    """Draw a class and its worst rival in the plane through three centres, with the boundary and the training's path.

    Distances between the three centres are true; samples and the path are projected. The first trace holds the
    samples, in the order of the plane's ``shown``.

    Examples
    --------
    >>> import zslcore
    >>> figure = class_plane(zslcore.run("playground", "wdvsc"), "unseen 1")
    >>> [trace.name for trace in figure.data if trace.showlegend]
    ['Boundary', 'Training', 'Real centre', 'Synthetic centre']
    """
    plane = name if isinstance(name, Plane) else Plane.of(run, name)
    lost = plane.classes != run.predicted[plane.shown]
    tints = np.where(plane.classes == plane.own, *_tints(run, plane))
    style = {"color": tints, "symbol": np.where(lost, "x", "circle"), "size": 7, "opacity": 0.6}
    traces = [markers(plane.points, "Samples", style, dots.hover(run, plane.shown)) | {"showlegend": False}]
    marks, path = _centres(run, plane), _path(run, plane)
    if plane.boundary is not None:
        heights = np.concatenate([trace["y"] for trace in (*traces, *marks, *path)])
        line = {"x": [plane.boundary] * 2, "y": [heights.min() - 0.05, heights.max() + 0.05], "mode": "lines"}
        look = {"line": {"color": theme.OUTLINE, "dash": "dash", "width": 1.2}, "hoverinfo": "skip"}
        traces.append(line | look | {"name": "Boundary", "showlegend": True})
    traces += [*path, *marks, *(handle(trace) for trace in marks)]
    axis = {"zeroline": False, "showgrid": True, "dtick": 0.25}
    drawn = theme.figure(traces, height, xaxis=axis, yaxis=axis | {"scaleanchor": "x"}, hovermode="closest")
    drawn.update_layout(dragmode="pan", uirevision=f"plane {plane.own}", modebar_orientation="v", margin_r=26)
    return marked(drawn, run)


def _tints(run: Run, plane: Plane) -> tuple[str, str]:
    """Return the two classes' colours on the map, but grey or blue for the second if they are the same."""
    own, rival = (theme.class_colour(c, run.n_seen) for c in (plane.own, plane.rival))
    if own == rival:
        rival = theme.ACCENT if own == theme.MUTED else theme.MUTED
    return own, rival


def _centres(run: Run, plane: Plane) -> list[Trace]:
    pair, tints = [plane.own, plane.rival], _tints(run, plane)
    directions, outline = unit(run.model.centres_)[pair], {"color": theme.OUTLINE, "width": 1.2}
    names = [theme.escape(words(run.classes[c]), _LETTERS) for c in pair]
    mean = "Real centre" if (run.truth == plane.own).any() else "Mean of its samples"
    distances = (directions - plane.real).norm(dim=1).tolist()
    hover = [f"<b>{name}</b><br>{far:.2f} from the star" for name, far in zip(names, distances, strict=True)]
    star = {"symbol": "star", "size": 24, "color": tints[0], "line": outline}
    square = {"symbol": "square", "size": 12, "color": list(tints), "line": outline}
    named = {"mode": "markers+text", "text": names, "textposition": "bottom center", "cliponaxis": False}
    named["textfont"] = {"size": 13, "weight": 600, "color": theme.OUTLINE, "shadow": "auto"}
    return [
        markers(plane.place(plane.real[None]), mean, star, [f"<b>{names[0]}</b><br>{mean.lower()}"]),
        markers(plane.place(directions), centre_title(run), square, hover) | named | {"customdata": pair},
    ]


def _path(run: Run, plane: Plane) -> list[Trace]:
    """Return the way that the class's centre went in training, if it moved."""
    snapshots, epochs = run.model.snapshots_, run.model.epochs_
    if snapshots is None or epochs is None or len(snapshots) < 2 or plane.own < run.n_seen:
        return []
    path = unit(snapshots[:, plane.own - run.n_seen])
    distances = (path - plane.real).norm(dim=1).tolist()
    hover = [f"Step {step}<br>{far:.2f} from the star" for step, far in zip(epochs.tolist(), distances, strict=True)]
    trace = markers(plane.place(path), "Training", {"color": theme.MUTED, "size": 4}, hover)
    return [trace | {"mode": "lines+markers", "line": {"color": theme.MUTED, "width": 1.5}}]
