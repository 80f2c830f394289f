"""The questions that a reader raises, as controls."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from zslcore.cache import fingerprint
from zslcore.datasets import ChoiceNeeded
from zslcore.datasets.choices import overruled, parse_roles, spell_roles
from zslcore.datasets.readers.plain import ENCODINGS
from zslcore.ui.data import preview
from zslcore.ui.text import escape


def ask(question: ChoiceNeeded, given: Mapping[str, Any], key: str = "question") -> dict[str, Any] | None:
    """Draw a question. Once the visitor confirms an answer, return the ``given`` arguments with it."""
    with st.container(border=True, key=f"{key}-box"):
        st.markdown(f"**{escape(question.question)}**")
        answer: Any
        if question.argument == "columns":
            st.caption("Check what each column is. The question is about the marked ones.")
            answer = with_roles(given, preview.roles(question.columns, key))
        elif question.argument == "unseen":
            answer = unseen_classes(question.choices, key)
        elif question.argument == "encoding":
            answer = _encoding(question, key)
        else:
            answer = _one_of(question, key)
        if st.button("Continue", type="primary", key=f"{key}-continue", disabled=answer is None):
            return {**given, question.argument: answer}
    return None


def with_roles(given: Mapping[str, Any], roles: Mapping[str, str]) -> str:
    """Return the argument ``columns`` with more roles than were ``given``."""
    return spell_roles(overruled(parse_roles(given.get("columns")), roles))


def _one_of(question: ChoiceNeeded, key: str) -> str | bool | None:
    def titled(choice: str) -> str:
        return question.examples.get(choice, choice)

    picked = st.selectbox(
        question.question,
        question.choices,
        format_func=titled,
        key=f"{key}-file",
        label_visibility="collapsed",
        width=480,
    )
    return picked == "yes" if question.argument == "header" else picked


def _encoding(question: ChoiceNeeded, key: str) -> str | None:
    """Offer each different reading of the file's names once. None is chosen beforehand, since that would be a guess."""
    by_example: dict[str, list[str]] = {}
    for name in question.choices:
        by_example.setdefault(question.examples.get(name, name), []).append(name)
    shown = {names[0]: f"{escape(example)} :gray[· {ENCODINGS[names[0]]}]" for example, names in by_example.items()}
    return st.radio("Encoding", shown, None, shown.__getitem__, key=f"{key}-encoding", label_visibility="collapsed")


def unseen_classes(classes: Sequence[str], key: str, now: Sequence[str] = ()) -> list[str] | str | None:
    """Draw the choice of unseen classes, which are ``now`` these, and return it as ``load`` takes it."""
    ways = ("By name", "At random", "All")
    about = "With all classes unseen, one encoder must have made both the samples and the class vectors."
    way = st.segmented_control("Choose them", ways, default=ways[0], required=True, key=f"{key}-way", help=about)
    if way == "All":
        return "all"
    if way == "By name":
        return (
            st.multiselect(
                "Unseen classes", classes, now, key=f"{key}-{fingerprint(now)}-unseen" if now else f"{key}-unseen"
            )
            or None
        )
    most = max(len(classes) - 2, 1)
    count = st.number_input(
        "How many", 1, most, min(len(now) or max(most // 4, 1), most), key=f"{key}-count", width=200
    )
    return f"random:{count}:{secrets.randbelow(10_000)}"
