"""Fits on wide features, where fewer samples must not take longer. Run ``python benchmarks/width.py``."""

import numpy as np
import pandas as pd
from measuring import fit, row

import zslcore

SEEN, UNSEEN, POOL = 40, 10, 300


def wide(samples, width):
    """Return this many training samples, and a pool, whose centres are linear in random attributes."""
    random = np.random.default_rng(0)
    labels = np.append(np.arange(samples) % SEEN, SEEN + np.arange(POOL) % UNSEEN)
    vectors = random.random((SEEN + UNSEEN, 10))
    features = random.normal((vectors @ random.normal(size=(10, width)))[labels], 3).astype(np.float32)
    return zslcore.from_arrays(features, labels, vectors, unseen=list(range(SEEN, SEEN + UNSEEN)))


def measure():
    """The default method on fewer samples, or wider ones, against 1,200 samples of width 8,192."""
    against = ("1,200 x 8,192", fit(wide(1200, 8192), "refine").seconds)
    for samples, width in ((800, 8192), (400, 8192), (200, 50_000)):
        cost = fit(wide(samples, width), "refine")
        yield row(f"{samples:,} x {width:,}", cost, *against, accuracy=cost.result)


if __name__ == "__main__":
    print(pd.DataFrame(measure()).round(2).to_string(index=False))
