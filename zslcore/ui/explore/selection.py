"""The samples that the visitor has clicked or circled on the map. Another focus or pool drops them."""

import numpy as np
import streamlit as st

from zslcore.experiments import Run
from zslcore.ui import state
from zslcore.ui.figures import Point


def _owner(run: Run) -> tuple[str, str]:
    return run.record.pool_key, state.get("focus")


def clear() -> None:
    """Drop the selection."""
    st.session_state.pop("selected", None)


def current(run: Run) -> np.ndarray | None:
    """Return the selected samples' positions in the pool, if there are any."""
    owner, positions = st.session_state.get("selected", (None, None))
    if owner == _owner(run):
        return positions
    clear()
    return None


def take(run: Run, shown: np.ndarray, points: list[Point]) -> None:
    """Open the samples among these points, or focus on the class of a centre that was clicked, or leave that focus."""
    if samples := [point.number for point in points if point.trace == 0 and point.number < len(shown)]:
        st.session_state.selected = (_owner(run), shown[samples])
        state.put(panel="Samples")
    elif len(points) == 1 and points[0].data in range(len(run.classes)):
        name = run.classes[points[0].data]
        state.put(focus=None if state.get("focus") == name else name)
