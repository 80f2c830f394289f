"""From texts to features."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from zslcore.cache import fingerprint
from zslcore.datasets import limits
from zslcore.datasets.defaults import TEXT_MODEL
from zslcore.datasets.encoded import EncoderRecord, edition, located, remembered, sample_kind
from zslcore.datasets.files import AnyPath
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting

if TYPE_CHECKING:
    from zslcore.features.encoders import TextEncoder

BATCH = 256  # texts between two reports of progress
MOST_TEXTS = 1_000_000


def encode_texts(
    texts: Sequence[str],
    encoder: AnyPath | EncoderRecord = TEXT_MODEL,
    *,
    device: str = "auto",
    progress: Progress | None = None,
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the (N, D) float32 unit vectors of texts, and the record that encodes further texts in the same way.

    ``encoder`` is a model's name on Hugging Face, its folder, or such a record.
    """
    if isinstance(encoder, Mapping) and sample_kind(encoder) != "texts":
        raise ZslError("These are texts, but the other samples were not; give samples of the same kind.")
    record = dict(encoder) if isinstance(encoder, Mapping) else {"model": located(encoder), "samples": "texts"}
    if len(texts) == 0:
        raise ZslError("There are no texts; give at least one.")
    limits.within(len(texts), MOST_TEXTS, "The input", "texts")
    for row, text in enumerate(texts):
        if not isinstance(text, str) or not text.strip():
            raise ZslError(f"Sample {row + 1} has no text; write one or remove the sample.")
    with reporting(progress) as report:
        return text_vectors(texts, str(record["model"]), device, partial(report, "Encoding texts")), record


def text_vectors(texts: Sequence[str], model: str, device: str, report: Callable[[float], None]) -> np.ndarray:
    """Encode each distinct text once, among others of its length. The model is opened only for what is not on disk."""
    files = edition(model)

    def encode(batch: list[str]) -> np.ndarray:
        return _opened(model, files, device)(batch)

    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    vectors = []
    for start in range(0, len(distinct), BATCH):
        report(start / len(distinct))
        batch = distinct[start : start + BATCH]
        vectors.append(remembered(fingerprint(files, batch), partial(encode, batch)))
    rows = {text: row for row, text in enumerate(distinct)}
    return np.concatenate(vectors)[[rows[text] for text in texts]]


@lru_cache(maxsize=1)
def _opened(model: str, files: str, device: str) -> "TextEncoder":
    """Keep the last model open for as long as its ``files`` stay the same, so that one more name is quick."""
    from zslcore.features.encoders import open_text_encoder

    return open_text_encoder(model, device)
