"""The record of how a dataset was encoded, and the vectors that are kept on disk so that nothing is encoded twice.

A record is ``Dataset.encoder``, and is saved with datasets and runs. Each entry is optional:

``model``, ``samples``
    The model that made the features, and whether from ``photographs`` (if absent, too) or ``texts``.
``preprocessing``, ``joint``
    How photographs were resized, and whether the model reads texts as well.
``names``
    The ``model`` and the ``templates`` that made the class vectors from the classes' names.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.cache import fingerprint
from zslcore.datasets.files import AnyPath
from zslcore.datasets.readers import store

EncoderRecord = Mapping[str, Any]


def sample_kind(record: EncoderRecord | None) -> str | None:
    """Return ``photographs`` or ``texts``, whichever the features were made from; None if they came as numbers."""
    if not record or "model" not in record:
        return None
    return "texts" if record.get("samples") == "texts" else "photographs"


def own_text_model(record: EncoderRecord | None) -> str | None:
    """Return the model that made the features, if it can put a text in their space."""
    if record and (sample_kind(record) == "texts" or record.get("joint")):
        return record.get("model")
    return None


def names_record(record: EncoderRecord | None) -> EncoderRecord:
    """Return how the class names were encoded; nothing if the class vectors are not encoded names."""
    names = (record or {}).get("names")
    return names if isinstance(names, Mapping) and "model" in names else {}


def has_names(record: EncoderRecord | None) -> bool:
    """Say whether the class vectors are encoded names, so that another name can be encoded like them."""
    return bool(names_record(record))


def one_space(record: EncoderRecord | None) -> bool:
    """Say whether one model made both the features and the class vectors."""
    return has_names(record) and names_record(record)["model"] == own_text_model(record)


def without_names(record: EncoderRecord | None) -> EncoderRecord | None:
    """Return the record of a dataset whose class vectors were replaced by others."""
    return {entry: value for entry, value in (record or {}).items() if entry != "names"} or None


def models(record: EncoderRecord | None) -> list[str]:
    """List every model that encoding with this record can open."""
    parts = (record or {}, names_record(record))
    return list(dict.fromkeys(str(part["model"]) for part in parts if "model" in part))


def located(model: AnyPath) -> str:
    """Return a local model's absolute path, or a name on Hugging Face as it is."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if model and folder.is_dir() else str(model)


def edition(model: str) -> str:
    """Return a key that changes with the files of a local model."""
    folder = Path(model)
    files = [*folder.glob("*"), *folder.glob("*/*")] if folder.is_absolute() else []
    settings_and_weights = sorted(path for path in files if path.suffix in (".json", ".safetensors"))
    return fingerprint(model, [store.stamp(path) for path in settings_and_weights if path.is_file()])


def remembered(key: str, encode: Callable[[], np.ndarray]) -> np.ndarray:
    """Return the vectors that are kept under ``key``. If there are none, or they are damaged, call ``encode``."""
    if kept := store.read("encoded", key):
        return kept["vectors"]
    vectors = encode()
    store.write("encoded", key, {"vectors": vectors})
    return vectors
