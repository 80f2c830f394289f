"""The sidebar in which pages choose the dataset, the method and its settings."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from zslcore.datasets import Dataset
from zslcore.experiments import EXPERIMENT, Spec, suggest_clusters
from zslcore.methods import METHODS
from zslcore.methods.common import COMMON
from zslcore.settings import Setting
from zslcore.ui import current, jobs, links, state, widgets
from zslcore.ui.data.choosing import dataset_box
from zslcore.ui.text import escape

_IN_FRONT = 2  # a method's first settings are always in view, and so are these:
_ALSO_IN_FRONT = ("projection", "learn_phantoms", "filter_unrelated", "filter_rule")
_STOPS = 60


def draw(*, method: bool = True, hide: Collection[str] = ()) -> Dataset:
    """Draw the sidebar, and return the chosen dataset as ``current.dataset`` does.

    Without ``method``, only the dataset is offered. ``hide`` names settings to leave out, or ``method`` for its box.
    """
    with st.sidebar:
        dataset_box()
    with st.container():
        data = current.dataset()
    with st.sidebar:
        if data.description:
            st.caption(escape(data.description))
        if method:
            _settings(data, hide)
    return data


def _carried(new: str) -> dict[str, Any]:
    """Return the choices for another method: it keeps the settings that mean the same to both."""
    return links.of_method(current.spec().but(new))


def _settings(data: Dataset, hide: Collection[str]) -> None:
    name = current.method()
    if "method" not in hide:
        objections = current.objections(data)
        st.selectbox(
            "Method",
            sorted(METHODS, key=objections.__contains__),
            format_func=lambda key: METHODS[key].title + (" (cannot run here)" if key in objections else ""),
            help=escape((METHODS[name].__doc__ or name).strip().splitlines()[0].replace("``", "")),
            **state.linked("method", name, links.default_method(current.source()), _carried),
        )
    values = current.spec().settings
    if "unrelated" not in data.roles and not values["unrelated_fraction"]:
        hide = {*hide, "unrelated_fraction"}
    if current.same_space(data):
        hide = {*hide, *METHODS[name].idle_in_one_space}

    def shown(settings: tuple[Setting, ...]) -> list[Setting]:
        return [_with_stops(s, data) for s in settings if s.applies(values) and s.name not in hide]

    own = shown(METHODS[name].settings)
    front = [s for place, s in enumerate(own) if place < _IN_FRONT or s.name in _ALSO_IN_FRONT]
    for setting in front:
        widgets.setting(setting, values["recipe"])
        if setting.share_of == "unseen":
            _suggestion(setting, data, values)
    groups = {
        "More settings": [setting for setting in own if setting not in front],
        "Features and recipe": shown(COMMON),
        "Test pool": shown(EXPERIMENT),
    }
    for title, settings in groups.items():
        if settings:
            with st.expander(title, key=f"group-{title}"):
                for setting in settings:
                    widgets.setting(setting, values["recipe"])
    defaults = links.of_method(Spec.of(current.source(), name, {}))
    untouched = not current.spec().given
    st.button(
        "Reset settings",
        type="tertiary",
        icon=":material/undo:",
        disabled=untouched,
        on_click=state.put,
        kwargs=defaults,
    )


def _with_stops(setting: Setting, data: Dataset) -> Setting:
    """Give a count of classes, such as K, slider stops up to twice the number that the dataset has."""
    if not setting.share_of or setting.steps:
        return setting
    count = int((data.roles == setting.share_of).sum())
    stops = np.linspace(setting.low, min(2 * count, setting.high), _STOPS + 1).round()
    return replace(setting, steps=(*stops.tolist(), max(count, setting.low)))


def _suggestion(setting: Setting, data: Dataset, values: dict[str, Any]) -> None:
    shared = {s.name: values[s.name] for s in (*COMMON, *EXPERIMENT)}
    key = ("suggest", data.fingerprint, *shared.items())
    about = "Estimate how many classes the pool holds, without looking at its labels."
    if st.button(f"Suggest {setting.symbol}", type="tertiary", icon=":material/auto_awesome:", help=about):
        st.session_state.suggesting = key
    if st.session_state.get("suggesting") == key:
        count = jobs.result("suggest", key, lambda _: suggest_clusters(data, **shared), "Counting")
        if count is not None:
            del st.session_state["suggesting"]
            state.put(**{setting.name: count})
            st.rerun()
