"""The Data page's Predict: a saved run classifies uploaded features, photographs or texts."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import streamlit as st

from zslcore.datasets import ChoiceNeeded, to_csv
from zslcore.datasets.encoded import models, sample_kind
from zslcore.datasets.readers.images import open_image, shrunk
from zslcore.datasets.readers.inputs import FILE_SUFFIXES
from zslcore.experiments import Run, SavedRun, open_run
from zslcore.experiments.store import SUFFIX
from zslcore.progress import Progress
from zslcore.ui import access, gallery, jobs, results
from zslcore.ui.data import asking, uploads
from zslcore.ui.text import escape

_MOST_NOTES = 20
_MOST_ROWS = 10_000


def _title(saved: SavedRun) -> str:
    assert saved.record and saved.summary
    accuracy = saved.summary["unseen_accuracy"]
    score = "" if accuracy is None else f" · {accuracy:.1f}%"
    return f"{saved.record.method} on {saved.record.dataset}{score} · {saved.path.stem[-6:]}"


def draw() -> None:
    """Draw the form and the predictions."""
    form, beside = st.columns([2, 3], gap="large")
    with form:
        runs = access.saved_runs()
        stored = {saved.path: _title(saved) for saved in runs if saved.record}
        reads_texts = [saved.path for saved in runs if saved.record and sample_kind(saved.record.encoder) == "texts"]
        own = st.session_state.get("run-file")
        path = st.selectbox("Saved run", stored, format_func=stored.__getitem__, disabled=bool(own), key="predict-run")
        if not stored:
            st.caption("There is no saved run yet. Press **Save run** on the Explore page.")
        with st.expander("Or a run's file"):
            if run_files := uploads.uploader("A saved run's .zsl file", "run-file", [SUFFIX], many=False):
                path = uploads.one(run_files[0])
        about = "Photographs, or a zip file of them, need a run that learned from photographs, and texts likewise."
        files = uploads.uploader("New samples: photographs, texts, or a file of features", "samples", help=about)
        typed = st.text_area("Or type texts, one a line") if path in reads_texts and not files else ""
        about = "Otherwise the answer can be any class, seen or unseen, or none of these."
        only_unseen = st.toggle("They all belong to unseen classes", help=about)
    texts = tuple(line.strip() for line in typed.splitlines() if line.strip())
    if not (path and (files or texts)):
        beside.caption("Predictions appear here, with the top three guesses for each sample.")
        return
    with beside:
        if len(files) == 1 and files[0].name.lower().endswith(FILE_SUFFIXES):
            _predict(path, uploads.one(files[0]), only_unseen)
        else:
            _predict(path, texts or uploads.store(files), only_unseen)


def _opened(path: Path, foreign: bool, encodes: bool) -> Run:
    """Open a run. A ``foreign`` one's record may have been written by the visitor, so its encoder is checked."""
    run = open_run(path)
    if not (foreign and run.record.encoder):
        return run
    encoder = None
    if encodes or sample_kind(run.record.encoder) == "texts":
        for model in models(run.record.encoder):
            access.check_model(model)
        encoder = {entry: value for entry, value in run.record.encoder.items() if entry != "preprocessing"}
    return replace(run, record=replace(run.record, encoder=encoder))


def _predict(path: Path, samples: Path | tuple[str, ...], only_unseen: bool) -> None:
    confine = access.classroom()
    foreign = confine and path.is_relative_to(access.scratch())
    photographs = samples if isinstance(samples, Path) and samples.is_dir() else None
    answered = st.session_state.setdefault("predict-answers", {})
    options = answered.get(samples, {})

    def work(progress: Progress) -> tuple[pd.DataFrame, list[str]] | ChoiceNeeded:
        run, notes = _opened(path, foreign, photographs is not None), list[str]()
        more = {"progress": progress, "note": notes.append, "confine": confine, **options}
        try:
            return run.predict(samples, only_unseen=only_unseen, **more), notes
        except ChoiceNeeded as question:
            return question

    found = jobs.result("predict", ("predict", path, samples, only_unseen, *options.items()), work, "Classifying")
    if options and st.button("Forget my answers", type="tertiary", icon=":material/undo:"):
        del answered[samples]
        st.rerun()
    if isinstance(found, ChoiceNeeded):
        if more_options := asking.ask(found, options, "predict"):
            answered[samples] = more_options
            st.rerun()
    elif found:
        _show(*found, photographs)


def _show(table: pd.DataFrame, notes: list[str], photographs: Path | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(table):,} classified**", width="stretch")
        results.download("Predictions", "predictions.csv", lambda: to_csv(table))
    if notes:
        more = [f"And {len(notes) - _MOST_NOTES:,} more."] if len(notes) > _MOST_NOTES else []
        st.warning("  \n".join([*map(escape, notes[:_MOST_NOTES]), *more]))
    if photographs:
        gallery.cards([_card(photographs, row) for _, row in table.head(gallery.MOST_CARDS).iterrows()])
    rounded = {name: st.column_config.NumberColumn(format="%.2f") for name in table.select_dtypes("floating")}
    st.dataframe(table.head(_MOST_ROWS), hide_index=True, column_config=rounded)
    if len(table) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS:,} are shown; the download has all.")


def _card(folder: Path, row: "pd.Series") -> str:
    guesses = list(zip(row.filter(like="guess_"), row.filter(like="probability_"), strict=True))
    return gallery.card(shrunk(open_image(folder / row["sample"])), row["predicted"], guesses, sample=row["sample"])
