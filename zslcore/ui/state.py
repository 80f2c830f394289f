"""A visit's choices: one table of text that the address bar shows and that all pages share.

Only what differs from a default is held, so links stay short. Widgets join in through ``linked``.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from zslcore.paths import BUNDLE
from zslcore.settings import literal

#: Says what else to change, given a widget's new value: names and values for ``put``.
Also = Callable[[Any], Mapping[str, Any]]


def begin() -> None:
    """Take the choices from the address on a first visit or after Back, and otherwise put them into it."""
    visit, context = st.session_state, get_script_run_ctx()
    if "choices" not in visit:
        visit.choices, visit.link = st.query_params.to_dict(), st.query_params.to_dict()
    elif context and context.is_history_navigation:
        visit.choices = st.query_params.to_dict()
    put()


def from_link(name: str) -> bool:
    """Say, once, whether a choice came from the link that began the visit."""
    linked = st.session_state.link.pop(name, None)
    return linked is not None and linked == get(name)


def get(name: str, default: str = "") -> str:
    """Return a choice. It may have come from a link, so check it."""
    return st.session_state.choices.get(name, default)


def put(**values: Any) -> None:
    """Change choices; None goes back to the default."""
    merged = st.session_state.choices | values
    st.session_state.choices = {name: literal(value) for name, value in merged.items() if value is not None}
    if st.session_state.choices != st.query_params.to_dict():
        st.query_params.from_dict(st.session_state.choices)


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
