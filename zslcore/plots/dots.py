"""The samples on a map: their colours and shapes, and what the pointer tells of them."""

import numpy as np

from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme
from zslcore.plots.maps import SampleMap
from zslcore.plots.marks import Trace, key, markers

COLOURINGS = {"class": "True class", "prediction": "Prediction", "cluster": "Cluster", "error": "Error", "kept": "Kept"}
FAINT = 0.12
_VERDICTS = ((theme.GOOD, "circle"), (theme.BAD, "x"), (theme.MUTED, "diamond-open"))
_MOST_RINGS = 12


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


def hover(run: Run, positions: np.ndarray) -> list[str]:
    """Describe these pool samples. Their answers are the trained model's, also while its training is replayed."""
    truth, predicted = run.truth[positions], run.predicted[positions]
    titles = np.array([*(theme.escape(name) for name in run.classes), NONE_OF_THESE])
    known = np.where(truth >= 0, titles[truth], run.roles[positions])
    distances = (run.points[positions.tolist()] - run.centres[predicted]).norm(dim=1).tolist()
    texts = []
    for name, guess, distance in zip(known.tolist(), titles[predicted].tolist(), distances, strict=True):
        away = "" if guess == NONE_OF_THESE else f", {distance:.2f} away"
        texts.append(f"<b>{name}</b><br>final answer: {guess}{away}")
    return texts


def _groups(run: Run, chart: SampleMap, colour: str) -> tuple[np.ndarray, list[tuple[str, str]], tuple[str, ...]]:
    """Return each sample's group, each group's colour and shape, and the groups' names if the legend lists them."""
    shown = chart.shown
    truth, predicted, model = run.truth[shown], run.predicted[shown], run.model
    if colour == "error":
        return np.where(truth < 0, 2, truth != predicted), list(_VERDICTS), ("Right", "Wrong", "No label")
    if colour == "kept":
        assert model.kept_ is not None
        return 1 - model.kept_.cpu().numpy()[shown], list(_VERDICTS), ("Kept", "Dropped")
    if colour == "cluster":
        assert model.clusters_ is not None
        nearest = (chart.samples @ model.clusters_.cpu().T).argmax(1).numpy()
        return nearest, [(theme.colour(k), theme.symbol(k)) for k in range(len(model.clusters_))], ()
    classes = range(-1, len(run.classes))
    styles = [(theme.class_colour(c, run.n_seen), theme.class_symbol(c, run.n_seen)) for c in classes]
    return (truth if colour == "class" else predicted) + 1, styles, ()


def dots(run: Run, chart: SampleMap, colour: str, chosen: int | None, selected: np.ndarray | None) -> list[Trace]:
    """Return the samples' trace, the rings around a few ``selected`` ones, and the legend's keys."""
    groups, styles, names = _groups(run, chart, colour)
    marker = {
        "color": groups,
        "colorscale": [(place / len(styles), tint) for place, (tint, _) in enumerate([*styles, styles[-1]])],
        "cmin": 0,
        "cmax": len(styles),
        "symbol": np.array([shape for _, shape in styles])[groups],
        "size": 5 if len(groups) > 600 else 7,
        "opacity": 0.5,
    }
    if chosen is not None:
        concerned = (run.truth[chart.shown] == chosen) | (run.predicted[chart.shown] == chosen)
        marker["opacity"] = np.where(concerned, 0.9, FAINT)
    more = []
    if selected is not None:
        picked = np.isin(chart.shown, selected)
        if picked.sum() > _MOST_RINGS:
            marker["opacity"] = np.where(picked, 0.9, FAINT)
        else:
            ring = {"symbol": "circle-open", "size": 15, "color": theme.OUTLINE, "line": {"width": 2}}
            more.append(markers(chart.points[picked], "Selected", ring) | {"hoverinfo": "skip", "showlegend": False})
    for group, name in enumerate(names):
        if (groups == group).any():
            more.append(
                key(
                    name,
                    chart.points.shape[1],
                    marker={"color": styles[group][0], "symbol": styles[group][1], "size": 9},
                )
            )
    return [markers(chart.points, "Samples", marker, hover(run, chart.shown)) | {"showlegend": False}, *more]
