"""Explore: train a method and see its centres on a map of the samples."""

from zslcore import plots
from zslcore.ui import current, sidebar, widgets

if run := current.run(sidebar.draw()):
    widgets.figure(plots.map(run, play=True), "map")
