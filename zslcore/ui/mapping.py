"""The choice of a map, and computing it without holding up the page."""

import streamlit as st

from zslcore.experiments import Run
from zslcore.plots import maps
from zslcore.plots.embedding import TITLES
from zslcore.ui import jobs, widgets

_LOW_DIMENSIONAL = 32  # PCA shows so few dimensions well, and at once


def kind(run: Run) -> str:
    """Draw the choice of PCA, t-SNE or UMAP."""
    return widgets.choice(
        "map",
        "Map",
        TITLES,
        "pca" if run.pool.shape[1] <= _LOW_DIMENSIONAL else "tsne",
        widget=st.segmented_control,
        format_func=TITLES.get,
        help="PCA is a linear projection. t-SNE and UMAP separate clusters better; each is computed once and kept.",
    )


def caption(run: Run, drawn: maps.SampleMap) -> str:
    """Say what a map shows, and whether that is a sample."""
    count, total = len(drawn.shown), len(run.pool)
    extent = f"{total:,}" if count == total else f"a stratified sample of {count:,} of the {total:,}"
    return f"{TITLES[drawn.kind]} of {extent} test samples."


def chart(run: Run, wanted: str, dimensions: int = 2) -> maps.SampleMap:
    """Return the ``wanted`` map. Until it is ready, draw progress and return PCA."""
    if maps.is_ready(run, wanted, dimensions):
        jobs.forget("map")
        return maps.sample_map(run, wanted, dimensions)
    found = jobs.result(
        "map",
        maps.map_key(run, wanted, dimensions),
        lambda progress: maps.sample_map(run, wanted, dimensions, progress),
        f"Showing PCA until {TITLES[wanted]} is ready",
        patience=0.05,
    )
    return found or maps.sample_map(run, "pca", dimensions)
