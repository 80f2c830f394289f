"""Diagnose: why is this class wrong?"""

import streamlit as st

from zslcore.errors import ZslError
from zslcore.ui import baselines, current, sidebar, widgets
from zslcore.ui.diagnose import diagnosing, editing, trying
from zslcore.ui.text import escape

VIEWS = {
    "overview": ("Overview", diagnosing.overview),
    "class": ("One class", diagnosing.one_class),
    "confusion": ("Confusion", diagnosing.confusion),
    "probabilities": ("Probabilities", diagnosing.probabilities),
    "what-if": ("What if", editing.view),
    "blind": ("Without labels", diagnosing.without_labels),
}

data = sidebar.draw()
with st.container():
    run = current.run(data)
    plain = baselines.of(run) if run and run.unseen_accuracy is not None else None
if run:
    if not len(run.pool):
        raise ZslError("This run has no test samples to diagnose; add some, with or without labels, to the dataset.")
    diagnosis = diagnosing.diagnosis_of(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = widgets.choice(
            "diagnosis",
            "View",
            VIEWS if diagnosis.labelled else ("blind", "class", "what-if"),
            widget=st.segmented_control,
            format_func=lambda name: VIEWS[name][0],
            label_visibility="collapsed",
        )
        headline = escape(run.model.title)
        if view != "blind" and run.unseen_accuracy is not None:
            headline += f": **{run.unseen_accuracy:.1f}%**"
            if plain and plain.unseen_accuracy is not None:
                headline += f", {run.unseen_accuracy - plain.unseen_accuracy:+.1f} over {escape(plain.model.title)}"
        st.markdown(headline, text_alignment="right", width="stretch")
    if run.record.caution:
        st.caption(run.record.caution)
    with st.container():
        trying.outcome(run)
    VIEWS[view][1](diagnosis)
