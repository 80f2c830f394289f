"""A figure leaves the app as a file, so it carries its own warning."""

from typing import Any

import plotly.graph_objects as go

from zslcore.experiments import Run
from zslcore.plots import theme


def footnote(*runs: Run) -> dict[str, Any]:
    """Return the layout for a line at a figure's foot, if any of these runs was reached by looking at test labels."""
    return warning(" ".join(sorted({run.record.caution for run in runs} - {""})))


def warning(text: str) -> dict[str, Any]:
    """Return the layout for a line of plain text at a figure's foot; none if the text is empty."""
    if not text:
        return {}
    place = {"x": 0.99, "xanchor": "right", "y": 0.01, "yref": "container", "yanchor": "bottom", "automargin": True}
    title = {"text": theme.escape(text), "font": {"size": 12, "color": theme.BAD, "weight": 400}}
    return {"title": title | place}


def marked(drawn: go.Figure, *runs: Run) -> go.Figure:
    """Return the figure with its ``footnote``."""
    return drawn.update_layout(footnote(*runs))
