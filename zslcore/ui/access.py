"""What a visitor may read, write and delete.

On the default address the visitor owns the machine. In a classroom, visitors read the built-in datasets, the fetched
benchmarks, the ``--data`` folder and their own uploads; what they write lasts for their visit.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zslcore.datasets import IMAGE_MODEL, JOINT_MODEL, TEXT_MODEL, Entry, available
from zslcore.datasets.files import lies_within
from zslcore.errors import ZslError
from zslcore.experiments import store
from zslcore.experiments.sweeps import journal
from zslcore.ui import links
from zslcore.ui.visits import classroom as classroom
from zslcore.ui.visits import scratch as scratch

IMAGE_MODELS = (IMAGE_MODEL, JOINT_MODEL, "facebook/dinov2-small")
FILE_OPTIONS = ("splits", "class_vectors", "features_file", "classes_file", "labels")
_TEXT_OPTIONS = ("encoding", "ignore", "columns", "sheet", "classes_sheet")


def data_folder() -> Path | None:
    """Return the folder that ``--data`` or ``ZSL_DATA`` names."""
    return Path(folder).expanduser().resolve() if (folder := os.environ.get("ZSL_DATA")) else None


def uploads_folder() -> Path:
    """Return the folder of the datasets that this visitor has uploaded or encoded."""
    return scratch() / "datasets" if classroom() else links.own_datasets()


def runs_folder() -> Path:
    """Return the folder in which this visitor saves runs."""
    return scratch() / "runs" if classroom() else store.runs_folder()


def sweeps_folder() -> Path:
    """Return the folder in which this visitor's sweeps are kept."""
    return scratch() / "sweeps" if classroom() else journal.sweeps_folder()


def saved_runs() -> list[store.SavedRun]:
    """List the visitor's own runs and then, in a classroom, the stored ones."""
    return store.saved_runs(runs_folder()) + (store.saved_runs() if classroom() else [])


def may_delete(run: Path) -> bool:
    """Say whether a saved run is the visitor's own."""
    return run.resolve().parent == runs_folder().resolve()


def datasets() -> dict[str, Entry]:
    """Return the datasets on offer, by the names that links use."""
    entries = available(data_folder())
    if uploads_folder().is_dir():
        entries += [entry for entry in available(uploads_folder()) if entry.kind == "folder"]
    named: dict[str, Entry] = {}
    for entry in entries:
        name = entry.title if entry.kind == "folder" else entry.source
        while name in named:
            name += "+"
        named[name] = entry
    return named


def dataset_name(source: str) -> str:
    """Return the name that links use for an argument of ``load``."""
    return next((name for name, entry in datasets().items() if entry.source == source), source)


def as_shown(source: Mapping[str, Any]) -> dict[str, Any]:
    """Return arguments of ``load`` as a classroom's visitor may see them: with names in place of the server's paths."""
    named = {**source, "source": dataset_name(str(source.get("source", "")))}
    return {name: Path(value).name if Path(str(value)).is_absolute() else value for name, value in named.items()}


def readable(path: str, *folders: Path) -> Path:
    """Return a path that the visitor gave, if they may read it. A relative one is sought in ``folders`` first."""
    roots = [root for root in (data_folder(), uploads_folder()) if root]
    candidates = [folder / path for folder in (*folders, *roots)] if path else []
    if classroom():
        candidates = [Path(os.path.normpath(candidate)) for candidate in candidates]  # so that no .. is walked
        candidates = [candidate for candidate in candidates if any(lies_within(candidate, root) for root in roots)]
    for candidate in candidates:
        if os.path.exists(candidate):  # noqa: PTH110 (unlike Path.exists, it takes any name)
            return candidate.resolve()
    if classroom():
        raise ZslError(f"{path!r} is not among this classroom's data or your uploads; choose a dataset from the list.")
    return Path(path)


def check_model(model: object) -> None:
    """Refuse, in a classroom, any encoder but the standard ones: a model's name can be a path."""
    if classroom() and model not in (*IMAGE_MODELS, TEXT_MODEL):
        raise ZslError(f"This classroom offers only the encoders {', '.join(IMAGE_MODELS)} and {TEXT_MODEL}.")


def load_arguments(source: Mapping[str, Any]) -> dict[str, Any]:
    """Turn untrusted arguments of ``load``, from a link or a run's record, into ones that the visitor may use."""
    given = str(source.get("source", ""))
    entry = datasets().get(dataset_name(given))
    folders = []
    if given.startswith("playground:") or (entry and entry.kind != "folder"):
        arguments: dict[str, Any] = {"source": given}
    else:
        folders = [Path(entry.source) if entry else readable(given)]
        arguments = {"source": str(folders[0]) if classroom() or entry or folders[0].is_absolute() else given}
    for option in FILE_OPTIONS:
        if not (value := str(source.get(option) or "")):
            continue
        if option == "class_vectors" and value.partition(":")[0] == "names":
            check_model(value.partition(":")[2] or TEXT_MODEL)
        elif not (option == "splits" and entry and value in entry.splits):
            value = str(readable(value, *folders))
        arguments[option] = value
    arguments |= {option: str(source[option]) for option in _TEXT_OPTIONS if source.get(option)}
    if unseen := source.get("unseen"):
        arguments["unseen"] = tuple(map(str, unseen)) if isinstance(unseen, list | tuple) else str(unseen)
    return arguments | ({"confine": True} if classroom() else {})
