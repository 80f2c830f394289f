"""Samples shown as cards: a thumbnail, where the dataset has one, and the top guesses."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO

import numpy as np
import streamlit as st
from PIL import Image

from zslcore.datasets import thumbnail
from zslcore.datasets.names import words
from zslcore.evaluation.scoring import top_scores
from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme

MOST_CARDS = 48
_GUESSES = 3
_STYLE = """<style>
.zsl-cards {display: grid; grid-template-columns: repeat(auto-fill, minmax(128px, 1fr)); gap: 8px; font-size: 0.8rem}
.zsl-card {border: 1px solid #8a8fa355; border-top-width: 3px; border-radius: 6px; padding: 5px; line-height: 1.3;
    overflow-wrap: anywhere}
.zsl-card img {display: block; width: 100%; height: 72px; object-fit: contain; margin-bottom: 4px}
.zsl-card b, .zsl-card small {display: block}
.zsl-card small {opacity: 0.65; font-size: 0.72rem; margin-bottom: 3px}
.zsl-card div {display: flex; justify-content: space-between; gap: 6px}
.zsl-card div span + span {opacity: 0.65; white-space: nowrap}
</style>"""


def card(
    picture: Image.Image | None,
    title: str,
    guesses: Sequence[tuple[str, float]],
    tint: str = theme.MUTED,
    sample: str = "",
) -> str:
    """Return one card's HTML. ``sample`` says which sample it shows. All text is escaped."""
    parts = []
    if picture is not None:
        picture.save(encoded := BytesIO(), "JPEG", quality=88)
        source = f"data:image/jpeg;base64,{b64encode(encoded.getvalue()).decode()}"
        parts.append(f'<img alt="{escape(sample or title)}" src="{source}">')
    parts += [f"<b>{escape(title)}</b>", f"<small>{escape(sample)}</small>"]
    parts += [f"<div><span>{escape(words(name))}</span><span>{score:.2f}</span></div>" for name, score in guesses]
    return f'<div class="zsl-card" style="border-top-color: {tint}">{"".join(parts)}</div>'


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
        if truth < 0:
            title, tint = words(run.classes[predicted]) if predicted >= 0 else NONE_OF_THESE, theme.MUTED
        elif truth == predicted:
            title, tint = f"✓ {words(run.classes[truth])}", theme.GOOD
        else:
            title, tint = f"✗ {words(run.classes[truth])}", theme.BAD
        name = f"sample {run.rows[position] + 1}" if run.sample_names is None else str(run.sample_names[position])
        picture = thumbnail(run.dataset, run.rows[position]) if run.dataset else None
        named = [(run.classes[c], score) for c, score in zip(classes, scores, strict=True)]
        drawn.append(card(picture, title, named, tint, name))
    cards(drawn)
    if len(positions) > len(shown):
        st.caption(f"Showing {len(shown)} of {len(positions):,}.")
