"""Learn: short lessons, each a live figure with its controls and its formula."""

from itertools import pairwise

import streamlit as st

from zslcore import plots
from zslcore.experiments.lessons import LESSONS
from zslcore.ui import current, figures, gallery, jobs, state, widgets
from zslcore.ui.text import escape

titles = {name: f"{number} {lesson.title}" for number, (name, lesson) in enumerate(LESSONS.items(), 1)}
name = widgets.choice(
    "lesson",
    "Lesson",
    LESSONS,
    widget=st.segmented_control,
    format_func=titles.get,
    label_visibility="collapsed",
    width="stretch",
)
lesson = LESSONS[name]
words, live = st.columns([3, 7], gap="large")
with words:
    st.header(lesson.title, anchor=False)
    st.markdown(lesson.text)
    st.latex(lesson.formula)
    with st.container(border=True):
        values = {control.name: widgets.setting(control, name=f"{name}.{control.name}") for control in lesson.controls}
        st.caption(f"**Try:** {lesson.task}")

with live:
    outcome = jobs.result(
        "lesson", ("lesson", name, *values.values()), lambda _: lesson(**values), "Fitting", patience=3
    )
    if outcome:
        st.info(escape(outcome.sentence))
        drawn = plots.lesson_figures(name, outcome, 440)
        for place, (column, caption) in enumerate(zip(st.columns(len(drawn)), drawn, strict=True)):
            with column:
                st.markdown(f"**{escape(caption)}**")
                figures.figure(drawn[caption], f"{name}-{place}", alt=outcome.sentence)
        run = list(outcome.runs.values())[-1]
        if name == "zsl":
            with words:
                gallery.samples(run, range(3))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Data: {escape(run.record.dataset)}. Every figure here is a real fit.")
            if run.record.spec.source and st.button("Open in Explore", icon=":material/scatter_plot:"):
                current.open_in_explore(run.record.spec)
            if following := dict(pairwise(LESSONS)).get(name):
                st.button("Next lesson", type="primary", on_click=state.put, kwargs={"lesson": following})
