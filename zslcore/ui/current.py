"""The dataset, method, settings and run that the visitor has chosen."""

import os
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from zslcore import experiments
from zslcore.datasets import ChoiceNeeded, Dataset, load
from zslcore.datasets.readers.store import stamp
from zslcore.datasets.task import Task
from zslcore.errors import ZslError
from zslcore.experiments import Run, Spec, declared
from zslcore.experiments.spec import PEEKED
from zslcore.methods import METHODS, method_named
from zslcore.progress import Progress
from zslcore.settings import literal
from zslcore.ui import access, jobs, links, state, widgets
from zslcore.ui.data import answers, asking
from zslcore.ui.text import escape


class _Request(NamedTuple):
    """A fit that the visitor has asked for."""

    fingerprint: str
    key: Hashable
    work: Callable[[Progress], Run]
    label: str


def source() -> dict[str, Any]:
    """Return the chosen arguments of ``load``, unchecked."""
    return links.to_source(st.session_state.choices)


def dataset_choices(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the choices that select a dataset, and drop those that only fitted the last one."""
    counts = {setting.name: None for setting in declared(method()) if setting.share_of}
    named = {**arguments, "source": access.dataset_name(str(arguments["source"]))}
    return {
        **counts,
        **dict.fromkeys(("focus", "rival", "edits", "off", "wordings")),
        PEEKED.name: None,
        "unrelated_fraction": None,
        **links.of_source(named),
    }


def method() -> str:
    """Return the chosen method's name."""
    default = links.default_method(source())
    try:
        return method_named(state.get("method", default)).name
    except ZslError as error:
        widgets.dropped("method", error)
        return default


def spec() -> Spec:
    """Return the description of the chosen run, without any changed setting that has no effect in it."""
    name = method()
    given = {setting.name: value for setting in declared(name) if (value := widgets.chosen(setting)) is not None}
    active = Spec.of({}, name, given).active()
    return Spec.of(source(), name, {key: value for key, value in given.items() if key in active})


def opened(arguments: Mapping[str, Any], slot: str = "dataset") -> Dataset | ChoiceNeeded | None:
    """Load a dataset from untrusted arguments of ``load``, as a job. None means that it is not there yet."""
    allowed = access.load_arguments(arguments)

    def work(progress: Progress) -> Dataset | ChoiceNeeded:
        try:
            dataset = load(**allowed, progress=progress)
        except ChoiceNeeded as question:
            return question
        dataset.fingerprint  # noqa: B018 (hashing is slow on a large set, so do it here)
        return dataset

    return jobs.result(slot, ("dataset", *allowed.items(), _stamps(allowed)), work, "Opening the dataset", patience=2)


def _stamps(arguments: Mapping[str, Any]) -> Hashable:
    """Return what changes when one of the dataset's files does."""
    checked = ("source", *access.FILE_OPTIONS) if access.classroom() else arguments
    named = [arguments.get(name) for name in checked]
    paths = [Path(value) for value in named if isinstance(value, str) and Path(value).is_absolute()]
    try:
        files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
        return tuple(stamp(file) for file in files if os.path.isfile(file))  # noqa: PTH113 (it takes any name)
    except OSError:
        return ()  # load says what is wrong


def dataset() -> Dataset:
    """Return the chosen dataset. Until it is open, draw the progress, question or error here and end the page."""
    found = opened(source())
    if isinstance(found, ChoiceNeeded):
        if answered := asking.ask(found, source()):
            answers.give(source(), answered)
    elif found:
        answers.keep(source(), found)
        if news := st.session_state.pop("news", ""):  # from the page on which the dataset was made
            st.toast(escape(news), icon=":material/info:", duration="infinite")
        return found
    st.stop()


def _plain_task(data: Dataset) -> Task | None:
    """Return the task that a dataset sets by default, which is made once; None if the run will say what is wrong."""
    held = st.session_state.get("task")
    if held is None or held[0] is not data:
        try:
            task = Spec.of({}, "refine", {}).task(data)[0]
        except ZslError:
            task = None
        held = st.session_state.task = (data, task)
    return held[1]


def objections(data: Dataset) -> dict[str, str]:
    """Return, for each method that cannot run on a dataset, the sentence that says why."""
    task = _plain_task(data)
    return {name: reason for name, kind in METHODS.items() if task and (reason := kind.objection(task))}


def same_space(data: Dataset) -> bool:
    """Say whether a dataset's class vectors lie in its samples' space."""
    task = _plain_task(data)
    return task is not None and task.same_space


def run(data: Dataset) -> Run | None:
    """Return the run of the chosen method and settings on ``data``.

    A quick fit, or the one that a link asks for, starts at once; a slow one waits for the Train button, which is drawn
    here, as are progress and errors. Meanwhile the visitor's previous run on this dataset is returned under a
    notice that says so, or None.
    """
    wanted, visit = spec(), st.session_state
    if reason := objections(data).get(wanted.method):
        st.error(escape(reason), icon=":material/block:")
        return None
    key = ("run", data.fingerprint, repr(data.source), wanted.method, *wanted.settings.items())

    def work(progress: Progress) -> Run:
        result = experiments.run_spec(wanted, data, progress=progress)
        result.accuracies  # noqa: B018 (predicting is slow on a large set, so do it here)
        return result

    request = _Request(data.fingerprint, key, work, f"Training {wanted.kind.title}")
    if "request" not in visit or jobs.known(key) or not wanted.model("cpu").is_slow(data.features.size):
        visit.request = request
    elif visit.request.key != key:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Train", "train", type="primary", icon=":material/play_arrow:", on_click=_train, args=(request,))
            st.caption("These settings take a while, so they wait for Train.")
    latest = visit.request  # it goes on while newer settings wait
    if latest.fingerprint != data.fingerprint:
        jobs.forget("run")
    elif result := jobs.result("run", latest.key, latest.work, latest.label):
        visit.shown = (latest, result)
    answered, shown = visit.get("shown", (None, None))
    if answered is None or answered.fingerprint != data.fingerprint:
        return None
    visit.outdated = answered.key != key
    if visit.outdated:
        _previous(shown.record.spec)
    return shown


def _previous(shown: Spec) -> None:
    """Say that the result on show is not that of the sidebar's settings, and offer the way back to its own."""
    settings = ", ".join(f"{name}={literal(value)}" for name, value in shown.changed().items()) or "default settings"
    with st.container(key="previous", gap="xxsmall"):
        st.warning(f"This is the previous result: {escape(shown.kind.title)} with {escape(settings)}.")
        back: dict[str, Any] = {"on_click": state.put, "kwargs": links.of_method(shown)}
        st.button("Go back to its settings", type="tertiary", icon=":material/undo:", **back)


def _train(request: _Request) -> None:
    st.session_state.request = request


def open_in_explore(wanted: Spec, page: str = "explore") -> None:
    """Switch to a page that shows this run."""
    st.session_state.pop("request", None)
    state.go(page, **dataset_choices(wanted.source) | links.of_method(wanted))


def save_button(result: Run) -> None:
    """Draw the button that adds a run to the visitor's saved runs."""
    folder, saving = access.runs_folder(), st.session_state.setdefault("saving", {})
    outdated = st.session_state.get("outdated", False)
    about = "These settings are not trained yet." if outdated else "Keep this run, to compare it or predict with it."
    if st.button("Save run", icon=":material/bookmark_add:", help=about, disabled=outdated):
        saving[result.key] = experiments.store.new_path(result.record, folder)
    path = saving.get(result.key)
    if path and jobs.result("save", path, lambda progress: result.save(path, progress), "Saving"):
        st.toast(f"Saved as {escape(path.stem)}", icon=":material/check:")
        del saving[result.key]
