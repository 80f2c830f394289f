"""A dataset, a method and its settings, written as the choices that an address holds."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from zslcore.experiments import Spec, declared
from zslcore.methods import METHODS
from zslcore.paths import home

DEFAULT_DATASET = "alphabets"
#: The arguments of ``load`` that a link can hold, and what a page calls them.
OPTIONS = {
    "splits": "split",
    "class_vectors": "class vectors",
    "features_file": "features",
    "classes_file": "class table",
    "unseen": "unseen classes",
    "labels": "labels",
    "encoding": "encoding",
    "ignore": "columns",
    "columns": "columns",
    "sheet": "sheet",
    "classes_sheet": "sheet",
}


def own_datasets() -> Path:
    """Return the folder of the datasets that were added in the app or sent from a notebook. Links use their names."""
    return home().resolve() / "datasets"


def folder_name(name: str) -> str:
    """Return a name that is safe for a folder on any system, and in a link."""
    return re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "dataset"


def of_source(source: Mapping[str, Any]) -> dict[str, Any]:
    """Return the choices that stand for arguments of ``load``."""
    choices = {"dataset": None if source["source"] == DEFAULT_DATASET else source["source"]}
    choices |= {option: source.get(option) for option in OPTIONS}
    if isinstance(choices["unseen"], list | tuple):
        choices["unseen"] = json.dumps(choices["unseen"], ensure_ascii=False)
    return choices


def to_source(choices: Mapping[str, str]) -> dict[str, Any]:
    """Undo ``of_source``."""
    source: dict[str, Any] = {"source": choices.get("dataset") or DEFAULT_DATASET}
    source |= {option: choices[option] for option in OPTIONS if choices.get(option)}
    if source.get("unseen", "").startswith("["):
        with suppress(ValueError):
            source["unseen"] = json.loads(source["unseen"])
    return source


def default_method(source: Mapping[str, Any]) -> str:
    """Return the method on which a dataset opens: the paper's on the sets that teach it, else the most accurate."""
    name = str(source.get("source", "")).partition(":")[0]
    return "wdvsc" if name in (DEFAULT_DATASET, "playground") else "refine"


def of_method(spec: Spec) -> dict[str, Any]:
    """Return the choices that stand for a description's method and settings, and the defaults for all others."""
    defaults = {setting.name: None for name in METHODS for setting in declared(name)}
    return defaults | spec.changed() | {"method": None if spec.method == default_method(spec.source) else spec.method}
