"""Explore: train a method and see its centres on a map of the samples."""

import streamlit as st

from zslcore.ui import current, sidebar
from zslcore.ui.explore import panels
from zslcore.ui.explore import view as explore

data = sidebar.draw()
left, right = st.columns([5, 3], gap="medium")
with right.container():
    run = current.run(data)
    view = explore.View.of(run) if run else None
if not view:
    with left.container(border=True, height=420, horizontal_alignment="center", vertical_alignment="center"):
        st.caption("The map appears here once the method is trained.", width="content")
else:
    with right:
        with st.container(gap="xsmall"):
            explore.scores(view)
        panel = panels.choose(view.run)
    with left:
        chart, focus = explore.draw_map(view, matches=panel == "Matching")
    with right:
        with st.container(key="panel-frame", height=440, border=False, gap="xsmall"):
            panels.draw(panel, view, chart, focus)
        with st.container(horizontal=True):
            current.save_button(view.run)
            panels.download(view.run)
