"""The table of photographs in docs/results.md. Run ``python benchmarks/photographs.py DATA``.

DATA is a folder with ``bird-photos``, which has class folders and a table of attributes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from accuracy import once, random_splits

import zslcore


def accuracies(dataset):
    over_splits = [once(split, "refine").unseen_accuracy for split in random_splits(dataset)]
    return {"given split": once(dataset, "refine").unseen_accuracy, "random splits": np.mean(over_splits)}


def measure(photographs):
    rows = {}
    for encoder in ("microsoft/resnet-50", "facebook/dinov2-small"):
        with TemporaryDirectory() as scratch:
            birds = zslcore.from_images(photographs, Path(scratch, "birds"), encoder=encoder)
            rows[encoder, "attributes"] = accuracies(birds)
            rows[encoder, "encoded names"] = accuracies(zslcore.datasets.with_text_vectors(birds))
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(measure(Path(sys.argv[1], "bird-photos")).round(1).to_string())
