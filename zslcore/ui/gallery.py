"""Samples shown as cards: a thumbnail or text, where the dataset has one, and the likeliest classes."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO

import numpy as np
import streamlit as st
from PIL import Image

from zslcore.datasets import thumbnail
from zslcore.datasets.names import words
from zslcore.evaluation.scoring import top_probabilities
from zslcore.experiments import Run
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.plots import theme

MOST_CARDS = 48
_GUESSES = 3
_MOST_LETTERS = 2000
_STYLE = """<style>
.zsl-cards {display: grid; grid-template-columns: repeat(auto-fill, minmax(128px, 1fr)); gap: 8px; font-size: 0.8rem}
.zsl-card {border: 1px solid #8a8fa355; border-top-width: 3px; border-radius: 6px; padding: 5px; line-height: 1.3;
    overflow-wrap: anywhere}
.zsl-card img {display: block; width: 100%; height: 72px; object-fit: contain; margin-bottom: 4px}
.zsl-card p {font-size: inherit; font-style: italic; margin: 0 0 4px; max-height: 7.8em; overflow-y: auto}
.zsl-cards:has(p) {grid-template-columns: repeat(auto-fill, minmax(180px, 1fr))}
.zsl-portrait {text-align: center; font-size: 1.1rem; overflow-wrap: anywhere}
.zsl-portrait img {width: 100%; height: 130px; object-fit: contain}
.zsl-portrait p {font-size: inherit; margin: 0; max-height: 130px; overflow-y: auto}
.zsl-portrait small {display: block; opacity: 0.65}
.zsl-card b, .zsl-card small {display: block}
.zsl-card small {opacity: 0.65; font-size: 0.72rem; margin-bottom: 3px}
.zsl-card div {display: flex; justify-content: space-between; gap: 6px}
.zsl-card div span + span {opacity: 0.65; white-space: nowrap}
</style>"""


def _shown(content: Image.Image | str | None, name: str) -> str:
    """Return the HTML of a picture or a text."""
    if content is None:
        return ""
    if isinstance(content, str):
        return f"<p>{escape(content[:_MOST_LETTERS])}</p>"
    content.save(encoded := BytesIO(), "JPEG", quality=88)
    return f'<img alt="{escape(name)}" src="data:image/jpeg;base64,{b64encode(encoded.getvalue()).decode()}">'


def card(
    content: Image.Image | str | None,
    title: str,
    guesses: Sequence[tuple[str, float]],
    tint: str = theme.MUTED,
    sample: str = "",
) -> str:
    """Return one card's HTML. ``sample`` says which sample its picture or text is. All text is escaped."""
    parts = [_shown(content, sample or title), f"<b>{escape(title)}</b>", f"<small>{escape(sample)}</small>"]
    parts += [f"<div><span>{escape(words(name))}</span><span>{chance:.0%}</span></div>" for name, chance in guesses]
    return f'<div class="zsl-card" style="border-top-color: {tint}">{"".join(parts)}</div>'


def cards(drawn: Sequence[str]) -> None:
    """Show cards in a grid."""
    st.html(f'{_STYLE}<div class="zsl-cards">{"".join(drawn)}</div>')


def _sample(run: Run, position: int) -> tuple[Image.Image | str | None, str]:
    """Return a pool sample's text or thumbnail, if it has one, and its name or else its row."""
    if run.sample_names is not None:
        name = str(run.sample_names[position])
    else:
        name = f"row {run.rows[position] + 1 if run.file_rows is None else run.file_rows[position]}"
    if run.texts is not None:
        return str(run.texts[position]), name
    return thumbnail(run.dataset, run.rows[position]) if run.dataset else None, name


def portrait(run: Run, position: int) -> None:
    """Show one pool sample alone, above its name."""
    content, name = _sample(run, position)
    st.html(f'{_STYLE}<div class="zsl-portrait">{_shown(content, name)}<small>{escape(name)}</small></div>')


def _guesses(run: Run, positions: np.ndarray) -> list[list[tuple[str, float]]]:
    """Return each sample's likeliest classes with their probabilities. Among equals, its answer comes first."""
    values, classes = top_probabilities(run.model, run.pool[positions], run.generalized, _GUESSES)
    guesses = []
    for answer, row, numbers in zip(run.best[1][positions].tolist(), values.tolist(), classes.tolist(), strict=True):
        ranked = [answer, *(number for number in numbers if number != answer)]
        guesses.append([(run.classes[number], value) for number, value in zip(ranked, row, strict=False)])
    return guesses


def samples(run: Run, positions: Sequence[int] | np.ndarray) -> None:
    """Show the first ``MOST_CARDS`` of these pool samples, with their classes, ticks or crosses, and top guesses."""
    shown, drawn = np.array(positions[:MOST_CARDS], dtype=int), []
    for position, guesses in zip(shown, _guesses(run, shown), strict=True):
        truth, predicted = run.truth[position], run.predicted[position]
        answer = words(run.classes[predicted]) if predicted >= 0 else NONE_OF_THESE
        if truth < 0:
            title, tint = answer, theme.MUTED
        elif truth == predicted:
            title, tint = f"✓ {answer}", theme.GOOD
        else:
            title, tint = f"✗ {words(run.classes[truth])}", theme.BAD
            title += f", taken for {answer}" if predicted < 0 else ""
        content, name = _sample(run, position)
        drawn.append(card(content, title, guesses, tint, name))
    cards(drawn)
    if len(positions) > len(shown):
        st.caption(f"Showing {len(shown)} of {len(positions):,}.")
