"""An error as a page shows it: without the app's own folders, and with controls in place of commands."""

import os
import re

import streamlit as st

from zslcore.errors import ZslError
from zslcore.ui import links, visits
from zslcore.ui.text import escape

_CONTROLS = {
    r"run zsl data fetch \w+": "download it under Benchmarks on the Data page",
    r"comes with zsl data fetch": "comes with the download under Benchmarks",
    r"run zsl data from-images": "use Add photographs",
    r"make one with zsl run --save": "make one with Save run on the Explore page",
    r"use --unseen": "pick them under Unseen classes on the Data page",
    r"list the names with --classes": "type the names under From names",
    r"correct its name in --ignore or --columns": "undo the choice of columns",
}
_COMMAND = re.compile(r",? (or|and) (?:(?! or ).)*?(?<!\S)(--[a-z]|zsl [a-z]).*?(?=\.?$)")


def worded(error: ZslError) -> str:
    """Return an error's sentence for a visitor. A last remedy that only a command offers is left out."""
    sentence = str(error)
    for folder in (visits.scratch(), links.own_datasets()):
        inside = r"(datasets/)?(\.tables/\w+/|uploads/\w+/The upload/)?".replace("/", re.escape(os.sep))
        sentence = re.sub(re.escape(f"{folder}{os.sep}") + inside, "", sentence)
    for command, control in _CONTROLS.items():
        sentence = re.sub(command, control, sentence)
    problem, semicolon, remedy = sentence.rpartition("; ")
    return problem + semicolon + _COMMAND.sub("", remedy)


def show(error: ZslError) -> None:
    """Draw an error."""
    st.error(escape(worded(error)), icon=":material/error:")
