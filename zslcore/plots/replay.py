"""The frames and controls that replay a training on the map. The browser plays them without asking the server."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.experiments import Run
from zslcore.plots import theme
from zslcore.plots.centres import Centres
from zslcore.plots.maps import SampleMap
from zslcore.plots.marks import Trace, markers, segments
from zslcore.tensors import unit

if TYPE_CHECKING:
    import pandas as pd

#: The height that the controls need below the map.
PIXELS = 60
_SECONDS = 4
_CLEAR = "rgba(0,0,0,0)"


def frames(
    run: Run, chart: SampleMap, centres: Centres, lines: np.ndarray, traces: Sequence[int], final: list[str]
) -> list[dict[str, Any]]:
    """Return a frame for each snapshot.

    ``traces`` are the positions of the lines, the squares and their handles. ``lines`` (U,) says which classes have a
    line, and ``final`` is what the pointer tells of the squares after the last step.
    """
    assert run.model.snapshots_ is not None and run.model.epochs_ is not None
    snapshots, epochs = unit(run.model.snapshots_), run.model.epochs_.tolist()
    shifts = (snapshots - run.real_centres[run.n_seen :]).norm(dim=2).tolist()
    names = [theme.escape(run.classes[c]) for c in centres.classes]
    made = []
    for step, places in enumerate(chart.place(snapshots, centres.classes)):
        hover = [
            f"<b>{name}</b><br>at step {epochs[step]}" + (f"<br>{shift:.2f} from its real centre" if known else "")
            for name, shift, known in zip(names, shifts[step], centres.known, strict=True)
        ]
        squares = _moving(markers(places, "", {}, final if step == len(epochs) - 1 else hover))
        data = [_moving(segments(places[lines], centres.real[lines], "", {})), squares, squares]
        made.append({"name": str(step), "data": data, "traces": list(traces)})
    return made


def _moving(trace: Trace) -> Trace:
    return {name: trace[name] for name in ("type", *"xyz", "hovertext") if name in trace}


def controls(history: "pd.DataFrame", flat: bool) -> dict[str, Any]:
    """Return the layout's Replay button and slider. A map that is not ``flat`` must be redrawn for every frame."""
    labels = [str(epoch) for epoch in history["epoch"]]
    if "unseen_accuracy" in history:
        labels = [f"{label} · {score:.1f}%" for label, score in zip(labels, history["unseen_accuracy"], strict=True)]
    names = [str(step) for step in range(len(labels))]

    def options(milliseconds: int) -> dict[str, Any]:
        frame = {"duration": milliseconds, "redraw": not flat}
        return {"mode": "immediate", "frame": frame, "transition": {"duration": 0}}

    playing = options(max(1000 * _SECONDS // len(names), 60))
    button = {
        "type": "buttons",
        "buttons": [{"label": "▶ Replay", "method": "animate", "args": [names, playing]}],
        "showactive": False,
        **{"x": 0, "xanchor": "left", "y": 0, "yanchor": "top", "pad": {"t": 16, "l": 1}},
        **{"font": {"color": theme.ACCENT}, "bordercolor": theme.ACCENT},
    }
    slider = {
        "steps": [
            {"label": label, "method": "animate", "args": [[name], options(0)]}
            for name, label in zip(names, labels, strict=True)
        ],
        "active": len(names) - 1,
        "currentvalue": {
            "prefix": "Step ",
            "xanchor": "right",
            "offset": 4,
            "font": {"color": theme.MUTED, "size": 12},
        },
        "transition": {"duration": 0},
        **{"x": 0, "y": 0, "pad": {"l": 96, "r": 8, "t": 2, "b": 0}},
        **{"font": {"color": _CLEAR, "size": 1}, "ticklen": 0, "minorticklen": 0, "tickcolor": _CLEAR},
        **{"bgcolor": theme.ACCENT, "activebgcolor": theme.ACCENT, "borderwidth": 0},
    }
    return {"sliders": [slider], "updatemenus": [button]}
