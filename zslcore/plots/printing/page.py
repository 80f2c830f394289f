"""Drawing a Plotly figure's layout: its panels, axes, notes and legend."""

import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator
from matplotlib.transforms import Bbox, blended_transform_factory

from zslcore.plots import theme
from zslcore.plots.printing import styles, traces

_SCREEN_WIDTH = 600  # a figure keeps the shape that it has on a screen at this many pixels
_LETTERS_AN_INCH = 17

#: Matplotlib's axes for each pair of Plotly's, such as ``("x2", "y")``.
Panels = dict[tuple[str, str], Any]


def redraw(figure: go.Figure, width: float, height: float | None) -> Figure:
    """Return a Matplotlib figure of this size in inches that shows the same."""
    layout = figure.layout
    usual = max((layout.height or 400) / _SCREEN_WIDTH, 0.45) * min(width, 3.6)
    page = Figure((width, height or usual), layout="constrained")
    FigureCanvasAgg(page)
    page.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0.04)  # type: ignore[union-attr, call-arg]
    shown = [trace for trace in figure.data if trace.visible in (None, True)]
    panels = _panels(page, layout, shown)
    keys = []
    for number, trace in enumerate(shown):
        key = traces.draw(panels[_pair(trace)], trace, theme.colour(number))
        if key is not None and trace.name and trace.showlegend is not False:
            keys.append((trace.legendrank or 1000, styles.text(trace.name), key))
    for (x, y), axes in panels.items():
        if axes.name == "3d":
            axes.set(xticklabels=[], yticklabels=[], zticklabels=[])
            continue
        _axis(axes, "x", _settings(layout, x))
        _axis(axes, "y", _settings(layout, y))
        if _settings(layout, y).scaleanchor:
            axes.set_aspect("equal")
    _merge_titles(page, panels)
    for shape in layout.shapes:
        _line(panels, shape)
    for note in layout.annotations:
        _note(panels, layout, note)
    if layout.title.text:
        write = page.supxlabel if layout.title.yanchor == "bottom" else page.suptitle
        write(styles.text(layout.title.text), size=styles.FONT_POINTS, wrap=True)
    if keys and (layout.showlegend or (layout.showlegend is None and len(keys) > 1)):
        added = _legend(page, sorted(keys, key=lambda key: key[0]), styles.text(layout.legend.title.text))
        page.set_figheight(height or usual + added)
    _make_room(page)
    return page


def _pair(trace: Any) -> tuple[str, str]:
    return (trace.xaxis or "x", trace.yaxis or "y") if "xaxis" in trace else ("x", "y")


def _settings(layout: go.Layout, axis: str) -> Any:
    """Return the layout's entry for an axis such as ``x2``."""
    name = f"{axis[0]}axis{axis[1:]}"
    return layout[name] if name in layout else layout[f"{axis[0]}axis"]


def _domain(layout: go.Layout, axis: str) -> tuple[float, float]:
    return _settings(layout, axis).domain or (0, 1)


def _panels(page: Figure, layout: go.Layout, shown: list[Any]) -> Panels:
    """Arrange the pairs of axes in a grid, as their domains lie."""
    if any(trace.type == "scatter3d" for trace in shown):
        return {("x", "y"): page.add_subplot(projection="3d", computed_zorder=False)}
    pairs = sorted(set(map(_pair, shown))) or [("x", "y")]
    columns = sorted({_domain(layout, x) for x, _ in pairs})
    rows = sorted({_domain(layout, y) for _, y in pairs}, reverse=True)
    grid = page.add_gridspec(len(rows), len(columns))
    panels: Panels = {}
    first_with: dict[str, Any] = {}
    for x, y in pairs:
        if under := _settings(layout, y).overlaying:
            panels[x, y] = first_with[under].twinx()
            continue
        place = grid[rows.index(_domain(layout, y)), columns.index(_domain(layout, x))]
        panels[x, y] = page.add_subplot(place, sharey=first_with.get(y))
        if first_with.setdefault(y, panels[x, y]) is not panels[x, y]:
            panels[x, y].tick_params(labelleft=False)
            panels[x, y].yaxis.label.set_visible(False)
    return panels


def _axis(axes: Any, name: str, given: Any) -> None:
    axis = axes.xaxis if name == "x" else axes.yaxis
    if given.type == "log":
        axes.set(**{f"{name}scale": "log"})
        axis.set(major_formatter=lambda value, _: f"{value:g}", minor_formatter=LogFormatter())
    elif given.tickvals is not None:
        labels = given.tickvals if given.ticktext is None else given.ticktext
        axis.set_ticks(given.tickvals, [styles.text(str(label)) for label in labels])
    elif axis.isDefault_majloc and axis.units is None:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if given.range is not None:
        axes.set(**{f"{name}lim": np.power(10.0, given.range) if given.type == "log" else given.range})
    if given.autorange == "reversed":
        axis.set_inverted(True)
    axis.set_label_text(styles.text(given.title.text))
    axis.grid(given.showgrid is not False)
    if given.showticklabels is False:
        axis.set_ticks([])
    if given.visible is False:
        axis.set_visible(False)
        axes.spines["bottom" if name == "x" else "left"].set_visible(False)


def _merge_titles(page: Figure, panels: Panels) -> None:
    """Write an x title that all panels share only once."""
    titles = {axes.get_xlabel() for axes in panels.values()}
    if len(panels) > 1 and len(titles) == 1 and "" not in titles:
        page.supxlabel(titles.pop(), size=styles.FONT_POINTS)
        for axes in panels.values():
            axes.set_xlabel("")


def _coordinates(panels: Panels, item: Any) -> tuple[Any, Any]:
    """Return the panel of a shape or a note, and the transform of its coordinates."""
    x, y = item.xref or "x", item.yref or "y"
    axes = panels.get((x.split()[0], y.split()[0])) or next(iter(panels.values()))
    across, up = (axes.transAxes if ref.endswith(("paper", "domain")) else axes.transData for ref in (x, y))
    return axes, blended_transform_factory(across, up)


def _line(panels: Panels, shape: Any) -> None:
    if shape.type == "line":
        axes, transform = _coordinates(panels, shape)
        ends = (shape.x0, shape.x1), (shape.y0, shape.y1)
        axes.plot(*ends, transform=transform, scalex=False, scaley=False, **styles.line(shape.line, "black"))


def _note(panels: Panels, layout: go.Layout, note: Any) -> None:
    """Write a note. One that stands on top of a panel becomes its title."""
    text = styles.text(note.text)
    if note.xref == note.yref == "paper" and note.yanchor == "bottom":
        for (x, y), axes in panels.items():
            (left, right), top = _domain(layout, x), _domain(layout, y)[1]
            if left <= note.x < right and np.isclose(note.y, top):
                axes.set_title(text, loc="left")
                return
    axes, transform = _coordinates(panels, note)
    shift = [styles.POINTS_A_PIXEL * (pixels or 0) for pixels in (note.xshift, note.yshift)]
    ha = note.xanchor if note.xanchor in ("left", "right") else "center"
    va = note.yanchor if note.yanchor in ("top", "bottom") else "center"
    axes.annotate(text, (note.x, note.y), shift, xycoords=transform, textcoords="offset points", ha=ha, va=va)


def _legend(page: Figure, keys: list[tuple[int, str, Any]], title: str) -> float:
    """Put the legend above the panels in as many columns as fit, and return its height in inches."""
    _, names, handles = zip(*keys, strict=True)
    for columns in range(min(len(keys), 6), 0, -1):
        legend = page.legend(handles, names, loc="outside upper center", ncols=columns, title=title or None)
        box = legend.get_window_extent()
        if box.width <= page.bbox.width or columns == 1:
            break
        legend.remove()
    return box.height / page.dpi


def _make_room(page: Figure) -> None:
    """Wrap titles, turn or thin the names along axes, and drop points' labels, where they would run together."""
    page.draw_without_rendering()
    for axes in page.axes:
        if axes.name == "3d":
            continue
        letters = int(_LETTERS_AN_INCH * axes.get_position().width * page.get_figwidth())
        axes.set_title(textwrap.fill(axes.get_title("left"), max(letters, 10)), loc="left")
        if _hidden_by_others(axes.get_xticklabels()):
            axes.tick_params("x", labelrotation=90)
    page.draw_without_rendering()
    for axes in page.axes:
        if axes.name == "3d":
            continue
        labels = [text for text in axes.texts if text.get_gid() == "label"]
        for group in (axes.get_xticklabels(), axes.get_yticklabels(), labels):
            for text in _hidden_by_others(group):
                text.set_visible(False)


def _hidden_by_others(texts: list[Any]) -> list[Any]:
    """Return the texts that would touch an earlier one that stays."""
    taken: list[Bbox] = []
    hidden = []
    for text in texts:
        box = text.get_window_extent()
        if box.count_overlaps(taken):
            hidden.append(text)
        else:
            taken.append(box.expanded(1.05, 0.85))
    return hidden
