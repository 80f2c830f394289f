"""Sweeps on disk, so that one can be resumed, listed and shown again.

A sweep's file has a line for its plan, and then one for each point as it finishes. Each line is JSON with a checksum.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.experiments.spec import Spec
from zslcore.experiments.sweeps.plan import Plan
from zslcore.experiments.sweeps.result import Sweep
from zslcore.paths import atomic, home

SUFFIX = ".jsonl"
MOST_KEPT = 200

#: A point's ``index``, the ``version`` of its code and data, its ``source`` and ``given`` settings, and its ``row``.
Entry = dict[str, Any]


def sweeps_folder() -> Path:
    """Return the folder of the sweeps that the app lists."""
    return home() / "sweeps"


@dataclass
class Journal:
    """A sweep's plan and the entries of its points, which are also written to ``path`` if there is one."""

    plan: Plan
    total: int
    path: Path | None
    entries: dict[int, Entry] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def resume(self, versions: list[str]) -> None:
        """Take from the file the points whose code and data are known to be as they were, and drop the others.

        An empty version is that of a class from a notebook or script, whose code is never known.
        """
        if not self.path:
            return
        records, damaged = _read(self.path)
        for entry in records:
            index = entry.get("index", self.total)
            if index < self.total and entry["version"] == versions[index] != "" and "error" not in entry["row"]:
                self.entries[index] = entry
        if damaged:
            self.remarks.append(f"Part of {self.path} was damaged, so those points were run again.")
        lines = map(_line, [{"plan": self.plan.as_json(), "total": self.total}, *self.entries.values()])
        try:
            with atomic(self.path) as temporary:
                temporary.write_text("".join(lines), encoding="ascii")
        except OSError as error:
            self._give_up(error)
        else:
            _trim(self.path.parent)

    def add(self, entry: Entry) -> None:
        """Keep a point."""
        self.entries[entry["index"]] = entry
        if self.path:
            try:
                with self.path.open("a", encoding="ascii") as file:
                    file.write(_line(entry))
            except OSError as error:
                self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        self.remarks.append(f"{self.path} cannot be written ({error.strerror}), so this sweep is not kept on disk.")
        self.path = None

    def sweep(self) -> Sweep:
        """Return the sweep as far as it has come."""
        entries = [self.entries[index] for index in sorted(self.entries)]
        done = [entry for entry in entries if "error" not in entry["row"]]
        failures = [entry["row"] for entry in entries if "error" in entry["row"]]
        rows = [entry["row"] for entry in done]
        specs = [self._spec(entry) for entry in done]
        return Sweep(rows, self.plan.varied, self.total, specs, self.plan, failures, tuple(self.remarks))

    def _spec(self, entry: Entry) -> Spec:
        method = entry["row"]["method"]
        return Spec(entry["source"], method, entry["given"], self.plan.classes.get(method))


def _line(record: Mapping[str, Any]) -> str:
    return json.dumps([fingerprint(json.dumps(record)), record]) + "\n"


def _read(path: Path) -> tuple[list[dict[str, Any]], bool]:
    """Return the records on a file's intact lines, and whether there were others."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError:
        return [], False
    records = []
    for line in lines:
        with suppress(ValueError, TypeError, RecursionError):
            checksum, record = json.loads(line)
            if checksum == fingerprint(json.dumps(record)):
                records.append(record)
    return records, len(records) < len(lines)


def _files(folder: Path) -> list[Path]:
    """List a folder's sweeps, newest first."""
    times = {}
    for path in folder.glob(f"[!.]*{SUFFIX}"):
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def _trim(folder: Path) -> None:
    for path in _files(folder)[MOST_KEPT:]:
        with suppress(OSError):
            path.unlink()


def open_sweep(path: AnyPath) -> Sweep:
    """Return the sweep in one of the files that ``kept_sweeps`` lists, finished or not. It needs no dataset."""
    path = Path(path)
    records, damaged = _read(path)
    if not records or "plan" not in records[0]:
        raise ZslError(f"{path.name} is damaged or is not a kept sweep; run the sweep again.")
    header, *entries = records
    remarks = ["Part of this sweep's file is damaged; resume the sweep to run those points again."] if damaged else []
    by_index = {entry["index"]: entry for entry in entries}
    return Journal(Plan.from_json(header["plan"]), header["total"], None, by_index, remarks).sweep()


@dataclass(frozen=True)
class KeptSweep:
    """A file in a list of sweeps: when it last ``changed``, and its sweep or the ``problem`` with opening it."""

    path: Path
    changed: datetime
    sweep: Sweep | None = None
    problem: str = ""


def kept_sweeps(folder: AnyPath | None = None, most: int | None = None) -> list[KeptSweep]:
    """List a folder's ``most`` recent sweeps, newest first. A damaged file hides no other."""
    found = []
    for path in _files(Path(folder or sweeps_folder()))[:most]:
        with suppress(OSError):  # it was deleted meanwhile
            changed = datetime.fromtimestamp(path.stat().st_mtime)
            try:
                found.append(KeptSweep(path, changed, open_sweep(path)))
            except ZslError as error:
                found.append(KeptSweep(path, changed, problem=str(error)))
    return found
