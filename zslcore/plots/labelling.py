"""The figures of labelling: the answers on a map that holds still, and accuracy against the labels spent."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme
from zslcore.plots.marks import labels, markers
from zslcore.plots.origin import marked
from zslcore.plots.placing import heart

if TYPE_CHECKING:
    import pandas as pd


def answers_map(
    run: Run, rows: np.ndarray, points: np.ndarray, given: Mapping[int, str], ringed: np.ndarray, height: int = 480
) -> go.Figure:
    """Draw the dataset's ``rows`` at ``points``, in the colours of the run's answers or of the ``given`` labels.

    Labelled samples have left the run's pool, so the points come from the map of a run without labels. The first
    trace holds them all, in order. The rows in ``ringed`` get a ring.
    """
    numbers = {name: number for number, name in enumerate(run.classes)}
    answer = dict(zip(run.rows.tolist(), run.predicted.tolist(), strict=True))
    answer |= {row: numbers.get(name, -1) for row, name in given.items()}
    classes = np.array([answer.get(row, -1) for row in rows.tolist()])
    labelled, titles = np.isin(rows, list(given)), np.array([*map(theme.escape, run.classes), NONE_OF_THESE])
    tints = np.array([theme.class_colour(number, run.n_seen) for number in range(-1, len(run.classes))])[classes + 1]
    shapes = np.array([theme.class_symbol(number, run.n_seen) for number in range(-1, len(run.classes))])[classes + 1]

    scale = [
        (step / len(run.classes), theme.class_colour(step - 1, run.n_seen)) for step in range(len(run.classes) + 1)
    ]
    dots = {"color": classes, "colorscale": scale, "cmin": -1, "cmax": len(run.classes) - 1, "symbol": shapes}
    dots |= {"size": 5 if len(rows) > 600 else 8, "opacity": 0.6}
    squares = {"color": tints[labelled], "symbol": "square", "size": 9, "line": {"color": theme.OUTLINE, "width": 1}}
    rings = {"color": theme.BAD, "symbol": "circle-open", "size": 15, "line": {"width": 2}}
    traces = [
        markers(points, "Samples", dots, titles[classes].tolist()) | {"showlegend": False},
        markers(points[labelled], "Labelled", squares) | {"hoverinfo": "skip"},
        markers(points[np.isin(rows, ringed)], "In question", rings) | {"hoverinfo": "skip"},
    ]
    if len(present := np.unique(classes[classes >= run.n_seen])):
        places = np.array([heart(points[classes == number]) for number in present])
        traces.append(labels(places, [run.classes[number] for number in present], points, height))
    hidden, margin = {"visible": False}, {"l": 0, "r": 0, "b": 0}
    drawn = theme.figure(traces, height, xaxis=hidden, yaxis=hidden, margin=margin, dragmode="lasso", showlegend=True)
    return marked(drawn.update_layout(hovermode="closest", uirevision="answers"), run)


def labelling_curves(table: "pd.DataFrame", height: int = 360) -> go.Figure:
    """Draw the table that ``simulate_labelling`` returns."""
    traces = [
        theme.curve(number, table["labels"], table[column], title)
        for number, (column, title) in enumerate((("chosen", "Chosen samples"), ("random", "Random samples")))
    ]
    axes = {"xaxis": {"title": "Labels spent"}, "yaxis": {"title": "Unseen accuracy on the samples left, %"}}
    return theme.figure(traces, height, dragmode=False, **axes)
