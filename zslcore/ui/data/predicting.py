"""The Data page's Predict: a saved run classifies uploaded features or photographs."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import streamlit as st

from zslcore.datasets import to_csv
from zslcore.datasets.readers.images import open_image, shrunk
from zslcore.experiments import SavedRun, open_run
from zslcore.experiments.store import SUFFIX
from zslcore.progress import Progress
from zslcore.ui import access, gallery, jobs
from zslcore.ui.data import uploads
from zslcore.ui.text import escape

_FEATURES = (*(f".{suffix}" for suffix in uploads.TABLES), ".npy", ".npz", ".txt")
_MOST_ROWS = 10_000


def _title(saved: SavedRun) -> str:
    assert saved.record and saved.summary
    accuracy = saved.summary["unseen_accuracy"]
    score = "" if accuracy is None else f" · {accuracy:.1f}%"
    return f"{saved.record.method} on {saved.record.dataset}{score} · {saved.path.stem[-6:]}"


def draw() -> None:
    """Draw the form and the predictions."""
    form, results = st.columns([2, 3], gap="large")
    with form:
        stored = {saved.path: _title(saved) for saved in access.saved_runs() if saved.record}
        own = st.session_state.get("run-file")
        path = st.selectbox("Saved run", stored, format_func=stored.__getitem__, disabled=bool(own), key="predict-run")
        if not stored:
            st.caption("There is no saved run yet. Press **Save run** on the Explore page.")
        with st.expander("Or a run's file"):
            if files := uploads.uploader("A file from `zsl run --save`", "run-file", [SUFFIX], many=False):
                path = uploads.one(files[0])
        about = "Photographs, or a zip file of them, need a run that learned from photographs."
        samples = uploads.uploader(
            "New samples: photographs, or a table or NumPy file of features", "samples", help=about
        )
        about = "Otherwise the answer can be any class, seen or unseen, or none of these."
        only_unseen = st.toggle("They all belong to unseen classes", help=about)
    if not (path and samples):
        results.caption("Predictions appear here, with the top three guesses and their scores.")
        return
    with results:
        tabular = len(samples) == 1 and samples[0].name.lower().endswith(_FEATURES)
        _predict(path, uploads.one(samples[0]) if tabular else uploads.store(samples), only_unseen)


def _predict(path: Path, samples: Path, only_unseen: bool) -> None:
    confine = access.classroom()
    foreign = confine and path.is_relative_to(access.scratch())  # the visitor may have written its record

    def work(progress: Progress) -> tuple[pd.DataFrame, list[str]]:
        run = open_run(path)
        if foreign and samples.is_dir() and (encoder := run.record.encoder):
            access.check_model(model := encoder.get("model") if isinstance(encoder, dict) else None)
            run = replace(run, record=replace(run.record, encoder={"model": model}))
        notes: list[str] = []
        return run.predict(
            samples, only_unseen=only_unseen, progress=progress, note=notes.append, confine=confine
        ), notes

    if not (found := jobs.result("predict", ("predict", path, samples, only_unseen), work, "Classifying")):
        return
    table, notes = found
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(table):,} classified**", width="stretch")
        st.download_button(
            "Predictions", lambda: to_csv(table), "predictions.csv", on_click="ignore", icon=":material/download:"
        )
    if notes:
        st.warning("  \n".join(map(escape, notes[:20])) + f"  \nAnd {len(notes) - 20:,} more." * (len(notes) > 20))
    if samples.is_dir():
        gallery.cards([_card(samples, row) for _, row in table.head(gallery.MOST_CARDS).iterrows()])
    scores = {name: st.column_config.NumberColumn(format="%.2f") for name in table if name.startswith("score")}
    st.dataframe(table.head(_MOST_ROWS), hide_index=True, column_config=scores)
    if len(table) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS:,} are shown; the download has all.")


def _card(folder: Path, row: "pd.Series") -> str:
    guesses = list(zip(row.filter(like="guess_"), row.filter(like="score_"), strict=True))
    return gallery.card(shrunk(open_image(folder / row["sample"])), row["predicted"], guesses)
