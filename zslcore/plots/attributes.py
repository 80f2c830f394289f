"""A dataset's class vectors as a picture."""

import numpy as np
import plotly.graph_objects as go

from zslcore.datasets import Dataset
from zslcore.plots import theme

_MOST = 400  # rows, and columns
_LABELS = 24


def attribute_matrix(dataset: Dataset, height: int = 520) -> go.Figure:
    """Draw the classes (rows, the unseen ones first and starred) against their attributes (columns)."""
    described = np.concatenate([np.flatnonzero(dataset.roles == role) for role in ("unseen", "seen")])
    rows, columns = described[:_MOST], dataset.attribute_names[:_MOST]
    names = [theme.escape(dataset.classes[row], 28) + (" ★" if dataset.roles[row] == "unseen" else "") for row in rows]
    titles = [theme.escape(name, 28) for name in columns]

    def distinct(labels: list[str]) -> list[str]:  # names that were cut short may coincide
        return [label + "\u200b" * labels[:place].count(label) for place, label in enumerate(labels)]

    heat = go.Heatmap(
        z=dataset.class_vectors[rows, : len(columns)],
        x=distinct(titles),
        y=distinct(names),
        colorscale=theme.SCALE,
        colorbar={"thickness": 10},
        hovertemplate="%{y}<br>%{x}: %{z:.3g}<extra></extra>",
    )
    cut = len(described) > _MOST or len(dataset.attribute_names) > _MOST
    axis = {"type": "category", "nticks": _LABELS, "showgrid": False, "tickfont": {"size": 11}}
    return theme.figure(
        [heat],
        height,
        margin_t=4,
        xaxis=axis | {"tickangle": -50, "title": f"The first {_MOST} classes and attributes" if cut else ""},
        yaxis=axis | {"autorange": "reversed", "nticks": height // 20},
    )
