"""Class vectors for classes that have no attributes: their names or descriptions, encoded."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import TEXT_MODEL
from zslcore.datasets.names import Names, words
from zslcore.progress import Progress, reporting


def with_text_vectors(
    dataset: Dataset,
    descriptions: Mapping[str, str] | None = None,
    model: str = TEXT_MODEL,
    *,
    device: str = "auto",
    progress: Progress | None = None,
) -> Dataset:
    """Return a copy whose class vectors encode each class's name, followed by its description if it has one."""
    from zslcore.features.encoders import encode_texts

    lookup, about = Names(dataset.classes, "the dataset"), [""] * len(dataset.classes)
    for name, description in (descriptions or {}).items():
        about[lookup.find(name, "Descriptions", "correct the name")] = description
    texts = [
        f"{words(name)}: {more}" if more else words(name) for name, more in zip(dataset.classes, about, strict=True)
    ]
    with reporting(progress) as report:
        vectors = encode_texts(texts, model, device, report)
    return replace(
        dataset,
        class_vectors=vectors,
        attribute_names=tuple(f"text {number + 1}" for number in range(vectors.shape[1])),
        vectors_name=f"{'descriptions' if any(about) else 'names'} ({Path(model).name})",
    )
