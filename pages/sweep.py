"""Sweep: accuracy against any setting, with validation beside test."""

from zslcore.ui import sidebar, sweeping

data = sidebar.draw(hide=sweeping.varied())
sweeping.run(data, sweeping.plan(data))
