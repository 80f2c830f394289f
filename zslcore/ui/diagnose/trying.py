"""A finding with its Try it button, and what came of trying it."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from zslcore.diagnosis.findings import Finding
from zslcore.experiments import Run, Spec
from zslcore.experiments.spec import PEEKED
from zslcore.settings import literal
from zslcore.ui import links, state
from zslcore.ui.text import escape

_NOTICEABLE = 0.05  # points


@dataclass(frozen=True)
class _Trial:
    """The run from before Try it, the description that it led to, what was changed, and the class being studied."""

    before: Run
    after: Spec
    change: str
    name: str | None


def finding(found: Finding, run: Run, key: str, name: str | None = None) -> None:
    """Show a finding and its advice. Trying it keeps the class ``name`` on show, even if it is no longer the worst."""
    st.markdown(escape(found.sentence))
    if not found.advice:
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(escape(found.advice))
        if found.change:
            about = "Apply it, and compare."
            if run.unseen_accuracy is not None:
                about += " The advice read the test labels, so confirm it by validation on the Sweep page."
            st.button("Try it", f"try-{key}", about, _apply, (run, found, name), icon=":material/science:")


def _apply(run: Run, found: Finding, name: str | None) -> None:
    after = run.record.spec.but(**found.change)
    change = ", ".join(
        f"{setting}={literal(value)}" for setting, value in found.change.items() if setting != PEEKED.name
    )
    st.session_state.trial = _Trial(run, after, change, name)
    state.put(**links.of_method(after), focus=name or state.get("focus") or None)


def _class_accuracy(run: Run, name: str | None) -> float | None:
    return run.per_class().set_index("class")["accuracy"].dropna().get(name)


def changes(before: Run, after: Run, name: str | None) -> None:
    """Draw a metric for each accuracy before and after a change, and one for the answers that differ."""
    rows = [("Unseen accuracy", before.unseen_accuracy, after.unseen_accuracy)]
    rows.append(("H", before.harmonic_mean, after.harmonic_mean))
    rows.append(("This class", _class_accuracy(before, name), _class_accuracy(after, name)))
    for label, old, new in rows:
        if old is not None and new is not None:
            delta = f"{new - old:+.1f} from {old:.1f}" if abs(new - old) >= _NOTICEABLE else None
            st.metric(label, f"{new:.1f}%", delta, height=88, width="content")
    if before.classes == after.classes and np.array_equal(before.rows, after.rows):
        st.metric("Answers changed", f"{(before.predicted != after.predicted).sum():,}", height=88, width="content")


def outcome(run: Run) -> None:
    """Show the before and after of the last Try it, for as long as its result is on show."""
    trial: _Trial | None = st.session_state.get("trial")
    if trial is None:
        return
    spec, before = run.record.spec, trial.before
    if (spec.source, spec.method, spec.active()) != (trial.after.source, trial.after.method, trial.after.active()):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium", key="trial"):
        with st.container(gap="xxsmall"):
            studied = f" while studying “{escape(trial.name)}”" if trial.name else ""
            st.markdown(f"You tried **{escape(trial.change)}**{studied}. {_verdict(before, run, trial.name)}")
            st.button("Undo", icon=":material/undo:", on_click=state.put, kwargs=links.of_method(before.record.spec))
        changes(before, run, trial.name)


def _verdict(before: Run, after: Run, name: str | None) -> str:
    if before.unseen_accuracy is None or after.unseen_accuracy is None:
        return "Without test labels, nothing says whether it helped."
    verdict = f"The unseen accuracy {_direction(after.unseen_accuracy - before.unseen_accuracy)}"
    old, new = _class_accuracy(before, name), _class_accuracy(after, name)
    return f"{verdict}." if old is None or new is None else f"{verdict}, and this class {_direction(new - old)}."


def _direction(gain: float) -> str:
    if abs(gain) < _NOTICEABLE:
        return "stayed the same"
    return "got better" if gain > 0 else "**got worse**"
