"""Samples shown as cards: a thumbnail, where the dataset has one, and the top guesses."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO

import numpy as np
import streamlit as st
from PIL import Image

from zslcore.datasets import thumbnail
from zslcore.evaluation.scoring import top_scores
from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme

MOST_CARDS = 48
_GUESSES = 3
_STYLE = """<style>
.zsl-cards {display: grid; grid-template-columns: repeat(auto-fill, minmax(104px, 1fr)); gap: 8px; font-size: 0.8rem}
.zsl-card {border: 1px solid #8a8fa355; border-top-width: 3px; border-radius: 6px; padding: 5px; line-height: 1.3}
.zsl-card img {display: block; width: 100%; height: 72px; object-fit: contain; margin-bottom: 4px}
.zsl-card div {display: flex; justify-content: space-between; gap: 4px; white-space: nowrap}
.zsl-card span:first-child {overflow: hidden; text-overflow: ellipsis}
.zsl-card div:first-of-type {font-weight: 600}
.zsl-card div span + span {opacity: 0.65}
</style>"""


def card(picture: Image.Image | None, title: str, guesses: Sequence[tuple[str, float]], tint: str = theme.MUTED) -> str:
    """Return one card's HTML. All text is escaped."""
    image = ""
    if picture is not None:
        picture.save(encoded := BytesIO(), "JPEG", quality=88)
        image = f'<img alt="{escape(title)}" src="data:image/jpeg;base64,{b64encode(encoded.getvalue()).decode()}">'
    rows = [(title, ""), *((name, f"{score:.2f}") for name, score in guesses)]
    lines = (f'<div title="{escape(name)}"><span>{escape(name)}</span><span>{end}</span></div>' for name, end in rows)
    return f'<div class="zsl-card" style="border-top-color: {tint}">{image}{"".join(lines)}</div>'


def cards(drawn: Sequence[str]) -> None:
    """Show cards in a grid."""
    st.html(f'{_STYLE}<div class="zsl-cards">{"".join(drawn)}</div>')


def samples(run: Run, positions: Sequence[int] | np.ndarray) -> None:
    """Show the first ``MOST_CARDS`` of these pool samples, with their classes, ticks or crosses, and top guesses."""
    shown = np.asarray(positions, dtype=int)[:MOST_CARDS]
    best, guesses = top_scores(run.model, run.pool[shown], run.generalized, _GUESSES)
    drawn = []
    for position, classes, scores in zip(shown, guesses.tolist(), best.tolist(), strict=True):
        truth, predicted = run.truth[position], run.predicted[position]
        if truth >= 0:
            mark, tint = ("✓", theme.GOOD) if truth == predicted else ("✗", theme.BAD)
            title = f"{mark} {run.classes[truth]}"
        else:
            name = f"sample {run.rows[position] + 1}" if run.sample_names is None else run.sample_names[position]
            title, tint = f"{NONE_OF_THESE}: " * int(predicted < 0) + str(name), theme.MUTED
        picture = thumbnail(run.dataset, run.rows[position]) if run.dataset else None
        drawn.append(card(picture, title, [(run.classes[c], s) for c, s in zip(classes, scores, strict=True)], tint))
    cards(drawn)
    if len(positions) > len(shown):
        st.caption(f"Showing {len(shown)} of {len(positions):,}.")
