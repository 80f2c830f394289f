"""Widgets whose values live in the address. Those of settings are generated from their declarations."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import streamlit as st

from zslcore.errors import ZslError
from zslcore.settings import Setting, literal
from zslcore.ui import state
from zslcore.ui.text import escape

T = TypeVar("T")

_AUTO = "auto"
_LISTED = 6  # a message lists at most this many options
_SEGMENT_LETTERS = 26  # choices that are longer than this together do not fit side by side


def dropped(name: str, error: ZslError) -> None:
    """Forget an unusable choice that came from a link, and say so."""
    st.toast(f"{escape(error)} The default is used.", icon=":material/link_off:", duration="infinite")
    state.put(**{name: None})


def chosen(setting: Setting, name: str = "") -> Any:
    """Return the value that the visitor gave a setting, or None."""
    name = name or setting.name
    try:
        return setting.parse(state.get(name)) if state.get(name) else None
    except ZslError as error:
        dropped(name, error)
        return None


def _picked(name: str, options: Sequence[Any], default: Any) -> Any:
    """Return the option that the address names, in any letter case if need be, or else the default.

    A choice that the visitor made for another method or page waits until it fits again. One from a link is reported.
    """
    given, linked = state.get(name), state.from_link(name)
    for spell in (str, str.casefold):
        for option in options:
            if spell(literal(option)) == spell(given):
                return option
    if given and linked:
        known = f"; it can be {', '.join(map(literal, options))}" if len(options) <= _LISTED else ""
        dropped(name, ZslError(f"The link's {name} {given[:60]!r} does not exist here{known}."))
    return default


def choice(
    name: str,
    label: str,
    options: Iterable[T],
    default: Any = ...,
    *,
    widget: Callable[..., Any] = st.selectbox,
    also: state.Also | None = None,
    **more: Any,
) -> T:
    """Draw a ``widget`` that picks one option, by default the first, and keep the pick in the address as ``name``.

    A ``default`` of None makes a select box that can be cleared. Select boxes show their options as plain text; other
    widgets read them as Markdown.
    """
    options = list(options)
    default = options[0] if default is ... else default
    value = _picked(name, options, default)
    if widget is st.segmented_control:
        more["required"] = True
    if default is None:
        more["index"] = None
    return widget(label, options, **state.linked(name, value, default, also), **more)


def toggle(name: str, label: str, default: bool = False, **more: Any) -> bool:
    """Draw a switch, and keep it in the address as ``name``."""
    return st.toggle(label, **state.linked(name, _picked(name, (True, False), default), default), **more)


def title(setting: Setting) -> str:
    """Return a setting's label with the paper's symbol, as plain text."""
    return f"{setting.label} {setting.symbol}".strip().replace("R_n", "Rₙ")


def setting(declaration: Setting, recipe: str = "fast", name: str = "") -> Any:
    """Draw a setting's widget and return its value. The address holds it under ``name``, by default its own."""
    name, default = name or declaration.name, declaration.default_in(recipe)
    given = chosen(declaration, name)
    value, label = default if given is None else given, escape(title(declaration))
    about = f"{escape(declaration.help)}\n\n`{declaration.name}`"
    if declaration.kind is bool and default is not None:
        return st.toggle(label, help=about, **state.linked(name, value, default))
    if not (declaration.choices or declaration.steps or declaration.kind is bool):
        low, high = (declaration.kind(min(bound, 2**31)) for bound in (declaration.low, declaration.high))
        linked = state.linked(name, value, default)
        return st.number_input(label, low, high, None, placeholder=_AUTO, help=about, **linked)

    options: list[Any] = [_AUTO] if default is None else []
    widget: Callable[..., Any] = st.select_slider
    more: dict[str, Any] = {"format_func": _shown, "help": about}
    if declaration.steps:
        options += sorted({declaration.kind(step) for step in (*declaration.steps, value, default) if step is not None})
    else:
        options += declaration.choices or (False, True)
        short = sum(len(_shown(option)) + 2 for option in options) <= _SEGMENT_LETTERS
        widget = st.selectbox
        if short:
            widget, more = st.segmented_control, more | {"required": True, "width": "stretch"}
    value, default = (_AUTO if each is None else each for each in (value, default))
    picked = widget(label, options, **more, **state.linked(name, value, default))
    return None if picked == _AUTO else picked


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return literal(value)
