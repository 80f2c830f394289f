"""Data: check a dataset, add one, and classify new samples."""

import streamlit as st

from zslcore.ui import widgets
from zslcore.ui.data import adding, checking, choosing, naming, predicting

TABS = {
    "check": (":material/fact_check: Check", checking.draw),
    "names": (":material/bolt: From names", naming.draw),
    "tables": (":material/table: Add tables", adding.tables),
    "photographs": (":material/photo_library: Add photographs", adding.photographs),
    "benchmarks": (":material/cloud_download: Benchmarks", adding.standard),
    "predict": (":material/label: Predict", predicting.draw),
}

with st.sidebar:
    choosing.dataset_box()
tab = widgets.choice(
    "tab", "Task", TABS, widget=st.segmented_control, format_func=lambda key: TABS[key][0], label_visibility="collapsed"
)
TABS[tab][1]()
