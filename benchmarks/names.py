"""The names-alone tables of docs/results-names.md. Run ``python benchmarks/names.py DATA [TABLE...]``.

DATA is a folder whose names-only folder holds the five encoded sets. Every method has its default settings.
"""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import fit, row, timed

import zslcore
from zslcore.datasets.task import make_task
from zslcore.methods import Refine

POOLS = ("whole", "long tail", "most absent", "100 samples")
DRAWS = 5


def sets(data):
    return {folder.name: zslcore.load(folder) for folder in sorted((data / "names-only").iterdir())}


def pools(dataset, kind):
    """Yield the dataset with each draw of a pool as its test samples. Every class stays listed."""
    listed = np.flatnonzero(dataset.roles == "unseen")
    for seed in range(1 if kind == "whole" else DRAWS):
        random = np.random.default_rng(seed)
        classes = [random.permutation(np.flatnonzero(dataset.labels == label)) for label in random.permutation(listed)]
        if kind == "long tail":
            kept = np.geomspace(1, 0.05, len(classes))
            classes = [rows[: max(1, round(len(rows) * share))] for rows, share in zip(classes, kept, strict=True)]
        if kind == "most absent":
            classes = classes[: max(2, len(classes) // 5)]
        rows = random.permutation(np.concatenate(classes))
        rows = rows[:100] if kind == "100 samples" else rows
        yield replace(dataset, test=np.isin(np.arange(len(dataset.labels)), rows))


def accuracy(dataset, method, kind="whole", **settings):
    """Return a method's mean accuracy over the draws of a pool."""
    return float(np.mean([zslcore.run(pool, method, **settings).unseen_accuracy for pool in pools(dataset, kind)]))


def _with_mean(columns):
    table = pd.DataFrame(columns)
    return table.assign(mean=table.mean(axis=1))


def by_pool(data):
    methods = ("cosine", "transclip", "refine")
    return _with_mean(
        {name: {(m, kind): accuracy(d, m, kind) for m in methods for kind in POOLS} for name, d in sets(data).items()}
    )


def constraints(data):
    methods = ("cosine", "cdvsc", "bmvsc", "wdvsc")
    return _with_mean({name: {m: accuracy(d, m) for m in methods} for name, d in sets(data).items()})


def gain_from_seen(dataset, count, splits=DRAWS):
    """Return how much ``count`` seen classes add to refine's accuracy on the others, over leaving them out."""
    listed, gains = np.flatnonzero(dataset.roles == "unseen"), []
    for seed in range(splits):
        chosen = np.isin(np.arange(len(dataset.roles)), np.random.default_rng(seed).permutation(listed)[:count])
        train = chosen[dataset.labels]
        seen = replace(dataset, roles=np.where(chosen, "seen", dataset.roles), train=train, test=~train)
        without = replace(dataset, roles=np.where(chosen, "unrelated", dataset.roles))
        gains.append(zslcore.run(seen, "refine").unseen_accuracy - zslcore.run(without, "refine").unseen_accuracy)
    return float(np.mean(gains))


def seen_classes(data):
    columns = {}
    for name, dataset in sets(data).items():
        listed = int((dataset.roles == "unseen").sum())
        counts = {"5 seen": 5, "10 seen": 10, "half seen": listed // 2}
        columns[name] = {title: gain_from_seen(dataset, count) for title, count in counts.items() if count < listed}
    return _with_mean(columns)


def rejected(dataset, method):
    """Return the per cent of listed and of unrelated samples that are "none of these", with all of both in the pool."""
    unrelated = dataset.sample_roles == "unrelated"
    run = zslcore.run(dataset, method, generalized=True, unrelated_fraction=float(unrelated.mean()))
    below, is_listed = run.best[0] < run.model.threshold_, run.truth >= 0
    return {
        "listed": 100 * below[is_listed].mean(),
        "unrelated": 100 * below[~is_listed].mean() if unrelated.any() else None,
    }


def none_of_these(data):
    return pd.DataFrame({name: rejected(dataset, "refine") for name, dataset in sets(data).items()}, dtype=float)


def generated(samples, classes, dimensions=384):
    """Return unit samples around random centres, and names that are those centres with noise, across a gap."""
    random = np.random.default_rng(0)
    centres, errors = random.standard_normal((2, classes, dimensions), dtype=np.float32)
    labels = np.arange(samples) % classes
    features = random.standard_normal((samples, dimensions), dtype=np.float32)
    features += 0.5 * centres[labels] + 0.5
    return zslcore.Dataset(
        name="generated names",
        features=features,
        labels=labels,
        classes=tuple(f"class {index}" for index in range(classes)),
        roles=np.repeat("unseen", classes),
        class_vectors=centres + 1.5 * errors + (-1.0) ** np.arange(dimensions),
        attribute_names=tuple(f"a{index}" for index in range(dimensions)),
        train=np.zeros(samples, dtype=bool),
        test=np.ones(samples, dtype=bool),
    )


def speed(data):
    """Time refine beside the trial in the reference folder next to DATA, and on ever larger pools."""
    folder = data / "names-only" / "birds-siglip"
    reference = runpy.run_path(str(data.parent / "reference" / "names_only.py"))
    x, _, names = reference["load"](folder)
    trial, birds = timed(lambda: reference["trial"](x, names), 9), zslcore.load(folder)
    task = make_task(birds)[0]
    yield row("refine, birds-siglip", timed(lambda: Refine().fit(task), 9), "trial", trial.seconds)
    yield row("the same with hashing and scoring", fit(birds, "refine", 9), "trial", trial.seconds)
    for samples, classes in ((50_000, 100), (500_000, 100), (50_000, 1000), (125_000, 1000), (500_000, 1000)):
        cost = fit(generated(samples, classes), "refine", 1)
        yield row(f"refine, {samples:,} samples, {classes:,} classes", cost, accuracy=cost.result)


TABLES = {"pools": by_pool, "constraints": constraints, "seen": seen_classes, "none-of-these": none_of_these}


def print_tables(tables, digits=1):
    for title in sys.argv[2:] or tables:
        print(f"\n{title}\n{tables[title](Path(sys.argv[1])).round(digits).to_string()}", flush=True)


if __name__ == "__main__":
    print_tables(TABLES)
