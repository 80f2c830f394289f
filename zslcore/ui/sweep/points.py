"""From a point of a sweep into Explore, and back again with the sidebar as it was."""

import json
from contextlib import suppress

import plotly.graph_objects as go
import streamlit as st

from zslcore.experiments import Spec, Sweep
from zslcore.experiments.sweeps import notes
from zslcore.settings import literal
from zslcore.ui import current, links, results, state
from zslcore.ui.text import escape

_BACK = "back"  # in the address: the choices that opening a point changed, each as it was and as it became


def clickable(drawn: go.Figure, sweep: Sweep) -> None:
    """Show a sweep's figure. A click opens a point of one run, and lists the runs of a point that is their mean."""
    visit, name = st.session_state, sweep.plan.name if sweep.plan else ""

    def clicked(line: int) -> None:
        visit.point = (name, line)

    results.clickable(drawn, "sweep", clicked, "Validation and test accuracy at each point")
    clicked_in, line = visit.get("point", (None, 0))
    st.caption("Click a point to open it in Explore.")
    if clicked_in != name or line >= len(sweep.members):
        return
    if len(sweep.members[line]) == 1:
        _open(sweep.specs[sweep.members[line][0]])
    else:
        st.dialog("Which run?", width="medium", on_dismiss=_forget_click)(_runs)(sweep, line)


def _forget_click() -> None:
    st.session_state.pop("point", None)


def _runs(sweep: Sweep, line: int) -> None:
    first, members = sweep.first(line), sweep.members[line]
    score = sweep.headline(first["dataset"])
    if first.get(score) is None:
        score = "validation_accuracy"
    which = escape(f"{notes.label(sweep, first)} on {first['dataset']}")
    mean = sweep.table[score][line]
    st.markdown(f"**{which}**: {mean:.1f} is the mean of {len(members)} runs. Explore shows one run at a time.")
    with st.container(horizontal=True, gap="xsmall"):
        for number in members:
            row = sweep.rows[number]
            split = "" if row["class_split"] is None else f"Split {row['class_split']}, "
            if st.button(f"{split}seed {row['seed']}: {row[score]:.1f}".capitalize(), key=f"open-{number}"):
                _open(sweep.specs[number])


def _open(spec: Spec) -> None:
    _forget_click()
    if not spec.source:
        st.toast(
            "This point's data has no file, as when a preset makes unrelated classes, so Explore cannot repeat it."
        )
        return
    changes = {}
    for name, value in (current.dataset_choices(spec.source) | links.of_method(spec)).items():
        before, after = state.get(name), "" if value is None else literal(value)
        if before != after:
            changes[name] = [before, after]
    state.put(**{_BACK: json.dumps(changes, separators=(",", ":")) if changes else None})
    current.open_in_explore(spec)


def come_back() -> None:
    """Undo what opening a point did to the sidebar, except where the visitor has changed it since."""
    with suppress(ValueError, TypeError, AttributeError):  # it may have come from a link
        for name, (before, after) in json.loads(state.get(_BACK)).items():
            if state.get(name) == after:
                state.put(**{name: before or None})
    state.put(**{_BACK: None})
