"""The map figure: samples, real, cluster and synthetic centres, and the lines between them."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme
from zslcore.plots.centres import Centres
from zslcore.plots.maps import SampleMap, sample_map
from zslcore.plots.marks import Trace, handle, labels, markers, segments

COLOURINGS = {"class": "True class", "prediction": "Prediction", "cluster": "Cluster", "error": "Error", "kept": "Kept"}
_MANY = 24  # beyond this many unseen classes, centres are drawn smaller
_FAINT = 0.12


def colourings(run: Run) -> list[str]:
    """Return the keys of ``COLOURINGS`` that a run can show, its default first."""
    labelled, kept = bool((run.truth >= 0).any()), run.model.kept_
    possible = {
        "class": labelled,
        "prediction": True,
        "cluster": run.model.clusters_ is not None,
        "error": labelled,
        "kept": kept is not None and bool(run.settings.get("filter_unrelated")),
    }
    return [name for name in COLOURINGS if possible[name]]


def map(
    run: Run,
    kind: str | SampleMap = "pca",
    *,
    dimensions: int = 2,
    colour: str | None = None,
    focus: str | None = None,
    baseline: Run | None = None,
    matches: bool = False,
    play: bool = False,
    height: int = 560,
) -> go.Figure:
    """Draw the pool with real centres as stars, cluster centres as triangles and synthetic centres as squares.

    Parameters
    ----------
    kind, dimensions
        ``pca``, ``tsne`` or ``umap`` in 2 or 3 dimensions; or a map from ``sample_map``.
    colour
        One of ``colourings(run)``.
    focus
        The name of a class to bring forward.
    baseline
        Another run on the same pool, usually ``zslcore.baseline(run)``, whose centres are drawn faintly.
    matches
        Join each synthetic centre to the clusters that it is coupled with; wrong matches are red and dashed.
    play
        Add a slider and a button that replay the training.

    The first trace holds the samples, in the order of the map's ``shown``. Centres carry their class's number as
    ``customdata``.

    Examples
    --------
    >>> import zslcore
    >>> figure = zslcore.plots.map(zslcore.run("playground", "wdvsc"))
    >>> [trace.name for trace in figure.data if trace.showlegend]
    ['Real centre', 'Cluster centre', 'Synthetic centre']
    """
    chart = kind if isinstance(kind, SampleMap) else sample_map(run, kind, dimensions)
    if (colour := colour or colourings(run)[0]) not in colourings(run):
        raise ZslError(f"This run can be coloured by {', '.join(colourings(run))}, not by {colour!r}.")
    if focus is not None and focus not in run.classes:
        raise ZslError(f"This run has no class {focus!r}.")
    chosen = None if focus is None else run.classes.index(focus)
    centres = Centres.of(run, chart)
    still = [*_samples(run, chart, colour, chosen), *_landmarks(run, chart, centres, chosen, baseline)]
    still += _matches(run, chart, centres, chosen) if matches else []
    traces = [*still, *_synthetic(run, centres, chosen)]
    traces += [handle(trace) for trace in traces[1:] if trace["type"] == "scatter" and trace.get("hovertext")]
    traces.append(_names(run, chart, centres, chosen, height))

    hidden, margin = {"visible": False}, {"l": 0, "r": 0, "b": 64 if play else 0, "autoexpand": False}
    drawn = theme.figure(
        traces, height, hovermode="closest", clickmode="event+select", uirevision=chart.kind, margin=margin
    )
    drawn.update_layout(legend={"itemsizing": "constant"}, modebar={"orientation": "v"})
    if chart.points.shape[1] == 3:
        blank = {
            "title": "",
            "showticklabels": False,
            "showbackground": False,
            "zeroline": False,
            "gridcolor": theme.GRID,
        }
        camera = {"eye": {"x": 0.85, "y": 0.85, "z": 0.5}}
        drawn.update_layout(scene={"xaxis": blank, "yaxis": blank, "zaxis": blank, "camera": camera})
    else:  # the samples alone set the frame, so that it holds still; a centre beyond it widens it
        low, high = chart.points.min(0), chart.points.max(0)
        pad = 0.05 * (high - low) + 1e-6
        everything = np.concatenate([[low - pad, high + pad], centres.synthetic - pad / 2, centres.synthetic + pad / 2])
        x, y = np.stack([everything.min(0), everything.max(0)], axis=1).tolist()
        drawn.update_layout(xaxis=hidden | {"range": x}, yaxis=hidden | {"range": y}, dragmode="pan")
    if play and run.model.snapshots_ is not None and len(run.model.snapshots_) > 1:
        _animate(drawn, run, chart, centres, chosen, len(still))
    return drawn


def _samples(run: Run, chart: SampleMap, colour: str, chosen: int | None) -> list[Trace]:
    """Return the samples' trace, and empty ones that give the legend its keys."""
    truth, predicted, model = run.truth[chart.shown], run.predicted[chart.shown], run.model
    keys: list[Trace] = []
    if colour in ("class", "prediction"):
        groups = (truth if colour == "class" else predicted) + 1
        classes = range(-1, len(run.classes))
        styles = [(theme.class_colour(c, run.n_seen), theme.class_symbol(c, run.n_seen)) for c in classes]
    elif colour == "cluster":
        assert model.clusters_ is not None
        groups = (run.pool[chart.shown] @ model.clusters_.T).argmax(1).cpu().numpy()
        styles = [(theme.colour(k), theme.symbol(k)) for k in range(len(model.clusters_))]
    else:
        if colour == "error":
            groups, names = np.where(truth < 0, 2, truth != predicted), ("Right", "Wrong", "No label")
        else:
            assert model.kept_ is not None
            groups, names = 1 - model.kept_.cpu().numpy()[chart.shown], ("Kept", "Dropped")  # type: ignore[assignment]
        styles = [(theme.GOOD, "circle"), (theme.BAD, "x"), (theme.MUTED, "diamond-open")]
        nowhere = np.full((1, chart.points.shape[1]), np.nan)
        keys = [markers(nowhere, names[g], {"color": styles[g][0], "symbol": styles[g][1]}) for g in np.unique(groups)]

    titles = np.array([*(theme.escape(name) for name in run.classes), NONE_OF_THESE])
    known = np.where(truth >= 0, titles[truth], run.roles[chart.shown])
    distances = (run.pool[chart.shown] - Centres.directions(run)[predicted]).norm(dim=1).tolist()
    hover = [
        f"<b>{name}</b><br>predicted: {titles[guess]}" + f"<br>{distance:.2f} from that centre" * int(guess >= 0)
        for name, guess, distance in zip(known, predicted, distances, strict=True)
    ]
    shapes = np.array([shape for _, shape in styles])[groups]
    marker = {
        "color": groups,
        "colorscale": [(place / len(styles), tint) for place, (tint, _) in enumerate([*styles, styles[-1]])],
        "cmin": 0,
        "cmax": len(styles),
        "symbol": shapes,
        "size": 5 if len(groups) > 600 else 7,
        "opacity": 0.5 if chosen is None else np.where((truth == chosen) | (predicted == chosen), 0.9, _FAINT),
    }
    return [markers(chart.points, "Samples", marker, hover) | {"showlegend": False}, *keys]


def _style(run: Run, shape: str, size: float, chosen: int | None, classes: np.ndarray) -> dict[str, Any]:
    return {
        "symbol": shape,
        "size": size * (0.66 if len(run.classes) - run.n_seen > _MANY else 1),
        "color": [theme.class_colour(c, run.n_seen) for c in classes],
        "line": {"color": theme.OUTLINE, "width": 1.2},
        "opacity": 1 if chosen is None else np.where(classes == chosen, 1, 2 * _FAINT),
    }


def _in_focus(centres: Centres, chosen: int | None) -> np.ndarray:
    return np.full(len(centres.classes), True) if chosen is None else centres.classes == chosen


def _landmarks(run: Run, chart: SampleMap, centres: Centres, chosen: int | None, baseline: Run | None) -> list[Trace]:
    """Return what training does not move: the baseline's centres, the clusters and the real centres."""
    traces, known, numbers = [], centres.known, centres.classes
    if baseline is not None:
        before, title = Centres.of(baseline, chart), theme.escape(baseline.model.title)
        lines = known & _in_focus(centres, chosen)
        style = _style(run, "square-open", 9, chosen, centres.classes) | {"line": {"width": 1.5}}
        dotted = {"color": theme.faded(theme.MUTED, 0.8), "width": 1.2, "dash": "dot"}
        traces += [
            segments(before.synthetic[lines], centres.real[lines], f"{title} shift", dotted)
            | {"legendgroup": "before"},
            markers(before.synthetic, title, style, before.hover(baseline))
            | {"opacity": 0.75, "legendgroup": "before"},
        ]
    if known.any():
        hover = [f"<b>{theme.escape(run.classes[c])}</b><br>real centre" for c in centres.classes[known]]
        style = _style(run, "star", 24, chosen, centres.classes[known])
        traces.append(markers(centres.real[known], "Real centre", style, hover) | {"customdata": numbers[known]})
    if centres.matching is not None:
        match = centres.matching
        style = _style(run, "triangle-up", 17, chosen, match.owner)
        traces.append(markers(chart.place(match.clusters), "Cluster centre", style, match.hover(run)))
    return traces


def _matches(run: Run, chart: SampleMap, centres: Centres, chosen: int | None) -> list[Trace]:
    if (match := centres.matching) is None:
        return []
    clusters, wrong, traces = chart.place(match.clusters), match.wrong(run.n_seen), []
    for name, marked, tint, dash in (("Match", ~wrong, theme.GOOD, "solid"), ("Wrong match", wrong, theme.BAD, "dash")):
        u, k = np.nonzero(match.coupled & marked & _in_focus(centres, chosen)[:, None])
        line = {"color": tint, "width": 2.5, "dash": dash}
        traces.append(segments(centres.synthetic[u], clusters[k], name, line) | {"showlegend": True})
    return traces


def _synthetic(run: Run, centres: Centres, chosen: int | None) -> list[Trace]:
    """Return the lines of shift and the synthetic centres."""
    lines = centres.known & _in_focus(centres, chosen)
    name = "Synthetic centre" if run.model.intercepts_ is None else "Classifier"
    style = _style(run, "square", 8, chosen, centres.classes)
    return [
        segments(centres.synthetic[lines], centres.real[lines], "Shift", {"color": theme.MUTED, "width": 1.8}),
        markers(centres.synthetic, name, style, centres.hover(run)) | {"customdata": centres.classes},
    ]


def _names(run: Run, chart: SampleMap, centres: Centres, chosen: int | None, height: int) -> Trace:
    """Name as many classes as there is room for: the one in focus first, then those with the most shift."""
    order = np.lexsort([-np.nan_to_num(centres.shift), centres.classes != chosen])
    places = np.where(centres.known[:, None], centres.real, centres.synthetic)[order]
    return labels(places, [run.classes[c] for c in centres.classes[order]], np.ptp(chart.points, axis=0), height)


def _animate(drawn: go.Figure, run: Run, chart: SampleMap, centres: Centres, chosen: int | None, first: int) -> None:
    """Add a frame for each snapshot. The browser plays them without asking the server."""
    assert run.model.snapshots_ is not None
    lines, history = centres.known & _in_focus(centres, chosen), run.history
    frames, steps, flat = [], [], chart.points.shape[1] == 2
    at_once = {"mode": "immediate", "frame": {"duration": 0, "redraw": not flat}, "transition": {"duration": 0}}
    for step, places in enumerate(chart.place(run.model.snapshots_)):
        moved = (segments(places[lines], centres.real[lines], "", {}), markers(places, "", {}))
        data = [{name: trace[name] for name in ("type", *"xyz") if name in trace} for trace in moved]
        frames.append({"name": str(step), "data": data, "traces": [first, first + 1]})
        label = str(history["epoch"][step])
        label += f" · {history['unseen_accuracy'][step]:.1f}%" if "unseen_accuracy" in history else ""
        steps.append({"label": label, "method": "animate", "args": [[str(step)], at_once]})
    playing = at_once | {"frame": {"duration": max(4000 // len(frames), 60), "redraw": not flat}}
    clear = "rgba(0,0,0,0)"
    button = {"label": "▶ Replay", "method": "animate", "args": [[frame["name"] for frame in frames], playing]}
    menu = {"type": "buttons", "buttons": [button], "showactive": False, "x": 0, "xanchor": "left", "y": 0}
    menu |= {"yanchor": "top", "pad": {"t": 16, "l": 1}, "font": {"color": theme.ACCENT}, "bordercolor": theme.ACCENT}
    slider = {"steps": steps, "active": len(steps) - 1, "x": 0, "y": 0, "pad": {"l": 96, "r": 8, "t": 2, "b": 0}}
    slider |= {"font": {"color": clear, "size": 1}, "ticklen": 0, "minorticklen": 0, "tickcolor": clear}
    slider |= {"bgcolor": theme.ACCENT, "activebgcolor": theme.ACCENT, "borderwidth": 0, "transition": {"duration": 0}}
    slider["currentvalue"] = {
        "prefix": "Step ",
        "xanchor": "right",
        "offset": 4,
        "font": {"color": theme.MUTED, "size": 12},
    }
    drawn.frames = frames
    drawn.update_layout(sliders=[slider], updatemenus=[menu])
