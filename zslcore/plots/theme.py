"""The look that all figures share. Colours are mid-tones on a clear background, so they suit light and dark pages."""

import html
from typing import Any

import plotly.graph_objects as go

PALETTE = (
    "#4c78e0", "#ef8a2b", "#2fa866", "#e0504f", "#9a6be0", "#1fb0c4", "#e069b4", "#b5a216",
    "#a9714b", "#6fb1f2", "#7fbf3f", "#f2917f", "#16897f", "#c247d6", "#e3b23c", "#7d86b8",
)  # fmt: skip
#: The cue beside colour. Five shapes and sixteen colours make eighty pairs.
SYMBOLS = ("circle", "diamond", "cross", "x", "circle-open")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
ACCENT, GOOD, BAD, MUTED = "#666ee8", "#1f9e89", "#e5484d", "#8a8fa3"
GRID = "rgba(138,143,163,0.2)"
#: Nearly black. The app replaces this very value by its theme's ink, which is light on a dark page.
OUTLINE = "#000037"
#: A colour scale for heat maps, from nothing to much.
SCALE = ((0.0, "rgba(102,110,232,0.06)"), (1.0, ACCENT))


def colour(index: int) -> str:
    """Return the colour of the series at this position."""
    return PALETTE[index % len(PALETTE)]


def symbol(index: int) -> str:
    """Return the marker of the series at this position."""
    return SYMBOLS[index % len(SYMBOLS)]


def dash(index: int) -> str:
    """Return the line style of the series at this position."""
    return DASHES[index % len(DASHES)]


def curve(index: int, x: Any, y: Any, name: str) -> go.Scatter:
    """Return the series at this position as a line with marks."""
    line = {"color": colour(index), "dash": dash(index)}
    return go.Scatter(x=x, y=y, name=name, mode="lines+markers", line=line, marker_symbol=symbol(index))


def class_colour(index: int, n_seen: int) -> str:
    """Return the colour of a class, numbered as in ``Run.classes``. Seen classes, and -1 for no class, are grey."""
    return colour(index - n_seen) if index >= n_seen else MUTED


def class_symbol(index: int, n_seen: int) -> str:
    """Return the marker that goes with ``class_colour``."""
    if index >= n_seen:
        return symbol(index - n_seen)
    return "circle" if index >= 0 else "diamond-open"


def faded(hex_colour: str, opacity: float) -> str:
    """Return a colour made translucent."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape(text: object, most: int = 0) -> str:
    """Return text that Plotly shows as it is, not as HTML, LaTeX or a template, cut to ``most`` letters if given."""
    plain = str(text)
    plain = f"{plain[: most - 1]}…" if 0 < most < len(plain) else plain
    return html.escape(plain, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def layout(height: int) -> dict[str, Any]:
    """Return the layout of the shared look."""
    axis = {"gridcolor": GRID, "zerolinecolor": GRID, "automargin": True}
    return {
        "template": {},  # Plotly's default takes longer to copy than most figures take to build
        "height": height,
        "colorway": PALETTE,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 8, "t": 30, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": ACCENT},
        "hoverlabel": {"align": "left"},
        "xaxis": axis,
        "yaxis": axis,
    }


def figure(data: Any = None, height: int = 320, **more: Any) -> go.Figure:
    """Return a figure of these traces in the shared look. ``more`` is as for ``update_layout``."""
    return go.Figure(data, layout(height)).update_layout(**more)
