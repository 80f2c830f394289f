"""The Sweep page's controls."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from zslcore.datasets import ChoiceNeeded, Dataset
from zslcore.errors import ZslError
from zslcore.experiments import EXPERIMENTS, declared
from zslcore.experiments.spec import PEEKED
from zslcore.experiments.sweeps import planning
from zslcore.experiments.sweeps.notes import assigned
from zslcore.experiments.sweeps.papers import plan_experiment
from zslcore.experiments.sweeps.plan import REPEATS, Plan, Vary
from zslcore.methods import METHODS
from zslcore.settings import Setting, literal
from zslcore.ui import access, current, state, widgets
from zslcore.ui.text import escape

_OWN, _METHOD = "own", "method"


class Wanted(NamedTuple):
    """A sweep, and its datasets if they are open."""

    plan: Plan
    datasets: Sequence[Dataset] = ()


def uses_sidebar() -> bool:
    """Say whether the sidebar's settings count. A paper's experiment takes them only when it is told to."""
    return state.get("preset") not in EXPERIMENTS or state.get("with_settings") == "true"


def _sweepable() -> dict[str, Setting]:
    active = current.spec().active().keys() - {*REPEATS, PEEKED.name}
    numbers_first = sorted(declared(current.method()), key=lambda setting: setting.kind not in (int, float))
    return {setting.name: setting for setting in numbers_first if setting.name in active}


def varied() -> set[str]:
    """Return the settings on the axes, which the sidebar need not offer."""
    table = _sweepable()
    if state.get("preset") in EXPERIMENTS or state.get("x") == _METHOD:
        return set()
    return {state.get("x") if state.get("x") in table else next(iter(table)), state.get("y")}


def plan(data: Dataset, left: DeltaGenerator, right: DeltaGenerator) -> Wanted | None:
    """Draw the controls, and return the sweep that they describe; None while one of its datasets is not open."""
    with right:
        titles = {_OWN: "Your own"} | {name: preset.title for name, preset in EXPERIMENTS.items()}
        about = "The presets are the experiments of Wan et al. and Chen et al."
        preset = widgets.choice("preset", "Experiment", titles, format_func=titles.get, help=about)
        options = _repeats()
    with left:
        vary = _axes(data) if preset == _OWN else _preset(preset, data)
        others = _other_datasets()
    datasets = [data]
    for number, name in enumerate(others):
        if (opened := _opened(name, number)) is None:
            return None
        datasets.append(opened)
    held = current.spec().shared_with(vary.get(_METHOD, [current.method()])) if uses_sidebar() else {}
    settings = {name: value for name, value in held.items() if name not in vary}
    if options["class_splits"]:
        settings.pop("class_split", None)
    if preset == _OWN:
        return Wanted(Plan.of(datasets, current.method(), [vary] * len(datasets), settings, **options), datasets)
    return Wanted(plan_experiment(preset, datasets, **settings, **options), datasets)


def _repeats() -> dict[str, int]:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        seeds = widgets.choice("seeds", "Seeds", (1, 2, 3, 5, 10), 2, help="Repeats, for the spread.")
        about = "Repeat over random choices of the unseen classes, for intervals and tests; 0 keeps the dataset's own."
        splits = widgets.choice("class_splits", "Splits", (0, 3, 5, 10), help=about)
        about = "Folds of class-wise validation on the seen classes; 0 skips it."
        folds = widgets.choice("folds", "Folds", (0, 2, 3, 5), 3, help=about)
    return {"repeats": seeds, "class_splits": splits, "folds": folds}


def _preset(name: str, data: Dataset) -> Vary:
    vary = EXPERIMENTS[name].vary(data)
    listed = (f"**{escape(setting)}**: {escape(', '.join(map(literal, values)))}" for setting, values in vary.items())
    st.caption("  \n".join(listed))
    changed = assigned(current.spec().given)
    label = f"Use the sidebar's settings ({escape(changed)})" if changed else "Use the sidebar's settings"
    widgets.toggle("with_settings", label, help="Otherwise every method runs with its defaults.")
    return vary


def _axes(data: Dataset) -> Vary:
    method, table = current.method(), _sweepable()
    if "unrelated" not in data.roles:
        del table["unrelated_fraction"]
    titles = {name: widgets.title(setting) for name, setting in table.items()} | {_METHOD: "Only the method"}
    look: dict[str, Any] = {"format_func": titles.get, "width": 190}
    vary: dict[str, Sequence[Any]] = {}
    with st.container(horizontal=True, wrap=False):
        reset = {"x_values": None, "curves": None}
        x = widgets.choice("x", "Vary", titles, also=lambda _: reset, help="The setting on the x axis.", **look)
        if x == _METHOD:
            return {_METHOD: _methods("Methods", "One row a method.", planning.family(method))}
        vary[x] = _values(table[x], data, "x_values")
    with st.container(horizontal=True, wrap=False):
        look |= {"placeholder": "Nothing", "help": "A second setting; two numbers make a heat map."}
        others = [name for name in table if name != x]
        y = widgets.choice("y", "Against", others, None, also=lambda _: {"y_values": None}, **look)
        if y:
            return vary | {y: _values(table[y], data, "y_values")}
        about = "One curve a method. A method that lacks the setting is a level line."
        return {_METHOD: _methods("Curves", about, planning.relatives(method, x))} | vary


def _values(setting: Setting, data: Dataset, name: str) -> list[Any]:
    usual = ", ".join(map(literal, planning.values_to_try(setting, data)))
    about = f"Separated by commas; each is {setting.allowed}."
    typed = st.text_input("Values", help=about, **state.linked(name, state.get(name, usual), usual))
    return list(dict.fromkeys(setting.parse(part.strip()) for part in (typed or usual).split(",") if part.strip()))


def _methods(label: str, about: str, usual: list[str]) -> list[str]:
    st.session_state.curves = [name for name in state.get("curves").split(",") if name in METHODS] or usual
    return st.multiselect(
        label,
        METHODS,
        key="curves",
        format_func=lambda name: METHODS[name].title,
        help=about,
        wrap=True,
        on_change=lambda: state.put(curves=",".join(st.session_state.curves) or None),
    )


def _other_datasets() -> list[str]:
    """Draw the choice of datasets beside the sidebar's."""
    entries = access.datasets()
    entries.pop(access.dataset_name(current.source()["source"]), None)
    chosen = []
    with suppress(ValueError, TypeError):  # it may have come from a link
        chosen = [name for name in json.loads(state.get("also")) if name in entries]
    st.session_state.also = chosen
    return st.multiselect(
        "More datasets",
        entries,
        key="also",
        format_func=lambda name: entries[name].title,
        placeholder="Add datasets, for a table of several",
        label_visibility="collapsed",
        wrap=True,
        on_change=lambda: state.put(also=json.dumps(st.session_state.also) if st.session_state.also else None),
    )


def _opened(name: str, number: int) -> Dataset | None:
    found = current.opened({"source": name}, f"also-{number}")
    if isinstance(found, ChoiceNeeded):
        raise ZslError(f"{name} leaves a question open ({found.question}); choose it in the sidebar to answer it.")
    return found
