"""The finished points of a sweep, kept on disk so that an interrupted one resumes."""

import json
from collections.abc import Sequence
from typing import Any

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.experiments.spec import Spec
from zslcore.paths import home


class Journal:
    """A file named after the data and the points. ``done`` maps a point's position to its scores.

    A point is taken from the file only if its method's code is known to be what it was. That is never known of a
    class that was defined in a notebook or script.
    """

    def __init__(self, dataset: Dataset, specs: Sequence[Spec], folds: int, stored: bool) -> None:
        self._versions = [spec.kind.code_version for spec in specs]
        name = fingerprint(dataset.fingerprint, folds, [(spec.method, spec.settings) for spec in specs])
        self._path = home() / "sweeps" / f"{name}.jsonl" if stored else None
        self.done: dict[int, dict[str, Any]] = {}
        if self._path and self._path.exists():
            whole = [line for line in self._path.read_text().splitlines() if line.endswith("}]")]  # a kill cuts one
            for index, version, scores in map(json.loads, whole):
                if version and version == self._versions[index]:
                    self.done[index] = scores

    def add(self, index: int, scores: dict[str, Any]) -> None:
        """Keep a point."""
        self.done[index] = scores
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write("\n" + json.dumps([index, self._versions[index], scores]))

    def finish(self) -> None:
        """Delete the file."""
        if self._path:
            self._path.unlink(missing_ok=True)
