"""A bare Streamlit page whose slider only redraws the map of the run that its address names. Nothing is refitted."""

import plotly.graph_objects as go
import streamlit as st

import zslcore

STOPS = 21


@st.cache_resource
def figures(dataset, method, **settings):
    """Return the app's map for each stop of the slider, with its lines nudged so that the redraw can be noticed."""
    run = zslcore.run(dataset, method, **settings)
    drawn = zslcore.plots.map(run, "tsne", baseline=zslcore.baseline(run), play=True)
    lines = next(trace.x for trace in drawn.data if trace.name == "Shift")
    return [go.Figure(drawn).update_traces(x=lines + stop / 100, selector={"name": "Shift"}) for stop in range(STOPS)]


st.set_page_config(layout="wide")
stop = st.sidebar.select_slider("Stop", range(STOPS), key="slider")
st.plotly_chart(figures(**st.query_params.to_dict())[stop], key="map", width=620)
