"""A sweep's figure, table and exports."""

from dataclasses import replace

import plotly.graph_objects as go
import streamlit as st

from zslcore import plots
from zslcore.datasets import to_csv
from zslcore.errors import ZslError
from zslcore.experiments import EXPERIMENTS, Sweep
from zslcore.experiments.sweeps.layout import of_sweep, validation_measure
from zslcore.experiments.sweeps.published import as_layout
from zslcore.ui import results, widgets
from zslcore.ui.sweep import points
from zslcore.ui.text import escape


def result(sweep: Sweep) -> None:
    """Draw all that there is to see of a sweep, finished or not."""
    if verdict := sweep.verdict:
        st.markdown(f"**{escape(verdict[0].upper() + verdict[1:])}.**")
    drawn = figure(sweep)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        exports = st.container(horizontal=True, gap="xsmall", width="content")
        sweep = _tested(sweep)
    with exports:
        results.download("CSV", "sweep.csv", lambda: to_csv(sweep.described()), "The table's numbers.")
        results.download("LaTeX", "sweep.tex", sweep.to_latex, "The table and its notes, for the booktabs package.")
        results.download("Single runs", "runs.csv", lambda: to_csv(sweep.points), "A row for each seed and split.")
        if drawn:
            results.figure_downloads(drawn, "sweep")
    results.layout(of_sweep(sweep))
    with st.expander("All the numbers, to sort"):
        table = sweep.table.astype({name: str for name in sweep.varied if sweep.table[name].dtype == object})
        measure = validation_measure(sweep, sweep.datasets[0])
        if measure != "accuracy":
            table = table.rename(columns=lambda name: name.replace("validation_accuracy", f"validation {measure}"))
        formats = dict.fromkeys([*sweep.varied, "chosen", "p_value"], "%.3g")
        results.table(table, "The mean and spread at each point", formats)


def _tested(sweep: Sweep) -> Sweep:
    """Draw the choice of the method that the others are tested against, where there are tests."""
    titles = {row["method"]: row["title"] for row in sweep.rows}
    if not sweep.plan or len(titles) < 2 or "class_splits" not in sweep.table:
        return sweep
    look = {"format_func": lambda name: f"Test against {titles[name]}", "label_visibility": "collapsed", "width": 260}
    usual = sweep.plan.against if sweep.plan.against in titles else next(iter(titles))
    against = widgets.choice("against", "Test against", titles, usual, **look)  # type: ignore[arg-type]
    return replace(sweep, plan=replace(sweep.plan, against=against))


def figure(sweep: Sweep) -> go.Figure | None:
    """Draw the figure, whose points can be clicked, and return it."""
    try:
        drawn = plots.sweep_figure(sweep)
    except ZslError:
        st.info("There are no test labels, so only validation gives an accuracy; set Folds to 2 or more.")
        return None
    points.clickable(drawn, sweep)
    return drawn


def published(preset: str) -> None:
    """Draw the figures that a paper gives for one of its experiments."""
    if tables := EXPERIMENTS[preset].figures:
        with st.expander("The paper's own figures"):
            st.caption("They come from other features and splits, and have not been rerun here.")
            for table in tables:
                results.layout(as_layout(table))
