"""Encoding photographs and texts, beside a plain float32 loop. Run ``python benchmarks/encoding.py DATA``.

DATA is a folder with ``bird-photos`` and ``texts/banking.csv``. Models are opened outside the timed part, and nothing
comes from the cache. The speed-up for photographs depends on whether the CPU has bfloat16 instructions.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from zslcore.datasets import IMAGE_MODEL, JOINT_MODEL, TEXT_MODEL  # isort: skip  (first, for its thread settings)

import pandas as pd
import torch
import transformers
from PIL import Image

from zslcore.datasets.readers.photographs import album_at, encode_photographs
from zslcore.datasets.readers.texts import encode_texts
from zslcore.features.encoders import ImageEncoder
from zslcore.progress import silent

PHOTOGRAPHS, BATCH, REPEATS = 128, 16, 3


def _best(work, items):
    """Return the most items a second in several tries, each with an empty cache, and the vectors."""
    seconds = []
    for _ in range(REPEATS):
        with TemporaryDirectory() as home, patch.dict(os.environ, ZSL_HOME=home), torch.inference_mode():
            start = time.perf_counter()
            vectors = work()
            seconds.append(time.perf_counter() - start)
    return items / min(seconds), torch.as_tensor(vectors)


def _row(model, precision, ours, plain, items):
    (speed, vectors), (plain_speed, expected) = _best(ours, items), _best(plain, items)
    return {
        "model": model,
        "precision": str(precision).removeprefix("torch."),
        "a second": speed,
        "plain loop": plain_speed,
        "times faster": speed / plain_speed,
        "least cosine": f"{torch.cosine_similarity(vectors, expected).min():.4f}",
    }


def photographs(folder, model):
    album = album_at(folder)
    album = replace(album, paths=album.paths[:: max(len(album.paths) // PHOTOGRAPHS, 1)])
    encoder = ImageEncoder(model, "cpu")
    processor = transformers.AutoImageProcessor.from_pretrained(model)
    network = transformers.AutoModel.from_pretrained(model, dtype=torch.float32).eval()
    embed = getattr(network, "get_image_features", network)

    def plain():
        features = []
        for start in range(0, len(album.paths), BATCH):
            images = [Image.open(path).convert("RGB") for path in album.paths[start : start + BATCH]]
            features.append(embed(**processor(images=images, return_tensors="pt")).pooler_output.flatten(1))
        return torch.cat(features)

    def ours():
        return encode_photographs(album, encoder, silent).features

    return _row(model, encoder.precision, ours, plain, len(album.paths))


def texts(path):
    messages = pd.read_csv(path)["text"].tolist()
    tokenizer = transformers.AutoTokenizer.from_pretrained(TEXT_MODEL)
    network = transformers.AutoModel.from_pretrained(TEXT_MODEL).eval()

    def plain():
        sums = []
        for start in range(0, len(messages), 64):
            tokens = tokenizer(messages[start : start + 64], padding=True, truncation=True, return_tensors="pt")
            sums.append((network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1))
        return torch.cat(sums)

    def ours():  # the first try opens the model, which then stays open
        return encode_texts(messages, device="cpu", progress=silent)[0]

    return _row(TEXT_MODEL, torch.float32, ours, plain, len(messages))


def measure(data):
    """Yield a row for each default model."""
    for model in (IMAGE_MODEL, JOINT_MODEL):
        yield photographs(data / "bird-photos", model)
    yield texts(data / "texts" / "banking.csv")


if __name__ == "__main__":
    print(pd.DataFrame(measure(Path(sys.argv[1]).resolve())).to_string(index=False, float_format="{:.2f}".format))
