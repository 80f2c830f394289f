"""A figure leaves the app as a file, so it carries its own warning."""

import plotly.graph_objects as go

from zslcore.experiments import Run
from zslcore.plots import theme


def marked(drawn: go.Figure, *runs: Run) -> go.Figure:
    """Return the figure, with a line at its foot if any of these runs was reached by looking at test labels."""
    if cautions := sorted({run.record.caution for run in runs} - {""}):
        place = {"x": 0.99, "xanchor": "right", "y": 0.01, "yref": "container", "yanchor": "bottom"}
        title = {"text": ". ".join(cautions), "font": {"size": 12, "color": theme.BAD, "weight": 400}}
        drawn.update_layout(title=title | place, margin={"b": (drawn.layout.margin.b or 0) + 18})
    return drawn
