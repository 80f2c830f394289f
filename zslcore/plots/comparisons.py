"""Figures of two runs, and the coordinates of a map as a table."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from zslcore.datasets.names import words
from zslcore.diagnosis import Comparison
from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import scatter, theme
from zslcore.plots.centres import Centres, Matching
from zslcore.plots.maps import SampleMap, sample_map
from zslcore.plots.origin import marked

if TYPE_CHECKING:
    import pandas as pd


def shared_maps(pair: Comparison, kind: str | SampleMap = "pca") -> tuple[SampleMap, SampleMap]:
    """Return a map for each run. If they have the same samples, these lie alike on both, even across feature spaces."""
    first, second = pair.first, pair.second
    chart = kind if isinstance(kind, SampleMap) else sample_map(first, kind)
    if not pair.same_samples:
        return chart, sample_map(second, chart.kind)
    if first.record.pool_key == second.record.pool_key:
        return chart, chart
    return chart, chart.in_space(second.points)


def compared_map(run: Run, chart: SampleMap, colour: str | None = None, height: int = 440) -> go.Figure:
    """Draw one side of a comparison."""
    return scatter.map(run, chart, colour=colour, height=height).update_layout(dragmode="zoom")


def edit_map(pair: Comparison, chart: SampleMap, focus: str | None = None, height: int = 440) -> go.Figure:
    """Draw the result of ``what_if``, with the centres from before the edit as open squares."""
    before = None if pair.first is pair.second else pair.first
    drawn = scatter.map(pair.second, chart, focus=focus, baseline=before, height=height)
    drawn.update_traces(name="Before the edit", selector={"legendgroup": "before", "showlegend": True})
    return drawn.update_layout(dragmode="zoom")


def class_changes(pair: Comparison, most: int = 16, height: int = 360) -> go.Figure:
    """Draw the ``most`` classes whose accuracy changes most from the first run to the second."""
    table = pair.classes().query("change != 0")
    table = table.loc[table["change"].abs().nlargest(most).index].sort_values("change")
    hover = [
        f"<b>{theme.escape(row['class'])}</b><br>{row['first']:.1f} → {row['second']:.1f}"
        for row in table.to_dict("records")
    ]
    rows = list(range(len(table)))
    bars = go.Bar(x=table["change"], y=rows, orientation="h", hovertext=hover, hoverinfo="text", cliponaxis=False)
    bars.update(marker_color=np.where(table["change"] > 0, theme.GOOD, theme.BAD), texttemplate="%{x:+.1f}")
    down = {"tickvals": rows, "ticktext": [theme.escape(words(name), 26) for name in table["class"]], "showgrid": False}
    across: dict[str, object] = {"title": "Change in accuracy, points", "zerolinecolor": theme.MUTED}
    reach = np.array([table["change"].to_numpy().min(initial=0), table["change"].to_numpy().max(initial=0)])
    across["range"] = reach + 0.18 * (np.ptp(reach) + 1) * np.array([-1, 1])  # room for the numbers
    bars.update(textposition="outside", constraintext="none", textfont_size=11)
    drawn = theme.figure([bars], min(height, 110 + 30 * len(rows)), xaxis=across, yaxis=down | {"zeroline": False})
    return marked(drawn.update_layout(margin={"t": 8}, dragmode=False), pair.first, pair.second)


def seen_unseen(*runs: Run, names: tuple[str, ...] = (), height: int = 360) -> go.Figure:
    """Draw each generalized run's seen-unseen curve, with a mark at the bias that calibration chose."""
    traces = []
    for number, run in enumerate(runs):
        if (curve := run.curve) is None:
            continue
        title = f"{theme.escape(names[number] if names else run.model.title)}, AUSUC {curve.area:.1f}"
        kept = np.unique(np.linspace(0, len(curve.bias) - 1, 400).round().astype(int))
        line = {"color": theme.colour(number), "dash": theme.dash(number)}
        dot = {"color": theme.colour(number), "symbol": theme.symbol(number), "size": 13}
        point = {"x": [run.unseen_accuracy], "y": [run.seen_accuracy], "marker": dot, "showlegend": False}
        traces += [
            go.Scatter(x=curve.unseen[kept], y=curve.seen[kept], mode="lines", line=line, name=title),
            go.Scatter(point, mode="markers", name=f"Calibrated, H {run.harmonic_mean:.1f}"),
        ]
    if not traces:
        raise ZslError("The seen-unseen curve needs a run among all classes, with test labels; set generalized.")
    axes = {"xaxis": {"title": "Unseen accuracy, %"}, "yaxis": {"title": "Seen accuracy, %"}}
    return marked(theme.figure(traces, height, showlegend=True, **axes), *runs)


def coordinates(run: Run, chart: SampleMap) -> "pd.DataFrame":
    """Return a row for each sample and centre on a map, to draw it with other tools."""
    import pandas as pd

    def rows(kind: str, points: np.ndarray, **columns: object) -> "pd.DataFrame":
        return pd.DataFrame({"kind": kind, **columns, **dict(zip("xyz", points.T, strict=False))})

    shown, centres, names = chart.shown, Centres.of(run, chart), np.array(run.classes)
    about = {
        "sample": run.identities()["sample"][shown].astype(str),
        "class": np.append(names, "")[run.truth[shown]],
        "predicted": np.append(names, NONE_OF_THESE)[run.predicted[shown]],
    }
    parts = [
        rows("sample", chart.points, **about),
        rows("synthetic centre", centres.synthetic, **{"class": names[centres.classes]}),
        rows("real centre", centres.real[centres.known], **{"class": names[centres.classes[centres.known]]}),
    ]
    if (matching := Matching.of(run)) is not None:
        parts.append(rows("cluster centre", matching.places(chart.for_run(run))))
    return pd.concat(parts, ignore_index=True).assign(map=chart.kind, class_vectors=run.record.class_vectors)
