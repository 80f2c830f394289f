"""Figures for print. Matplotlib draws a Plotly figure again, so no browser is needed and PDF and SVG stay vectors."""

import io
import threading
from os import PathLike
from pathlib import Path

import plotly.graph_objects as go

from zslcore.errors import ZslError
from zslcore.outputs import FIGURE_SUFFIXES, writing

COLUMN_INCHES = 3.3
_DOTS_AN_INCH = 400

_lock = threading.Lock()  # Matplotlib's settings are shared by all threads


def figure_bytes(figure: go.Figure, suffix: str, width: float = COLUMN_INCHES, height: float | None = None) -> bytes:
    """Return the contents of a ``.pdf``, ``.svg`` or ``.png`` file. The other arguments are ``save_figure``'s."""
    import matplotlib.style

    from zslcore.plots.printing import page, styles

    if not all(1 <= inches <= 20 for inches in (width, height or width)):
        raise ZslError("A figure's width and height are in inches, from 1 to 20.")
    file = io.BytesIO()
    with _lock, matplotlib.style.context(["default", styles.settings()]):
        page.redraw(figure, width, height).savefig(file, format=suffix.removeprefix("."), dpi=_DOTS_AN_INCH)
    return file.getvalue()


def save_figure(
    figure: go.Figure, path: str | PathLike[str], width: float = COLUMN_INCHES, height: float | None = None
) -> None:
    """Write any figure of ``zslcore.plots`` as PDF, SVG or PNG, whichever the path's suffix names.

    Parameters
    ----------
    width, height
        In inches. The default width is a column of a two-column paper, and the default height suits the figure.
    """
    with writing(path, FIGURE_SUFFIXES) as temporary:
        temporary.write_bytes(figure_bytes(figure, Path(path).suffix.lower() or ".pdf", width, height))
