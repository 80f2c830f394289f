"""The run against which a page shows gains."""

import streamlit as st

from zslcore import experiments
from zslcore.experiments import Run
from zslcore.experiments.running import baseline_method
from zslcore.progress import Progress
from zslcore.ui import jobs
from zslcore.ui.text import escape


def of(run: Run, slot: str = "baseline") -> Run | None:
    """Return the run against which gains are shown, or draw its progress. A baseline itself has none."""
    plain = run.record.spec.but(baseline_method(run))
    if plain.method == run.record.method:
        jobs.forget(slot)
        return None

    def train(progress: Progress) -> Run:
        result = experiments.baseline(run, progress)
        result.accuracies  # noqa: B018 (predicting is slow on a large set, so do it here)
        return result

    # Runs that differ only in settings which the baseline lacks, such as β, share it.
    key = ("baseline", run.record.fingerprint, repr(plain.source), plain.method, *plain.settings.items())
    return jobs.result(slot, key, train, f"Training {plain.kind.title} to compare")


def gain(run: Run, plain: Run | None) -> None:
    """Draw a run's gain over its baseline, if both have an accuracy."""
    if plain is None or plain.unseen_accuracy is None or run.unseen_accuracy is None:
        return
    about = f"In points of unseen accuracy. {explained(plain)} It reaches {plain.unseen_accuracy:.1f}%."
    points = f"{run.unseen_accuracy - plain.unseen_accuracy:+.1f}"
    st.metric(f"Gain over {escape(plain.model.title)}", points, help=about, width="content")


def explained(plain: Run) -> str:
    """Say in a sentence what a baseline is."""
    if plain.record.same_space:
        return "Cosine gives each sample the nearest name."
    return "VCL (visual centre learning) places the centres from the class vectors alone."
