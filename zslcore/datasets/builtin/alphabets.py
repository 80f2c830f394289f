"""The built-in dataset, which ``data/build_alphabets.py`` builds."""

import csv
from functools import cache

import numpy as np

from zslcore.datasets.dataset import Dataset
from zslcore.paths import BUNDLE

FOLDER = BUNDLE / "data" / "alphabets"
DESCRIPTION = (
    "Learn Latin letters, digits and signs, then recognise Greek and Cyrillic letters "
    "from a description of their shape."
)

#: The unrelated classes, which follow the described ones.
SYMBOLS = {
    "★": "Star",
    "♪": "Note",
    "♥": "Heart",
    "§": "Section",
    "¶": "Pilcrow",
    "†": "Dagger",
    "®": "Registered",
    "«": "Guillemet",
    "¤": "Currency",
    "∞": "Infinity",
    "√": "Root",
    "←": "Arrow",
}


def _short_name(name: str, character: str) -> str:
    """Return ``Γ Gamma``, ``Capital A``, ``Digit 1`` or ``Plus +``. No name starts as a formula does."""
    if name.startswith(("Greek", "Cyrillic")):
        return f"{character} {name.split()[-1]}"
    stem = name.removeprefix("Latin ").removeprefix("Commercial ").removesuffix(f" {character}")
    return f"{stem.removesuffix(' sign').removesuffix(' mark').capitalize()} {character}"


@cache
def alphabets() -> Dataset:
    """Return Alphabets. It needs no download and no model."""
    with (FOLDER / "classes.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    vectors = np.array([row[3:] for row in rows], dtype=np.float32)
    characters = [row[1] for row in rows] + list(SYMBOLS)
    with np.load(FOLDER / "samples.npz") as stored, np.load(FOLDER / "images.npz") as pictures:
        labels, train = stored["labels"].astype(np.int64), stored["train"]
        faces = stored["face_names"][stored["faces"]].tolist()
        return Dataset(
            name="alphabets",
            features=np.ascontiguousarray(stored["codes"] * stored["steps"]),
            labels=labels,
            classes=(*(_short_name(*row[:2]) for row in rows), *(" ".join(pair) for pair in SYMBOLS.items())),
            roles=np.array([row[2] for row in rows] + ["unrelated"] * len(SYMBOLS)),
            class_vectors=np.pad(vectors, ((0, len(SYMBOLS)), (0, 0))),
            attribute_names=tuple(header[3:]),
            train=train,
            test=~train,
            sample_names=[f"{face} {characters[label]}" for face, label in zip(faces, labels.tolist(), strict=True)],
            images=pictures["images"],
            vectors_name="shape attributes",
            description=DESCRIPTION,
        ).opened_from({"source": "alphabets"})
