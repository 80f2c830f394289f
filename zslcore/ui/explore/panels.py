"""The panels beside the Explore page's map."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from zslcore import plots
from zslcore.datasets import to_csv
from zslcore.experiments import Run
from zslcore.plots import SampleMap
from zslcore.plots.centres import Matching
from zslcore.plots.maps import stratified
from zslcore.plots.structure import MOST_CLASSES
from zslcore.ui import gallery, widgets
from zslcore.ui.explore.view import View


def _figure(drawn: go.Figure, key: str) -> None:
    tools = {"modeBarButtons": [["toImage"]]}
    widgets.figure(drawn.update_layout(dragmode=False), key, height="stretch", config=tools)


def choose(run: Run) -> str:
    """Draw the choice among the panels that the run has."""
    offered = {
        "Phantoms": "phantoms" in run.model.shows,
        "Training": run.model.epochs_ is not None and len(run.model.epochs_) > 1,
        "Matching": run.model.coupling_ is not None,
        "Samples": True,
        "Distances": bool((run.truth >= run.n_seen).any()),
    }
    names = [name for name, present in offered.items() if present]
    return widgets.choice(
        "panel", "Panel", names, widget=st.segmented_control, label_visibility="collapsed", width="stretch"
    )


def draw(panel: str, view: View, chart: SampleMap, focus: str | None) -> None:
    """Draw the panel that ``choose`` returned."""
    if panel == "Phantoms":
        _phantoms(view.run, focus)
    elif panel == "Matching":
        _matching(view.run)
    elif panel == "Samples":
        _samples(view.run, focus)
    elif panel == "Distances":
        _distances(view, chart)
    elif view.scored:
        _training(view)


def _training(view: View) -> None:
    if view.run.unseen_accuracy is not None:
        _figure(plots.accuracy_curve(view.run, view.baseline), "accuracy")
    _figure(plots.loss_curve(view.run), "loss")


def _matching(run: Run) -> None:
    _figure(plots.coupling(run), "coupling")
    match = Matching.of(run)
    assert match is not None
    if (match.majority >= 0).any():
        wrong = match.wrong(run.n_seen)[np.arange(len(match.shares)), match.shares.argmax(1)]
        st.caption(f"{wrong.sum()} of {len(wrong)} centres are pulled most towards a cluster of another class.")


def _phantoms(run: Run, focus: str | None) -> None:
    _figure(plots.phantom_graph(run, focus), "phantoms")
    joined = run.model.weights_[run.n_seen :] > 0
    cut = f" {MOST_CLASSES} of the classes are drawn; focus on any other." * (len(joined) > MOST_CLASSES)
    st.caption(f"Each class (left) is a mix of Rₙ = {int(joined[0].sum())} of R = {joined.shape[1]} phantoms.{cut}")


def _samples(run: Run, focus: str | None) -> None:
    pool, selected = st.session_state.get("selected", ("", ()))
    if pool == run.record.pool_key and len(selected):
        positions, about = selected, f"**{len(selected):,} selected**, errors first."
    elif focus:
        number = run.classes.index(focus)
        positions = np.flatnonzero((run.truth == number) | (run.predicted == number))
        about = f"**{len(positions):,} in the class in focus or taken for it**, errors first."
    else:
        positions, about = (
            stratified(run.truth, gallery.MOST_CARDS),
            "Click a sample on the map, or circle some with its lasso.",
        )
    if focus or positions is selected:
        right = (run.truth[positions] < 0) | (run.truth[positions] == run.predicted[positions])
        positions = positions[np.argsort(right, kind="stable")]
    st.caption(about)
    gallery.samples(run, positions)


def _distances(view: View, chart: SampleMap) -> None:
    _figure(plots.fidelity(view.run, chart, view.baseline), "fidelity")
    if (correlation := plots.length_correlation(chart, *filter(None, (view.run, view.baseline)))) is not None:
        st.caption(f"Drawn lengths follow true distances with a rank correlation of {correlation:.2f}.")


def download(run: Run) -> None:
    """Draw the button that downloads every test sample's prediction."""
    st.download_button(
        "Predictions",
        lambda: to_csv(run.predictions()),
        "predictions.csv",
        "text/csv",
        help="A CSV file with a row for each test sample.",
        on_click="ignore",
        icon=":material/download:",
    )
