from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore import ZslError, compare, what_if
from zslcore.datasets import write_table
from zslcore.diagnosis import runs_table
from zslcore.experiments import to_latex

MARK = "test labels in view"


@pytest.fixture(scope="module")
def clean():
    return zslcore.run("playground:shift=0", "vcl", projection="kernel")


def test_correcting_a_wrong_description_moves_only_that_centre_and_restores_the_accuracy(clean):
    vectors = clean.dataset.class_vectors.copy()
    right = dict(zip(clean.dataset.attribute_names, vectors[32].tolist(), strict=True))
    vectors[32] = 1 - vectors[32]
    wrong = zslcore.rerun(clean, dataset=replace(clean.dataset, class_vectors=vectors))
    result = what_if(wrong, {"unseen 1": right})
    assert result.second.unseen_accuracy == clean.unseen_accuracy > wrong.unseen_accuracy + 5
    assert result.classes()["class"][0] == "unseen 1"
    assert ((result.second.model.centres_ - wrong.model.centres_).norm(dim=1) > 1e-5).nonzero().tolist() == [[32]]
    assert np.array_equal(wrong.dataset.class_vectors, vectors)


def test_switching_an_attribute_off_equals_a_table_without_it(clean):
    data = clean.dataset
    without = replace(data, class_vectors=data.class_vectors[:, 1:], attribute_names=data.attribute_names[1:])
    expected = zslcore.rerun(clean, dataset=without)
    assert np.array_equal(what_if(clean, off=["attribute A"]).second.predicted, expected.predicted)
    assert not np.array_equal(expected.predicted, clean.predicted)


def test_an_edited_result_is_marked_wherever_it_goes_and_no_command_claims_it(clean, tmp_path):
    result = what_if(clean, off=["attribute A"])
    opened = zslcore.open_run(result.second.save(tmp_path / "edited.zsl"))
    table = runs_table([(opened.record, opened.summary())])
    for text in (str(opened), str(zslcore.diagnose(opened)), table.to_csv(), to_latex(table), result.table().to_csv()):
        assert MARK in text
    assert "playground" not in opened.record.command()
    assert what_if(result.second, off=["attribute B"]).second.record.class_vectors.count(MARK) == 1


def test_the_exported_table_repeats_the_edited_run(clean, tmp_path):
    result = what_if(clean, {"unseen 2": {"attribute C": 3}}, ["attribute A"])
    write_table(result.table(), tmp_path / "edited.csv")
    again = zslcore.rerun(clean, dataset=zslcore.load("playground:shift=0", class_vectors=tmp_path / "edited.csv"))
    assert np.array_equal(again.predicted, result.second.predicted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edits": {"unsen 1": {"attribute A": 1}}}, "did you mean 'unseen 1'"),
        ({"off": ["atribute A"]}, "did you mean 'attribute A'"),
        ({"edits": {"unseen 1": {"attribute A": float("nan")}}}, "must be a number"),
        ({"edits": {"unseen 1": {"attribute A": "high"}}}, "must be a number"),
        ({"off": [f"attribute {letter}" for letter in "ABCDEFGH"]}, "keep at least one"),
    ],
)
def test_a_bad_edit_gets_one_sentence(clean, arguments, message):
    with pytest.raises(ZslError, match=message):
        what_if(clean, **arguments)


def test_a_comparison_lists_only_what_differs_and_its_changes_average_to_the_gain():
    first = zslcore.run("playground", "bmvsc", projection="kernel", beta=0)
    second = zslcore.rerun(first, beta=1, hidden=64)  # the kernel projection has no hidden layer
    comparison = compare(first, second)
    assert comparison.settings().to_numpy().tolist() == [["beta", "0", "1"]]
    assert comparison.classes()["change"].mean() == pytest.approx(second.unseen_accuracy - first.unseen_accuracy)
    assert comparison.same_samples
    assert not compare(first, zslcore.run("playground:draw=1", "sae")).same_samples
