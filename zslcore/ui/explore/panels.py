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
from zslcore.ui import figures, gallery, results, widgets
from zslcore.ui.explore import selection
from zslcore.ui.explore.view import View


def _figure(drawn: go.Figure, key: str, alt: str) -> None:
    figures.figure(drawn.update_layout(dragmode=False), key, alt=alt, height="stretch")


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
        _samples(view.run, chart, focus)
    elif panel == "Distances":
        _distances(view, chart)
    elif view.scored:
        _training(view, view.scored)


def _training(view: View, scored: Run) -> None:
    if view.run.unseen_accuracy is not None:
        _figure(plots.accuracy_curve(scored, view.baseline), "accuracy", "The accuracy during training")
    _figure(plots.loss_curve(scored), "loss", "The losses during training")
    if view.run.unseen_accuracy is not None and len(scored.pool) < len(view.run.pool):
        st.caption(f"The curve and Replay are scored on {len(scored.pool):,} of the samples.")


def _matching(run: Run) -> None:
    _figure(plots.coupling(run), "coupling", "Which clusters pull which centre")
    match = Matching.of(run)
    assert match is not None
    if (match.majority >= 0).any():
        wrong = match.wrong(run.n_seen)[np.arange(len(match.shares)), match.shares.argmax(1)]
        st.caption(f"{wrong.sum()} of {len(wrong)} centres are pulled most towards a cluster of another class.")


def _phantoms(run: Run, focus: str | None) -> None:
    _figure(plots.phantom_graph(run, focus), "phantoms", "The unseen classes and their phantoms")
    joined = run.model.weights_[run.n_seen :] > 0
    cut = f" {MOST_CLASSES} of the classes are drawn; focus on any other." if len(joined) > MOST_CLASSES else ""
    st.caption(f"Each class (left) is a mix of Rₙ = {int(joined[0].sum())} of R = {joined.shape[1]} phantoms.{cut}")


def _samples(run: Run, chart: SampleMap, focus: str | None) -> None:
    if (selected := selection.current(run)) is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"**{len(selected):,} selected**, errors first.")
            st.button("Clear", type="tertiary", icon=":material/close:", on_click=selection.clear)
        gallery.samples(run, _errors_first(run, selected))
    elif focus:
        number = run.classes.index(focus)
        concerned = np.flatnonzero((run.truth == number) | (run.predicted == number))
        st.caption(f"**{len(concerned):,} in the class in focus or taken for it**, errors first.")
        gallery.samples(run, _errors_first(run, concerned))
    else:
        st.caption("Click a sample on the map, or circle some with its lasso.")
        gallery.samples(run, chart.shown[stratified(run.truth[chart.shown], gallery.MOST_CARDS)])


def _errors_first(run: Run, positions: np.ndarray) -> np.ndarray:
    wrong = (run.truth[positions] >= 0) & (run.truth[positions] != run.predicted[positions])
    return np.concatenate([positions[wrong], positions[~wrong]])


def _distances(view: View, chart: SampleMap) -> None:
    _figure(plots.fidelity(view.run, chart, view.baseline), "fidelity", "Drawn lengths against true ones")
    runs, sentences = [view.run, *filter(None, [view.baseline])], []
    if (share := plots.neighbour_agreement(chart, *runs)) is not None:
        sentences.append(f"{share:.0%} of the centres are drawn among the class that is truly nearest.")
    if (correlation := plots.length_correlation(chart, *runs)) is not None:
        sentences.append(f"Drawn lengths follow true distances with a rank correlation of {correlation:.2f}.")
    st.caption(" ".join(sentences))


def download(run: Run) -> None:
    """Draw the button that downloads every test sample's prediction."""
    about = "A CSV file with a row for each test sample."
    results.download("Predictions", "predictions.csv", lambda: to_csv(run.predictions()), about)
