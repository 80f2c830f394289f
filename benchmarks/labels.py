"""The tables on labels and probabilities in docs/results-names.md. Run ``python benchmarks/labels.py DATA [TABLE...]``.

DATA holds the names-only folder and the three attribute sets. Only the samples left unlabelled are scored.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from accuracy import SETS, random_splits
from names import print_tables, sets

import zslcore
from zslcore.evaluation.scoring import top_probabilities
from zslcore.experiments.labelling import most_helpful

BINS = 15
WRONG_SHARE = 0.1


def labelled(dataset, rows, wrong_share=0.0):
    """Return the dataset in which these test samples are training samples, a share of them of a wrong class."""
    random, unseen = np.random.default_rng(0), np.flatnonzero(dataset.roles == "unseen")
    labels, given = dataset.labels.copy(), np.isin(np.arange(len(dataset.labels)), rows)
    for row in random.permutation(rows)[: int(np.ceil(wrong_share * len(rows)))]:
        labels[row] = random.choice(np.setdiff1d(unseen, labels[row]))
    return replace(dataset, labels=labels, train=dataset.train | given, test=dataset.test & ~given)


def with_labels(dataset, seed=0):
    """Return refine's accuracy without labels, and with one and three a class that are all chosen at once."""
    first, classes = zslcore.run(dataset, "refine"), int((dataset.roles == "unseen").sum())
    chosen = first.rows[most_helpful(first, 3 * classes)]
    drawn = np.random.default_rng(seed).permutation(first.rows)
    scores = {"none": first.unseen_accuracy}
    for count in (1, 3):
        kinds = {"random": (drawn, 0), "chosen": (chosen, 0), "chosen, a tenth wrong": (chosen, WRONG_SHARE)}
        for kind, (rows, wrong) in kinds.items():
            run = zslcore.run(labelled(dataset, rows[: count * classes], wrong), "refine")
            scores[f"{count}, {kind}"] = run.unseen_accuracy
    return scores


def _means(splits):
    columns = {
        name: pd.DataFrame([with_labels(split, seed) for seed, split in enumerate(some)]).mean()
        for name, some in splits
    }
    return pd.DataFrame(columns).assign(mean=lambda table: table.mean(axis=1))


def names_alone(data):
    return _means((name, [dataset] * 5) for name, dataset in sets(data).items())  # five draws of the random labels


def attributes(data):
    return _means((name, random_splits(zslcore.load(data / name))) for name in SETS)


def calibration_error(run):
    """Return the mean gap between probability and accuracy over equally wide bins, in per cent."""
    probabilities, classes = (column[:, 0] for column in top_probabilities(run.model, run.pool, run.generalized))
    bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
    return 100 * np.abs(np.bincount(bins, probabilities - (classes == run.truth))).sum() / len(bins)


def calibration(data):
    columns = {}
    for name, dataset in (sets(data) | {name: zslcore.load(data / name) for name in SETS}).items():
        others = ("vcl", "eszsl", "scct-ovo") if name in SETS else ("cosine", "transclip")
        columns[name] = {
            method: calibration_error(zslcore.run(dataset, method)) for method in ("refine", "wdvsc", *others)
        }
    return pd.DataFrame(columns).assign(mean=lambda table: table.mean(axis=1))


if __name__ == "__main__":
    print_tables({"names": names_alone, "attributes": attributes, "calibration": calibration})
