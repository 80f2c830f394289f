"""The map figure: samples, real, cluster and synthetic centres, and the lines between them."""

from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.plots import replay, theme
from zslcore.plots.centres import Centres, Matching, centre_title
from zslcore.plots.dots import FAINT, colourings, dots
from zslcore.plots.maps import SampleMap, sample_map
from zslcore.plots.marks import Trace, handle, key, labels, markers, segments
from zslcore.plots.origin import footnote

if TYPE_CHECKING:
    import pandas as pd

_MANY = 24  # beyond this many unseen classes, centres are drawn smaller
_TOOLBAR_PIXELS = 26
_FRAME = 0.06  # the share of the samples' extent that is left free around them


def map(
    run: Run,
    kind: str | SampleMap = "pca",
    *,
    dimensions: int = 2,
    colour: str | None = None,
    focus: str | None = None,
    baseline: Run | None = None,
    matches: bool = False,
    play: bool = False,
    height: int = 560,
) -> go.Figure:
    """Draw the pool with real centres as stars, cluster centres as triangles and synthetic centres as squares.

    Parameters
    ----------
    kind, dimensions
        ``pca``, ``tsne`` or ``umap`` in 2 or 3 dimensions; or a map from ``sample_map``.
    colour
        One of ``colourings(run)``.
    focus
        The name of a class to bring forward.
    baseline
        Another run on the same pool, usually ``zslcore.baseline(run)``, whose centres are drawn faintly.
    matches
        Join each synthetic centre to the clusters that it is coupled with; wrong matches are red and dashed.
    play
        Add a slider and a button that replay the training.

    The first trace holds the samples, in the order of the map's ``shown``. Centres carry their class's number as
    ``customdata``.

    Examples
    --------
    >>> import zslcore
    >>> figure = zslcore.plots.map(zslcore.run("playground", "wdvsc"))
    >>> [trace.name for trace in figure.data if trace.showlegend]
    ['Real centre', 'Cluster centre', 'Shift', 'Synthetic centre']
    """
    chart = kind if isinstance(kind, SampleMap) else sample_map(run, kind, dimensions)
    history = run.history if play else None
    return go.Figure(described(run, chart, colour, focus, baseline, matches, history, height=height))


def described(
    run: Run,
    chart: SampleMap,
    colour: str | None = None,
    focus: str | None = None,
    baseline: Run | None = None,
    matches: bool = False,
    history: "pd.DataFrame | None" = None,
    selected: np.ndarray | None = None,
    height: int = 560,
) -> dict[str, Any]:
    """Return ``map``'s figure as plain data, which the app draws without waiting for Plotly to check it.

    With the run's ``history`` the training can be replayed. ``selected`` are positions in the pool to point out.
    """
    colour = colour or colourings(run)[0]
    if colour not in colourings(run):
        raise ZslError(f"This run can be coloured by {', '.join(colourings(run))}, not by {colour!r}.")
    if focus is not None and focus not in run.classes:
        raise ZslError(f"This run has no class {focus!r}.")
    chosen = None if focus is None else run.classes.index(focus)
    chart = chart.for_run(run)
    centres, matching = Centres.of(run, chart), Matching.of(run)
    in_focus = np.full(len(centres.classes), True) if chosen is None else centres.classes == chosen
    lines = centres.known & in_focus

    before = [] if baseline is None else _before(baseline, chart, centres, in_focus, chosen)
    stars = _stars(run, centres, chosen)
    triangles = [] if matching is None else [_triangles(run, chart, matching, chosen)]
    squares = _squares(run, centres, chosen)
    shift = segments(centres.synthetic[lines], centres.real[lines], "Shift", {"color": theme.MUTED, "width": 1.8})
    shift |= {"showlegend": bool(lines.any()), "legendrank": 1001}
    traces = [*dots(run, chart, colour, chosen, selected), *before, *stars, *triangles]
    if matches and matching is not None:
        traces += _matches(run, chart, centres, matching, in_focus)
    moving = [len(traces), len(traces) + 1]
    traces += [shift, squares]
    # Of marks that lie on each other, the last handle gets the click.
    traces += [handle(trace) for trace in (*before, *triangles, squares) if "customdata" in trace]
    moving.append(len(traces) - 1)
    traces += [*(handle(trace) for trace in stars), _names(run, chart, centres, chosen, height)]

    replayed = run.model.snapshots_ is not None and len(run.model.snapshots_) > 1
    layout = _layout(chart, height, replayed and history is not None)
    layout |= footnote(run)
    if history is None or not replayed:
        return {"data": traces, "layout": layout}
    frames = replay.frames(run, chart, centres, lines, moving, squares["hovertext"])
    layout |= replay.controls(history, flat=chart.points.shape[1] == 2)
    return {"data": traces, "layout": layout, "frames": frames}


def _layout(chart: SampleMap, height: int, replayed: bool) -> dict[str, Any]:
    layout = theme.layout(height)
    layout["margin"] |= {"l": 0, "r": _TOOLBAR_PIXELS, "b": replay.PIXELS if replayed else 0}
    layout["modebar"] |= {"orientation": "v"}
    low, high = chart.points.min(0), chart.points.max(0)
    # The visitor's zoom lasts for as long as the samples lie in the same places.
    layout |= {"hovermode": "closest", "uirevision": f"{chart.kind} {low} {high}"}
    if chart.points.shape[1] == 3:
        blank = {"title": {"text": ""}, "showticklabels": False, "showbackground": False, "zeroline": False}
        axes = {f"{axis}axis": blank | {"gridcolor": theme.GRID, "showspikes": False} for axis in "xyz"}
        return layout | {"scene": axes | {"camera": {"eye": {"x": 0.85, "y": 0.85, "z": 0.5}}}}
    # The samples alone set the frame, so that it holds still; only a centre beyond it widens it.
    free = _FRAME * (high - low) + 1e-6
    for axis, ends in zip(("xaxis", "yaxis"), np.stack([low - free, high + free], axis=1).tolist(), strict=True):
        layout[axis] = {"visible": False, "autorange": True, "autorangeoptions": {"include": ends}}
    return layout | {"dragmode": "pan"}


def _style(run: Run, shape: str, size: float, chosen: int | None, classes: np.ndarray) -> dict[str, Any]:
    return {
        "symbol": shape,
        "size": size * (0.66 if len(run.classes) - run.n_seen > _MANY else 1),
        "color": [theme.class_colour(c, run.n_seen) for c in classes],
        "line": {"color": theme.OUTLINE, "width": 1.2},
        "opacity": 1 if chosen is None else np.where(classes == chosen, 1, 2 * FAINT),
    }


def _before(baseline: Run, chart: SampleMap, after: Centres, lines: np.ndarray, chosen: int | None) -> list[Trace]:
    """Return the baseline's centres and their key. A dotted line leads to the real centre, or else to the run's."""
    ends = np.where(after.known[:, None], after.real, after.synthetic)
    centres, title = Centres.of(baseline, chart), theme.escape(baseline.model.title)
    style = _style(baseline, "square-open", 9, chosen, centres.classes) | {"line": {"width": 1.5}}
    dotted = {"color": theme.faded(theme.MUTED, 0.8), "width": 1.2, "dash": "dot"}
    look = {"marker": {"symbol": "square-open", "color": theme.MUTED, "size": 9}, "line": dotted}
    squares = markers(centres.synthetic, title, style, centres.hover(baseline, title))
    traces = [
        segments(centres.synthetic[lines], ends[lines], f"{title} shift", dotted),
        squares | {"opacity": 0.75, "customdata": centres.classes, "showlegend": False},
        key(centre_title(baseline, before=True), chart.points.shape[1], **look) | {"legendrank": 1002},
    ]
    return [trace | {"legendgroup": "before"} for trace in traces]


def _stars(run: Run, centres: Centres, chosen: int | None) -> list[Trace]:
    """Return the real centres, if there are any. A star can hide its class's square, so it tells the result too."""
    classes = centres.classes[centres.known]
    if not len(classes):
        return []
    accuracy = run.per_class()["accuracy"]
    hover = [
        f"<b>{theme.escape(run.classes[c])}</b><br>real centre<br>final accuracy {accuracy[c]:.0f}%, shift {shift:.2f}"
        for c, shift in zip(classes, centres.shift[centres.known], strict=True)
    ]
    stars = markers(centres.real[centres.known], "Real centre", _style(run, "star", 24, chosen, classes), hover)
    return [stars | {"customdata": classes}]


def _triangles(run: Run, chart: SampleMap, matching: Matching, chosen: int | None) -> Trace:
    style = _style(run, "triangle-up", 17, chosen, matching.owner)
    return markers(matching.places(chart), "Cluster centre", style, matching.hover(run)) | {
        "customdata": matching.owner
    }


def _squares(run: Run, centres: Centres, chosen: int | None) -> Trace:
    style, hover = _style(run, "square", 8, chosen, centres.classes), centres.hover(run, theme.escape(run.model.title))
    return markers(centres.synthetic, centre_title(run), style, hover) | {"customdata": centres.classes}


def _matches(run: Run, chart: SampleMap, centres: Centres, matching: Matching, in_focus: np.ndarray) -> list[Trace]:
    clusters, wrong, traces = matching.places(chart), matching.wrong(run.n_seen), []
    for name, marked, tint, dash in (("Match", ~wrong, theme.GOOD, "solid"), ("Wrong match", wrong, theme.BAD, "dash")):
        u, k = np.nonzero(matching.coupled & marked & in_focus[:, None])
        line = {"color": tint, "width": 2.5, "dash": dash}
        traces.append(segments(centres.synthetic[u], clusters[k], name, line) | {"showlegend": True})
    return traces


def _names(run: Run, chart: SampleMap, centres: Centres, chosen: int | None, height: int) -> Trace:
    """Name as many classes as there is room for: the one in focus first, then those with the most shift."""
    order = np.lexsort([-np.nan_to_num(centres.shift), centres.classes != chosen])
    places = np.where(centres.known[:, None], centres.real, centres.synthetic)[order]
    return labels(places, [run.classes[c] for c in centres.classes[order]], chart.points, height)
