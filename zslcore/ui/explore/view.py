"""The Explore page's scores and map."""

from dataclasses import dataclass

import streamlit as st

from zslcore import experiments, plots
from zslcore.experiments import Run
from zslcore.plots import SampleMap
from zslcore.plots.scatter import COLOURINGS, colourings
from zslcore.progress import Progress
from zslcore.ui import jobs, mapping, state, widgets
from zslcore.ui.text import escape

# Streamlit reports a click only while the lasso is not the active tool, so the map starts without it.
_TOOLS = {2: ["lasso2d", "pan2d", "zoom2d", "resetScale2d", "toImage"], 3: ["resetCameraLastSave3d", "toImage"]}
# The map and the panel beside it fill the window's height.
_STYLE = """<style>
div:has(> .st-key-map-frame) {height: max(430px, 100vh - 215px) !important; flex: none !important}
div:has(> .st-key-panel-frame) {height: max(380px, 100vh - 325px) !important; flex: none !important}
.st-key-map-frame, .st-key-panel-frame {height: 100% !important}
.st-key-map-frame {overflow: hidden !important}
</style>"""


@dataclass(frozen=True)
class View:
    """What the page shows: a run, VCL's run and whether the snapshots have been scored yet."""

    run: Run
    baseline: Run | None
    scored: bool

    @classmethod
    def of(cls, run: Run) -> "View":
        """Get the rest from jobs, drawing their progress here."""
        key = (run.key, repr(run.record.spec.source))
        history = jobs.result("history", ("history", key), lambda _: run.history, "Scoring the snapshots")
        if run.record.method == "vcl":
            jobs.forget("baseline")
            return cls(run, None, history is not None)

        def train(progress: Progress) -> Run:
            result = experiments.baseline(run, progress)
            result.accuracies  # noqa: B018 (predicting is slow on a large set, so do it here)
            return result

        return cls(
            run, jobs.result("baseline", ("baseline", key), train, "Training VCL to compare"), history is not None
        )


def scores(view: View) -> None:
    """Draw the accuracies, the gain over VCL, and what produced them."""
    run, before = view.run, view.baseline.unseen_accuracy if view.baseline else None
    with st.container(horizontal=True, gap="small" if run.generalized else "large"):
        if run.unseen_accuracy is None:
            st.metric("Samples classified", f"{len(run.pool):,}", help="Without test labels there is no accuracy.")
            st.metric("Classes predicted", len(set(run.predicted.tolist()) - {-1}))
        else:
            about = "The mean of the unseen classes' accuracies."
            label = "Unseen accuracy" if run.harmonic_mean is None else "Unseen"
            st.metric(label, f"{run.unseen_accuracy:.1f}%", help=about, width="content")
        if run.harmonic_mean is not None:
            st.metric("Seen", f"{run.seen_accuracy:.1f}%", help="The same for the seen classes.", width="content")
            st.metric("H", f"{run.harmonic_mean:.1f}%", help="The harmonic mean of the two.", width="content")
        if run.unseen_accuracy is not None and before is not None:
            about = f"In points of unseen accuracy. VCL, which never sees the pool, reaches {before:.1f}%."
            st.metric("Gain over VCL", f"{run.unseen_accuracy - before:+.1f}", help=about, width="content")
    record = run.record
    origin = [f"{run.settings[name]} {name}" for name in ("features", "recipe", "projection") if name in run.settings]
    origin += [f"split: {record.split}", f"class vectors: {record.class_vectors}"]
    st.caption(f"**{escape(run.model.title)}** · {escape(' · '.join(origin))}")
    for note in filter(None, (*record.notes, record.caution)):
        st.caption(escape(note))
    if "kept" in colourings(run):
        table = run.predictions().groupby("role")["kept"].agg(["sum", "size"])
        counts = [f"{kept:,} of {size:,} {role}" for role, (kept, size) in table.iterrows()]
        st.caption(f"The filter keeps {', '.join(counts)}. Colour by **Kept** to see which.")


def draw_map(view: View, matches: bool) -> tuple[SampleMap, str | None]:
    """Draw the map under its controls, and return it with the class in focus."""
    run = view.run
    st.html(_STYLE)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = mapping.kind(run)
        dimensions = widgets.choice(
            "dims",
            "View",
            (2, 3),
            widget=st.segmented_control,
            format_func="{}D".format,
            help="Drag to turn a 3D map. The lasso works in 2D.",
        )
        about = "What the samples' colours and shapes stand for."
        colour = widgets.choice("colour", "Colour by", colourings(run), format_func=COLOURINGS.get, help=about)
        classes = run.classes[run.n_seen :] + run.classes[: run.n_seen * run.generalized]
        about = "Bring one class forward. Clicking its star or square does the same."
        focus = widgets.choice("focus", "Focus", classes, None, placeholder="All classes", help=about)
    with st.container():
        chart = mapping.chart(run, kind, dimensions)
    drawn = plots.map(run, chart, colour=colour, focus=focus, baseline=view.baseline, matches=matches, play=view.scored)
    with st.container(key="map-frame", height=540, border=False):
        tools = {"displayModeBar": True, "modeBarButtons": [_TOOLS[dimensions]]}
        widgets.figure(drawn, "map", height="stretch", on_select=lambda: _selected(run, chart), config=tools)
    lines = " A line joins each class's synthetic centre to its real one." * bool((run.truth >= run.n_seen).any())
    st.caption(mapping.caption(run, chart) + lines)
    return chart, focus


def _selected(run: Run, chart: SampleMap) -> None:
    """Open the selected samples, or focus on the class of a centre that was clicked."""
    points = st.session_state["map"].selection.points
    samples = chart.shown[[point["point_index"] for point in points if point["curve_number"] == 0]]
    if len(points) == 1 and isinstance(number := points[0].get("customdata"), int):
        state.put(focus=None if state.get("focus") == run.classes[number] else run.classes[number])
    st.session_state.selected = (run.record.pool_key, samples)
    if len(samples):
        state.put(panel="Samples")
