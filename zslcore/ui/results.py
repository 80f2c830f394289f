"""Figures that can be clicked, and tables that can be read and taken away."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
import streamlit as st

from zslcore.datasets import to_csv
from zslcore.experiments import to_latex
from zslcore.ui import widgets

if TYPE_CHECKING:
    import pandas as pd

_TITLES = {"harmonic_mean": "H", "ausuc": "AUSUC", "fit_seconds": "Seconds", "pull": "Fair shares"}


def clickable(drawn: go.Figure, key: str, on_click: Callable[[Any], object], alt: str) -> None:
    """Show a figure, and pass the ``customdata`` of a clicked point to ``on_click``, which runs as a callback."""

    def selected() -> None:
        if points := [point for point in st.session_state[key].selection.points if "customdata" in point]:
            data = points[0]["customdata"]
            on_click(list(data.values()) if isinstance(data, Mapping) else data)

    widgets.figure(drawn, key, on_select=selected, selection_mode="points", alt=alt)


def table(frame: "pd.DataFrame", alt: str, formats: Mapping[str, str] | None = None, **more: Any) -> Any:
    """Show a sortable table. Fractions get one decimal, unless ``formats`` names their column."""
    columns = {}
    for name in frame:
        title = _TITLES.get(name, name.replace("_std", " ±").replace("_accuracy", "").replace("_", " ").capitalize())
        number = st.column_config.NumberColumn(title, format=(formats or {}).get(name, "%.1f"))
        columns[name] = number if frame[name].dtype.kind == "f" else st.column_config.Column(title)
    return st.dataframe(frame, hide_index=True, column_config=columns, placeholder="", alt=alt, **more)


def download(label: str, name: str, text: Callable[[], str], help: str | None = None) -> None:
    """Draw a button that saves a text file, which is only made when it is asked for."""
    kind = "text/csv" if name.endswith(".csv") else "text/plain"
    st.download_button(label, text, name, kind, f"get-{name}", help, "ignore", icon=":material/download:")


def downloads(frame: "pd.DataFrame", name: str, exact: tuple[str, ...] = ()) -> None:
    """Draw the buttons that save a table as CSV and as LaTeX."""
    download("CSV", f"{name}.csv", lambda: to_csv(frame))
    paper = frame.drop(columns=["created", "fit_seconds", "chosen"], errors="ignore")
    download("LaTeX", f"{name}.tex", lambda: to_latex(paper, exact), "A table for the booktabs package.")
