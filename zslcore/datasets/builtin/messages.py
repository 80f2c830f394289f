"""The built-in dataset of texts, with no seen class. ``data/build_messages.py`` encodes it."""

import csv
from functools import cache

import numpy as np

from zslcore.datasets.dataset import Dataset
from zslcore.paths import BUNDLE

FOLDER = BUNDLE / "data" / "messages"
DESCRIPTION = "Sort model-written messages to a town's help desk into 13 subjects, from the subjects' names alone."
UNRELATED = "off topic"

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER = {"model": _MODEL, "samples": "texts", "names": {"model": _MODEL, "templates": ["{}"]}}


def written() -> tuple[list[str], list[int], tuple[str, ...]]:
    """Return the messages, their labels and the classes."""
    with (FOLDER / "messages.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    classes = tuple(dict.fromkeys(row["class"] for row in rows))
    return [row["text"] for row in rows], [classes.index(row["class"]) for row in rows], classes


@cache
def messages() -> Dataset:
    """Return Messages. It needs no download and no model."""
    texts, labels, classes = written()
    with np.load(FOLDER / "vectors.npz") as stored:
        features, vectors = stored["texts"].astype(np.float32), stored["names"].astype(np.float32)
    return Dataset(
        name="messages",
        features=features,
        labels=np.array(labels, dtype=np.int64),
        classes=classes,
        roles=np.array(["unrelated" if name == UNRELATED else "unseen" for name in classes]),
        class_vectors=vectors,
        attribute_names=tuple(f"text {number + 1}" for number in range(vectors.shape[1])),
        train=np.zeros(len(texts), dtype=bool),
        test=np.ones(len(texts), dtype=bool),
        texts=texts,
        same_space=True,
        vectors_name="names (all-MiniLM-L6-v2)",
        description=DESCRIPTION,
        encoder=ENCODER,
    ).opened_from({"source": "messages"})
