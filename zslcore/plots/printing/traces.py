"""Drawing Plotly's traces. Each function returns what stands for its trace in the legend."""

import re
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from zslcore.errors import ZslError
from zslcore.plots.printing import styles
from zslcore.plots.printing.styles import POINTS_A_PIXEL

_KEY_POINTS = 4.5  # the size of a mark in the legend
_HATCHES = {"/": "////", "\\": "\\\\\\\\", ".": "....", "x": "xxxx", "+": "++++", "-": "----", "|": "||||"}


def draw(axes: Any, trace: Any, fallback: str) -> Any:
    """Draw a trace, in the ``fallback`` colour if it has none of its own."""
    if trace.type in ("scatter", "scattergl", "scatter3d"):
        return _scatter(axes, trace, fallback)
    if trace.type == "bar":
        return _bars(axes, trace, fallback)
    if trace.type == "heatmap":
        return _heat_map(axes, trace)
    raise ZslError(f"A figure with a {trace.type} trace cannot be saved for print; use its own write_html.")


def _places(values: Any) -> np.ndarray:
    """Return coordinates as numbers, with NaN for gaps, or else as the names of categories."""
    if any(isinstance(value, str) for value in values):
        return np.array([styles.text(value) for value in values])
    return np.array(values, dtype=float)


def _scatter(axes: Any, trace: Any, fallback: str) -> Line2D | None:
    if trace.x is None or not len(trace.x):
        return None
    places = [_places(trace[name]) for name in "xyz" if name in trace]
    mode = trace.mode or "lines+markers"
    style = styles.line(trace.line, trace.marker.color if isinstance(trace.marker.color, str) else fallback)
    key = Line2D([], [], linestyle="none")
    if "fill" in trace and trace.fill == "toself":
        axes.fill(*places, color=styles.colour(trace.fillcolor or fallback), linewidth=0)
    if "lines" in mode:
        axes.plot(*places, **style, alpha=trace.opacity, zorder=2)
        key.set(**style)
    for axis in "xy":
        if (bars := trace[f"error_{axis}"]).array is not None:
            spread = [_places(bars.array if bars.arrayminus is None else bars.arrayminus), _places(bars.array)]
            look = {"ecolor": style["color"], "elinewidth": 0.5, "capsize": 1.2, "capthick": 0.5}
            axes.errorbar(*places, **{f"{axis}err": spread}, fmt="none", **look)
    if "markers" in mode:
        key.set(**_marks(axes, trace, places, trace.line.color or fallback))
    if "text" in mode and trace.text is not None:
        _labels(axes, trace, places)
    return None if mode == "text" else key


def _colours(marker: Any, count: int, fallback: str) -> np.ndarray:
    """(count, 4) The colour of each point or bar."""
    given = np.broadcast_to(fallback if marker.color is None else marker.color, count)
    if isinstance(given[0], str):
        return np.array([styles.colour(name) for name in given])
    return styles.colour_map(marker.colorscale)(Normalize(marker.cmin, marker.cmax)(given.astype(float)))


def _marks(axes: Any, trace: Any, places: list[np.ndarray], fallback: str) -> dict[str, Any]:
    """Draw a trace's marks, and return the look of its key."""
    marker, count = trace.marker, len(places[0])
    colours = _colours(marker, count, fallback)
    for opacity in (marker.opacity, trace.opacity):
        colours[:, 3] *= 1 if opacity is None else np.asarray(opacity)
    points = POINTS_A_PIXEL * np.broadcast_to(6 if marker.size is None else marker.size, count)
    symbols = np.broadcast_to("circle" if marker.symbol is None else marker.symbol, count)
    outline = POINTS_A_PIXEL * (0 if marker.line.width is None else np.max(marker.line.width))
    for symbol in np.unique(symbols):
        rows = (symbols == symbol) & (colours[:, 3] > 0)
        shape, hollow = styles.mark(symbol)
        if hollow:
            look = {"facecolors": "none", "edgecolors": colours[rows], "linewidths": max(outline, 0.5)}
        else:
            look = {"facecolors": colours[rows], "edgecolors": colours[rows] * (0, 0, 0, 1), "linewidths": outline}
        area = (points[rows] * {"*": 1.3, "D": 0.85}.get(shape, 1)) ** 2  # so that all shapes look equally large
        axes.scatter(*(along[rows] for along in places), s=area, marker=shape, zorder=2, **look)
    shape, hollow = styles.mark(symbols[0])
    tint = colours[0, :3] if (colours[:, :3] == colours[0, :3]).all() else "0.45"
    size = _KEY_POINTS * {"*": 1.6, "D": 0.85}.get(shape, 1)
    face, edge_width = ("none", 0.7) if hollow else (tint, 0.0)
    return {"marker": shape, "markersize": size, "mfc": face, "mec": tint, "mew": edge_width}


def _labels(axes: Any, trace: Any, places: list[np.ndarray]) -> None:
    """Write a text at each point. On a flat figure, one that would cover another is left out once sizes are known."""
    count = len(places[0])
    positions = np.broadcast_to(trace.textposition or "middle center", count)
    tints = np.broadcast_to("black" if trace.textfont.color is None else trace.textfont.color, count)
    halo = [patheffects.withStroke(linewidth=1.2, foreground="white"), patheffects.Normal()]
    for *place, text, position, tint in zip(*places, np.broadcast_to(trace.text, count), positions, tints, strict=True):
        look: dict[str, Any] = {
            "fontsize": styles.FONT_POINTS - 1,
            "color": styles.colour(tint),
            "path_effects": halo,
            "zorder": 4,
        }
        if len(place) == 3:
            size = max(POINTS_A_PIXEL * np.max(trace.textfont.size or 0), look.pop("fontsize"))  # ★ is a mark there
            axes.text(*place, styles.text(text), ha="center", va="center", size=size, **look)
            continue
        vertical, horizontal = position.split()
        va, up = {"top": ("bottom", 4), "middle": ("center", 0), "bottom": ("top", -4)}[vertical]
        ha, across = {"left": ("right", -4), "center": ("center", 0), "right": ("left", 4)}[horizontal]
        label = axes.annotate(styles.text(text), place, (across, up), textcoords="offset points", ha=ha, va=va, **look)
        label.set_gid("label")


def _filled(template: str, value: float) -> str:
    """Fill in a template such as ``%{z:.0f}%``."""
    return re.sub(r"%\{\w+:?([^}]*)\}", lambda found: format(value, found[1] or "g"), template)


def _bars(axes: Any, trace: Any, fallback: str) -> Patch | None:
    lying = trace.orientation == "h"
    places, lengths = (_places(values) for values in ((trace.y, trace.x) if lying else (trace.x, trace.y)))
    if not len(places):
        return None
    gap = np.diff(np.unique(places)).min() if places.dtype.kind == "f" and len(np.unique(places)) > 1 else 1
    colours = _colours(trace.marker, len(places), fallback)
    look: dict[str, Any] = {"hatch": _HATCHES.get(trace.marker.pattern.shape), "edgecolor": "black", "linewidth": 0}
    base = 0 if trace.base is None else trace.base
    bars = (axes.barh if lying else axes.bar)(places, lengths, trace.width or 0.8 * gap, base, color=colours, **look)
    if trace.texttemplate:
        axes.bar_label(bars, [_filled(trace.texttemplate, length) for length in lengths], padding=2)
    return Patch(facecolor=colours[0], **look)


def _heat_map(axes: Any, trace: Any) -> None:
    values = np.array(trace.z, dtype=float)
    centres = []
    for axis, given, count in ((axes.xaxis, trace.x, values.shape[1]), (axes.yaxis, trace.y, len(values))):
        if given is not None and isinstance(given[0], str):
            axis.set_ticks(range(count), _places(given))
            given = None
        centres.append(np.arange(count) if given is None else _places(given))
    shades, scale = styles.colour_map(trace.colorscale), Normalize(trace.zmin, trace.zmax)
    cells = axes.pcolormesh(*centres, values, cmap=shades, norm=scale, shading="nearest", rasterized=values.size > 2500)
    if trace.showscale is not False:
        axes.figure.colorbar(cells, aspect=40)
    if not trace.texttemplate:
        return
    for row, column in np.argwhere(np.isfinite(values)):
        dark = np.mean(shades(scale(values[row, column]))[:3]) < 0.6
        text = _filled(trace.texttemplate, values[row, column])
        axes.text(centres[0][column], centres[1][row], text, ha="center", va="center", c="w" if dark else "k", size=6)
