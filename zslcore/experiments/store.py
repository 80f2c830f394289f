"""Saved runs. A file is a NumPy ``.npz`` archive of plain arrays, one of which is JSON; it holds no pickle."""

import json
import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import torch
from torch import Tensor

from zslcore.datasets import limits
from zslcore.datasets.descriptions import as_first_released
from zslcore.datasets.files import AnyPath, existing, hidden, reading
from zslcore.datasets.readers.archives import check_zip
from zslcore.datasets.readers.arrays import read_numpy
from zslcore.errors import ZslError
from zslcore.evaluation.probabilities import set_temperature
from zslcore.evaluation.scoring import all_scores
from zslcore.experiments import state
from zslcore.experiments.record import Record
from zslcore.experiments.spec import Spec
from zslcore.methods import METHODS, Method
from zslcore.outputs import RUN_SUFFIXES, check_output, guarding, is_stream, writing
from zslcore.paths import home

FORMAT = 2
SUFFIX = ".zsl"


def runs_folder() -> Path:
    """Return the folder of the runs that the app lists."""
    return home() / "runs"


def new_path(record: Record, folder: Path | None = None) -> Path:
    """Return an unused file name for a run, by default in ``runs_folder``."""
    stem = re.sub(r"[^a-z0-9]+", "-", f"{record.dataset[:40]} {record.method}".lower()).strip("-")
    return (folder or runs_folder()) / f"{stem}-{uuid4().hex[:6]}{SUFFIX}"


def check_target(path: AnyPath) -> Path:
    """Return the path if a run may be written there: only a saved run is ever replaced."""
    path = check_output(path)
    if not is_stream(path) and path.exists() and path.stat().st_size > 0:
        try:
            with guarding(()):  # this look does not make the file an input
                _header(path)
        except ZslError:
            raise ZslError(f"{path} exists and is not a saved run; choose another name.") from None
    return check_output(path, RUN_SUFFIXES)


def write(path: Path, record: Record, summary: dict[str, Any], model: Method, pool: Tensor, own: state.Arrays) -> None:
    """Write a run's parts. The file appears whole or not at all."""
    values, fitted = state.stored(model)
    if "texts" in own:  # an array of texts would pad each to the longest
        own = own | {"texts": _as_bytes(own["texts"].tolist())}
    if model.isolated:
        _check_reopens(model, record, values, fitted)
    spec = record.spec
    described = vars(record) | {"source": spec.source, "method": spec.method, "given": spec.changed()}
    del described["spec"]
    header = {"format": FORMAT, "record": described, "summary": summary, "model": values}
    arrays: dict[str, Any] = {"header": _as_bytes(header), "pool": pool.cpu().numpy()}
    with writing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays, **own, **fitted)


def _as_bytes(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _check_reopens(model: Method, record: Record, values: dict[str, Any], arrays: state.Arrays) -> None:
    """Refuse to write a method that needs something which a file cannot hold."""
    x = model.centres_[:8]
    try:
        again = state.restore(record.spec.model(str(model.device)), values, arrays)
        torch.testing.assert_close(all_scores(again, x, True), all_scores(model, x, True))
    except Exception as error:
        lost = ", ".join(state.left_out(model, values)) or "all that it scores with"
        raise ZslError(
            f"{record.method} cannot be saved, because a file cannot hold {lost}; "
            "keep its state in tensors, numbers and torch.nn modules."
        ) from error


def _header(path: Path) -> dict[str, Any]:
    with reading(path, "a saved run"):
        if not zipfile.is_zipfile(path) or "header" not in (found := _read(path, ["header"])):
            raise ZslError(f"{path.name} is damaged or is not a saved run; make one with zsl run --save.")
        header = json.loads(found["header"].tobytes())
        if header["format"] > FORMAT:
            raise ZslError(f"{path.name} was saved by a newer zslcore; upgrade to open it.")
        return header


def _record(header: dict[str, Any]) -> Record:
    values: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in header["record"].items()}
    source, method = values.pop("source"), values.pop("method")
    if header["format"] == 1:
        source = as_first_released(source)
    given = values.pop("given", values["settings"])
    if method not in METHODS:
        return Record(Spec(source, method, given), **values)
    spec = Spec.of(source, method, values["settings"])  # all of them, since a default may have changed since
    return Record(replace(spec, given=spec.changed()), **values)


def _summary(path: Path) -> tuple[Record, dict[str, Any]]:
    header = _header(path)
    with reading(path, "a saved run"):
        return _record(header), header["summary"]


def _read(path: Path, names: list[str]) -> state.Arrays:
    check_zip(path, limits.ARCHIVE_BYTES)
    return read_numpy(path, names)


def read(path: AnyPath, device: str) -> tuple[Record, Method, state.Arrays]:
    """Return a file's record, its fitted model and all its arrays."""
    path = existing(path)
    header = _header(path)
    with reading(path, "a saved run"):
        with zipfile.ZipFile(path) as archive:
            arrays = _read(path, [name.removesuffix(".npy") for name in archive.namelist()])
        if "texts" in arrays:
            arrays["texts"] = np.array([str(text) for text in json.loads(arrays["texts"].tobytes())], dtype=object)
        record = _record(header)
        values = state.of_format_1(arrays) if header["format"] == 1 else header["model"]
        model = state.restore(record.spec.model(device), values, arrays)
        if header["format"] == 1:  # which had no probabilities
            set_temperature(model, torch.tensor(arrays["pool"], device=model.device))
        return record, model, arrays


@dataclass(frozen=True)
class SavedRun:
    """A file in a list of runs: its record and summary, or the ``problem`` that keeps it from opening."""

    path: Path
    record: Record | None = None
    summary: dict[str, Any] | None = None
    problem: str = ""


def saved_runs(folder: AnyPath | None = None) -> list[SavedRun]:
    """List a folder's runs, newest first, reading only their headers. A damaged file hides no other."""
    found = []
    for path in sorted(Path(folder or runs_folder()).glob(f"*{SUFFIX}")):
        if not hidden(path.name):
            try:
                found.append(SavedRun(path, *_summary(path)))
            except ZslError as error:
                found.append(SavedRun(path, problem=str(error)))
    return sorted(found, key=lambda saved: saved.record.created if saved.record else "", reverse=True)
