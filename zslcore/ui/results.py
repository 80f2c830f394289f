"""Figures that can be clicked, and tables that can be read and taken away."""

from collections.abc import Callable, Mapping
from functools import partial
from mimetypes import guess_type
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
import streamlit as st

from zslcore.datasets import to_csv
from zslcore.experiments import Run, to_latex
from zslcore.experiments.tables.layout import Layout
from zslcore.experiments.tables.text import as_html
from zslcore.outputs import FIGURE_SUFFIXES
from zslcore.plots.printing import figure_bytes
from zslcore.ui import figures

if TYPE_CHECKING:
    import pandas as pd

_TITLES = {"harmonic_mean": "H", "ausuc": "AUSUC", "fit_seconds": "Seconds", "pull": "Fair shares"}
_TABLE_STYLE = """<style>
.zsl-table table {display: block; max-height: 34rem; overflow: auto; border-collapse: collapse; white-space: nowrap}
.zsl-table th, .zsl-table td {padding: 0.2rem 0.6rem; font-variant-numeric: tabular-nums}
.zsl-table th {border-bottom: 1px solid rgba(138, 143, 163, 0.6)}
.zsl-table p {margin-top: 0.6rem; font-size: 0.85rem; opacity: 0.75}
</style>"""


def clickable(drawn: go.Figure, key: str, on_click: Callable[[Any], object], alt: str) -> None:
    """Show a figure, and pass the ``customdata`` of a clicked point to ``on_click``, which runs as a callback."""

    def selected(points: list[figures.Point]) -> None:
        if points[0].data is not None:
            on_click(points[0].data)

    figures.figure(drawn, key, alt=alt, on_select=selected)


def predicted_accuracy(run: Run) -> None:
    """Draw the accuracy that a run's probabilities predict, if it has any samples."""
    if run.predicted_accuracy is not None:
        about = "The mean probability of the answers. It reads no test label, and is only an estimate."
        st.metric("Predicted accuracy", f"≈ {run.predicted_accuracy:.0f}%", help=about, width="content")


def table(frame: "pd.DataFrame", alt: str, formats: Mapping[str, str] | None = None, **more: Any) -> Any:
    """Show a sortable table. Fractions get one decimal, unless ``formats`` names their column."""
    columns = {}
    for name in frame:
        title = _TITLES.get(name, name.replace("_std", " ±").replace("_accuracy", "").replace("_", " "))
        title = title[:1].upper() + title[1:]
        number = st.column_config.NumberColumn(title, format=(formats or {}).get(name, "%.1f"))
        columns[name] = number if frame[name].dtype.kind == "f" else st.column_config.Column(title)
    return st.dataframe(frame, hide_index=True, column_config=columns, placeholder="", alt=alt, **more)


def layout(table: Layout) -> None:
    """Show a table as a paper would have it, with its notes."""
    st.html(_TABLE_STYLE + as_html(table))


def download(label: str, name: str, content: Callable[[], str | bytes], help: str | None = None) -> None:
    """Draw a button that saves a file, which is only made when it is asked for."""
    kind = guess_type(name)[0] or "text/plain"
    st.download_button(label, content, name, kind, f"get-{name}", help, "ignore", icon=":material/download:")


def figure_downloads(drawn: go.Figure | Mapping[str, Any], name: str) -> None:
    """Draw a menu that saves a figure, or its plain data, for print."""

    def content(suffix: str) -> bytes:
        return figure_bytes(go.Figure(drawn), suffix)

    with st.popover("Figure", icon=":material/image:", help="For a paper: one column wide, and legible in grey."):
        for suffix in FIGURE_SUFFIXES:
            download(suffix[1:].upper(), f"{name}{suffix}", partial(content, suffix))


def downloads(frame: "pd.DataFrame", name: str, exact: tuple[str, ...] = ()) -> None:
    """Draw the buttons that save a table as CSV and as LaTeX."""
    download("CSV", f"{name}.csv", lambda: to_csv(frame))
    paper = frame.drop(columns=["created", "fit_seconds", "chosen"], errors="ignore")
    download("LaTeX", f"{name}.tex", lambda: to_latex(paper, exact), "A table for the booktabs package.")
