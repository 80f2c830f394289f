"""Sweep: accuracy against any setting, with validation beside test."""

from zslcore.ui import sidebar
from zslcore.ui.sweep import sweeping

data = sidebar.draw(hide=sweeping.varied())
sweeping.run(data, sweeping.plan(data))
