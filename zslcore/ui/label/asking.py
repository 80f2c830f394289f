"""The samples whose labels would help most, each answered by one click."""

import numpy as np
import streamlit as st

from zslcore.datasets.names import words
from zslcore.evaluation.scoring import top_probabilities
from zslcore.experiments.labelling import Answer, most_helpful
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.ui import gallery
from zslcore.ui.label.desk import Desk
from zslcore.ui.text import escape

CARDS = 3
_GUESSES = 3


def _skipped(desk: Desk) -> set[int]:
    return st.session_state.setdefault("skipped", {}).setdefault(desk.dataset.fingerprint, set())


def questions(desk: Desk) -> np.ndarray:
    """Return the dataset's rows to ask about. A card keeps its place until it is answered or skipped."""
    run, settled = desk.run, {*desk.given, *_skipped(desk)}
    asked_of, asked = st.session_state.get("asked", ("", []))
    asked = asked if asked_of == desk.start.key else []
    best = run.rows[most_helpful(run, 2 * CARDS + len(_skipped(desk)))].tolist() if len(run.pool) else []
    fresh = iter([row for row in best if row not in settled and row not in asked])
    places = [*asked, *[None] * (CARDS - len(asked))]
    filled = [next(fresh, None) if row is None or row in settled else row for row in places]
    asked = [row for row in filled if row is not None]
    st.session_state.asked = desk.start.key, asked
    return np.array(asked, dtype=int)


def draw(desk: Desk, rows: np.ndarray) -> None:
    """Draw a card for each of these rows, with a button for each of its likeliest classes."""
    run, positions = desk.run, desk.positions(rows)
    if not len(positions):
        st.info("No sample is left to ask about.")
        return
    chances, guesses = top_probabilities(run.model, run.pool[positions], run.generalized, _GUESSES)
    for place, position in enumerate(positions):
        row = int(run.rows[position])
        with st.container(border=True, key=f"question-{place}", gap="xsmall"):
            sample, choices = st.columns([2, 3], gap="small")
            with sample:
                gallery.portrait(run, position)
            with choices, st.container(gap="xxsmall"):
                for rank, (number, chance) in enumerate(zip(guesses[place], chances[place], strict=True)):
                    name, key = run.classes[number], f"guess-{place}-{rank}-{row}"
                    label = f"{escape(words(name))} :gray[{chance:.0%}]"
                    st.button(label, key, on_click=desk.ledger.add, args=(Answer(name, (row,)),), width="stretch")
                _other(desk, row)


def _other(desk: Desk, row: int) -> None:
    key = f"other-{row}"

    def picked() -> None:
        if name := st.session_state[key]:
            desk.ledger.add(Answer(name, (row,)))

    with st.container(horizontal=True, wrap=False, gap="xxsmall", vertical_alignment="center"):
        options = [*desk.classes, NONE_OF_THESE]
        st.selectbox(
            "Another class",
            options,
            None,
            key=key,
            on_change=picked,
            placeholder="Another class",
            label_visibility="collapsed",
        )
        st.button("Skip", f"skip-{row}", on_click=_skipped(desk).add, args=(row,), type="tertiary")
