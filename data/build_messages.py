"""Encode the built-in Messages dataset: ``python data/build_messages.py``. It needs the ``encoders`` extra."""

import numpy as np

from zslcore.datasets.builtin.messages import ENCODER, FOLDER, written
from zslcore.datasets.descriptions import name_vectors
from zslcore.datasets.readers.texts import encode_texts

if __name__ == "__main__":
    texts, _, classes = written()
    features, _ = encode_texts(texts, ENCODER)
    names = name_vectors(classes, ENCODER)
    np.savez_compressed(FOLDER / "vectors.npz", texts=features.astype(np.float16), names=names.astype(np.float16))
