"""How far a map's centres and lines can be believed."""

import statistics

import numpy as np
import plotly.graph_objects as go
from scipy.spatial.distance import cdist

from zslcore.experiments import Run
from zslcore.plots import theme
from zslcore.plots.centres import Centres
from zslcore.plots.maps import SampleMap
from zslcore.plots.marks import markers
from zslcore.plots.origin import marked
from zslcore.plots.placing import NEIGHBOURS, commonest


def _lengths(run: Run, chart: SampleMap) -> tuple[np.ndarray, np.ndarray]:
    centres = Centres.of(run, chart)
    return centres.classes[centres.known], np.stack([centres.shift, centres.drawn_shift], axis=1)[centres.known]


def length_correlation(chart: SampleMap, *runs: Run) -> float | None:
    """Return the rank correlation of the runs' drawn lines with their true lengths; None for fewer than three."""
    lengths = np.concatenate([_lengths(run, chart)[1] for run in runs])
    return statistics.correlation(*lengths.argsort(0).argsort(0).T.tolist()) if len(lengths) > 2 else None


def neighbour_agreement(chart: SampleMap, *runs: Run) -> float | None:
    """Return the share of the runs' centres that are drawn among the class that they are truly among.

    That class is the commonest of the 15 nearest samples, on the map and in the feature space. None without labels.
    """
    if not len(chart.classes):
        return None
    same = []
    for run in runs:
        truth, count = run.truth[chart.shown], min(NEIGHBOURS, len(chart.shown))
        true = (run.centres[run.n_seen :].cpu() @ chart.for_run(run).samples.T).topk(count).indices.numpy()
        drawn = cdist(Centres.of(run, chart).synthetic, chart.points).argsort(1)[:, :count]
        same.append(commonest(truth[true])[0] == commonest(truth[drawn])[0])
    return float(np.concatenate(same).mean())


def fidelity(run: Run, chart: SampleMap, baseline: Run | None = None, height: int = 420) -> go.Figure:
    """Draw each line's length on the map against the distance from synthetic to real centre in the feature space."""
    traces = []
    for each, shape in ((baseline, "square-open"), (run, "square")):
        if each is not None:
            classes, lengths = _lengths(each, chart)
            hover = [
                f"<b>{theme.escape(each.classes[c])}</b><br>true {true:.2f}<br>drawn {drawn:.2f}"
                for c, (true, drawn) in zip(classes, lengths, strict=True)
            ]
            style = {"symbol": shape, "size": 9, "color": [theme.class_colour(c, each.n_seen) for c in classes]}
            traces.append(markers(lengths, theme.escape(each.model.title), style, hover))
    axes = {"xaxis_title": "True distance to the real centre", "yaxis_title": "Length on the map"}
    return marked(theme.figure(traces, height, xaxis_rangemode="tozero", yaxis_rangemode="tozero", **axes), run)
