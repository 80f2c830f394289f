"""The views of the Diagnose page."""

from typing import Any

import numpy as np
import streamlit as st

from zslcore import plots
from zslcore.diagnosis import Diagnosis, agreement, diagnose, validation_accuracy
from zslcore.evaluation.splitter import why_no_validation
from zslcore.experiments import Run
from zslcore.plots.diagnostics import RANKINGS
from zslcore.ui import figures, gallery, jobs, results, state, widgets
from zslcore.ui.diagnose import trying
from zslcore.ui.text import escape

_MATRIX_CLASSES = 25
_STEPS_HELP = (
    "Each step is the accuracy lost between two classifiers. **Features**: from 100 to the real centres. "
    "**Clustering**: to the clusters, matched to classes as well as possible. **Matching**: to the method's own "
    "matching. **Projection**: to its final centres. **Seen classes**: to choosing among all classes. "
    "The steps sum to 100 less the accuracy; a plus is a gain."
)
_FORMATS = dict.fromkeys(("shift", "pull", "vector cosine", "samples cosine"), "%.2f") | {"margin": "%.3f"}


def diagnosis_of(run: Run) -> Diagnosis:
    """Return the run's diagnosis, which keeps what it has worked out while the run is on show."""
    if "diagnosis" not in st.session_state or st.session_state.diagnosis.run is not run:
        st.session_state.diagnosis = diagnose(run)
    return st.session_state.diagnosis


def class_box(diagnosis: Diagnosis, **more: Any) -> str:
    """Draw the box that picks an unseen class, by default the worst, and return its name."""
    if diagnosis.labelled:
        rows = diagnosis.classes[["class", "accuracy"]].to_numpy()
        titles = {name: f"{name} · {accuracy:.0f}%" for name, accuracy in rows}
    else:
        titles = {name: name for name in diagnosis.blind["class"]}
    about = "The unseen classes, the worst first." if diagnosis.labelled else "The least sure class comes first."
    return widgets.choice("focus", "Class", titles, format_func=titles.get, help=about, also=_no_rival, **more)


def _no_rival(_: str) -> dict[str, None]:
    return {"rival": None}


def overview(diagnosis: Diagnosis) -> None:
    """Show where the run and one class lose accuracy, and the classes in order."""
    run, (left, right) = diagnosis.run, st.columns(2, border=True)
    with left:
        with st.container(height=38, border=False, vertical_alignment="center"):
            st.subheader("Where the accuracy goes", anchor=False, help=_STEPS_HELP)
        overall = diagnosis.finding()
        figures.figure(plots.lost_accuracy(diagnosis, height=150), "steps", alt=overall.sentence)
    with right:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            heading = st.container(width="content")
            name = class_box(diagnosis, label_visibility="collapsed")
        heading.subheader("Worst class" if name == diagnosis.classes["class"][0] else "One class", anchor=False)
        finding = diagnosis.finding(name)
        figures.figure(plots.lost_accuracy(diagnosis, name, 150), "class-steps", alt=finding.sentence)
        trying.finding(finding, run, "class", name)
    with left:
        trying.finding(overall, run, "run", name)

    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {"accuracy": "By accuracy", "shift": "By shift", "pull": "By hubness"}
        look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed"}
        rankings = [name for name in RANKINGS if name != "shift" or run.model.uses_centres_]
        by = widgets.choice("rank", "Rank the classes", rankings, widget=st.segmented_control, **look)
        notes = {
            "accuracy": "Click a bar to explain that class.",
            "shift": "The distance from the method's centre, or classifier, to the real centre, both at unit length.",
            "pull": f"A hub gets more than its fair share of the answers. Their skewness is {diagnosis.hubness:.2f}.",
        }
        st.caption(notes[by])

    def focus(row: int) -> None:
        state.put(focus=diagnosis.classes["class"][row], rival=None)

    ranking = plots.ranked_classes(diagnosis, by, 240)
    results.clickable(ranking, "ranking", focus, f"The unseen classes by {by}")
    results.table(diagnosis.classes, "Each unseen class's accuracy and the points lost in each step", _FORMATS)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("The last columns are the points lost in each step; a negative number is a gain.")
        origin = {"method": run.record.method, "class_vectors": run.record.class_vectors}
        origin |= {"caution": run.record.caution} if run.record.caution else {}
        results.downloads(diagnosis.classes.assign(**origin), "classes", ("shift", "pull"))
        results.figure_downloads(ranking, "ranking")


def one_class(diagnosis: Diagnosis) -> None:
    """Show a class's samples, its seen neighbours, and what sets it apart from a rival."""
    run, (left, right) = diagnosis.run, st.columns(2, gap="medium")
    with left:
        name = class_box(diagnosis)
    index = diagnosis.index(name)
    with right:
        about = "By default the class that it is most often taken for, or else the one described most alike."
        other = widgets.choice("rival", "Compared with", diagnosis.rivals(name), help=about)
        if not run.record.same_space:  # the dimensions of an encoded name mean nothing
            st.subheader("What sets them apart", anchor=False, help="The attributes in which the two differ most.")
            _separating(diagnosis, name, other)
        about = "Cosines. If the two lists differ, the class vector points to the wrong part of the feature space."
        st.subheader("Nearest seen classes" if run.n_seen else "Nearest classes", anchor=False, help=about)
        results.table(diagnosis.nearest_seen(name), "The classes most like this one", _FORMATS)
    with left:
        if diagnosis.labelled:
            trying.finding(diagnosis.finding(name), run, "class", name)
        mine = np.flatnonzero((run.truth if diagnosis.labelled else run.predicted) == index)
        wrong_first = np.lexsort([diagnosis.margins[mine], run.predicted[mine] == index])
        st.subheader("Its samples, mistakes first" if diagnosis.labelled else "Its samples, least sure first", False)
        gallery.samples(run, mine[wrong_first][:12])
        if len(theirs := np.flatnonzero(run.truth == diagnosis.index(other))):
            st.subheader(f"Samples of {escape(other)}", anchor=False)
            gallery.samples(run, theirs[:4])


def _separating(diagnosis: Diagnosis, name: str, other: str) -> None:
    if diagnosis.separating(name, other).empty:
        st.warning("The two class vectors are identical, so no method can tell them apart.", icon=":material/warning:")
    else:
        drawn = plots.separating_attributes(diagnosis, name, other, height=250)
        figures.figure(drawn, "separating", alt="The attributes in which the two classes differ most")


def confusion(diagnosis: Diagnosis) -> None:
    """Show the confusion matrix, and the samples of the cell that was clicked."""
    run, (left, right) = diagnosis.run, st.columns([3, 2], gap="medium")

    def open_cell(pair: list[int]) -> None:
        state.put(focus=run.classes[pair[0]], rival=run.classes[pair[1]])

    with left:
        count = len(diagnosis.classes)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("A mark's area is its share of the row. Click one to see its samples.")
            about = f"Otherwise the worst {_MATRIX_CLASSES} are shown."
            everything = count <= _MATRIX_CLASSES or widgets.toggle("all", f"All {count} classes", help=about)
        drawn = plots.confusion_matrix(diagnosis, None if everything else _MATRIX_CLASSES)
        results.clickable(drawn, "confusion", open_cell, "Which answers each unseen class's samples get")
        results.figure_downloads(drawn, "confusion")
    with right:
        name = class_box(diagnosis)
        taken = diagnosis.counts[index := diagnosis.index(name)]
        answers = sorted(np.flatnonzero(taken), key=lambda c: (c == index, -taken[c]))
        titles = {run.classes[c]: f"{run.classes[c]} · {taken[c]:,} of {taken.sum():,} samples" for c in answers}
        other = widgets.choice("rival", "Predicted as", titles, format_func=titles.get, help="Its samples' answers.")
        with st.container(height=330, border=False, key="confused"):
            gallery.samples(run, diagnosis.confused(name, other))
        if other != name and not run.record.same_space:
            _separating(diagnosis, name, other)


def probabilities(diagnosis: Diagnosis) -> None:
    """Show whether the run's probabilities can be believed."""
    run, (left, right) = diagnosis.run, st.columns([3, 2], gap="medium")
    with left:
        drawn = plots.reliability(diagnosis)
        figures.figure(drawn, "reliability", alt="The share of right answers against their probability")
    with right:
        table = diagnosis.reliability
        with st.container(horizontal=True, gap="medium"):
            results.predicted_accuracy(run)
            right_share = np.average(table["accuracy"], weights=table["samples"])
            about = "The share of the labelled samples whose answer is right. Large classes count for more here."
            st.metric("Right answers", f"{right_share:.0%}", help=about, width="content")
            about = (
                "The mean gap between the curve and the diagonal, over the samples. At 0 the probabilities are exact."
            )
            st.metric("Calibration error", f"{diagnosis.calibration_error:.3f}", help=about, width="content")
        st.markdown(
            "Each mark holds the samples whose answers have about the same probability, and its area is their number. "
            "Below the diagonal the method is too sure, and above it too modest. "
            "The probabilities were set without test labels."
        )
        results.figure_downloads(drawn, "reliability")


def without_labels(diagnosis: Diagnosis) -> None:
    """Show what can be known without test labels."""
    run = diagnosis.run
    if diagnosis.labelled:
        st.caption("Nothing in this view reads a test label.")
    else:
        trying.finding(diagnosis.finding(), run, "run")
    left, right = st.columns(2, gap="medium")
    with left:
        results.predicted_accuracy(run)
        about = "How many samples each class is given, how clearly, and the size of the cluster that it is matched to."
        st.subheader("Classes, least sure first", anchor=False, help=about)
        results.table(diagnosis.blind, "What is known of each class without labels", _FORMATS, height=280)
        st.subheader(
            "Margins", anchor=False, help="Many samples near zero mean that the classes are barely told apart."
        )
        figures.figure(plots.margin_histogram(diagnosis), "margins", alt="A histogram of the samples' margins")
    with right:
        _second_opinions(run)


def _second_opinions(run: Run) -> None:
    """Show what refits tell without test labels: validation on the seen classes, and other methods' answers."""
    wanted = run.dataset is not None and not run.model.is_slow(run.dataset.features.size)
    if not (wanted or widgets.toggle("refit", "Refit to validate and compare", help="This takes a while.")):
        return
    about = "The method is refitted with a share of the seen classes treated as unseen, and scored on them."
    st.subheader("Class-wise validation", anchor=False, help=about)
    if reason := why_no_validation(run.n_seen):
        st.caption(escape(reason))
    else:
        score = jobs.result("validation", ("validation", run.key), lambda p: validation_accuracy(run, p), "Validating")
        if score is not None:
            st.metric(f"{'H' if run.generalized else 'Accuracy'} on held-out seen classes", f"{score:.1f}%")
    about = "The share of the pool that two methods give the same answer. Where they differ, one is wrong."
    st.subheader("Agreement between methods", anchor=False, help=about)
    same = jobs.result("agreement", ("agreement", run.key), lambda p: agreement(run, progress=p), "Comparing")
    if same is not None:
        figures.figure(plots.agreement_matrix(same, 300), "agreement", alt="How often two methods agree")
