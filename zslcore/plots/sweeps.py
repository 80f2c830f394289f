"""The figures of a sweep. A point's ``customdata`` is its position in ``Sweep.specs``."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from zslcore.datasets.dataset import EDITED
from zslcore.errors import ZslError
from zslcore.experiments import Sweep, declared
from zslcore.methods import METHODS
from zslcore.plots import theme

_TITLES = {
    "validation_accuracy": "Validation, on seen classes",
    "unseen_accuracy": "Test: unseen accuracy",
    "harmonic_mean": "Test: harmonic mean H",
}
#: The look of a heat map with numbers in it. Plotly picks a readable text colour only on opaque cells.
HEAT = {"colorscale": ("#e4e6fb", "#3b41b8"), "showscale": False, "hoverinfo": "skip", "xgap": 2, "ygap": 2}
_EVEN = 40  # numbers that span more than this factor are spaced evenly, as on a logarithmic axis


def _shown(value: Any) -> str:
    if isinstance(value, str) and value in METHODS:
        return theme.escape(METHODS[value].title)
    return "auto" if value is None else f"{value:g}" if isinstance(value, float) else theme.escape(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _label(name: str, sweep: Sweep) -> str:
    methods = dict.fromkeys(row["method"] for row in sweep.rows if row["method"] in METHODS)
    titles = (f"{s.label} {s.symbol}" for method in methods for s in declared(method) if s.name == name)
    return theme.escape(next(titles, name.capitalize()).strip()).replace("R_n", "R<sub>n</sub>")


def _cells(sweep: Sweep) -> list[dict[str, Any]]:
    """Return the rows of the table, each with its exact values and the number of its first run."""
    if not sweep.rows or not sweep.varied:
        raise ZslError("There is nothing to draw: the sweep needs a varied setting and a finished point.")
    firsts = sweep.points.drop_duplicates(list(sweep.varied)).index
    return [
        cell | {name: sweep.rows[first][name] for name in sweep.varied} | {"row": int(first)}
        for cell, first in zip(sweep.table.to_dict("records"), firsts, strict=True)
    ]


def _stops(cells: Sequence[Mapping[str, Any]], name: str) -> list[Any]:
    values = list(dict.fromkeys(cell[name] for cell in cells))
    return [value for value in values if not _is_number(value)] + sorted(filter(_is_number, values))


def _panels(sweep: Sweep, height: int, x: dict[str, Any], y: dict[str, Any]) -> tuple[go.Figure, list[str]]:
    """Return an empty figure with validation beside test, and the scores that its panels show."""
    test = "harmonic_mean" if "harmonic_mean" in sweep.points else "unseen_accuracy"
    if "unseen_accuracy" in sweep.points and sweep.points[test].isna().any():
        test = "unseen_accuracy"
    scores = [name for name in ("validation_accuracy", test) if name in sweep.points]
    if not scores:
        raise ZslError("There are no test labels and no validation, so there is no accuracy to draw; add validation.")
    drawn = theme.figure(None, height, hovermode="closest", margin={"t": 36}, dragmode=False, yaxis=y)
    for panel, score in enumerate(scores):
        span = [0, 1] if len(scores) == 1 else [0.515 * panel, 0.485 + 0.515 * panel]
        axis = {"domain": span, "gridcolor": theme.GRID, "automargin": True, "zeroline": False, "anchor": "y"}
        drawn.update_layout({f"xaxis{panel + 1}": axis | x})
        place = {"x": span[0], "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        drawn.add_annotation(place, text=f"<b>{_TITLES[score]}</b>", showarrow=False, font_size=14)
    if sweep.rows[0]["class_vectors"].endswith(EDITED):
        drawn.layout.annotations[-1].text += f" (class vectors {EDITED})"
    return drawn, scores


def _hover(cell: Mapping[str, Any], sweep: Sweep, score: str) -> str:
    values = ", ".join(f"{name} = {_shown(cell[name])}" for name in sweep.varied if cell[name] is not None)
    spread = f" ± {cell[f'{score}_std']:.1f} over {cell['runs']} runs" if cell["runs"] > 1 else ""
    return f"{values}<br><b>{cell[score]:.1f}</b>{spread}"


def _ring(panel: int, x: Any, y: Any, shape: str = "circle-open", size: int = 22) -> go.Scatter:
    marker = {"symbol": shape, "size": size, "color": theme.BAD, "line": {"width": 2}}
    about = {"name": "Chosen by validation", "showlegend": not panel, "hoverinfo": "skip", "cliponaxis": False}
    return go.Scatter(about, legendrank=2000, x=[x], y=[y], xaxis=f"x{panel + 1}", mode="markers", marker=marker)


def _is_best(cell: Mapping[str, Any], sweep: Sweep) -> bool:
    return len(sweep.rows) == sweep.total and {name: cell[name] for name in sweep.varied} == sweep.best


def sweep_curves(sweep: Sweep, x: str | None = None, height: int = 440) -> go.Figure:
    """Draw accuracy against ``x``, by default the first varied number, with a curve for each of the other values.

    Bars show the standard deviation over seeds and class splits. A method that lacks ``x`` is a level line.
    """
    cells = _cells(sweep)
    x = x or next((name for name in sweep.varied if any(_is_number(cell[name]) for cell in cells)), sweep.varied[0])
    curves = defaultdict(list)
    for cell in cells:
        others = [name for name in sweep.varied if name != x and cell[name] is not None]
        title = ", ".join(_shown(cell[n]) if n == "method" else f"{n} = {_shown(cell[n])}" for n in others)
        curves[title or "No such setting"].append(cell)
    level = {title for title, members in curves.items() if len(members) == 1 and members[0][x] is None}
    stops = _stops([cell for title in curves.keys() - level for cell in curves[title]], x) or [None]
    numeric, sizes = all(map(_is_number, stops)), [stop for stop in stops if _is_number(stop) and stop > 0]
    linear = numeric and max(sizes, default=0) <= _EVEN * min(sizes, default=1)
    places = dict(zip(stops, stops if linear else range(len(stops)), strict=True))
    ticks = {} if linear else {"tickvals": list(places.values()), "ticktext": [*map(_shown, stops)]}
    drawn, scores = _panels(sweep, height, ticks | {"title": _label(x, sweep)}, {"title": "Accuracy, %"})
    for panel, score in enumerate(scores):
        for number, (title, members) in enumerate(curves.items()):
            if title in level:
                members = [members[0] | {x: stop} for stop in (stops[0], stops[-1])]
            members = sorted(members, key=lambda cell: places[cell[x]])
            aside = 0 if sizes else 0.1 * (number - (len(curves) - 1) / 2)
            points: dict[str, Any] = {
                "x": [places[cell[x]] + aside for cell in members],
                "y": [cell[score] for cell in members],
                "error_y": {"array": [cell.get(f"{score}_std") for cell in members], "thickness": 1, "width": 3},
                "customdata": [cell["row"] for cell in members],
                "hovertext": [_hover(cell, sweep, score) for cell in members],
                "line": {"color": theme.colour(number), "dash": theme.dash(number), "width": 2},
                # Each curve's marks are smaller than the last one's, so that equal curves both show.
                "marker": {"symbol": theme.symbol(number), "size": 8 + 3 * min(len(curves) - 1 - number, 2)},
            }
            about = {"name": title, "legendgroup": title, "showlegend": not panel and len(sweep.varied) > 1}
            mode = "lines+markers" if sizes else "markers"
            drawn.add_scatter(**points, **about, xaxis=f"x{panel + 1}", mode=mode, hoverinfo="text")
            for place, cell in enumerate(members):
                if title not in level and _is_best(cell, sweep):
                    drawn.add_trace(_ring(panel, points["x"][place], cell[score]))
    return drawn.update_layout(showlegend=True, legend={"y": 1.07}, margin={"t": 60})


def sweep_heat_map(sweep: Sweep, x: str | None = None, y: str | None = None, height: int = 440) -> go.Figure:
    """Draw accuracy over two settings, by default the last two that were varied."""
    cells = _cells(sweep)
    if len(sweep.varied) < 2:
        raise ZslError("A heat map needs two varied settings; use sweep_curves for one.")
    x, y = x or sweep.varied[-2], y or sweep.varied[-1]
    if len({(cell[x], cell[y]) for cell in cells}) < len(cells):
        raise ZslError(f"More than {x} and {y} were varied, so a heat map cannot show them; use sweep_curves.")
    stops = {name: _stops(cells, name) for name in (x, y)}
    axes = [
        {"title": _label(name, sweep), "tickvals": [*range(len(values))], "ticktext": [*map(_shown, values)]}
        | {"showgrid": False, "zeroline": False, "range": [-0.5, len(values) - 0.5]}
        for name, values in stops.items()
    ]
    drawn, scores = _panels(sweep, height, *axes)
    columns, rows = ([stops[name].index(cell[name]) for cell in cells] for name in (x, y))
    for panel, score in enumerate(scores):
        z = np.full((len(stops[y]), len(stops[x])), np.nan)
        z[rows, columns] = [cell[score] for cell in cells]
        axis = f"x{panel + 1}"
        drawn.add_heatmap(z=z, xaxis=axis, texttemplate="%{z:.0f}", **HEAT)
        drawn.add_scatter(  # a heat map reports no clicks, so points lie over it
            x=columns,
            y=rows,
            xaxis=axis,
            mode="markers",
            marker={"size": 26, "symbol": "square", "opacity": 0},
            customdata=[cell["row"] for cell in cells],
            hovertext=[_hover(cell, sweep, score) for cell in cells],
            hoverinfo="text",
            showlegend=False,
        )
        for cell, column, row in zip(cells, columns, rows, strict=True):
            if _is_best(cell, sweep):
                drawn.add_trace(_ring(panel, column, row, size=30))
    return drawn.update_layout(showlegend=True, legend={"y": 1.07}, margin={"t": 60})
