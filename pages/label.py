"""Label: correct the answers with a few labels, and name new classes."""

import streamlit as st

from zslcore.ui import sidebar, widgets
from zslcore.ui.label import desk, views

VIEWS = {"answer": ("Label", views.answering), "simulate": ("Simulate", views.simulation)}

data = sidebar.draw(method=False)
st.sidebar.caption("Labels are learned by Refine, with the features and the test pool chosen in Explore.")
with st.container():
    work = desk.Desk.of(data)
if work:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(horizontal=True, gap="medium"):
            desk.scores(work)
        view = "answer"
        if work.start.unseen_accuracy is not None:
            view = widgets.choice(
                "labelling",
                "View",
                VIEWS,
                widget=st.segmented_control,
                format_func=lambda name: VIEWS[name][0],
                label_visibility="collapsed",
            )
        desk.undo(work)
    with st.sidebar, st.container(horizontal=True, gap="xsmall"):
        desk.downloads(work)
    VIEWS[view][1](work)
