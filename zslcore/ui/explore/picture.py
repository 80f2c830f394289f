"""The Explore page's main figure under its controls: the map, or the exact view of one class."""

from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from zslcore import plots
from zslcore.experiments import Run
from zslcore.plots import SampleMap, scatter
from zslcore.plots.dots import COLOURINGS, colourings
from zslcore.plots.plane import Plane
from zslcore.ui import baselines, figures, mapping, results, widgets
from zslcore.ui.explore import selection
from zslcore.ui.explore.view import View
from zslcore.ui.text import escape

_VIEWS = {"2": "2D", "3": "3D", "exact": "Exact"}
_FLAT_TOOLS, _SOLID_TOOLS = ("lasso2d", *figures.ZOOM), ("resetCameraLastSave3d", *figures.CAMERA)


def draw(view: View, matches: bool) -> tuple[SampleMap, str | None]:
    """Draw the controls and the figure, and return the map with the class in focus."""
    run = view.run
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="map-controls"):
        kind = mapping.kind(run)
        about = "Drag to turn a 3D map. **Exact** shows one class and its worst rival without distortion."
        shape = widgets.choice("dims", "View", _VIEWS, widget=st.segmented_control, format_func=_VIEWS.get, help=about)
        with st.container(horizontal=True, gap="xsmall", wrap=False, key="map-boxes"):
            about, exact = "What the samples' colours and shapes stand for.", shape == "exact"
            colour = widgets.choice(
                "colour", "Colour by", colourings(run), format_func=COLOURINGS.get, help=about, disabled=exact
            )
            classes = run.classes[run.n_seen :] + (run.classes[: run.n_seen] if run.generalized else ())
            about = "Bring one class forward. A click on its star, square or triangle does the same."
            unset = "The worst class" if exact else "All classes"
            focus = widgets.choice("focus", "Focus", classes, None, placeholder=unset, help=about)
    with st.container(key="map-progress"):
        chart = mapping.chart(run, kind, 3 if shape == "3" else 2)
    if exact and len(classes) > 1:
        focus = focus or _worst(run)
        _plane(run, focus)
    else:
        _map(view, chart, colour, focus, matches)
    return chart, focus


def _worst(run: Run) -> str:
    """Return the unseen class with the lowest accuracy or, without labels, with the fewest samples but some."""
    table = run.per_class().query("role == 'unseen'")
    table["predicted"] = table["predicted"].where(table["predicted"] > 0)
    return str(table.sort_values(["accuracy", "predicted"], kind="stable")["class"].iloc[0])


def _map(view: View, chart: SampleMap, colour: str, focus: str | None, matches: bool) -> None:
    run, history = view.run, view.scored.history if view.scored else None
    drawn = scatter.described(run, chart, colour, focus, view.baseline, matches, history, selection.current(run))
    caption = mapping.caption(run, chart)
    tools = _FLAT_TOOLS if chart.points.shape[1] == 2 else _SOLID_TOOLS
    take = partial(selection.take, run, chart.shown)
    figures.figure(drawn, "map", alt=caption, height="stretch", tools=tools, on_select=take)
    if len(chart.classes):
        caption += " Lines lead to the real centres."
    if view.baseline:
        caption += f" {baselines.explained(view.baseline)}"
    _foot(caption, drawn)


def _plane(run: Run, focus: str) -> None:
    plane = Plane.of(run, focus)
    caption = f"“{focus}” and its worst rival “{run.classes[plane.rival]}”, in the plane through the three centres."
    take = partial(selection.take, run, plane.shown)
    drawn = plots.class_plane(run, plane)
    figures.figure(drawn, "map", alt=caption, height="stretch", tools=_FLAT_TOOLS, on_select=take)
    sides = "This method's boundary is not straight." if plane.boundary is None else "Each sample is on its true side."
    _foot(f"{escape(caption)} {sides} A cross is a mistake.", drawn)


def _foot(caption: str, drawn: go.Figure | dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.caption(caption, wrap=True)
        results.figure_downloads(drawn, "map")
