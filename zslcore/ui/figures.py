"""Plotly figures on a page. ``figure.js`` draws them in the browser, with the library that Plotly's package holds."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

if TYPE_CHECKING:
    import plotly.graph_objects as go

#: The toolbars of a figure that holds still, and of one that can be dragged.
CAMERA, ZOOM = ("toImage",), ("pan2d", "zoom2d", "resetScale2d", "toImage")

_LIBRARY = f"plotly-{version('plotly')}.js"
_SCRIPT = files("zslcore.ui").joinpath("figure.js").read_text(encoding="utf-8")
_STYLE = """
.zsl-figure {position: absolute; inset: 0}
.zsl-figure:fullscreen {background: var(--paper)}
[data-testid="stElementContainer"]:has(.zsl-figure) {overflow: visible}
"""


class Point(NamedTuple):
    """A point that was clicked or circled: its trace's position, its own in the trace, and its ``customdata``."""

    trace: int
    number: int
    data: Any


def _library(_: Request) -> FileResponse:
    path = files("plotly").joinpath("package_data", "plotly.min.js")
    return FileResponse(str(path), headers={"Cache-Control": "max-age=31536000, immutable"})


ROUTES = (Route(f"/{_LIBRARY}", _library),)


def _plain(array: Any) -> Any:
    """Return a NumPy value as JSON can hold it. Fractions go as bytes, which is quick and lets NaN through."""
    if array.ndim == 1 and array.dtype.kind == "f":
        return {"dtype": "f4", "bdata": b64encode(array.astype("<f4").tobytes()).decode()}
    return array.tolist()


def figure(
    drawn: "go.Figure | Mapping[str, Any]",
    key: str,
    *,
    alt: str = "",
    height: int | Literal["stretch"] | None = None,
    tools: Sequence[str] | None = None,
    on_select: Callable[[list[Point]], object] | None = None,
) -> None:
    """Show a figure of ``zslcore.plots``, or its plain data, in the page's theme.

    Parameters
    ----------
    alt
        What the figure shows, for a screen reader.
    height
        By default the figure's own.
    tools
        Plotly's names of the toolbar's buttons. By default, a figure that can be dragged can also be zoomed.
    on_select
        Runs as a callback with the point that was clicked, or those that were circled.
    """
    if isinstance(drawn, Mapping):
        text, layout = json.dumps(drawn, default=_plain), drawn["layout"]
    else:
        text, layout = drawn.to_json(validate=False), drawn.layout.to_plotly_json()
    config = {"displaylogo": False, "toImageButtonOptions": {"format": "svg", "filename": key}}
    if tools is None:
        tools = CAMERA if layout.get("dragmode") is False else ZOOM
    else:
        config["displayModeBar"] = True

    def selected() -> None:
        if on_select and (points := st.session_state[key].get("points")):
            on_select([Point(*point) for point in points])

    data = {"figure": text, "config": config, "tools": tools, "alt": alt, "clickable": bool(on_select)}
    component = st.components.v2.component("figure", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    component(key=key, data=data | {"library": _LIBRARY}, height=height or layout["height"], on_points_change=selected)
