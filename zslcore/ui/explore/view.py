"""What the Explore page shows of a run, and its scores."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from zslcore.experiments import Run
from zslcore.plots.dots import colourings
from zslcore.plots.maps import stratified
from zslcore.ui import baselines, jobs, results
from zslcore.ui.text import escape

_MOST_RESCORED = 10_000  # samples that are classified again at every snapshot


@dataclass(frozen=True)
class View:
    """A run and, once they are ready, its baseline and the run whose ``history`` the curves show.

    That is the run itself or, for a large pool, the run on a sample of it.
    """

    run: Run
    baseline: Run | None
    scored: Run | None

    @classmethod
    def of(cls, run: Run) -> "View":
        """Get the rest from jobs, drawing their progress here."""
        scored = jobs.result("history", ("history", run.key), lambda _: _with_history(run), "Scoring the snapshots")
        return cls(run, baselines.of(run), scored)


def _with_history(run: Run) -> Run:
    if len(run.pool) > _MOST_RESCORED:
        some = stratified(run.truth, _MOST_RESCORED)
        model = copy.copy(run.model)
        if model.noise_ is not None:
            model.noise_ = model.noise_[some]
        run = replace(run, model=model, pool=run.pool[some], truth=run.truth[some])
    run.history  # noqa: B018 (it is slow, so do it here)
    return run


def scores(view: View) -> None:
    """Draw the accuracies, the gain over the baseline, and what produced them."""
    run, record = view.run, view.run.record
    with st.container(horizontal=True, gap="small" if run.generalized else "medium"):
        if run.unseen_accuracy is None:
            results.predicted_accuracy(run)
            st.metric("Samples", f"{len(run.pool):,}", width="content")
            st.metric(
                "Classes",
                len(np.unique(run.predicted[run.predicted >= 0])),
                help="Those that got a sample.",
                width="content",
            )
        else:
            about = "The mean of the unseen classes' accuracies."
            label = "Unseen accuracy" if run.harmonic_mean is None else "Unseen"
            st.metric(label, f"{run.unseen_accuracy:.1f}%", help=about, width="content")
        if run.harmonic_mean is not None:
            st.metric("Seen", f"{run.seen_accuracy:.1f}%", help="The same for the seen classes.", width="content")
            st.metric("H", f"{run.harmonic_mean:.1f}%", help="The harmonic mean of the two.", width="content")
        baselines.gain(run, view.baseline)
    if record.same_space:
        origin = [f"class vectors: {record.class_vectors}, in the samples' space", f"{run.n_seen or 'no'} seen classes"]
    else:
        origin = [f"{value} {name}" for name, value in record.path.items() if value]
        origin += [f"split: {record.split}", f"class vectors: {record.class_vectors}"]
    st.caption(f"**{escape(run.model.title)}** · {escape(' · '.join(origin))}")
    if record.caution:
        st.caption(f":red[{escape(record.caution)}]")
    for note in record.notes:
        st.caption(escape(note))
    if "kept" in colourings(run):
        st.caption(f"The filter keeps {_kept(run)}. Colour by **Kept** to see which.")


def _kept(run: Run) -> str:
    assert run.model.kept_ is not None
    kept, counts = run.model.kept_.cpu().numpy(), []
    for role in ("seen", "unlabelled", "unrelated", "unseen"):
        if len(those := kept[run.roles == role]):
            counts.append(f"{those.sum():,} of {len(those):,} {role}")
    return ", ".join(counts)
