"""The lessons' figures."""

import numpy as np
import plotly.graph_objects as go

from zslcore.experiments import Run
from zslcore.experiments.lessons import LESSONS, Outcome
from zslcore.plots import scatter, structure, theme
from zslcore.plots.centres import Matching
from zslcore.plots.maps import is_ready


def lesson_figures(name: str, outcome: Outcome, height: int = 420) -> dict[str, go.Figure]:
    """Return the figures of one of ``LESSONS``, by caption, for an outcome of it.

    Examples
    --------
    >>> list(lesson_figures("phantoms", LESSONS["phantoms"](neighbor_fraction=0.1)))
    ['Unseen classes and their phantoms', 'Accuracy']
    """
    run = next(iter(outcome.runs.values()))
    captions = {f"{caption}: {each.unseen_accuracy:.0f}%": each for caption, each in outcome.runs.items()}
    if name == "zsl":
        return {"All that the model is told of the unseen letters, and how well it names them": _described(run, height)}
    if name == "couplings":
        return {caption: _matched(each, height) for caption, each in captions.items()}
    if name == "phantoms":
        drawn = {"Unseen classes and their phantoms": structure.phantom_graph(run, height=height)}
    elif name == "labels":
        drawn = {}
    elif name == "unrelated":
        drawn = {"What each letter's cluster holds": _contents(run, height)}
    else:
        drawn = {caption: _mapped(each, height) for caption, each in captions.items()}
    return drawn | ({"Accuracy": _curves(name, outcome, height)} if outcome.curves else {})


def _mapped(run: Run, height: int) -> go.Figure:
    drawn = scatter.map(run, "tsne" if is_ready(run, "tsne") else "pca", height=height)
    return drawn.update_layout(dragmode=False)


def _described(run: Run, height: int) -> go.Figure:
    names = [theme.escape(name) for name in run.classes[run.n_seen :]]
    attributes = [theme.escape(name) for name in run.record.attribute_names]
    accuracy = run.per_class()["accuracy"]
    cells = go.Heatmap(z=run.class_vectors[run.n_seen :], x=attributes, y=names, zmin=0, zmax=1, xgap=1, ygap=1)
    cells.update(colorscale=theme.SCALE, showscale=False, hovertemplate="%{y}<br>%{x}: %{z:.1f}<extra></extra>")
    bars = go.Bar(x=accuracy, y=names, xaxis="x2", orientation="h", marker_color=theme.GOOD, hoverinfo="skip")
    bars.update(texttemplate="%{x:.0f}", textposition="outside", cliponaxis=False)
    drawn = theme.figure([cells, bars], height, showlegend=False, dragmode=False, margin={"t": 4, "r": 24})
    return drawn.update_layout(
        xaxis={"domain": [0, 0.76], "tickangle": -45, "dtick": 1, "tickfont": {"size": 11}, "showgrid": False},
        xaxis2={"domain": [0.78, 1], "range": [0, 105], "title": "Accuracy, %", "anchor": "y"},
        yaxis={"autorange": "reversed", "dtick": 1, "showgrid": False},
    )


def _matched(run: Run, height: int) -> go.Figure:
    """Draw the coupling as lines from synthetic centres to clusters, so that many-to-one is plain to see."""
    match = Matching.of(run)
    assert match is not None
    places, wrong = match.majority.argsort(kind="stable").argsort(), match.wrong(run.n_seen)
    traces: list[go.Scatter] = []
    for u, k in zip(*np.nonzero(match.coupled), strict=True):
        style = {"color": theme.BAD, "dash": "dot"} if wrong[u, k] else {"color": theme.GOOD}
        title = "Wrong" if wrong[u, k] else "Right"
        first = all(trace.name != title for trace in traces)
        line = go.Scatter(x=[0, 1], y=[u, places[k]], mode="lines", line=style | {"width": 1 + 3 * match.shares[u, k]})
        traces.append(line.update(name=title, legendgroup=title, showlegend=first, hoverinfo="skip"))
    classes = np.arange(run.n_seen, len(run.classes))
    for side, rows, owners, shape in (
        (0, classes - run.n_seen, classes, "square"),
        (1, places, match.majority, "triangle-up"),
    ):
        marker = {"symbol": shape, "size": 17, "color": [theme.class_colour(int(c), run.n_seen) for c in owners]}
        points = go.Scatter(x=[side] * len(rows), y=rows, mode="markers+text", marker=marker, showlegend=False)
        points.update(
            text=[str(c - run.n_seen + 1) for c in owners], textposition=("middle left", "middle right")[side]
        )
        traces.append(points.update(hovertext=match.hover(run) if side else None, hoverinfo="text" if side else "skip"))
    across = {"tickvals": [0, 1], "ticktext": ["Synthetic<br>centres", "Clusters, by<br>real class"]}
    axes = {"xaxis": across | {"range": [-0.3, 1.3], "zeroline": False}, "yaxis": {"visible": False}}
    return theme.figure(traces, height, dragmode=False, **axes).update_yaxes(autorange="reversed")


def _contents(run: Run, height: int) -> go.Figure:
    """Draw, for each unseen class, the kinds of sample in the cluster that its centre is pulled to."""
    clusters, coupling, kept = (getattr(run.model, name).cpu().numpy() for name in ("clusters_", "coupling_", "kept_"))
    inside = ((run.pool.cpu().numpy() @ clusters.T).argmax(1) == coupling.argmax(1)[:, None]) & kept
    own, unrelated = run.truth == np.arange(run.n_seen, len(run.classes))[:, None], run.roles == "unrelated"
    kinds = (
        ("That letter", own, theme.GOOD, ""),
        ("Other letters", ~own & ~unrelated, theme.MUTED, "."),
        ("Unrelated", unrelated, theme.BAD, "/"),
    )
    names = [theme.escape(name) for name in run.classes[run.n_seen :]]
    bars = [
        go.Bar(x=(inside & mask).sum(1), y=names, name=title, orientation="h", marker_color=tint).update(
            marker_pattern={"shape": pattern, "fillmode": "overlay", "size": 6, "fgopacity": 0.25}
        )
        for title, mask, tint, pattern in kinds
    ]
    axes = {"xaxis": {"title": "Samples"}, "yaxis": {"autorange": "reversed", "dtick": 1}}
    return theme.figure(bars, height, barmode="stack", dragmode=False, legend={"traceorder": "normal"}, **axes)


def _curves(name: str, outcome: Outcome, height: int) -> go.Figure:
    control = LESSONS[name].controls[0]
    traces = [
        theme.curve(number, list(curve), list(curve.values()), title)
        for number, (title, curve) in enumerate(outcome.curves.items())
    ]
    ring = {"symbol": "circle-open", "size": 20, "color": theme.BAD, "line": {"width": 2}}
    assert outcome.here is not None
    here = {"x": [outcome.here[0]], "y": [outcome.here[1]], "marker": ring, "mode": "markers"}
    title = f"{control.label} {control.symbol}".replace("R_n", "R<sub>n</sub>")
    axes = {"xaxis": {"title": title}, "yaxis": {"title": "Unseen accuracy, %"}}
    return theme.figure([*traces, go.Scatter(here, name="Your setting")], height, dragmode=False, **axes)
