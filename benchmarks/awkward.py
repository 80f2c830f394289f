"""Other units, lopsided pools and junk rows. Run ``python benchmarks/awkward.py [TABLE...]``.

Every figure is a mean over three seeds of the data, with default settings. The baseline is ridge regression from
standardised attributes to standardised features.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler

import zslcore
from zslcore.evaluation.metrics import mean_accuracy
from zslcore.progress import silent

SEEDS = 3
METHODS = ("vcl", "wdvsc", "refine")


def ridge_accuracy(data):
    test = data.test & (data.sample_roles == "unseen")
    x, vectors = (StandardScaler().fit_transform(a.astype(float)) for a in (data.features, data.class_vectors))
    seen = NearestCentroid().fit(x[data.train], data.labels[data.train])
    unseen = np.flatnonzero(data.roles == "unseen")
    centres = Ridge(0.1 * vectors.shape[1]).fit(vectors[seen.classes_], seen.centroids_).predict(vectors[unseen])
    nearest = (x[test] @ centres.T - (centres**2).sum(1) / 2).argmax(1)
    return mean_accuracy(data.labels[test], unseen[nearest])


def _one_column_times(array, factor, random):
    return array * np.where(np.arange(array.shape[1]) == random.integers(array.shape[1]), factor, 1).astype(np.float32)


def _pool_of(data, sizes, random):
    """Keep this many samples of unseen classes in a random order; the last size holds for all further classes."""
    test = data.test.copy()
    for place, label in enumerate(random.permutation(np.flatnonzero(data.roles == "unseen"))):
        rows = random.permutation(np.flatnonzero(test & (data.labels == label)))
        test[rows[sizes[min(place, len(sizes) - 1)] :]] = False
    return replace(data, test=test)


def _table(centres, vectors, spread, random, samples=40):
    labels = np.repeat(np.arange(len(centres)), samples)
    features = random.normal(centres[labels], spread)
    return zslcore.from_arrays(features, labels, vectors, unseen=list(range(len(centres) // 5)))


def _measurements(random, columns, classes=30, attributes=6, spread=0.3):
    """Linear in the attributes, with every feature and attribute in a unit of its own."""
    traits, units = random.random((classes, attributes)), 10 ** random.uniform(-3, 3, columns)
    centres = traits @ random.normal(size=(attributes, columns)) + random.normal(0, 5, columns)
    return _table(centres * units, traits * 10 ** random.uniform(-2, 2, attributes), spread * units, random)


def _kinds(random):
    data = zslcore.load("alphabets")
    features, vectors = data.features, data.class_vectors
    yield "Alphabets", data
    yield "one feature times 1,000", replace(data, features=_one_column_times(features, 1000, random))
    yield "one attribute times 1,000", replace(data, class_vectors=_one_column_times(vectors, 1000, random))
    units = (10 ** random.uniform(-3, 3, features.shape[1])).astype(np.float32)
    yield "every feature in another unit", replace(data, features=features * units)
    units = (10 ** random.uniform(-3, 3, vectors.shape[1])).astype(np.float32)
    yield "every attribute in another unit", replace(data, class_vectors=vectors * units)
    for _ in range(4):
        yield "a pool of one class", _pool_of(data, [1000, 0], random)
        yield "a pool of three classes", _pool_of(data, [1000, 1000, 1000, 0], random)
        yield "two classes 70 times the rest", _pool_of(data, [1000, 1000, 2], random)
        yield "12 measurements", _measurements(random, 12)
        yield "8 measurements of 15 classes", _measurements(random, 8, classes=15, attributes=3)
        sizes = random.uniform(1, 10, (30, 2))
        yield "two features whose size matters", _table(sizes, sizes, 0.15, random)
    yield "1,000 noisy measurements", _measurements(random, 1000, spread=3)


def accuracy():
    """Unseen accuracy."""
    rows = [
        {"data": kind, "ridge": ridge_accuracy(data)}
        | {method: zslcore.run(data, method, progress=silent).unseen_accuracy for method in METHODS}
        for seed in range(SEEDS)
        for kind, data in _kinds(np.random.default_rng(seed))
    ]
    return pd.DataFrame(rows).groupby("data", sort=False).mean()


def junk():
    """The per cent of junk rows, and of ordinary samples, answered "none of these" among all classes."""
    data, random, rows = zslcore.load("alphabets"), np.random.default_rng(0), {}
    listed = data.sample_roles != "unrelated"
    hidden = listed & data.test & (random.random(len(listed)) < 0.5)
    labels = np.cumsum(data.roles != "unrelated")[data.labels] - 1
    for count in (30, 300):
        shape = (count, data.features.shape[1])
        for kind, added in {
            "zeros": np.zeros(shape),
            "normal noise": random.normal(size=shape),
            "uniform noise": random.uniform(0, 1000, shape),
            "shuffled columns": random.permuted(data.features, axis=0)[:count],
        }.items():
            mixed = zslcore.from_arrays(
                np.concatenate([data.features[listed], added]),
                np.append(np.where(hidden, -1, labels)[listed], np.full(count, -1)),
                data.class_vectors[data.roles != "unrelated"],
                unseen=np.flatnonzero(data.roles[data.roles != "unrelated"] == "unseen").tolist(),
            )
            for method in METHODS[1:]:
                run = zslcore.run(mixed, method, generalized=True, progress=silent)
                rejected, is_junk = 100 * (run.predicted < 0), run.rows >= listed.sum()
                ordinary = rejected[~is_junk & (run.roles == "unlabelled")].mean()
                rows[count, kind, method] = rejected[is_junk].mean(), ordinary, run.harmonic_mean
    return pd.DataFrame(rows, index=["junk", "ordinary", "H"]).T


TABLES = {table.__name__: table for table in (accuracy, junk)}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        print(f"\n{title}\n{TABLES[title]().round(1).to_string()}", flush=True)
