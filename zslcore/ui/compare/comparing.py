"""The Compare page's table of saved runs, and two of them side by side."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard
from uuid import uuid4

import streamlit as st

from zslcore import experiments, plots
from zslcore.datasets import ChoiceNeeded, Dataset, to_csv
from zslcore.datasets.readers.store import stamp
from zslcore.diagnosis import Comparison, compare, runs_table
from zslcore.errors import ZslError
from zslcore.experiments import Run, SavedRun, store
from zslcore.experiments.record import Record
from zslcore.plots.maps import SampleMap, is_ready
from zslcore.progress import Progress
from zslcore.ui import access, baselines, current, figures, jobs, mapping, results, state, widgets
from zslcore.ui.text import escape


def listing() -> dict[str, SavedRun]:
    """Report the damaged runs, and return the others by the names that links use."""
    saved = access.saved_runs()
    for damaged in (entry for entry in saved if entry.problem):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning(escape(damaged.problem), icon=":material/broken_image:")
            _delete(damaged.path, "damaged")
    usable = {entry.path.stem: entry for entry in saved if not entry.problem}
    for side in "ab":
        if (name := state.get(side)) and name not in usable:
            gone = f"Run {side.upper()} of this link, “{escape(name[:80])}”, is not among the saved runs"
            st.warning(f"{gone}; it may have been deleted.", icon=":material/link_off:")
    return usable


def _delete(path: Path, key: str) -> None:
    if access.may_delete(path):
        key += path.stem  # so that the question closes, and a second click cannot delete the next run
        with st.popover("Delete", icon=":material/delete:", key=f"ask-{key}"):
            st.button(f"Delete {escape(path.name)} for good", f"delete-{key}", on_click=_unlink, args=(path,))


def _unlink(path: Path) -> None:
    path.unlink(missing_ok=True)
    state.put(**{side: None for side in "ab" if state.get(side) == path.stem})
    st.toast(f"Deleted {escape(path.name)}", icon=":material/delete:")


def invitation() -> None:
    """Say how runs get here, and offer two."""
    folder = access.runs_folder()

    def work(progress: Progress) -> list[str]:
        runs = [experiments.run("alphabets", name, generalized=True, progress=progress) for name in ("vcl", "wdvsc")]
        return [run.save(store.new_path(run.record, folder), progress).stem for run in runs]

    with st.container(border=True, height=320, horizontal_alignment="center", vertical_alignment="center"):
        st.subheader("No saved runs yet", anchor=False, text_alignment="center")
        st.caption("Press **Save run** on the Explore page, or use `zsl run --save`.", text_alignment="center")
        if st.button("Save two examples", type="primary", help="VCL and WDVSc on Alphabets, among all classes."):
            st.session_state.examples = uuid4().hex
        if (asked := st.session_state.get("examples")) and (names := jobs.result("examples", asked, work, "Training")):
            del st.session_state["examples"]
            state.put(a=names[0], b=names[1])
            st.rerun()


def table(saved: Mapping[str, SavedRun]) -> None:
    """Show the sortable table. Ticked rows are the ones compared and exported."""
    names = list(saved)
    frame = runs_table((entry.record, entry.summary or {}) for entry in saved.values() if entry.record)
    frame.insert(0, "run", names)
    key = f"runs-{hash(tuple(names))}"

    def ticked() -> None:
        state.put(
            **{side: names[row] for side, row in zip("ab", st.session_state[key].selection.rows[-2:], strict=False)}
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Saved runs", anchor=False, width="content")
        buttons = st.container(horizontal=True, width="content")
        st.caption("Click a heading to sort. Tick two rows to compare them; exports hold the ticked rows, or all.")
    height = 30 * min(len(names), 5) + 36
    rows = results.table(
        frame, "The saved runs", key=key, on_select=ticked, height=height, row_height=30
    ).selection.rows
    with buttons:
        results.downloads((frame.iloc[rows] if rows else frame).drop(columns="run"), "runs")


@st.cache_resource(max_entries=8, show_spinner=False)
def _opened(path: Path, version: object) -> Run:
    return experiments.open_run(path)


def _title(name: str, entry: SavedRun) -> str:
    assert entry.record and entry.summary
    score = "" if (accuracy := entry.summary["unseen_accuracy"]) is None else f" · {accuracy:.1f}%"
    return " · ".join(filter(None, (f"{name}{score}", entry.record.caution)))


def _run_box(side: str, titles: Mapping[str, str], default: str) -> str | None:
    """Draw the choice of one side's run. A run that is gone leaves it empty, since no other may stand in for it."""
    named = state.get(side, default)
    return st.selectbox(
        f"Run {side.upper()}",
        titles,
        index=None,
        format_func=titles.__getitem__,
        placeholder="Choose a run",
        label_visibility="collapsed",
        **state.linked(side, named if named in titles else None, None),
    )


def pair(saved: Mapping[str, SavedRun]) -> None:
    """Show two runs on one map, what differs between them, and how to repeat each."""
    titles, runs, paths = {name: _title(name, entry) for name, entry in saved.items()}, [], []
    columns = st.columns(2, border=True)
    newest, *older = saved
    defaults = (older[0] if older else newest, newest)
    for side, column, default in zip("ab", columns, defaults, strict=True):
        with column:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.subheader(side.upper(), anchor=False, width="content")
                name = _run_box(side, titles, default)
            if name is None:
                continue
            paths.append(saved[name].path)
            try:
                runs.append(_opened(paths[-1], stamp(paths[-1])))
            except (ZslError, OSError) as error:
                st.error(escape(error), icon=":material/broken_image:")
                _delete(paths[-1], side)
    if len(runs) < 2:
        return
    both = compare(*runs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = mapping.kind(both.first)
        about = "This opens each run's dataset, and trains the plainest method on it: cosine for names, or else VCL."
        gains = widgets.toggle("gains", "Gains over the baseline", help=about)
        same = "Both maps hold the same samples in the same places."
        st.caption(same if both.same_samples else "The runs have different samples, so each has a map of its own.")
    charts = _charts(both, kind)
    for side, column, run, chart in zip("ab", columns, runs, charts, strict=True):
        with column:
            if gains:
                _gain(run, side)
            if chart:
                drawn = plots.compared_map(run, chart, height=360)
                figures.figure(drawn, f"map-{side}", alt=f"The map of run {side}")
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.caption(mapping.caption(run, chart))
                    results.figure_downloads(drawn, f"map-{side}")
    _differences(both)
    for side, column, run, chart, path in zip("ab", st.columns(2, border=True), runs, charts, paths, strict=True):
        with column:
            _repeat(run, chart, path, side)


def _charts(both: Comparison, kind: str) -> tuple[SampleMap | None, ...]:
    if not (len(both.first.pool) and len(both.second.pool)):
        return None, None
    for run in [both.first] if both.same_samples else [both.first, both.second]:
        if not is_ready(run, kind):
            mapping.chart(run, kind)  # the maps are made one at a time
            return plots.shared_maps(both, "pca")
    return plots.shared_maps(both, kind)


def _differences(both: Comparison) -> None:
    if both.verdict:
        st.markdown(escape(both.verdict))
    curves = [run for run in (both.first, both.second) if run.curve]
    columns = st.columns(3 if curves else 2, gap="medium")
    with columns[0]:
        st.subheader("Settings that differ", anchor=False)
        if (settings := both.settings()).empty:
            st.caption("None.")
        else:
            results.table(settings.rename(columns={"first": "A", "second": "B"}), "The settings that differ")
    with columns[1]:
        st.subheader("Classes that gained or lost", anchor=False, help="From A to B; the largest changes are drawn.")
        classes = both.classes()
        gained, lost = (classes["change"] > 0).sum(), (classes["change"] < 0).sum()
        st.caption(f"From A to B, {gained} gained and {lost} lost, of {len(classes)} that both runs scored.")
        if gained or lost:
            figures.figure(plots.class_changes(both), "changes", alt="The classes whose accuracy changed most")
    if curves:
        with columns[2]:
            about = "The trade-off as the unseen classes are favoured more. The mark is the calibrated choice."
            st.subheader("Seen-unseen curve", anchor=False, help=about)
            drawn = plots.seen_unseen(both.first, both.second, names=("A", "B"))
            figures.figure(drawn, "seen-unseen", alt="Seen against unseen accuracy")
            results.figure_downloads(drawn, "seen-unseen")


def _repeat(run: Run, chart: SampleMap | None, path: Path, side: str) -> None:
    record, spec = run.record, run.record.spec
    st.subheader(f"Repeat {side.upper()}", anchor=False)
    if spec.source:
        if access.classroom():  # visitors see a dataset's name, not the server's folders
            record = replace(record, spec=replace(spec, source=access.as_shown(spec.source)))
        st.code(record.command(), "bash", wrap_lines=True)
        st.code(record.python(), "python", wrap_lines=True)
    else:
        st.caption(f"No command repeats this run: its data ({escape(record.class_vectors)}) has no file.")
    with st.container(horizontal=True):
        for page in ("explore", "diagnose"):
            if st.button(page.capitalize(), f"{page}-{side}", disabled=not spec.source, help="Refit it there."):
                st.session_state.reopening = (path, page)
        if chart:
            about = "Each sample's and centre's place on the map."
            results.download("Coordinates", f"map-{side}.csv", lambda: to_csv(plots.coordinates(run, chart)), about)
        _delete(path, side)
    asked, page = st.session_state.get("reopening", (None, ""))
    if asked == path:
        _reopen(run.record, page, side)


def _is_its_data(data: Dataset | ChoiceNeeded, record: Record) -> TypeGuard[Dataset]:
    """Say whether what a saved run's source holds today is what the run was trained on."""
    return isinstance(data, Dataset) and record.spec.split(data).fingerprint == record.fingerprint


def _gain(run: Run, side: str) -> None:
    """Draw a saved run's gain over its baseline. That must be trained, so it needs the run's dataset."""
    source = run.record.spec.source
    data = current.opened(source, f"data-{side}") if source else None
    if data is not None and _is_its_data(data, run.record):
        baselines.gain(run, baselines.of(replace(run, given_dataset=data), f"baseline-{side}"))
    elif data is not None or not source:
        st.caption("The data of this run is no longer at hand, so its baseline cannot be trained.")


def _reopen(record: Record, page: str, side: str) -> None:
    """Refit a saved run on another page, but ask first if its dataset's name now stands for other data."""
    data = current.opened(record.spec.source, f"reopen-{side}")
    if data is None:
        return
    if not _is_its_data(data, record):
        st.warning(
            f"“{escape(record.dataset)}” no longer holds the data of this run: its samples, classes or split have "
            "changed. A refit, here or by the command above, gives another result.",
            icon=":material/warning:",
        )
        if not st.button("Refit on today's data", f"anyway-{side}"):
            return
    del st.session_state["reopening"]
    current.open_in_explore(record.spec, page)
