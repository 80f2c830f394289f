"""Starting, resuming and listing the sweeps on disk. The address names the one on show, and never starts it."""

import re
import time
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from zslcore.datasets import Dataset
from zslcore.errors import ZslError
from zslcore.experiments import EXPERIMENTS, Sweep, Unfinished
from zslcore.experiments.sweeps.journal import SUFFIX, KeptSweep, kept_sweeps, open_sweep
from zslcore.experiments.sweeps.notes import assigned
from zslcore.experiments.sweeps.papers import prepared
from zslcore.experiments.sweeps.plan import Plan
from zslcore.experiments.sweeps.running import run_plan
from zslcore.ui import access, current, jobs, state
from zslcore.ui.sweep import showing
from zslcore.ui.sweep.controls import Wanted
from zslcore.ui.text import escape
from zslcore.ui.workers import Job, workers

MOST_POINTS = 2000
_LISTED = 30
_SLOT = "sweep"
_STILL_SECONDS = 1.5  # a figure forgets the pointer when it changes, so a growing one holds still between changes

#: The key of the latest job for each sweep's file, by which a page that was reloaded finds it again.
_keys: dict[Path, Hashable] = {}


def draw(wanted: Wanted | None, beside: DeltaGenerator) -> None:
    """Draw the Run button and the sweep that the address names, and ``beside`` the controls the list of kept sweeps."""
    name = state.get("sweep")
    path = _path(name) if re.fullmatch(r"[0-9a-f]+", name) else None
    request: Wanted | None = st.session_state.get("sweeping")
    if request and (request.plan.name != name or jobs.cancelled(_SLOT)):
        _stop()
        request = None
    exists = bool(request or (path and path.is_file()))
    if wanted and not (exists and wanted.plan.name == name):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            _run_button(wanted)
    if path and exists:
        _show(path, request, is_wanted=not wanted or wanted.plan.name == name)
    elif name:
        st.info("The sweep that this address names is not kept here. Press Run sweep to run the one above.")
    with beside:  # only now has a new sweep its file
        _list()
    if wanted and wanted.plan.preset:
        showing.published(wanted.plan.preset)


def _path(name: str) -> Path:
    return access.sweeps_folder() / f"{name}{SUFFIX}"


def _run_button(wanted: Wanted) -> None:
    plan = wanted.plan
    too_many = plan.size > MOST_POINTS
    more: dict[str, Any] = {"on_click": _start, "args": (wanted,), "disabled": too_many}
    st.button("Run sweep", type="primary", icon=":material/play_arrow:", **more)
    held = assigned(plan.settings)
    words = f"Up to {plan.size:,} runs, with {held or 'the other settings at their defaults'}."
    if too_many:
        words += f" The app runs at most {MOST_POINTS:,}; vary fewer values."
    st.caption(escape(words), width="stretch")


def _start(wanted: Wanted) -> None:
    jobs.forget(_SLOT)
    st.session_state.sweeping = wanted
    _keys[_path(wanted.plan.name)] = (_SLOT, uuid4())
    state.put(sweep=wanted.plan.name)


def _stop() -> None:
    jobs.forget(_SLOT)
    st.session_state.pop("sweeping", None)


def _delete(path: Path) -> None:
    _stop()
    path.unlink(missing_ok=True)
    state.put(sweep=None)


def _list() -> None:
    kept = {each.path.stem: escape(_title(each)) for each in kept_sweeps(access.sweeps_folder(), _LISTED)}
    if kept:
        look: dict[str, Any] = {"icon": ":material/history:", "width": "stretch", "key": "kept"}
        if name := st.menu_button(f"Kept sweeps ({len(kept)})", list(kept), format_func=kept.__getitem__, **look):
            state.put(sweep=name)
            st.rerun()


def _title(kept: KeptSweep) -> str:
    when = f"{kept.changed:%d %b %H:%M}"
    if not kept.sweep or not kept.sweep.plan:
        return f"Damaged · {when}"
    done = len(kept.sweep.rows)
    share = "" if done == kept.sweep.total else f" · {done} of {kept.sweep.total}"
    return f"{_about(kept.sweep.plan)}{share} · {when} · {kept.path.stem[:4]}"


def _about(plan: Plan) -> str:
    methods = plan.parts[0].vary.get("method", [plan.method])
    what = ", ".join(methods) if len(methods) <= 3 else f"{len(methods)} methods"
    if settings := [name for name in plan.varied if name != "method"]:
        what = f"{' and '.join(settings)} of {what}"
    if plan.preset in EXPERIMENTS:
        what = f"Experiment {plan.preset}"
    return f"{what} on {', '.join(part.title for part in plan.parts)}"


def _is_running(path: Path) -> bool:
    job = workers.find(_keys.get(path))
    return bool(job and job.watchers and not job.future.done())


def _show(path: Path, request: Wanted | None, is_wanted: bool) -> None:
    if request:
        result = _result(request, path)
    else:
        try:
            result = open_sweep(path)
        except ZslError as error:
            st.error(escape(error), icon=":material/error:")
            st.button("Delete", on_click=_delete, args=(path,), icon=":material/delete:")
            return
        if result.plan and _is_running(path):  # the page was reloaded
            st.session_state.sweeping = Wanted(result.plan)
            st.rerun()
    if not result or not result.plan:
        return
    if not is_wanted:
        st.caption(f"The sweep below has other settings than those above: {escape(_about(result.plan))}.")
    if len(result.rows) < result.total:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button("Resume", on_click=_start, args=(Wanted(result.plan),), icon=":material/play_arrow:")
            stopped = f"This sweep was stopped after {len(result.rows):,} of {result.total:,} runs."
            st.warning(escape(" ".join([result.failure or stopped, *result.remarks])), width="stretch")
    if result.rows:
        showing.result(_without_folders(result))
    with st.popover("Delete this sweep", type="tertiary", icon=":material/delete:"):
        st.button("Delete it for good", on_click=_delete, args=(path,))


def _without_folders(result: Sweep) -> Sweep:
    """A classroom's visitors see a dataset's name in the command, not the server's folders."""
    if not (access.classroom() and result.plan):
        return result
    parts = [replace(part, source=access.as_shown(part.source)) for part in result.plan.parts]
    return replace(result, plan=replace(result.plan, parts=parts))


def _result(request: Wanted, path: Path) -> Sweep | None:
    """Run a sweep, drawing its points as they finish, and return it once it has ended."""
    plan = request.plan
    datasets = request.datasets or _reopened(plan)
    if not datasets:
        return None

    def work(job: Job[Sweep]) -> Sweep:
        job("Preparing", 0.0)
        try:
            keep = partial(setattr, job, "partial")
            return run_plan(plan, prepared(plan, datasets), path.parent, progress=job, on_point=keep)
        except Unfinished as error:
            return error.sweep

    return jobs.result(_SLOT, _keys[path], work, "Sweeping", meanwhile=_growing)


def _growing(job: Job[Sweep]) -> None:
    drawn_for, since, so_far = st.session_state.get("so_far", (None, 0.0, None))
    if drawn_for is not job or not so_far or time.monotonic() - since > _STILL_SECONDS:
        so_far = job.partial
        st.session_state.so_far = job, time.monotonic(), so_far
    if so_far and so_far.rows:
        showing.figure(so_far)


def _reopened(plan: Plan) -> list[Dataset]:
    """Return the datasets of a kept sweep; none until all are open."""
    datasets = []
    for number, part in enumerate(plan.parts):
        found = current.opened(part.source, f"resumed-{number}") if part.source else False
        if found is None:
            return []
        if not isinstance(found, Dataset) or found.fingerprint != part.fingerprint:
            _stop()
            raise ZslError(f"{part.title} is not as it was when this sweep began, so it cannot resume; run a new one.")
        datasets.append(found)
    return datasets
