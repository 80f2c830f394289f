"""Sweep: accuracy against any setting or method, on one dataset or several, with validation beside test."""

import streamlit as st

from zslcore.ui import sidebar
from zslcore.ui.sweep import controls, keeping, points

points.come_back()
data = sidebar.draw(method=controls.uses_sidebar(), hide=controls.varied())
left, right = st.columns([3, 2], gap="medium")
keeping.draw(controls.plan(data, left, right), right)
