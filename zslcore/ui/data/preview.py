"""The first rows of a dataset's tables, with a box under each column that says what it is."""

from collections.abc import Sequence
from html import escape as escape_html

import streamlit as st

from zslcore.cache import fingerprint
from zslcore.datasets.choices import COLUMN_ROLES, Column
from zslcore.ui.text import escape

_TITLES = {
    "feature": "Feature",
    "attribute": "Attribute",
    "class": "Class",
    "split": "Split",
    "train": "1 = train",
    "test": "1 = test",
    "role": "Role",
    "seen": "1 = seen",
    "unseen": "1 = unseen",
    "sample": "Name",
    "image": "Image file",
    "text": "Text",
    "description": "Description",
    "ignore": "Not used",
}
_MOST_PLAIN = 6  # columns of numbers that are shown unasked
_MOST_OTHERS = 24
_STYLE = """<style>
.zsl-column {font-size: 0.8rem; line-height: 1.45; border-top: 3px solid #8a8fa355; padding: 3px 2px 0}
.zsl-column.doubt {border-color: #e8833a}
.zsl-column b, .zsl-column span {display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap}
.zsl-column span {opacity: 0.7}
</style>"""


def roles(columns: Sequence[Column], key: str) -> dict[str, str]:
    """Draw the tables. Return the roles that were in doubt or are changed, by the titles that ``load`` takes."""
    st.html(_STYLE)
    tables: dict[tuple[str, str], list[Column]] = {}
    for column in columns:
        tables.setdefault((column.kind, column.table), []).append(column)
    answers: dict[str, str] = {}
    for (kind, name), own in tables.items():
        st.markdown(f":material/table: {escape(name)} :gray[· {kind}]")
        picked = _table(own, f"{key}-{fingerprint(own)}")
        answers |= {f"{kind}:{title}": role for title, role in picked.items()}
    return answers


def _table(columns: list[Column], key: str) -> dict[str, str]:
    plain = [place for place, column in enumerate(columns) if _is_plain(column)]
    doubted = [place for place, column in enumerate(columns) if column.in_doubt]
    others = [place for place, column in enumerate(columns) if not (_is_plain(column) or column.in_doubt)]
    shown = {*plain[:_MOST_PLAIN], *doubted[:_MOST_OTHERS], *others[:_MOST_OTHERS]}
    cards = st.container(horizontal=True, gap="xsmall")
    if rest := [place for place in range(len(columns)) if place not in shown]:
        label = f"{len(rest):,} more columns; pick any to see or change it"
        more = st.multiselect(
            label,
            rest,
            format_func=lambda place: columns[place].title,
            key=f"{key}-more",
            placeholder=label,
            label_visibility="collapsed",
            width=480,
        )
        shown.update(more)

    picked = {place: columns[place].role for place in doubted}
    for place in sorted(shown):
        with cards.container(width=108, gap="xxsmall"):
            picked[place] = _card(columns[place], f"{key}-{place}")
    changed = {place for place, role in picked.items() if role != columns[place].role} | set(doubted)
    # A column that keeps a role which another is given is named too, so that the clash is reported.
    claimed = {picked[place] for place in changed} - {"ignore", "feature", "attribute"}
    return {columns[place].title: role for place, role in picked.items() if place in changed or role in claimed}


def _is_plain(column: Column) -> bool:
    return column.role in ("feature", "attribute") and not column.in_doubt


def _card(column: Column, key: str) -> str:
    title = escape_html(column.title)
    cells = "".join(f"<span>{escape_html(cell) or '&nbsp;'}</span>" for cell in column.examples)
    st.html(f'<div class="zsl-column{" doubt" if column.in_doubt else ""}"><b title="{title}">{title}</b>{cells}</div>')
    offered = COLUMN_ROLES[column.kind]
    role = st.selectbox(
        escape(f"What {column.title} is"),
        offered,
        offered.index(column.role),
        _TITLES.__getitem__,
        key=key,
        label_visibility="collapsed",
    )
    if column.reason:
        reason = escape(column.reason)
        st.caption(f":orange[{reason}]" if column.in_doubt else reason)
    return role
