"""A visit's choices: one table of text that the address bar shows and that all pages share.

Only what differs from a default is held, so links stay short. Widgets join in through ``linked``.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from zslcore.paths import BUNDLE
from zslcore.ui.text import literal as text

#: Says what else to change, given a widget's new value: names and values for ``put``.
Also = Callable[[Any], Mapping[str, Any]]

_ECHO_SECONDS = 3  # for this long, the browser may still report the address from before a change


def begin(page: str) -> None:
    """Take the choices from the address on a first visit or after Back, and otherwise put them into it."""
    visit, address = st.session_state, st.query_params.to_dict()
    turned = visit.get("page", page) != page and not address  # the navigation bar clears the address
    if "choices" not in visit or (not turned and time.monotonic() - visit.changed > _ECHO_SECONDS):
        visit.choices, visit.changed = address, -_ECHO_SECONDS
    visit.page = page
    put()


def get(name: str, default: str = "") -> str:
    """Return a choice. It may have come from a link, so check it."""
    return st.session_state.choices.get(name, default)


def put(**values: Any) -> None:
    """Change choices; None goes back to the default."""
    merged = st.session_state.choices | values
    st.session_state.choices = {name: text(value) for name, value in merged.items() if value is not None}
    if st.session_state.choices != st.query_params.to_dict():
        st.query_params.from_dict(st.session_state.choices)
        st.session_state.changed = time.monotonic()


def linked(name: str, value: Any, default: Any, also: Also | None = None) -> dict[str, Any]:
    """Return the ``key`` and ``on_change`` with which a widget shows ``value`` and writes the choice ``name``."""
    key = f"choice-{name}"

    def changed() -> None:
        new = st.session_state[key]
        put(**{**(also(new) if also else {}), name: None if new == default else new})

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def go(page: str, **values: Any) -> None:
    """Change choices and open a page, such as ``explore``. Call it from a script, not from a widget's callback."""
    put(**values)
    st.switch_page(BUNDLE / "pages" / f"{page}.py", query_params=st.session_state.choices)
