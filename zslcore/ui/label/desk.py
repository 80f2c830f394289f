"""What the Label page works on, and the scores and downloads that follow the labels."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from zslcore import experiments
from zslcore.datasets import Dataset, to_csv
from zslcore.experiments import Run
from zslcore.experiments.labelling import Answer, answers_table, given_labels, with_answers
from zslcore.progress import Progress
from zslcore.ui import current, jobs, results
from zslcore.ui.label.ledger import Ledger
from zslcore.ui.text import escape


@dataclass(frozen=True)
class Desk:
    """``refine`` without the visitor's labels, which gives the map; the same with them; and the labels."""

    start: Run
    run: Run
    ledger: Ledger
    answers: list[Answer]

    @classmethod
    def of(cls, data: Dataset) -> "Desk | None":
        """Get both runs from jobs, drawing their progress here. While labels are being learned, show the last run."""
        spec = current.spec().but("refine")
        key = ("unlabelled", data.fingerprint, *spec.settings.items())
        start = jobs.result("label-start", key, lambda p: experiments.run_spec(spec, data, progress=p), "Training")
        if start is None:
            return None
        dataset, _ = start.training_data()
        ledger = Ledger(dataset)
        if not (answers := ledger.answers()):
            return cls(start, start, ledger, answers)

        def learn(progress: Progress) -> Run:
            labelled = with_answers(dataset, answers)
            return experiments.rerun(start, dataset=labelled, progress=progress, generalized=start.generalized)

        if run := jobs.result("label-run", (key, *answers), learn, "Learning from the labels", patience=3):
            st.session_state.label_shown = key, run
        shown_for, shown = st.session_state.get("label_shown", (None, start))
        return cls(start, shown if shown_for == key else start, ledger, answers)

    @property
    def dataset(self) -> Dataset:
        """The data without the visitor's labels."""
        return self.start.training_data()[0]

    @property
    def given(self) -> dict[int, str]:
        """The label of each row of the dataset that has one."""
        return {row: answer.name for answer in self.answers for row in answer.rows}

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that a sample can be given."""
        return self.run.classes[self.run.n_seen :] + (
            self.run.classes[: self.run.n_seen] if self.run.generalized else ()
        )

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Return the places in the run's pool of those of the dataset's rows that are in it, in the same order."""
        place = dict(zip(self.run.rows.tolist(), range(len(self.run.rows)), strict=True))
        return np.array([place[row] for row in rows.tolist() if row in place], dtype=int)


def scores(desk: Desk) -> None:
    """Draw the number of labels and what they have done."""
    run, start = desk.run, desk.start
    st.metric("Labels", f"{len(desk.given):,}", help="Labelled samples are never scored.", width="content")
    now, before = run.unseen_accuracy, start.unseen_accuracy
    if before is not None:
        label = "Unseen accuracy"
        about = "On the samples that are still unlabelled."
    else:
        label, now, before = "Predicted accuracy", run.predicted_accuracy, start.predicted_accuracy
        about = "The mean probability of the answers, since there are no test labels."
    if now is not None and before is not None:
        change = f" ({now - before:+.1f})" if desk.answers else ""
        st.metric(label, f"{now:.1f}%{change}", help=about, width="content")


def undo(desk: Desk) -> None:
    """Draw the button that takes the latest answer back."""
    last = desk.answers[-1] if desk.answers else None
    about = escape(f"Take back “{last.name}” for {len(last.rows):,} of the samples.") if last else None
    st.button("Undo", "undo", about, desk.ledger.undo, icon=":material/undo:", disabled=not last)


def downloads(desk: Desk) -> None:
    """Draw the buttons that take the work away."""
    about = "Your labels, as `--labels` reads them."
    results.download("Labels", "labels.csv", lambda: to_csv(given_labels(desk.dataset, desk.answers)), about)
    about = "Every sample's class: your label, or else the model's answer."
    results.download(
        "Answers", "answers.csv", lambda: to_csv(answers_table(desk.run, desk.dataset, desk.answers)), about
    )
    current.save_button(desk.run)
