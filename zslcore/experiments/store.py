"""Saved runs. A file is a NumPy ``.npz`` archive of plain arrays, one of which is JSON; it holds no pickle."""

import json
import re
import zipfile
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import torch

from zslcore.datasets import limits
from zslcore.datasets.files import AnyPath, existing, hidden, reading
from zslcore.datasets.readers.archives import check_zip
from zslcore.datasets.readers.arrays import read_numpy
from zslcore.errors import ZslError
from zslcore.experiments.configuration import Configuration
from zslcore.experiments.record import Record
from zslcore.experiments.result import Run
from zslcore.paths import atomic, home
from zslcore.progress import Progress
from zslcore.tensors import pick_device

FORMAT = 1
SUFFIX = ".zsl"
_ARRAYS = ("rows", "truth", "roles", "class_vectors", "sample_names")


def runs_folder() -> Path:
    """Return the folder of the runs that the app lists."""
    return home() / "runs"


def new_path(run: Run, folder: Path | None = None) -> Path:
    """Return an unused file name for a run, by default in ``runs_folder``."""
    stem = re.sub(r"[^a-z0-9]+", "-", f"{run.record.dataset[:40]} {run.record.method}".lower()).strip("-")
    return (folder or runs_folder()) / f"{stem}-{uuid4().hex[:6]}{SUFFIX}"


def check_target(path: AnyPath) -> Path:
    """Return the path if a run may be written there: only a saved run is ever replaced."""
    path = Path(path).expanduser()
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            _header(path)
        except ZslError:
            raise ZslError(f"{path} exists and is not a saved run; choose another name.") from None
    return path


def save_run(run: Run, path: AnyPath | None = None, progress: Progress | None = None) -> Path:
    """Write a run, calibrated so that it can classify among all classes. The file appears whole or not at all."""
    path = check_target(path or new_path(run))
    state = run.calibrated(progress).state()
    header = {"format": FORMAT, "record": asdict(run.record), "summary": run.summary()}
    arrays: dict[str, Any] = {name: value for name in _ARRAYS if (value := getattr(run, name)) is not None}
    arrays |= {f"model.{name}": value for name, value in state.items()}
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez(
            file,
            allow_pickle=False,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            pool=run.pool.cpu().numpy(),
            **arrays,
        )
    return path


def _header(path: Path) -> tuple[Record, dict[str, Any]]:
    with reading(path, "a saved run"):
        if not zipfile.is_zipfile(path) or "header" not in (found := _read(path, ["header"])):
            raise ZslError(f"{path.name} is damaged or is not a saved run; make one with zsl run --save.")
        header = json.loads(found["header"].tobytes())
        if header["format"] > FORMAT:
            raise ZslError(f"{path.name} was saved by a newer zslcore; upgrade to open it.")
        values = (header["record"][field.name] for field in fields(Record))
        record: Any = [tuple(value) if isinstance(value, list) else value for value in values]
        return Record(*record), header["summary"]


def _read(path: Path, names: list[str]) -> dict[str, np.ndarray]:
    check_zip(path, limits.ARCHIVE_BYTES)
    return read_numpy(path, names)


def open_run(path: AnyPath, device: str = "auto") -> Run:
    """Open a saved run. It predicts, and draws its figures, without its dataset."""
    path, place = existing(path), pick_device(device)
    record, _ = _header(path)
    with reading(path, "a saved run"):
        with zipfile.ZipFile(path) as archive:
            arrays = _read(path, [name.removesuffix(".npy") for name in archive.namelist()])
        model = Configuration.of(record.method, record.settings).model(str(place))
        model.restore({name.removeprefix("model."): a for name, a in arrays.items() if name.startswith("model.")})
        stored: Any = [arrays.get(name) for name in _ARRAYS]
        run = Run(record, model, torch.tensor(arrays["pool"], device=place), *stored)
        run.per_class()  # fails here, with the file's name, if the arrays do not fit each other
    return run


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
                found.append(SavedRun(path, *_header(path)))
            except ZslError as error:
                found.append(SavedRun(path, problem=str(error)))
    return sorted(found, key=lambda saved: saved.record.created if saved.record else "", reverse=True)
