"""Run one configuration, sweep many, and save and open runs."""

from zslcore.experiments.configuration import EXPERIMENT, declared
from zslcore.experiments.latex import to_latex
from zslcore.experiments.papers import EXPERIMENTS, experiment
from zslcore.experiments.result import Run
from zslcore.experiments.running import baseline, rerun, run, suggest_clusters
from zslcore.experiments.store import SavedRun, open_run, saved_runs
from zslcore.experiments.sweep_result import Sweep
from zslcore.experiments.sweeping import sweep

__all__ = [
    "EXPERIMENT",
    "EXPERIMENTS",
    "Run",
    "SavedRun",
    "Sweep",
    "baseline",
    "declared",
    "experiment",
    "open_run",
    "rerun",
    "run",
    "saved_runs",
    "suggest_clusters",
    "sweep",
    "to_latex",
]
