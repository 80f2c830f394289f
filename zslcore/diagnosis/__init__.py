"""Why a run is wrong, what to try, and runs beside each other."""

from zslcore.diagnosis.comparison import Comparison, compare, runs_table
from zslcore.diagnosis.editing import WhatIf, what_if
from zslcore.diagnosis.explanation import Diagnosis, diagnose
from zslcore.diagnosis.unlabelled import agreement, validation_accuracy

__all__ = [
    "Comparison",
    "Diagnosis",
    "WhatIf",
    "agreement",
    "compare",
    "diagnose",
    "runs_table",
    "validation_accuracy",
    "what_if",
]
