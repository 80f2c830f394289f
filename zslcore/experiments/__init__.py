"""Describe a run, run it, sweep many, and save and open them."""

from zslcore.experiments.latex import to_latex
from zslcore.experiments.papers import EXPERIMENTS, experiment
from zslcore.experiments.result import Run, open_run
from zslcore.experiments.running import baseline, rerun, run, run_spec, suggest_clusters
from zslcore.experiments.spec import EXPERIMENT, Spec, declared
from zslcore.experiments.store import SavedRun, saved_runs
from zslcore.experiments.sweep_result import Sweep
from zslcore.experiments.sweeping import sweep

__all__ = [
    "EXPERIMENT",
    "EXPERIMENTS",
    "Run",
    "SavedRun",
    "Spec",
    "Sweep",
    "baseline",
    "declared",
    "experiment",
    "open_run",
    "rerun",
    "run",
    "run_spec",
    "saved_runs",
    "suggest_clusters",
    "sweep",
    "to_latex",
]
