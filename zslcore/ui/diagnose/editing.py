"""The What if view of the Diagnose page. Its edits live in the address, as JSON."""

import json
from typing import Any

import streamlit as st

from zslcore import plots
from zslcore.datasets import encoded, to_csv
from zslcore.datasets.dataset import EDITED
from zslcore.datasets.names import words
from zslcore.diagnosis import Diagnosis, WhatIf, what_if
from zslcore.experiments import Run
from zslcore.ui import access, current, figures, jobs, mapping, results, state, widgets
from zslcore.ui.diagnose import diagnosing, trying
from zslcore.ui.text import escape

_SLIDERS = 4
_MOST_LETTERS = 300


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


def _wordings(run: Run) -> dict[str, str]:
    """Return the wordings in the address that fit this run."""
    rows = [row for row in _stored("wordings") if isinstance(row, list) and len(row) == 2]
    return {name: text for name, text in rows if name in run.classes and isinstance(text, str) and text.strip()}


def _wording_controls(run: Run, name: str) -> dict[str, Any]:
    """Let the visitor reword a class, and return the arguments of ``what_if``."""
    if not encoded.has_names(run.record.encoder):
        st.info("The dataset does not say which model encoded its names, so no other wording can be encoded.")
        return {}
    wordings = _wordings(run)

    def typed() -> None:
        new = wordings | {name: st.session_state.wording.strip()}
        _store("wordings", [[reworded, text] for reworded, text in new.items() if text])

    st.session_state.wording = wordings.get(name, "")
    about = "It is encoded in place of the class's name. Press Enter to apply it; empty it to go back."
    st.text_input(
        "Another wording", max_chars=_MOST_LETTERS, key="wording", help=about, on_change=typed, placeholder=words(name)
    )
    st.caption("Describe the class as its samples are. Its centre moves on the map, and the answers follow.")
    for other in sorted(wordings.keys() - {name}):
        st.caption(f"{escape(other)} is now “{escape(wordings[other])}”.")
    if wordings:
        for model in encoded.models(run.record.encoder):
            access.check_model(model)
    return {"wordings": wordings}


def _attribute_controls(diagnosis: Diagnosis, name: str) -> dict[str, Any]:
    """Let the visitor edit a class's attributes, and return the arguments of ``what_if``."""
    names = diagnosis.run.record.attribute_names
    st.session_state.off = off = [attribute for attribute in names if attribute in _stored("off")]
    _sliders(diagnosis, name, off)
    about = "Set an attribute to zero in every class."
    st.multiselect("Switch off", names, key="off", help=about, on_change=lambda: _store("off", st.session_state.off))
    edits: dict[str, dict[str, float]] = {}
    for (edited, attribute), value in _edits(diagnosis.run).items():
        edits.setdefault(edited, {})[attribute] = value
    return {"edits": edits, "off": off}


def view(diagnosis: Diagnosis) -> None:
    """Let the visitor edit class vectors, and show what that does."""
    run, (left, right) = diagnosis.run, st.columns([1, 2], gap="medium")
    with left:
        name = diagnosing.class_box(diagnosis)
        worded = run.record.same_space or encoded.has_names(run.record.encoder)
        changes = _wording_controls(run, name) if worded else _attribute_controls(diagnosis, name)
        changed = any(changes.values())
        undo: dict[str, Any] = {"on_click": state.put, "kwargs": dict.fromkeys(("edits", "off", "wordings"))}
        st.button("Undo all", icon=":material/undo:", type="tertiary", disabled=not changed, **undo)
    with right:
        result: WhatIf | None = WhatIf(run, run)
        if changed:
            key = ("what if", run.key, repr(changes))
            result = jobs.result("what-if", key, lambda report: what_if(run, progress=report, **changes), "Refitting")
        if result is not None:
            _result(result, name)


def _result(result: WhatIf, name: str) -> None:
    run, edited = result.first, result.second
    with st.container(horizontal=True, gap="medium"):
        trying.changes(run, edited, name)
        kind = mapping.kind(run)
    chart = mapping.chart(run, kind)
    figures.figure(plots.edit_map(result, chart, name, 390), "what-if", alt="The centres before and after the edit")
    st.caption(f"{mapping.caption(run, chart)} Edit the class, and watch its square move.")
    if edited is run:
        return
    file = "classes edited.csv"
    if edited.record.class_vectors.endswith(EDITED):
        st.warning(f"These vectors were {EDITED}, so the accuracy is optimistic.")
        file = f"classes {EDITED}.csv"
    with st.container(horizontal=True):
        results.download("Edited table", file, lambda: to_csv(result.table()))
        current.save_button(edited)
