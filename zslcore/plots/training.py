"""Accuracy and losses during training. They are scored afterwards, and never steer it."""

import plotly.graph_objects as go

from zslcore.experiments import Run
from zslcore.plots import theme
from zslcore.plots.origin import marked

_SCORES = {"unseen_accuracy": "Unseen", "seen_accuracy": "Seen", "harmonic_mean": "H"}


def _curves(run: Run, columns: dict[str, str], height: int, **layout: object) -> go.Figure:
    history = run.history
    traces = [
        {
            "x": history["epoch"].to_numpy(),
            "y": history[column].to_numpy(),
            "name": theme.escape(name),
            "mode": "lines" if len(history) > 12 else "lines+markers",
            "line": {"color": theme.colour(place), "dash": theme.dash(place), "width": 2.2},
            "hovertemplate": "%{y:.3g}",
        }
        for place, (column, name) in enumerate(columns.items())
        if column in history
    ]
    drawn = theme.figure(traces, height, hovermode="x unified", showlegend=True, xaxis_title_standoff=4, **layout)
    return marked(drawn, run)


def accuracy_curve(run: Run, baseline: Run | None = None, height: int = 260) -> go.Figure:
    """Draw the accuracy at each snapshot, and the final unseen accuracy of ``baseline`` as a level line."""
    drawn = _curves(run, _SCORES, height, yaxis_title="Accuracy (%)", xaxis_title="Step")
    if baseline is not None and baseline.unseen_accuracy is not None:
        ends, line = run.history["epoch"].iloc[[0, -1]].tolist(), {"color": theme.MUTED, "dash": "dot", "width": 1.5}
        name = theme.escape(baseline.model.title)
        drawn.add_scatter(x=ends, y=[baseline.unseen_accuracy] * 2, name=name, mode="lines", line=line)
    return drawn


def loss_curve(run: Run, height: int = 260) -> go.Figure:
    """Draw the method's losses at each snapshot, on a logarithmic axis if they are positive and fall far."""
    names = [name for name in run.model.loss_names if name in run.history]
    values = run.history[names].stack().dropna()
    steep = len(values) > 0 and values.min() > 0 and values.max() > 20 * values.min()
    axis = {"title": "Loss"} | ({"type": "log", "dtick": 1, "exponentformat": "power"} if steep else {})
    return _curves(run, {name: name.capitalize() for name in names}, height, yaxis=axis, xaxis_title="Step")
