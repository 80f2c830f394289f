"""Describe a run, run it, sweep many, and save and open them."""

from zslcore.experiments.classifying import answers, classify
from zslcore.experiments.labelling import simulate_labelling, suggest_labels
from zslcore.experiments.result import Run, open_run
from zslcore.experiments.running import baseline, rerun, run, run_spec, suggest_clusters
from zslcore.experiments.spec import EXPERIMENT, Spec, declared
from zslcore.experiments.store import SavedRun, saved_runs
from zslcore.experiments.sweeps.journal import kept_sweeps
from zslcore.experiments.sweeps.papers import EXPERIMENTS, experiment
from zslcore.experiments.sweeps.result import Sweep
from zslcore.experiments.sweeps.running import Unfinished, sweep
from zslcore.experiments.tables.latex import to_latex

__all__ = [
    "EXPERIMENT",
    "EXPERIMENTS",
    "Run",
    "SavedRun",
    "Spec",
    "Sweep",
    "Unfinished",
    "answers",
    "baseline",
    "classify",
    "declared",
    "experiment",
    "kept_sweeps",
    "open_run",
    "rerun",
    "run",
    "run_spec",
    "saved_runs",
    "simulate_labelling",
    "suggest_clusters",
    "suggest_labels",
    "sweep",
    "to_latex",
]
