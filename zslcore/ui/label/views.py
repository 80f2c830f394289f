"""The Label page's two views: answering, and the simulation."""

import streamlit as st

from zslcore import plots
from zslcore.experiments.labelling import simulate_labelling
from zslcore.ui import figures, jobs, mapping, results
from zslcore.ui.label import asking, naming
from zslcore.ui.label.desk import Desk


def answering(desk: Desk) -> None:
    """Draw the map of answers beside the questions, or beside the samples that are selected."""
    left, right = st.columns([6, 5], gap="medium")
    selected = naming.selected(desk)
    with right:
        if selected is None:
            ringed = asking.questions(desk)
            asking.draw(desk, ringed)
        else:
            ringed = selected
            naming.draw(desk, selected)
    with left:
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            kind = mapping.kind(desk.start)
            st.caption("Answer the cards, whose labels help most. Or circle samples on the map, to name them at once.")
        with st.container():
            chart = mapping.chart(desk.start, kind)
        rows = desk.start.rows[chart.shown]

        def circled(points: list[figures.Point]) -> None:
            naming.select(desk, rows[[point.number for point in points if point.trace == 0]])

        drawn = plots.answers_map(desk.run, rows, chart.points, desk.given, ringed, 400)
        alt = f"{mapping.caption(desk.start, chart)} Their colours are the answers."
        figures.figure(drawn, "answers", alt=alt, tools=("lasso2d", *figures.ZOOM), on_select=circled)
        naming.clusters(desk)


def simulation(desk: Desk) -> None:
    """Draw accuracy against labels spent, with the test labels as the answers."""
    start = desk.start
    st.caption(
        "The test labels answer in your place. Each round labels as many samples as there are unseen classes, and "
        "only the samples left are scored. The random curve is the mean of three draws."
    )
    table = jobs.result(
        "simulation", ("simulation", start.key), lambda p: simulate_labelling(start, progress=p), "Simulating"
    )
    if table is not None:
        figures.figure(plots.labelling_curves(table), "simulation", alt="Accuracy against the labels spent")
        with st.container(horizontal=True):
            results.downloads(table, "labelling")
