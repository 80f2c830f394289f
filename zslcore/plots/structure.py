"""What joins the unseen classes to something else: VSC's coupling with clusters, and SCCT's graph of phantoms."""

import numpy as np
import plotly.graph_objects as go

from zslcore.datasets.names import words
from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.plots import theme
from zslcore.plots.centres import Matching
from zslcore.plots.marks import markers, segments
from zslcore.plots.origin import marked

_LETTERS, _LINE_PIXELS = 16, 12
MOST_CLASSES = 16
_BANDS = (0, 0.1, 0.25, 0.5, 0.8)  # an edge is drawn in one of five strengths, by its share of its class's largest


def _named(places: np.ndarray, names: list[str], order: np.ndarray, gap: float) -> dict[str, object]:
    """Return an axis that names the places in this order, leaving out any that is within ``gap`` of a named one."""
    kept: list[int] = []
    for index in order:
        if not (np.abs(places[kept] - places[index]) < gap).any():
            kept.append(index)
    text = [theme.escape(words(names[index]), _LETTERS) for index in kept]
    return {"tickvals": places[kept], "ticktext": text, "tickfont": {"size": 11}, "zeroline": False}


def coupling(run: Run, height: int = 420) -> go.Figure:
    """Draw the coupling of synthetic centres (rows) with clusters (columns); a mark's area is its share of the row.

    Clusters are ordered by their commonest true class, so right matches lie on the diagonal. Wrong ones are crosses.
    """
    if (match := Matching.of(run)) is None:
        raise ZslError(
            "This run found no clusters, so it has no coupling; use a transductive method with beta above 0."
        )
    names, about = list(run.classes[run.n_seen :]), match.hover(run)
    columns = np.where(match.majority >= 0, match.majority, match.owner).argsort(kind="stable").argsort()
    wrong, judged = match.wrong(run.n_seen), match.majority >= 0
    largest = np.clip(0.8 * height / max(match.shares.shape), 7, 18)
    kinds = {"Right": (judged & ~wrong, theme.GOOD, "circle"), "Wrong": (wrong, theme.BAD, "x")}
    traces = []
    for name, (chosen, tint, shape) in (kinds | {"Match": (~judged, theme.ACCENT, "diamond")}).items():
        u, k = np.nonzero(match.coupled & chosen)
        hover = [
            f"{match.shares[row, column]:.0%} of <b>{theme.escape(names[row])}</b> goes to<br>{about[column]}"
            for row, column in zip(u, k, strict=True)
        ]
        style = {
            "color": tint,
            "symbol": shape,
            "opacity": 1,
            "size": largest * np.sqrt(match.shares[u, k]),
            "line": {"width": 0},
        }
        traces += [markers(np.stack([columns[k], u], axis=1), name, style, hover)] if len(u) else []
    worst_first = np.argsort(-(match.shares * wrong).sum(1), kind="stable")
    rows = _named(np.arange(len(names)), names, worst_first, _LINE_PIXELS * len(names) / (0.82 * height))
    figure = theme.figure(
        traces,
        height,
        xaxis={"title": "Clusters", "showticklabels": False, "zeroline": False, "showgrid": False},
        yaxis=rows | {"range": [len(names), -1]},
        legend_itemsizing="constant",
    )
    return marked(figure, run)


def phantom_graph(run: Run, focus: str | None = None, height: int = 420) -> go.Figure:
    """Draw each unseen class (left) joined to its R_n phantom classes (right); a stronger line is a larger weight.

    A phantom is named after the seen class that it holds most of. Of more than ``MOST_CLASSES`` classes, that many are
    drawn, evenly spread and including the one in ``focus``.
    """
    if "phantoms" not in run.model.shows:
        raise ZslError(f"{run.record.method} has no phantom classes; use scct-ovo, scct-struct or sync.")
    numbers = np.unique(np.linspace(run.n_seen, len(run.classes) - 1, MOST_CLASSES).round().astype(int))
    if focus in run.classes[run.n_seen :]:
        numbers[np.abs(numbers - run.classes.index(focus)).argmin()] = run.classes.index(focus)
    weights, mixture = run.model.weights_.cpu().numpy()[numbers], run.model.mixture_.cpu().numpy()
    names = [run.classes[number] for number in numbers]
    phantoms = [("≈ " if np.count_nonzero(row) > 1 else "") + run.classes[row.argmax()] for row in mixture]
    relative = weights / weights.max(1, keepdims=True)
    # Both sides are ordered along the main direction of the class vectors, which R_n does not change.
    vectors = run.class_vectors / np.linalg.norm(run.class_vectors, axis=1, keepdims=True).clip(1e-12)
    along = vectors @ np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)[2][0]
    sides = (along[numbers], mixture @ along[: run.n_seen] / np.abs(mixture).sum(1))
    left, right = ((side.argsort().argsort() + 0.5) / len(side) for side in sides)
    classes, ghosts = np.stack([0 * left, left], axis=1), np.stack([0 * right + 1, right], axis=1)

    chosen = np.array([name == focus for name in names])
    rows = chosen if chosen.any() else ~chosen
    drawn = relative * rows[:, None]
    faintest = np.clip(30 / np.count_nonzero(drawn), 0.02, 0.3)
    traces = []
    for band in range(len(_BANDS)):
        u, r = np.nonzero(np.digitize(drawn, _BANDS, right=True) == band + 1)
        tint = theme.faded(theme.ACCENT, round(faintest + (0.85 - faintest) * (band / 4) ** 3, 3))
        traces.append(segments(classes[u], ghosts[r], "Weights", {"color": tint, "width": 0.6 + 0.3 * band}))
    hover = [
        f"<b>{theme.escape(name)}</b>"
        + "".join(f"<br>{row[r]:.0%} {theme.escape(phantoms[r])}" for r in np.argsort(-row)[:5] if row[r] > 0)
        for name, row in zip(names, weights, strict=True)
    ]
    tints = [theme.class_colour(number, run.n_seen) for number in numbers]
    traces.append(markers(classes, "Unseen class", {"symbol": "square", "color": tints, "size": 8}, hover))
    hover = [f"phantom of <b>{theme.escape(name)}</b>" for name in phantoms]
    traces.append(markers(ghosts, "Phantom class", {"color": theme.MUTED, "size": 5}, hover) | {"yaxis": "y2"})
    gap, axis = _LINE_PIXELS / (0.88 * height), {"range": [0, 1], "showgrid": False, "automargin": True}
    figure = theme.figure(
        traces,
        height,
        showlegend=False,
        xaxis={"visible": False, "range": [-0.04, 1.04]},
        yaxis=axis | _named(left, names, np.argsort(~chosen, kind="stable"), gap),
        yaxis2=axis | _named(right, phantoms, np.argsort(-drawn.max(0)), gap) | {"overlaying": "y", "side": "right"},
    )
    return marked(figure, run)
