"""Explore: train a method and see its centres on a map of the samples."""

import streamlit as st

from zslcore.ui import current, sidebar
from zslcore.ui.explore import panels, picture
from zslcore.ui.explore import view as explore

# Both halves fill the window's height, and their figures take what the rest leaves.
STYLE = """<style>
div:has(> .st-key-left), div:has(> .st-key-right) {height: max(600px, 100vh - 5.4rem) !important; flex: none !important}
.st-key-left, .st-key-right {height: 100% !important; overflow: visible !important}
.st-key-left .st-key-map, div:has(> .st-key-panel-frame) {flex: 1 1 0 !important; min-height: 200px}
.st-key-panel-frame {height: 100% !important}
div:has(> .st-key-map-boxes) {min-width: 270px}
.st-key-choice-panel button {padding-inline: 0.3rem; min-width: max-content}
.st-key-map-controls button[role="radio"] {padding-inline: 0.65rem}
.st-key-right:has(.st-key-previous) [data-testid="stMetricValue"] {opacity: 0.45}
</style>"""

data = sidebar.draw()
st.html(STYLE)
columns = st.columns([5, 3.4])
left = columns[0].container(key="left", height=640, border=False, gap="xsmall")
right = columns[1].container(key="right", height=640, border=False, gap="xsmall")
with right.container(gap="xsmall"):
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
        chart, focus = picture.draw(view, matches=panel == "Matching")
    with right:
        with st.container(key="panel-frame", height=440, border=False, gap="xsmall"):
            panels.draw(panel, view, chart, focus)
        with st.container(horizontal=True, gap="xsmall"):
            current.save_button(view.run)
            panels.download(view.run)
