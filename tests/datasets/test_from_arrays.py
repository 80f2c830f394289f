import io

import numpy as np
import pandas as pd
import pytest
import torch

from zslcore.datasets import ChoiceNeeded, from_arrays, load
from zslcore.errors import ZslError

X = [[0.0, 1], [2, 3], [4, 5], [6, 7]]
VECTORS = {"horse": [1.0, 0], "tiger": [0, 1], "zebra": [1, 1]}
LABELS = ["tiger", "horse", "zebra", None]
TENSORS = torch.tensor(X, requires_grad=True), torch.tensor([1, 0, 2, -1]), torch.tensor([*VECTORS.values()])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((X, LABELS, VECTORS), {"unseen": ["zebra"]}),
        ((X, LABELS, VECTORS), {"split": ["train", "train", "test", "test"]}),
        (TENSORS, {"unseen": [2]}),
        (TENSORS, {"unseen": torch.tensor([2]), "classes": list(VECTORS)}),
        ((pd.DataFrame(X).assign(id=[9, 3, 5, 1]), pd.Series(LABELS), pd.DataFrame(VECTORS).T), {"unseen": "zebra"}),
    ],
)
def test_lists_tensors_and_frames_give_the_same_dataset(arguments, options):
    data = from_arrays(*arguments, **options)
    assert data.features.tolist() == X and data.labels.tolist() == [1, 0, 2, -1]
    assert data.class_vectors.tolist() == list(VECTORS.values())
    assert data.train.tolist() == [True, True, False, False] and data.roles[2] == "unseen"


def test_frames_laid_out_as_the_files_read_as_the_files_do(tables):
    samples, classes = (pd.read_csv(io.StringIO(text)) for text in (tables.samples, tables.classes))
    assert from_arrays(samples, class_vectors=classes).fingerprint == load(tables()).fingerprint


def test_changing_the_callers_arrays_afterwards_does_not_change_the_dataset():
    features = np.array(X, dtype=np.float32)
    data = from_arrays(features, LABELS, VECTORS, unseen="zebra")
    features[:] = 0
    assert data.features.tolist() == X


def test_a_class_without_labelled_samples_is_unseen_and_says_so():
    data = from_arrays(X, LABELS, VECTORS | {"okapi": [2, 2]}, unseen="zebra")
    assert data.roles.tolist() == ["seen", "seen", "unseen", "unseen"] and "okapi" in data.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, LABELS[:3], VECTORS), "3 entries of labels"),
        ((X[0], LABELS, VECTORS), "one row a sample"),
        (([[1], [2, 3]], LABELS, VECTORS), "same length"),
        ((X, [0, 1, 3, 1], VECTORS), "count from 0 to 2"),
        ((X, LABELS, VECTORS | {"zebra": [1, np.nan]}), "NaN or infinity for class 3"),
    ],
)
def test_wrong_arrays_are_named(arguments, message):
    with pytest.raises(ZslError, match=message):
        from_arrays(*arguments, unseen="zebra")


def test_arrays_without_a_split_ask_for_one():
    with pytest.raises(ChoiceNeeded):
        from_arrays(X, LABELS, VECTORS)
