"""The figures of a sweep. A point's ``customdata`` is its position in ``Sweep.table``."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from zslcore.errors import ZslError
from zslcore.experiments import Sweep, declared
from zslcore.experiments.sweeps import notes
from zslcore.experiments.sweeps.layout import validation_measure
from zslcore.methods import METHODS
from zslcore.plots import theme
from zslcore.plots.origin import warning
from zslcore.settings import literal

#: The look of a heat map with numbers in it. Plotly picks a readable text colour only on opaque cells.
HEAT = {"colorscale": ("#e4e6fb", "#3b41b8"), "showscale": False, "hoverinfo": "skip", "xgap": 2, "ygap": 2}
_GAP = 0.03  # between panels, as a share of the width
_EVEN = 40  # numbers that span more than this factor are spaced evenly, as on a logarithmic axis


Cell = Mapping[str, Any]


@dataclass(frozen=True)
class _Panel:
    """One score of some rows of the table, and the name of its x axis."""

    title: str
    score: str
    cells: list[Cell]
    axis: str


def _shown(value: Any) -> str:
    return "auto" if value is None else theme.escape(literal(value))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _label(name: str, sweep: Sweep) -> str:
    methods = dict.fromkeys(row["method"] for row in sweep.rows if row["method"] in METHODS)
    titles = (f"{s.label} {s.symbol}" for method in methods for s in declared(method) if s.name == name)
    return theme.escape(next(titles, name.capitalize()).strip()).replace("R_n", "R<sub>n</sub>")


def _panels(sweep: Sweep) -> list[_Panel]:
    """Return validation beside test for one dataset, or else the test of each.

    A cell is a row of the table with its exact values, and with its method under that method's title.
    """
    if not sweep.rows:
        raise ZslError("There is nothing to draw: the sweep has no finished point.")
    cells: list[Cell] = []
    for line, record in enumerate(sweep.table.to_dict("records")):
        first = sweep.first(line)
        chosen = len(sweep.rows) == sweep.total and bool(sweep.varied) and line in sweep.favourites.values()
        exact = {name: first[name] for name in (*sweep.varied, "transductive")}
        cells.append({**record, **exact, "method": first["title"], "line": line, "is_chosen": chosen})
    shown = []
    for dataset in sweep.datasets:
        own, test = [cells[line] for line in sweep.lines_on(dataset)], sweep.headline(dataset)
        titles = {
            "validation_accuracy": f"Validation {validation_measure(sweep, dataset)}",
            test: "Test H" if test == "harmonic_mean" else "Test accuracy",
        }
        scores = [score for score in titles if any(np.isfinite(cell.get(score, np.nan)) for cell in own)]
        if len(sweep.datasets) == 1:
            shown += [(titles[score], score, own) for score in scores]
        elif scores:
            shown.append((theme.escape(dataset, 24), scores[-1], own))
    if not shown:
        raise ZslError("There are no test labels and no validation, so there is no accuracy to draw; add validation.")
    return [_Panel(*panel, f"x{number}") for number, panel in enumerate(shown, start=1)]


def _figure(sweep: Sweep, panels: list[_Panel], height: int, x: dict[str, Any], y: dict[str, Any]) -> go.Figure:
    """Return an empty figure whose panels stand side by side and share their y axis."""
    legend = {"y": 1 + 24 / (height - 120)}
    drawn = theme.figure(None, height, hovermode="closest", margin={"t": 60}, dragmode=False, yaxis=y, legend=legend)
    step = (1 + _GAP) / len(panels)
    for number, panel in enumerate(panels):
        span = [number * step, min((number + 1) * step - _GAP, 1)]
        axis = {"domain": span, "gridcolor": theme.GRID, "automargin": True, "zeroline": False, "anchor": "y"}
        drawn.update_layout({f"xaxis{number + 1}": axis | x})
        place = {"x": span[0], "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        drawn.add_annotation(place, text=f"<b>{panel.title}</b>", showarrow=False, font_size=14)
    return drawn.update_layout(warning(notes.caution(sweep)), showlegend=True)


def _measure(panels: list[_Panel], sweep: Sweep) -> str:
    """Return the title of the axis of scores. Panels of several datasets do not name their scores themselves."""
    names = {"unseen_accuracy": "accuracy", "harmonic_mean": "H", "validation_accuracy": "validation score"}
    scores = [panel.score for panel in (panels if len(sweep.datasets) > 1 else panels[-1:])]
    title = " or ".join(dict.fromkeys(names[score] for score in scores))
    return f"{title[0].upper()}{title[1:]}, %"


def _stops(cells: Sequence[Cell], name: str) -> list[Any]:
    values = list(dict.fromkeys(cell[name] for cell in cells))
    return [value for value in values if not _is_number(value)] + sorted(filter(_is_number, values))


def _named(cell: Cell, names: Sequence[str]) -> str:
    """Name a cell by these of its values, leaving out any that its method lacks."""
    present = [name for name in names if cell[name] is not None]
    return ", ".join(_shown(cell[name]) if name == "method" else f"{name} = {_shown(cell[name])}" for name in present)


def _marks(cells: Sequence[Cell], sweep: Sweep, panel: _Panel) -> dict[str, Any]:
    """Return what makes a trace's points answer the pointer."""
    hover = []
    for cell in cells:
        spread = cell.get(panel.score + sweep.spread, np.nan)
        over = f" ± {spread:.1f}, the mean of {cell['runs']} runs" if np.isfinite(spread) else ""
        hover.append(f"{_named(cell, sweep.varied)}<br><b>{cell[panel.score]:.1f}</b>{over}")
    return {
        "customdata": [cell["line"] for cell in cells],
        "hovertext": hover,
        "hoverinfo": "text",
        "xaxis": panel.axis,
    }


def _bars(cells: Sequence[Cell], sweep: Sweep, panel: _Panel) -> dict[str, Any]:
    """Return the bars of the table's ±, cut off where no accuracy can lie."""
    scores = np.array([cell[panel.score] for cell in cells])
    spreads = np.array([cell.get(panel.score + sweep.spread, np.nan) for cell in cells])
    above, below = np.minimum(spreads, (100 - scores).clip(0)), np.minimum(spreads, scores)
    return {"array": above.tolist(), "arrayminus": below.tolist(), "symmetric": False, "thickness": 1, "width": 3}


def _ring(drawn: go.Figure, panel: _Panel, x: Any, y: Any, size: int = 22) -> None:
    name = "Chosen by validation"
    marker = {"symbol": "circle-open", "size": size, "color": theme.BAD, "line": {"width": 2}}
    about = {"name": name, "hoverinfo": "skip", "cliponaxis": False, "legendrank": 2000, "mode": "markers"}
    is_first = all(trace.name != name for trace in drawn.data)
    drawn.add_scatter(**about, showlegend=is_first, x=[x], y=[y], xaxis=panel.axis, marker=marker)


def sweep_figure(sweep: Sweep) -> go.Figure:
    """Draw a sweep in the way that suits it: a heat map of two settings, curves against a number, or else rows."""
    numeric = [name for name in sweep.varied if any(_is_number(row[name]) for row in sweep.rows)]
    if len(sweep.varied) == 2 and len(numeric) == 2:
        return sweep_heat_map(sweep)
    return sweep_curves(sweep) if numeric else sweep_rows(sweep)


def sweep_rows(sweep: Sweep, height: int | None = None) -> go.Figure:
    """Draw a row for each method or combination of values, with its accuracy as a point and the table's ± as a bar."""
    panels = _panels(sweep)
    names = sweep.varied or ("method",)
    everything = sorted((cell for panel in panels for cell in panel.cells), key=lambda cell: cell["transductive"])
    rows = {title: row for row, title in enumerate(dict.fromkeys(_named(cell, names) for cell in everything))}
    down = {"tickvals": list(rows.values()), "ticktext": list(rows), "range": [len(rows) - 0.4, -0.6]}
    height = height or 150 + 24 * len(rows)
    drawn = _figure(sweep, panels, height, {"title": _measure(panels, sweep)}, down | {"zeroline": False})
    kinds = sorted({cell["transductive"] for cell in everything})
    for panel in panels:
        for transductive in kinds:
            cells = [cell for cell in panel.cells if cell["transductive"] == transductive]
            x, y = [cell[panel.score] for cell in cells], [rows[_named(cell, names)] for cell in cells]
            name, series = ("Transductive", 1) if transductive else ("Inductive", 0)
            drawn.add_scatter(
                **_marks(cells, sweep, panel),
                x=x,
                y=y,
                error_x=_bars(cells, sweep, panel),
                mode="markers",
                marker={"color": theme.colour(series), "symbol": theme.symbol(series), "size": 9},
                name=name,
                legendgroup=name,
                showlegend=panel is panels[0] and len(kinds) > 1,
            )
            for place, cell in enumerate(cells):
                if cell["is_chosen"]:
                    _ring(drawn, panel, x[place], y[place], size=18)
    return drawn


def sweep_curves(sweep: Sweep, x: str | None = None, height: int = 390) -> go.Figure:
    """Draw accuracy against ``x``, by default the first varied number, with a curve for each of the other values.

    Bars show the table's ±. A method that lacks ``x`` is a level line.
    """
    panels = _panels(sweep)
    if not sweep.varied or x not in (None, *sweep.varied):
        raise ZslError(f"Curves need a setting that was varied, and this sweep varied {sweep.varied or 'none'}.")
    cells = [cell for panel in panels for cell in panel.cells]
    x = x or next((name for name in sweep.varied if any(_is_number(cell[name]) for cell in cells)), sweep.varied[0])
    others = [name for name in sweep.varied if name != x]
    titles = list(dict.fromkeys(_named(cell, others) for cell in cells))
    sloping = {_named(cell, others) for cell in cells if cell[x] is not None}
    stops = _stops([cell for cell in cells if _named(cell, others) in sloping], x) or [None]
    numeric, sizes = all(map(_is_number, stops)), [stop for stop in stops if _is_number(stop) and stop > 0]
    linear = numeric and max(sizes, default=0) <= _EVEN * min(sizes, default=1)
    places = dict(zip(stops, stops if linear else range(len(stops)), strict=True))
    ticks = {} if linear else {"tickvals": list(places.values()), "ticktext": [*map(_shown, stops)]}
    drawn = _figure(sweep, panels, height, ticks | {"title": _label(x, sweep)}, {"title": _measure(panels, sweep)})
    for panel in panels:
        curves = defaultdict(list)
        for cell in panel.cells:
            curves[_named(cell, others)].append(cell)
        for title, members in curves.items():
            number = titles.index(title)
            if title not in sloping:
                members = [{**members[0], x: stop, "is_chosen": False} for stop in (stops[0], stops[-1])]
            members = sorted(members, key=lambda cell: places[cell[x]])
            aside = 0 if sizes else 0.1 * (number - (len(titles) - 1) / 2)
            across, up = [places[cell[x]] + aside for cell in members], [cell[panel.score] for cell in members]
            drawn.add_scatter(
                **_marks(members, sweep, panel),
                **_look(number, len(titles)),
                x=across,
                y=up,
                error_y=_bars(members, sweep, panel),
                mode="lines+markers" if sizes else "markers",
                name=title or "No such setting",
                legendgroup=title,
                showlegend=panel is panels[0] and bool(others),
            )
            for place, cell in enumerate(members):
                if cell["is_chosen"]:
                    _ring(drawn, panel, across[place], up[place])
    return drawn


def _look(number: int, count: int) -> dict[str, Any]:
    """Return a curve's style. No two of 25 curves have the same mark and dashes, so they can be told apart in grey."""
    dash = theme.dash(number + number // len(theme.SYMBOLS))
    size = 8 + 3 * min(count - 1 - number, 2)  # smaller than the last curve's, so that equal curves both show
    return {
        "line": {"color": theme.colour(number), "dash": dash, "width": 2},
        "marker": {"symbol": theme.symbol(number), "size": size},
    }


def sweep_heat_map(sweep: Sweep, x: str | None = None, y: str | None = None, height: int = 390) -> go.Figure:
    """Draw accuracy over two settings, by default the last two that were varied."""
    panels = _panels(sweep)
    if len(sweep.varied) < 2:
        raise ZslError("A heat map needs two varied settings; use sweep_curves for one.")
    x, y = x or sweep.varied[-2], y or sweep.varied[-1]
    if any(len({(cell[x], cell[y]) for cell in panel.cells}) < len(panel.cells) for panel in panels):
        raise ZslError(f"More than {x} and {y} were varied, so a heat map cannot show them; use sweep_curves.")
    stops = {name: _stops([cell for panel in panels for cell in panel.cells], name) for name in (x, y)}
    axes = [
        {"title": _label(name, sweep), "tickvals": [*range(len(values))], "ticktext": [*map(_shown, values)]}
        | {"showgrid": False, "zeroline": False, "range": [-0.5, len(values) - 0.5]}
        for name, values in stops.items()
    ]
    drawn = _figure(sweep, panels, height, *axes)
    for panel in panels:
        columns, rows = ([stops[name].index(cell[name]) for cell in panel.cells] for name in (x, y))
        z = np.full((len(stops[y]), len(stops[x])), np.nan)
        z[rows, columns] = [cell[panel.score] for cell in panel.cells]
        drawn.add_heatmap(z=z, xaxis=panel.axis, texttemplate="%{z:.0f}", **HEAT)
        unseen = {"size": 26, "symbol": "square", "opacity": 0}  # a heat map reports no clicks, so points lie over it
        marks = _marks(panel.cells, sweep, panel)
        drawn.add_scatter(**marks, x=columns, y=rows, mode="markers", marker=unseen, showlegend=False)
        for cell, column, row in zip(panel.cells, columns, rows, strict=True):
            if cell["is_chosen"]:
                _ring(drawn, panel, column, row, size=30)
    return drawn
