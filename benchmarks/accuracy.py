"""The accuracy tables of docs/results.md. Run ``python benchmarks/accuracy.py DATA [TABLE...]``.

DATA is a folder with the xlsa17 folders cub-vgg, flowers-resnet50 and awa1-classic. The tables ``headline``,
``rivals``, ``given``, ``l2`` and ``generalized`` use one seed, and the others the mean of three.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import zslcore
from zslcore.cache import cached
from zslcore.methods import for_attributes
from zslcore.progress import silent

SETS = ("cub-vgg", "flowers-resnet50", "awa1-classic")
SEEDS, SPLITS = 3, 10


def score(datasets, method, of="unseen_accuracy", **settings):
    """Return the mean score over the datasets and seeds."""
    tables = (zslcore.sweep(d, method, repeats=SEEDS, folds=0, resume=False, **settings).table for d in datasets)
    return float(np.mean([table[of][0] for table in tables]))


def compare(datasets, rows):
    """Score each row's method and settings, a dataset at a time so that the rows share its cached features."""
    return pd.DataFrame(
        [{name: score([dataset], **options) for name, options in rows.items()} for dataset in datasets]
    ).mean()


def random_splits(dataset):
    return [dataset.with_random_split(seed) for seed in range(SPLITS)]


def reduced(dataset, kind, seed):
    """Thin half of the unseen classes to a tenth, remove half from the pool, or keep five samples of each."""
    random = np.random.default_rng(seed)
    unseen = random.permutation(np.flatnonzero(dataset.roles == "unseen"))
    test = dataset.test.copy()
    for label in unseen if kind == "five" else unseen[: len(unseen) // 2]:
        rows = random.permutation(np.flatnonzero(test & (dataset.labels == label)))
        test[rows[{"thinned": -(-len(rows) // 10), "absent": 0, "five": 5}[kind] :]] = False
    return replace(dataset, test=test)


def _methods(*names, **settings):
    return {name: {"method": name, **settings} for name in names}


def once(dataset, method, **settings):
    return zslcore.run(dataset, method, device="cpu", progress=silent, **settings)


def timed(dataset, method, **settings):
    """Return the unseen accuracy, and the CPU seconds of a run with nothing cached. Set OMP_NUM_THREADS=1."""
    cached.clear()
    start = time.process_time()
    accuracy = once(dataset, method, **settings).unseen_accuracy
    return {"unseen": accuracy, "seconds": time.process_time() - start}


def headline(data):
    """Go from the published WDVSc to ``refine``, one change at a time."""
    steps = {
        "fast training": {"method": "wdvsc", "features": "l2", "clustering": "kmeans++"},
        "seeded clusters": {"method": "wdvsc", "features": "l2"},
        "whitened features": {"method": "wdvsc"},
        "a mixture": {"method": "refine", "neighbors": 0},
        "nuisance removal": {"method": "refine"},
        "(refine with l2)": {"method": "refine", "features": "l2"},
    }
    once(data["cub-vgg"], "wdvsc", features="l2", projection="kernel")  # imports what would otherwise be timed
    return pd.DataFrame({name: timed(data["cub-vgg"], **step) for name, step in steps.items()}).T


def rivals(data):
    """Check on CUB with l2 features that the rivals stand where their papers put them."""
    cub = data["cub-vgg"]
    rows = _methods("eszsl", "ale", "devise", "sje", "qfsl", "f-clswgan", features="l2")
    rows["qfsl, inductive"] = rows["qfsl"] | {"bias_weight": 0}
    unseen = {name: once(cub, **row).unseen_accuracy for name, row in rows.items()}
    among_all = ("eszsl", "f-clswgan", "qfsl", "qfsl, inductive")
    harmonic = {name: once(cub, generalized=True, **rows[name]).accuracies["harmonic_mean"] for name in among_all}
    return {"unseen": unseen, "H": harmonic}


def given(data):
    once(data["cub-vgg"], "wdvsc", projection="kernel")  # imports what would otherwise be timed
    columns = {name: pd.DataFrame({m: timed(d, m) for m in for_attributes()}).T for name, d in data.items()}
    return pd.concat(columns, axis=1)


def l2(data):
    return {name: {m: once(d, m, features="l2").unseen_accuracy for m in for_attributes()} for name, d in data.items()}


def generalized(data):
    return {
        name: {m: once(d, m, generalized=True).accuracies["harmonic_mean"] for m in for_attributes()}
        for name, d in data.items()
    }


def uneven(data):
    return {
        name: pd.concat(
            {
                kind: compare([reduced(s, kind, i) for i, s in enumerate(random_splits(d))], _methods("vcl", "refine"))
                for kind in ("thinned", "five", "absent")
            }
        )
        for name, d in data.items()
    }


def ablation(data):
    changes = {"neighbors": 0, "trust": 1000, "class_sizes": False, "rematch": False, "leave_out": False}
    changes |= {"balance": 0.5, "rounds": 0, "features": "l2"}
    rows = {"default": {"method": "refine"}} | {f"{k}={v}": {"method": "refine", k: v} for k, v in changes.items()}
    columns = {name: compare(random_splits(d), rows) for name, d in data.items()}
    for kind in ("thinned", "five"):
        columns[kind] = compare([reduced(d, kind, seed) for d in data.values() for seed in range(3)], rows)
    return columns


def unrelated(data):
    alphabets, cub = zslcore.load("alphabets"), data["cub-vgg"]
    pools = {
        "alphabets": [alphabets],
        "alphabets, random splits": random_splits(alphabets),
        "cub-vgg, 15 classes dropped": [cub.with_unrelated(0.3, draw) for draw in range(8)],
    }
    rules = {"no filter": {}} | {
        rule: {"filter_unrelated": True, "filter_rule": rule} for rule in ("radius", "mixture")
    }
    rows = {
        (method, f"{share:.0%} unrelated", rule): {"method": method, "unrelated_fraction": share, **settings}
        for method in ("wdvsc", "refine")
        for share in (0, 0.3)
        for rule, settings in rules.items()
    }
    columns = {name: compare(datasets, rows) for name, datasets in pools.items()}
    clean = {key: options for key, options in rows.items() if not options["unrelated_fraction"]}
    return columns | {name: compare([d], clean) for name, d in data.items()}


TABLES = {table.__name__: table for table in (headline, rivals, given, l2, generalized, uneven, ablation, unrelated)}

if __name__ == "__main__":
    loaded = {name: zslcore.load(Path(sys.argv[1]) / name) for name in SETS}
    for title in sys.argv[2:] or TABLES:
        print(f"\n{title}\n{pd.DataFrame(TABLES[title](loaded)).round(2).to_string()}", flush=True)
