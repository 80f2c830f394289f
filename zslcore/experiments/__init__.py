"""Run one configuration, sweep many, and save and open runs."""

from zslcore.experiments.comparison import Comparison, compare, runs_table
from zslcore.experiments.configuration import EXPERIMENT, declared
from zslcore.experiments.diagnosis import Diagnosis, diagnose
from zslcore.experiments.editing import WhatIf, what_if
from zslcore.experiments.latex import to_latex
from zslcore.experiments.papers import EXPERIMENTS, experiment
from zslcore.experiments.result import Run
from zslcore.experiments.running import baseline, rerun, run, suggest_clusters
from zslcore.experiments.store import SavedRun, open_run, saved_runs
from zslcore.experiments.sweep_result import Sweep
from zslcore.experiments.sweeping import sweep
from zslcore.experiments.unlabelled import agreement, validation_accuracy

__all__ = [
    "EXPERIMENT",
    "EXPERIMENTS",
    "Comparison",
    "Diagnosis",
    "Run",
    "SavedRun",
    "Sweep",
    "WhatIf",
    "agreement",
    "baseline",
    "compare",
    "declared",
    "diagnose",
    "experiment",
    "open_run",
    "rerun",
    "run",
    "runs_table",
    "saved_runs",
    "suggest_clusters",
    "sweep",
    "to_latex",
    "validation_accuracy",
    "what_if",
]
