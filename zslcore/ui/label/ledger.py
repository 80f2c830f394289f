"""A visitor's answers about a dataset, kept on disk so that they outlast a reload and a restart."""

import json
from dataclasses import asdict

from zslcore.cache import fingerprint
from zslcore.datasets import Dataset
from zslcore.datasets.files import reading
from zslcore.experiments.labelling import Answer
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.outputs import writing
from zslcore.paths import home
from zslcore.ui import visits


class Ledger:
    """The file is named after the samples alone, so the answers stay when the classes are reworded or split anew."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._path = home() / "labels" / visits.owner() / f"{fingerprint(dataset.row_hashes)}.json"

    def _stored(self) -> list[Answer]:
        if not self._path.exists():
            return []
        with reading(self._path, f"your labels, in {self._path.parent.name}"):
            entries = json.loads(self._path.read_bytes())
            return [Answer(e["name"], tuple(e["rows"]), e["vector"] and tuple(e["vector"])) for e in entries]

    def _write(self, answers: list[Answer]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with writing(self._path) as temporary:
            temporary.write_text(json.dumps([asdict(answer) for answer in answers]))

    def _fitting(self, stored: list[Answer]) -> list[int]:
        """Return the positions of the answers that still fit the dataset's classes and test samples."""
        data, positions = self._dataset, []
        known = {NONE_OF_THESE, *data.classes_of("seen", "unseen")}
        for position, answer in enumerate(stored):
            if len(answer.vector or ()) == len(data.attribute_names):
                known.add(answer.name)
            elif answer.vector:
                continue
            if answer.name in known and data.test[list(answer.rows)].all():
                positions.append(position)
        return positions

    def answers(self) -> list[Answer]:
        """Return the answers that apply, the oldest first."""
        stored = self._stored()
        return [stored[position] for position in self._fitting(stored)]

    def add(self, answer: Answer) -> None:
        """Keep an answer."""
        self._write([*self._stored(), answer])

    def undo(self) -> None:
        """Take back the latest answer that applies."""
        stored = self._stored()
        if fitting := self._fitting(stored):
            del stored[fitting[-1]]
            self._write(stored)
