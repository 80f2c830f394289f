"""Traces that work on a map of two dimensions or of three."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zslcore.datasets.names import words
from zslcore.plots import theme

Trace = dict[str, Any]

_GLYPHS = {"star": "★", "triangle-up": "▲"}  # Plotly has no such markers in three dimensions
_LETTERS, _LETTER_PIXELS, _LINE_PIXELS = 22, 6.2, 18
_SPARE_PIXELS = 12  # between the samples and the edge of a small map
_ABOVE = {-1: "top left", 0: "top center", 1: "top right"}


def _at(points: np.ndarray) -> Trace:
    columns = dict(zip("xyz", np.ascontiguousarray(points.T, dtype=np.float32), strict=False))
    return {"type": "scatter" if len(columns) == 2 else "scatter3d", **columns}


def markers(points: np.ndarray, name: str, marker: dict[str, Any], hover: Sequence[str] | None = None) -> Trace:
    """Return a trace of points. ``hover`` is already escaped."""
    trace = _at(points) | {"name": name, "mode": "markers", "showlegend": True, "hovertext": hover, "hoverinfo": "text"}
    if points.shape[1] == 2:
        return trace | {"marker": marker, "unselected": {"marker": {"opacity": 0.25}}}
    size, shape, opacity = marker.get("size", 6), marker.get("symbol", "circle"), marker.get("opacity", 1)
    if isinstance(shape, str) and shape in _GLYPHS:
        font = {"size": 1.3 * size, "color": marker["color"]}
        text = {"mode": "text", "text": [_GLYPHS[shape]] * len(points), "textposition": "middle center"}
        return trace | text | {"textfont": font, "name": f"{_GLYPHS[shape]} {name}"}
    if np.ndim(opacity):  # one opacity serves a whole trace, so size shows the focus
        size, opacity = size * (0.6 + 1.6 * opacity), 0.8
    plain = {"symbol": "circle"} if np.ndim(shape) else {}  # crosses are drawn far larger than dots
    return trace | {"marker": marker | plain | {"size": 0.6 * size, "opacity": opacity, "line": {"width": 0}}}


def key(name: str, dimensions: int, **style: Any) -> Trace:
    """Return an empty trace that only gives the legend a key, of this ``marker``, this ``line`` or both."""
    mode = "+".join(f"{part}s" for part in style)
    return _at(np.full((1, dimensions), np.nan)) | style | {"name": name, "mode": mode, "showlegend": True}


def handle(trace: Trace) -> Trace:
    """Return an invisible copy that gets the pointer: where marks overlap, Plotly prefers the smallest, latest one."""
    tint = trace["marker"]["color"] if "marker" in trace else trace["textfont"]["color"]
    shared = {name: trace[name] for name in ("type", *"xyz", "hovertext", "customdata", "legendgroup") if name in trace}
    copy = shared | {"name": "Handle", "mode": "markers", "hoverinfo": "text", "showlegend": False}
    if trace["type"] == "scatter3d":  # there the pointer finds only what is drawn
        return copy | {"marker": {"size": 12, "color": tint, "opacity": 0.01}}
    hidden = {"marker": {"opacity": 0}}
    return copy | {"marker": {"size": 6, "color": tint, "opacity": 0}, "selected": hidden, "unselected": hidden}


def segments(starts: np.ndarray, ends: np.ndarray, name: str, line: dict[str, Any]) -> Trace:
    """Return one trace of separate lines."""
    points = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, starts.shape[1])
    return _at(points) | {"name": name, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def labels(points: np.ndarray, names: Sequence[str], samples: np.ndarray, height: int) -> Trace:
    """Return a trace that names the points in turn, leaving out any name that would cover an earlier one.

    A name that would reach far beyond the ``samples``, where the figure ends, is set to the inner side of its point.
    """
    names, size = [words(name) for name in names], np.array([0.9, 0.75]) * height
    pixels = (points - samples.min(0))[:, :2] / (np.ptp(samples, axis=0)[:2] + 1e-9) * size
    widths = np.minimum([len(name) for name in names], _LETTERS) * _LETTER_PIXELS
    overhang = widths / 2 - _SPARE_PIXELS
    sides = np.select([pixels[:, 0] < overhang, size[0] - pixels[:, 0] < overhang], [1, -1])
    pixels[:, 0] += sides * widths / 2
    kept: list[int] = []
    for index in range(len(points)):
        across, up = np.abs(pixels[kept] - pixels[index]).T
        if not ((across < (widths[kept] + widths[index]) / 2) & (up < _LINE_PIXELS)).any():
            kept.append(index)
    trace = _at(points[kept]) | {"name": "Names", "mode": "text", "hoverinfo": "skip"}
    trace["textposition"] = [_ABOVE[side] for side in sides[kept]]
    trace |= {"text": [f"{theme.escape(names[index], _LETTERS)}<br> " for index in kept], "showlegend": False}
    flat = {
        "textfont": {"size": 13 if len(names) <= 24 else 11, "weight": 600, "color": theme.OUTLINE, "shadow": "auto"},
        "cliponaxis": False,
    }
    return trace | (flat if points.shape[1] == 2 else {})
