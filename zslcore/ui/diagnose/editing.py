"""The What if view of the Diagnose page. Its edits live in the address, as JSON."""

import json
from typing import Any

import streamlit as st

from zslcore import plots
from zslcore.datasets import to_csv
from zslcore.datasets.dataset import EDITED
from zslcore.diagnosis import Diagnosis, WhatIf, what_if
from zslcore.experiments import Run
from zslcore.ui import current, jobs, mapping, results, state, widgets
from zslcore.ui.diagnose import diagnosing, trying
from zslcore.ui.text import escape

_SLIDERS = 4


def _stored(name: str) -> list[Any]:
    try:
        found = json.loads(state.get(name, "[]"))
    except (ValueError, RecursionError):
        found = None
    return found if isinstance(found, list) else []


def _store(name: str, items: list[Any]) -> None:
    state.put(**{name: json.dumps(items, ensure_ascii=False, separators=(",", ":")) if items else None})


def _edits(run: Run) -> dict[tuple[str, str], float]:
    """Return the edits in the address that fit this run."""
    rows = [row for row in _stored("edits") if isinstance(row, list) and len(row) == 3]
    known = [row for row in rows if row[0] in run.classes and row[1] in run.record.attribute_names]
    return {(name, key): value for name, key, value in known if isinstance(value, int | float) and abs(value) < 1e15}


def _sliders(diagnosis: Diagnosis, name: str, off: list[str]) -> None:
    run, edits = diagnosis.run, _edits(diagnosis.run)
    index, names = diagnosis.index(name), run.record.attribute_names
    rival = diagnosis.rivals(name)[0]
    shown = diagnosis.separating(name, rival, _SLIDERS)["attribute"].tolist()
    st.caption(f"These set it apart from {escape(rival)}.")
    sliders = st.container(gap="xsmall")
    about = "Add a slider for any attribute."
    extra = widgets.choice("attribute", "Another attribute", names, None, placeholder="Search", help=about)

    def moved(attribute: str, key: str, original: float) -> None:
        new = edits | {(name, attribute): round(st.session_state[key], 6)}
        if abs(st.session_state[key] - original) < 1e-6:
            del new[name, attribute]
        _store("edits", [[*cell, value] for cell, value in new.items()])

    for attribute in dict.fromkeys([*shown, *(key for edited, key in edits if edited == name), *filter(None, [extra])]):
        column = run.class_vectors[:, names.index(attribute)]
        original, key = float(column[index]), f"attribute-{names.index(attribute)}"
        st.session_state[key] = value = float(edits.get((name, attribute), original))
        low, high = min(float(column.min()), value, 0), max(float(column.max()), value)
        high = high if high > low else low + 1
        look: dict[str, Any] = {"step": (high - low) / 100, "format": "%.3g", "disabled": attribute in off, "key": key}
        look |= {"help": f"It is {original:.3g} in the dataset.", "args": (attribute, key, original)}
        sliders.slider(escape(attribute), low, high, on_change=moved, **look)


def view(diagnosis: Diagnosis) -> None:
    """Let the visitor edit class vectors, and show what that does."""
    run, (left, right) = diagnosis.run, st.columns([1, 2], gap="medium")
    names = run.record.attribute_names
    st.session_state.off = off = [name for name in names if name in _stored("off")]
    with left:
        name = diagnosing.class_box(diagnosis)
        _sliders(diagnosis, name, off)
        about = "Set an attribute to zero in every class."
        st.multiselect(
            "Switch off", names, key="off", help=about, on_change=lambda: _store("off", st.session_state.off)
        )
        cells = _edits(run)
        changed = len(cells) + len(off)
        undo: dict[str, Any] = {"on_click": state.put, "kwargs": {"edits": None, "off": None}}
        st.button(f"Undo all ({changed})", icon=":material/undo:", type="tertiary", disabled=not changed, **undo)
    edits: dict[str, dict[str, float]] = {}
    for (edited, attribute), value in cells.items():
        edits.setdefault(edited, {})[attribute] = value
    with right:
        result: WhatIf | None = WhatIf(run, run)
        if changed:
            key = ("what if", run.key, repr(edits), *off)
            result = jobs.result("what-if", key, lambda progress: what_if(run, edits, off, progress), "Refitting")
        if result is None:
            return
        with st.container(horizontal=True, gap="medium"):
            trying.changes(result.first, result.second, name)
            kind = mapping.kind(run)
        chart = mapping.chart(run, kind)
        widgets.figure(plots.edit_map(result, chart, name, 390), "what-if", alt="The centres before and after the edit")
        st.caption(f"{mapping.caption(run, chart)} Move a slider, and watch this class's square move.")
        if not changed:
            return
        if result.second.record.class_vectors.endswith(EDITED):
            st.warning(f"These vectors were {EDITED}, so the accuracy is optimistic.")
        with st.container(horizontal=True):
            results.download("Edited table", "classes edited.csv", lambda: to_csv(result.table()))
            current.save_button(result.second)
