"""The Sweep page's controls and results."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from zslcore import experiments, plots
from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.errors import ZslError
from zslcore.experiments import EXPERIMENTS, Sweep, declared, planning
from zslcore.experiments.spec import PEEKED
from zslcore.experiments.sweep_result import REPEATS
from zslcore.methods import METHODS
from zslcore.settings import Setting
from zslcore.ui import current, jobs, results, state, widgets
from zslcore.ui.text import escape, literal
from zslcore.ui.workers import Job

MOST_POINTS = 2000
_OWN = "own"
_STILL_SECONDS = 1.5  # a figure forgets the pointer when it changes, so a growing one holds still between changes


@dataclass(frozen=True)
class Plan:
    """A preset's name or none, the values to vary, and the other arguments of ``sweep``."""

    preset: str
    vary: Mapping[str, Sequence[Any]]
    options: Mapping[str, Any]

    @property
    def is_grid(self) -> bool:
        """Whether two settings of one method are varied."""
        return not self.preset and len(self.vary) == 2 and "method" not in self.vary


def _values(setting: Setting, data: Dataset, name: str) -> list[Any]:
    usual = ", ".join(map(literal, planning.values_to_try(setting, data)))
    about = f"Separated by commas; each is {setting.allowed}."
    typed = st.text_input("Values", help=about, **state.linked(name, state.get(name, usual), usual))
    return list(dict.fromkeys(setting.parse(part.strip()) for part in (typed or usual).split(",") if part.strip()))


def _sweepable() -> dict[str, Setting]:
    active = current.spec().active().keys() - {*REPEATS, PEEKED.name}
    numbers_first = sorted(declared(current.method()), key=lambda setting: setting.kind not in (int, float))
    return {setting.name: setting for setting in numbers_first if setting.name in active}


def varied() -> set[str]:
    """Return the settings on the axes, which the sidebar need not offer."""
    table = _sweepable()
    x = state.get("x") if state.get("x") in table else next(iter(table))
    return set() if state.get("preset") in EXPERIMENTS else {x, state.get("y")}


def _axes(data: Dataset) -> dict[str, Sequence[Any]]:
    method, table = current.method(), _sweepable()
    if "unrelated" not in data.roles:
        del table["unrelated_fraction"]
    look: dict[str, Any] = {"format_func": lambda name: widgets.title(table[name]), "width": 220}
    vary: dict[str, Sequence[Any]] = {}
    with st.container(horizontal=True):
        reset = {"x_values": None, "curves": None}
        x = widgets.choice("x", "Vary", table, also=lambda _: reset, help="The setting on the x axis.", **look)
        vary[x] = _values(table[x], data, "x_values")
    with st.container(horizontal=True):
        look |= {"placeholder": "Nothing", "help": "A second setting makes a heat map."}
        others = [name for name in table if name != x]
        y = widgets.choice("y", "Against", others, None, also=lambda _: {"y_values": None}, **look)
        if y:
            return vary | {y: _values(table[y], data, "y_values")}
        usual = planning.relatives(method, x)
        st.session_state.curves = [name for name in state.get("curves").split(",") if name in METHODS] or usual
        methods = st.multiselect(
            "Curves",
            METHODS,
            key="curves",
            format_func=lambda name: METHODS[name].title,
            help="One curve a method. A method that lacks the setting is a level line.",
            on_change=lambda: state.put(curves=",".join(st.session_state.curves) or None),
        )
    return {"method": methods} | vary


def plan(data: Dataset) -> Plan:
    """Draw the controls, and return the sweep that they describe."""
    left, right = st.columns([5, 2], gap="medium")
    with right:
        titles = {_OWN: "Your own"} | {name: preset.title for name, preset in EXPERIMENTS.items()}
        about = "The presets are the experiments of Wan et al. and Chen et al."
        preset = widgets.choice("preset", "Experiment", titles, format_func=titles.get, help=about)
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            seeds = widgets.choice("seeds", "Seeds", (1, 2, 3, 5, 10), 2, help="Repeats, for the spread.")
            about = "Repeat over random choices of the unseen classes; 0 keeps the dataset's own."
            splits = widgets.choice("class_splits", "Splits", (0, 3, 5, 10), help=about)
            about = "Folds of class-wise validation on the seen classes; 0 skips it."
            folds = widgets.choice("folds", "Folds", (0, 2, 3, 5), 3, help=about)
    with left:
        vary = _axes(data) if preset == _OWN else dict(EXPERIMENTS[preset].vary(data))
        if preset != _OWN:
            st.subheader(escape(titles[preset]), anchor=False)
            listed = (f"**{escape(name)}**: {escape(', '.join(map(literal, vary[name])))}" for name in vary)
            st.caption("  \n".join([*listed, f"`zsl experiment {preset} DATASET` runs it at the command line."]))
    held = current.spec().shared_with(vary.get("method", [current.method()]))
    options = {name: value for name, value in held.items() if name not in vary}
    options |= {"repeats": seeds, "class_splits": splits, "folds": folds}
    return Plan("", vary, options | {"method": current.method()}) if preset == _OWN else Plan(preset, vary, options)


def run(data: Dataset, wanted: Plan) -> None:
    """Draw the Run button, and then the sweep as its points finish."""
    size = wanted.options["repeats"] * max(wanted.options["class_splits"], 1)
    for values in wanted.vary.values():
        size *= len(values)
    if size > MOST_POINTS:
        raise ZslError(f"This sweep has {size:,} points and the app runs {MOST_POINTS:,}; use fewer, or zsl sweep.")
    # The address holds the hash of the sweep that was started, so a link runs it and a changed control does not.
    name = fingerprint(data.fingerprint, wanted.preset, wanted.vary, sorted(wanted.options.items()))[:8]
    if state.get("sweep") == name:
        st.session_state.swept = (data.fingerprint, name, wanted)
    swept_data, swept, shown = st.session_state.get("swept", ("", "", None))
    earlier = swept_data == data.fingerprint
    if swept != name:
        frame: dict[str, Any] = {"border": True, "height": 300, "horizontal_alignment": "center"}
        with st.container(vertical_alignment="center", **({"horizontal": True} if earlier else frame)):
            start: dict[str, Any] = {"on_click": state.put, "kwargs": {"sweep": name}}
            st.button("Run sweep", type="primary", icon=":material/play_arrow:", **start)
            note = "The sweep below has your earlier settings." if earlier else "Points appear as they finish."
            st.caption(f"Up to {size:,} runs. {note}", width="content")
    if earlier:
        _show(data, swept, shown)
    else:
        jobs.forget("sweep")
    _published(wanted)


def _show(data: Dataset, name: str, wanted: Plan) -> None:
    def work(job: Job[Sweep]) -> Sweep:
        options = {**wanted.options, "resume": False, "progress": job, "on_point": partial(setattr, job, "partial")}
        if wanted.preset:
            return experiments.experiment(wanted.preset, data, **options)
        return experiments.sweep(data, vary=wanted.vary, **options)

    def unfinished(job: Job[Sweep]) -> None:
        drawn_for, since, so_far = st.session_state.get("so_far", (None, 0.0, None))
        if drawn_for is not job or not so_far or not job.watchers or time.monotonic() - since > _STILL_SECONDS:
            st.session_state.so_far = job, time.monotonic(), (so_far := job.partial)
        if so_far:
            _figure(so_far, wanted)

    if result := jobs.result("sweep", ("sweep", data.fingerprint, name), work, "Sweeping", meanwhile=unfinished):
        words, buttons = st.columns([4, 1], vertical_alignment="center")
        with buttons, st.container(horizontal=True, wrap=False, horizontal_alignment="right", gap="xsmall"):
            results.downloads(result.table, "sweep", result.varied)
        verdict = f"**{escape(result.verdict.capitalize())}.** " if result.best else ""
        words.markdown(f"{verdict}Click a point to open it in Explore.")
        _figure(result, wanted)
        table = result.table.astype({name: str for name in result.varied if result.table[name].dtype == object})
        results.table(table, "The mean and spread at each point", dict.fromkeys(result.varied, "%g"))


def _figure(result: Sweep, wanted: Plan) -> None:
    if not result.points.filter(like="accuracy").columns.any():
        st.info("There are no test labels, so only validation gives an accuracy; set Folds to 2 or more.")
        return
    drawn = (plots.sweep_heat_map if wanted.is_grid else plots.sweep_curves)(result)
    visit = st.session_state

    def open_point(row: int) -> None:
        visit.point = result.specs[row]

    results.clickable(drawn, "sweep", open_point, "Validation and test accuracy at each point")
    if spec := visit.pop("point", None):
        if spec.source:
            current.open_in_explore(spec)
        st.toast("This preset made its own unrelated classes, so Explore cannot repeat its points.")


def _published(wanted: Plan) -> None:
    if wanted.preset and not (figures := EXPERIMENTS[wanted.preset].published()).empty:
        with st.expander("The paper's own figures"):
            st.caption("They come from other features and splits, and have not been rerun here.")
            results.table(figures, "The figures that the paper reports", {"published": "%g"})
