"""Clocks, peak memory and generated data for the benchmarks."""

import statistics
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import psutil

import zslcore
from zslcore.cache import cached

#: Samples, seen classes, unseen classes and attributes; all have 2,048 dimensions.
SHAPES = {
    "AwA2": (37_322, 40, 10, 85),
    "AwA2 x 10": (373_220, 40, 10, 85),
    "SUN": (14_340, 645, 72, 102),
    "SUN x 10": (143_400, 645, 72, 102),
    "50,000": (50_000, 1000, 500, 128),
    "500,000": (500_000, 1000, 500, 128),
}


@dataclass
class Cost:
    """Wall-clock seconds, the peak resident memory in GB, and what the work returned."""

    seconds: float = 0.0
    peak_gb: float = 0.0
    result: object = None


@contextmanager
def watching(pid=None):
    """Time the block, and sample a process's memory during it."""
    cost, process, stop = Cost(), psutil.Process(pid), threading.Event()

    def sample():
        try:
            while True:
                cost.peak_gb = max(cost.peak_gb, process.memory_info().rss / 1e9)
                if stop.wait(0.02):
                    return
        except psutil.NoSuchProcess:
            return

    thread, start = threading.Thread(target=sample), time.perf_counter()
    thread.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        stop.set()
        thread.join()


def _median(costs):
    return replace(
        costs[-1], seconds=statistics.median(c.seconds for c in costs), peak_gb=max(c.peak_gb for c in costs)
    )


def timed(work, repeats=5):
    """Return the median cost of ``work()``, each time with an empty cache."""
    costs = []
    for _ in range(repeats):
        cached.clear()
        with watching() as cost:
            cost.result = work()
        costs.append(cost)
    return _median(costs)


def cold(dataset):
    """Return the dataset without the hashes that an earlier fit left on it."""
    for name in ("row_hashes", "fingerprint"):
        vars(dataset).pop(name, None)
    return dataset


def fit(dataset, method, repeats=5, **settings):
    """Return the median cost of a fit and its scoring, from loaded arrays."""
    return timed(lambda: zslcore.run(cold(dataset), method, **settings).unseen_accuracy, repeats)


def command(*words, repeats=5):
    """Return the median cost of a command."""
    costs = []
    for _ in range(repeats):
        with (
            subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process,
            watching(process.pid) as cost,
        ):
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, words)
        costs.append(cost)
    return _median(costs)


def row(work, cost, baseline="", baseline_seconds=None, **more):
    """Return a line of a table."""
    line = {"work": work, "seconds": cost.seconds, "peak GB": cost.peak_gb}
    if baseline:
        line |= {"baseline": baseline, "baseline seconds": baseline_seconds}
        line |= {"times faster": baseline_seconds / cost.seconds, "times as long": cost.seconds / baseline_seconds}
    return line | more


def generated(shape, dimensions=2048):
    """Return non-negative features whose class centres are a noisy function of random attributes."""
    samples, seen, unseen, attributes = SHAPES[shape]
    random = np.random.default_rng(0)
    vectors = random.random((seen + unseen, attributes), dtype=np.float32)
    latent = (vectors - 0.5) * (0.9 ** np.arange(attributes)) + 0.1 * random.standard_normal(
        vectors.shape
    ) * 0.9 ** np.arange(attributes)
    centres = (0.3 * latent @ random.standard_normal((attributes, dimensions))).astype(np.float32)
    labels = np.arange(samples) % len(vectors)
    features = np.empty((samples, dimensions), np.float32)
    for start in range(0, samples, 4096):
        part = features[start : start + 4096]
        random.standard_normal(dtype=np.float32, out=part)
        np.maximum(part + centres[labels[start : start + 4096]], 0, out=part)
    return zslcore.Dataset(
        name=f"generated {shape}",
        features=features,
        labels=labels,
        classes=tuple(f"class {index}" for index in range(len(vectors))),
        roles=np.repeat(["seen", "unseen"], [seen, unseen]),
        class_vectors=vectors,
        attribute_names=tuple(f"a{index}" for index in range(attributes)),
        train=labels < seen,
        test=labels >= seen,
    )
