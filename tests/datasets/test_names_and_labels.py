"""Datasets with no seen class, with texts for samples, and with a few labels of unseen classes."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from zslcore.datasets import check, from_arrays, load, new_samples, write_folder
from zslcore.errors import ZslError

X = [[0.0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]
VECTORS = {"horse": [1.0, 0], "tiger": [0, 1], "zebra": [1, 1]}
LABELS = ["tiger", "horse", "zebra", "zebra", None]


@pytest.mark.parametrize(
    ("labels", "options"), [(None, {}), (LABELS, {"unseen": "all"}), (LABELS, {"split": ["test"] * 5})]
)
def test_a_dataset_needs_no_seen_class(tmp_path, labels, options):
    data = from_arrays(X, labels, VECTORS, **options)
    assert set(data.roles) == {"unseen"} and data.test.all() and check(data).usable
    assert load(write_folder(data, tmp_path / "copy")).fingerprint == data.fingerprint


def test_without_seen_classes_the_widths_must_agree():
    report = check(from_arrays(X, None, {"horse": [1, 0, 0], "tiger": [0, 1, 0]}))
    assert not report.usable and "cannot be compared" in report.problems[0].message


def test_one_space_is_kept_with_the_dataset_until_its_class_vectors_are_replaced(tmp_path):
    folder = write_folder(from_arrays(X, None, VECTORS, same_space=True, texts=[*"abcd", "=e\n"]), tmp_path / "copy")
    assert load(folder).same_space and list(load(folder).texts) == [*"abcd", "=e"]
    assert not load(folder, class_vectors="classes.csv").same_space
    (folder / "dataset.json").write_text(json.dumps({"description": "", "split_name": "given", "encoder": None}))
    assert not load(folder).same_space


def test_training_samples_of_an_unseen_class_stay_such(tables, tmp_path):
    data = from_arrays(X, LABELS, VECTORS, unseen=["zebra"], split=["train", "train", "train", "test", "test"])
    assert data.train.tolist() == [True, True, True, False, False] and data.roles[2] == "unseen"
    assert load(write_folder(data, tmp_path / "copy")).fingerprint == data.fingerprint
    folder = tables(samples=tables.samples + "zebra,train,9,9\n")
    assert load(folder).train[-1] and load(folder, unseen="zebra").train[-1]


def test_a_class_that_becomes_unseen_loses_its_training_samples_and_says_so(tables):
    data = load(tables(), unseen="horse,zebra")
    assert not data.train[0] and "1 training samples of classes that are now unseen" in data.notes[-1]


def test_labels_come_from_a_mapping_a_frame_or_a_file(tables, tmp_path):
    data = load(tables())
    frame = pd.DataFrame({"sample": [5, 4], "class": ["Zebra", None]})
    frame.to_csv(tmp_path / "labels.csv", index=False)
    from_file = load(tables(), labels=tmp_path / "labels.csv")
    for labelled in (data.with_labels({5: "zebra"}), data.with_labels(frame), from_file, load(**from_file.source)):
        assert labelled.labels.tolist() == [0, 0, 1, 2, 2] and labelled.roles[2] == "unseen"
        assert labelled.train.tolist() == [True, False, True, False, True] == (~labelled.test).tolist()
    assert not data.with_labels(frame).source


def test_samples_of_one_name_are_told_apart_by_their_rows(tables):
    data = replace(load(tables()), sample_names=["a", "b", "c", "twin", "twin"])
    identity = data.identify(np.array([3, 4]))
    assert identity["sample"].tolist() == ["twin", "twin"] and identity["row"].tolist() == [5, 6]
    with pytest.raises(ZslError, match=r"several samples are named 'twin' \(rows 5, 6\)"):
        data.with_labels({"twin": "zebra"})
    assert data.with_labels(pd.DataFrame({**identity, "class": ["", "zebra"]})).train.tolist()[3:] == [False, True]
    assert data.with_labels({("twin", 5): "zebra"}).train.tolist()[3:] == [True, False]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({9: "zebra", 10: "zebra"}, "no sample '9', '10'"),
        ({5: "zebr"}, "did you mean 'zebra'"),
        ({1: "zebra"}, "training sample"),
    ],
)
def test_a_wrong_label_is_named(tables, labels, message):
    with pytest.raises(ZslError, match=message):
        load(tables()).with_labels(labels)


def test_a_sample_that_is_none_of_the_classes_is_left_out(tables):
    data = load(tables()).with_labels({5: "none of these"})
    assert not data.train[4] and not data.test[4]


def test_texts_are_samples(tables, tmp_path, monkeypatch):
    def count_letters(texts, *_):
        return np.array([[text.count(letter) + 1 for letter in "aeo"] for text in texts], dtype=np.float32)

    for module in ("readers.texts", "descriptions"):
        monkeypatch.setattr(f"zslcore.datasets.{module}.text_vectors", count_letters)
    folder = tables("class,role\nhorse,unseen\nzebra,unseen\n", 'id,text,class\n7,"a foal, too",horse\n8,stripes,\n')
    data = load(folder)
    assert data.features.tolist() == [[3, 1, 4], [1, 2, 1]] and data.same_space and data.labels.tolist() == [0, -1]
    assert list(load(write_folder(data, tmp_path / "copy")).texts) == ["a foal, too", "stripes"]
    (tmp_path / "new.txt").write_text("1, 2, 3\n\nstripes\n")
    found = new_samples(tmp_path / "new.txt", data.encoder)
    assert found.features.tolist() == [[1, 1, 1], [1, 2, 1]] and list(found.rows) == [1, 3]
    with pytest.raises(ZslError, match="'stars' would be used in place of the texts"):
        load(tables("class,role\nhorse,unseen\n", "text,stars\ngood,5\nbad,1\n"))
