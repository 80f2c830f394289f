"""Class vectors for classes that have no attributes: their names or descriptions, encoded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import PHOTO_TEMPLATES, TEXT_MODEL
from zslcore.datasets.encoded import EncoderRecord, located, names_record, one_space, own_text_model, sample_kind
from zslcore.datasets.files import AnyPath
from zslcore.datasets.names import Names, words
from zslcore.datasets.readers.texts import text_vectors
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting

#: For some classes, a description or several. One text holds several on separate lines, or with `` | `` between.
Descriptions = Mapping[str, str | Sequence[str]]

#: Before a model's name, this asks for the encoding of release 0.1, which runs saved by it need.
MEAN_POOLED = "mean-pooled:"
_PLACE = re.compile(r"\{\w*\}")  # where a template takes the name


def with_text_vectors(
    dataset: Dataset,
    descriptions: Descriptions | None = None,
    model: AnyPath | None = None,
    *,
    templates: str | Sequence[str] = (),
    device: str = "auto",
    progress: Progress | None = None,
) -> Dataset:
    """Return a copy whose class vectors encode each class's name, followed by its description if it has one.

    Parameters
    ----------
    descriptions
        For some classes, a description or several, whose vectors are averaged.
    model
        By default the model that encoded the samples, if it reads texts, and else a small sentence encoder.
    templates
        Sentences with ``{}`` for the name, whose vectors are averaged. By default the name stands alone, or for
        an image-and-text model in ``a photo of a {}.``
    """
    record = with_naming(dataset.encoder, model, templates)
    # Two models' vectors may have the same width, and would then pass for one space.
    if "seen" not in dataset.roles and sample_kind(record) and record["model"] != record["names"]["model"]:
        raise ZslError(
            f"Without seen classes one model must encode both samples and names, but these are {record['model']!r} "
            f"and {record['names']['model']!r}; use one that reads both, or make some classes seen."
        )
    vectors = name_vectors(dataset.classes, record, descriptions, device=device, progress=progress)
    kind = "descriptions" if any((descriptions or {}).values()) else "names"
    return replace(
        dataset,
        class_vectors=vectors,
        attribute_names=tuple(f"text {number + 1}" for number in range(vectors.shape[1])),
        vectors_name=f"{kind} ({Path(record['names']['model'].removeprefix(MEAN_POOLED)).name})",
        encoder=record,
        same_space=one_space(record) and vectors.shape[1] == dataset.features.shape[1],
    )


def with_naming(record: EncoderRecord | None, model: AnyPath | None, templates: str | Sequence[str]) -> EncoderRecord:
    """Return a dataset's record with the model and the templates for its class names, as given or by default."""
    own, before = own_text_model(record), names_record(record)
    model = located(model) if model else own or TEXT_MODEL
    if not templates and before.get("model") == model:
        templates = before.get("templates", ())
    if not templates:
        templates = PHOTO_TEMPLATES if model == own and sample_kind(record) == "photographs" else ["{}"]
    return {**(record or {}), "names": {"model": model, "templates": checked_templates(templates)}}


def checked_templates(templates: str | Sequence[str]) -> list[str]:
    """Return the templates as a list, if each has a place for the name."""
    templates = [templates] if isinstance(templates, str) else list(templates)
    for template in templates:
        if not isinstance(template, str) or not _PLACE.search(template):
            raise ZslError(f"The template {template!r} has no place for the name; write it like 'a photo of a {{}}.'")
    return templates


def name_vectors(
    names: Sequence[str],
    record: EncoderRecord | None,
    descriptions: Descriptions | None = None,
    *,
    device: str = "auto",
    progress: Progress | None = None,
) -> np.ndarray:
    """Return the (C, A) unit vectors of class names, encoded as the classes of the dataset with this ``record`` were.

    Each is the mean over the record's templates and the class's ``descriptions``.
    """
    naming = names_record(record)
    if not naming:
        raise ZslError("These class vectors were not made from names by a known model; give the class's vector.")
    model, templates = str(naming["model"]), checked_templates(naming.get("templates") or "{}")
    lookup = Names(names, "the dataset")
    about = {lookup.find(name, "Descriptions", "correct the name"): text for name, text in (descriptions or {}).items()}
    if model.startswith(MEAN_POOLED):
        return _mean_pooled(names, about, model.removeprefix(MEAN_POOLED), device)

    sentences: list[str] = []
    starts = []
    for position, name in enumerate(names):
        starts.append(len(sentences))
        phrases = [_phrase(name, description) for description in _several(about.get(position, ""))]
        sentences += [phrase.join(_PLACE.split(template)) for phrase in phrases for template in templates]
    with reporting(progress) as report:
        vectors = text_vectors(sentences, model, device, partial(report, "Encoding class names"))
    sums = np.add.reduceat(vectors, starts)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _phrase(name: str, description: str | Sequence[str]) -> str:
    return f"{words(name)}: {description}" if description else words(name)


def _several(descriptions: str | Sequence[str]) -> list[str]:
    """Return a class's descriptions one by one; an empty one if it has none."""
    parts = re.split(r"\n| \| ", descriptions) if isinstance(descriptions, str) else descriptions
    return [part.strip() for part in parts if part.strip()] or [""]


def _mean_pooled(names: Sequence[str], about: Mapping[int, str | Sequence[str]], model: str, device: str) -> np.ndarray:
    """Encode in the order and the batches of release 0.1: a saved run knows its dataset by the vectors' last bit."""
    from zslcore.features.encoders import MeanPooled

    phrases = [_phrase(name, about.get(position, "")) for position, name in enumerate(names)]
    return MeanPooled(located(model), device)(phrases)


def as_first_released(source: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the arguments of ``load`` from a run of release 0.1, changed so that they encode names as it did."""
    kind, _, model = str(source.get("class_vectors")).partition(":")
    if kind != "names":
        return source
    return {**source, "class_vectors": f"names:{MEAN_POOLED}{model or TEXT_MODEL}"}
