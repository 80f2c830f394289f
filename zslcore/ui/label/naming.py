"""Naming many samples at once: those in a lasso, those of a cluster, or a cluster that fits no listed class."""

import numpy as np
import streamlit as st

from zslcore.datasets.names import Names
from zslcore.errors import ZslError
from zslcore.experiments.extending import class_vector
from zslcore.experiments.labelling import Answer
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.ui import gallery, jobs
from zslcore.ui.label.desk import Desk
from zslcore.ui.text import escape

_SHOWN = 9


def select(desk: Desk, rows: np.ndarray | None) -> None:
    """Select these rows of the dataset, or nothing."""
    st.session_state.to_name = (desk.start.key, rows)


def selected(desk: Desk) -> np.ndarray | None:
    """Return the selected rows, if there are any."""
    selected_in, rows = st.session_state.get("to_name", ("", None))
    return rows if selected_in == desk.start.key and rows is not None and len(rows) else None


def clusters(desk: Desk) -> None:
    """Draw the box that selects a cluster, and the offer to name one that fits no listed class."""
    run = desk.run

    def picked() -> None:
        name, st.session_state.cluster = st.session_state.cluster, None
        if name in run.classes:
            select(desk, run.rows[run.predicted == run.classes.index(name)])

    present = [run.classes[number] for number in np.unique(run.predicted[run.predicted >= 0])]
    look = {"placeholder": "Or name the whole cluster that is now called…", "label_visibility": "collapsed"}
    st.selectbox("Cluster", present, None, key="cluster", on_change=picked, **look)  # type: ignore[call-overload]
    found = jobs.result(
        "unlisted", ("unlisted", run.key), lambda _: run.unlisted(), "Seeking new classes", patience=0.2
    )
    if found is not None and len(found):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(f"A cluster of {len(found):,} samples fits no listed class.", icon=":material/new_label:")
            st.button("Name it", type="primary", on_click=select, args=(desk, run.rows[found]))


def draw(desk: Desk, rows: np.ndarray) -> None:
    """Show some of the selected samples, and take one class for them all."""
    positions = desk.positions(rows)
    st.markdown(f"**{len(rows):,} selected.** Every one of them gets the class that you give here.")
    about = "Choose a listed class, or type the name of a new one."
    name = st.selectbox(
        "Class",
        [*desk.classes, NONE_OF_THESE],
        None,
        key="group-class",
        help=about,
        placeholder="Choose a class, or type a new one",
        accept_new_options=True,
    )
    with st.container(horizontal=True):
        confirmed = st.button(f"Label {len(rows):,}", "label-group", type="primary", disabled=not (name or "").strip())
        st.button("Cancel", "drop-group", on_click=select, args=(desk, None))
    if confirmed and name:
        try:
            with st.spinner("Adding the class"):
                desk.ledger.add(_answer(desk, name.strip(), rows))
        except ZslError as error:
            st.error(escape(error), icon=":material/error:")
        else:
            select(desk, None)
            st.rerun()
    if len(positions):
        gallery.samples(desk.run, positions[:: max(len(positions) // _SHOWN, 1)][:_SHOWN])


def _answer(desk: Desk, name: str, rows: np.ndarray) -> Answer:
    run, known = desk.run, Names([*desk.run.classes, NONE_OF_THESE], "the classes")
    if known.has(name):
        return Answer(known.names[known.find(name, "Label")], tuple(rows.tolist()))
    vector = class_vector(run, name, x=run.model.transform(desk.dataset.features[rows]))
    return Answer(name, tuple(rows.tolist()), tuple(vector.tolist()))
