"""The figures of a diagnosis."""

from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from zslcore.datasets.names import words
from zslcore.diagnosis import Diagnosis
from zslcore.diagnosis.steps import STEPS, shares
from zslcore.errors import ZslError
from zslcore.plots import theme
from zslcore.plots.origin import marked
from zslcore.plots.sweeps import HEAT

if TYPE_CHECKING:
    import pandas as pd

#: What classes can be ranked by: a column of ``Diagnosis.classes``, and its axis title.
RANKINGS = {"accuracy": "Accuracy, %", "shift": "Shift", "pull": "Fair shares"}
_CAUSES = {
    step: (theme.colour(tint), pattern)
    for step, tint, pattern in zip(STEPS, (0, 1, 4, 7, 7, 6, 6), ("", "/", ".", "\\", "\\", "x", "x"), strict=True)
}
_OTHER_ANSWERS = 10  # columns of the confusion matrix for classes that have no row
_FEW = 24  # beyond this many classes, names are set small


def _named_axis(names: Any, letters: int = 20) -> dict[str, Any]:
    """Return an axis that names every position. Positions are numbers, so names that are cut alike stay apart."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [theme.escape(words(name), letters) for name in names],
        "tickfont": {"size": 12 if len(names) <= _FEW else 10},
        "showgrid": False,
        "zeroline": False,
        "range": [-0.6, len(names) - 0.4],
    }


def _fill(cause: str) -> dict[str, Any]:
    tint, pattern = _CAUSES.get(cause, (theme.GOOD, ""))
    return {"color": tint, "pattern": {"shape": pattern, "fillmode": "overlay", "size": 6, "fgopacity": 0.25}}


def lost_accuracy(diagnosis: Diagnosis, name: str | None = None, height: int = 190) -> go.Figure:
    """Draw the signed steps from 100 down to the unseen accuracy, or to one class's, as a waterfall."""
    table = diagnosis.steps(name)
    left = float(table["accuracy"].iloc[-1])
    bars = [
        {"x": [lost], "base": [level], "marker": _fill(step), "hovertext": f"With {end}: {level:.1f}"}
        for step, end, lost, level in table.itertuples(index=False)
    ]
    bars.append({"x": [left], "marker": {"color": theme.faded(theme.MUTED, 0.45)}, "hovertext": f"{left:.1f}"})
    texts = [f"{-lost:+.1f}".replace("-", "−") if abs(lost) >= 0.05 else "0" for lost in table["lost"]]
    rows = _named_axis([*table["step"].str.capitalize(), "Accuracy"]) | {"range": [len(bars) - 0.5, -0.5]}
    notes = [
        {"x": 1, "xref": "paper", "xanchor": "right", "xshift": 46, "y": row, "text": text, "showarrow": False}
        for row, text in enumerate([*texts, f"<b>{left:.1f}</b>"])
    ]
    traces = [go.Bar(bar, y=[row], orientation="h", hoverinfo="text", width=0.7) for row, bar in enumerate(bars)]
    drawn = theme.figure(traces, height, showlegend=False, barmode="overlay", annotations=notes, yaxis=rows)
    drawn.update_layout(xaxis={"range": [0, 100], "showgrid": True}, margin={"t": 4, "r": 50}, dragmode=False)
    return marked(drawn, diagnosis.run)


def _about_class(row: dict[Any, Any]) -> str:
    lines = [
        f"<b>{theme.escape(row['class'])}</b>",
        f"accuracy {row['accuracy']:.1f} on {row['samples']:,} samples",
        f"shift {row['shift']:.2f}, {row['pull']:.2f} fair shares of the answers",
    ]
    if row["taken_for"]:
        lines.append(f"most often taken for {theme.escape(row['taken_for'])}")
    return "<br>".join(lines)


def ranked_classes(diagnosis: Diagnosis, by: str = "accuracy", height: int = 290) -> go.Figure:
    """Draw a bar for each unseen class, the worst first, coloured by its main cause of error.

    ``by`` is one of ``RANKINGS``. A point's ``customdata`` is its row in ``Diagnosis.classes``.
    """
    if by not in RANKINGS:
        raise ZslError(f"Classes can be ranked by {', '.join(RANKINGS)}, not by {by!r}.")
    table = diagnosis.classes.sort_values(by, ascending=by == "accuracy", kind="stable")
    table = table.assign(place=range(len(table)))
    traces = []
    for cause in (*STEPS, ""):
        if (rows := table[table["cause"] == cause]).empty:
            continue
        hover = [_about_class(row) for row in rows.to_dict("records")]
        stub = np.maximum(rows[by], 0.02 * max(table[by].max(), 1e-6))  # a class at zero still has a bar to click
        bar = {"x": rows["place"], "y": stub, "width": 0.8, "customdata": rows.index.tolist(), "marker": _fill(cause)}
        traces.append(go.Bar(bar, name=cause.capitalize() or "No errors", hovertext=hover, hoverinfo="text"))
    names = _named_axis(table["class"], 24) | {"tickangle": -45 if len(table) <= _FEW else -90}
    if len(table) > _FEW:
        height += 70  # for the upright names
    drawn = theme.figure(traces, height, xaxis=names, yaxis={"title": RANKINGS[by]})
    drawn.update_layout(
        barmode="overlay", showlegend=True, legend={"title": {"text": "Main cause ", "side": "left"}}, dragmode=False
    )
    if by == "pull":
        drawn.add_hline(1, line={"color": theme.MUTED, "dash": "dot"})
    return marked(drawn, diagnosis.run)


def confusion_matrix(diagnosis: Diagnosis, most: int | None = None, height: int = 560) -> go.Figure:
    """Draw which answers each class's samples get, for the ``most`` worst classes and their commonest answers.

    The cells are points, because a heat map cannot be clicked. ``customdata`` holds the two classes' numbers.
    """
    table = diagnosis.confusion().loc[diagnosis.classes["class"][:most]]
    share = shares(table.to_numpy())
    own = table.columns.get_indexer(table.index)
    others = [column for column in np.argsort(-share.max(0), kind="stable") if column not in own]
    order = np.array([*own, *[column for column in others if share[:, column].any()][:_OTHER_ANSWERS]])
    counts, share, answers = table.to_numpy()[:, order], share[:, order], table.columns[order]
    height = max(height, 12 * len(own) + 160)
    side = min((height - 160) / len(own), 560 / len(order), 40)
    traces = []
    for title, tint, shape, diagonal in (("Right", theme.GOOD, "square", True), ("Wrong", theme.BAD, "circle", False)):
        rows, columns = np.nonzero((counts > 0) & (np.eye(len(own), len(order)) == diagonal))
        pairs = list(zip(table.index[rows], answers[columns], strict=True))
        hover = [
            f"<b>{theme.escape(name)}</b> taken for <b>{theme.escape(answer)}</b><br>{count:,} samples, {part:.0%}"
            for (name, answer), count, part in zip(pairs, counts[rows, columns], share[rows, columns], strict=True)
        ]
        marker = {"symbol": shape, "color": tint, "size": np.maximum(side * np.sqrt(share[rows, columns]), 4)}
        points = {"x": columns, "y": rows, "marker": marker | {"opacity": 0.9, "line": {"width": 0}}}
        numbers = [[diagnosis.index(name) for name in pair] for pair in pairs]
        traces.append(
            go.Scatter(points, name=title, mode="markers", customdata=numbers, hovertext=hover, hoverinfo="text")
        )
    grid = {"showgrid": True}
    across = _named_axis(answers) | grid | {"title": "Predicted as", "tickangle": -90 if len(order) > _FEW else -45}
    down = _named_axis(table.index) | grid | {"title": "True class, worst first", "range": [len(own) - 0.4, -0.6]}
    drawn = theme.figure(traces, height, xaxis=across, yaxis=down, legend={"itemsizing": "constant"}, dragmode=False)
    return marked(drawn, diagnosis.run)


def separating_attributes(diagnosis: Diagnosis, name: str, other: str, top: int = 8, height: int = 300) -> go.Figure:
    """Draw two classes' values of the attributes in which they differ most."""
    table = diagnosis.separating(name, other, top)
    rows = np.arange(len(table))
    links = np.stack([table["first"], table["second"], np.full(len(table), np.nan)], 1).ravel()
    traces = [
        go.Scatter(x=links, y=rows.repeat(3), mode="lines", line_color=theme.GRID, line_width=4, showlegend=False)
    ]
    for side, (column, title) in enumerate((("first", name), ("second", other))):
        marker = {"size": 12, "symbol": theme.symbol(side), "color": theme.colour(side)}
        traces.append(
            go.Scatter(x=table[column], y=rows, mode="markers", marker=marker, name=theme.escape(words(title), 20))
        )
    down = _named_axis(table["attribute"], 34) | {"range": [len(rows) - 0.5, -0.5]}
    drawn = theme.figure(traces, height, yaxis=down, legend={"x": 1, "xanchor": "right"}, dragmode=False)
    return marked(drawn.update_traces(hoverinfo="x+name"), diagnosis.run)


def margin_histogram(diagnosis: Diagnosis, height: int = 220) -> go.Figure:
    """Draw by how much the samples' best scores beat their second best."""
    counts, edges = np.histogram(diagnosis.margins, 40)
    bars = go.Bar(x=(edges[:-1] + edges[1:]) / 2, y=counts, marker_color=theme.ACCENT)
    titles = {"xaxis": {"title": "Best score less the second best"}, "yaxis": {"title": "Samples"}}
    return marked(theme.figure([bars], height, bargap=0.08, margin={"t": 8}, **titles), diagnosis.run)


def reliability(diagnosis: Diagnosis, height: int = 460) -> go.Figure:
    """Draw the share of right answers against their probability. A mark's area is its number of samples."""
    table = diagnosis.reliability
    hover = [
        f"{row.samples:,} samples<br>probability {row.probability:.0%}<br>{row.accuracy:.0%} right"
        for row in table.itertuples()
    ]
    marker = {"size": 5 + 25 * np.sqrt(table["samples"] / table["samples"].max()), "color": theme.ACCENT}
    exact = go.Scatter(x=[0, 100], y=[0, 100], name="Exact probabilities", mode="lines", hoverinfo="skip")
    curve = go.Scatter(
        x=100 * table["probability"], y=100 * table["accuracy"], name=theme.escape(diagnosis.run.model.title)
    )
    exact.update(line={"color": theme.MUTED, "dash": "dot"})
    curve.update(mode="lines+markers", marker=marker, line_color=theme.ACCENT, hovertext=hover, hoverinfo="text")
    axis = {"range": [-3, 105], "showgrid": True, "zeroline": False}
    axes = {"xaxis": axis | {"title": "Probability of the answer, %"}, "yaxis": axis | {"title": "Right answers, %"}}
    return marked(theme.figure([exact, curve], height, dragmode=False, **axes), diagnosis.run)


def agreement_matrix(table: "pd.DataFrame", height: int = 220) -> go.Figure:
    """Draw the table that ``diagnosis.agreement`` returns."""
    names = [theme.escape(name) for name in table]
    cells = go.Heatmap(HEAT, z=table.to_numpy(), x=names, y=names, texttemplate="%{z:.0f}%")
    return theme.figure([cells], height, yaxis={"autorange": "reversed", "showgrid": False}, margin={"t": 8})
