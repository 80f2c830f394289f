"""A few labels, new classes and probabilities, through Python and the command."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

import zslcore
from zslcore import ZslError
from zslcore.cli import main
from zslcore.datasets import write_folder
from zslcore.experiments.labelling import Answer, with_answers

SOURCE = "playground:shift=2"
DATA = zslcore.load(SOURCE)


def answered(asked, dataset=DATA):
    return asked.assign(**{"class": np.array(dataset.classes)[dataset.labels[asked["row"] - 1]]})


def without(dataset, name):
    """Take a class off the list, and leave its samples in the pool without a label."""
    number = dataset.classes.index(name)
    roles = np.where(np.arange(len(dataset.roles)) == number, "unrelated", dataset.roles)
    return replace(dataset, roles=roles, labels=np.where(dataset.labels == number, -1, dataset.labels))


def test_labels_raise_the_accuracy_are_never_scored_and_are_declared_everywhere(tmp_path):
    before = zslcore.run(DATA)
    labels = answered(zslcore.suggest_labels(before, 24))
    run = zslcore.run(DATA, labels=labels)
    opened = zslcore.open_run(run.save(tmp_path / "run.zsl"))
    assert run.unseen_accuracy > before.unseen_accuracy + 5
    assert len(run.pool) == len(before.pool) - 24 and not set(run.predictions()["row"]) & set(labels["row"])
    assert opened.summary()["labelled_samples"] == 24
    figures = zslcore.plots.map(opened), zslcore.plots.lost_accuracy(zslcore.diagnose(opened))
    for text in (str(opened), *(figure.layout.title.text for figure in figures)):
        assert "24 labelled samples" in text


def test_a_method_that_cannot_use_labels_says_so():
    labels = answered(zslcore.suggest_labels(zslcore.run(DATA), 3))
    assert "sae cannot learn from labelled samples" in str(zslcore.run(DATA, "sae", labels=labels))


def test_the_suggestions_do_not_depend_on_the_test_labels():
    labels, unseen = DATA.labels.copy(), DATA.sample_roles == "unseen"
    labels[unseen] = np.random.default_rng(0).permutation(labels[unseen])
    first, second = (zslcore.suggest_labels(zslcore.run(data), 16) for data in (DATA, replace(DATA, labels=labels)))
    assert first.equals(second) and first["row"].is_unique and set(first["class"]) == {""}


def test_the_command_suggests_takes_the_filled_file_and_suggests_others(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["suggest-labels", SOURCE, "--count", "8", "--out", "first.csv"]) == 0
    answered(pd.read_csv("first.csv")).to_csv("first.csv", index=False)
    assert main(["suggest-labels", SOURCE, "--labels", "first.csv", "--count", "8", "--out", "second.csv"]) == 0
    assert not set(pd.read_csv("first.csv")["row"]) & set(pd.read_csv("second.csv")["row"])
    assert main(["suggest-labels", SOURCE, "--labels", "first.csv", "--count", "8", "--out", "first.csv"]) == 1
    capsys.readouterr()
    assert main(["run", SOURCE, "--labels", "first.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["labelled_samples"] == 8


def test_the_simulation_starts_at_the_run_and_its_chosen_curve_is_what_the_suggestions_give():
    run = zslcore.run(DATA)
    table = zslcore.simulate_labelling(run, per_class=2, draws=1)
    once = zslcore.run(DATA, labels=answered(zslcore.suggest_labels(run, 8)))
    assert table["labels"].tolist() == [0, 8, 16]
    assert table["chosen"][:2].tolist() == [run.unseen_accuracy, once.unseen_accuracy]
    assert table["random"][0] == run.unseen_accuracy


def test_of_two_answers_on_a_sample_the_later_counts_and_a_new_class_joins_the_list():
    rows = tuple(np.flatnonzero(DATA.sample_roles == "unseen")[:3].tolist())
    data = with_answers(DATA, [Answer("unseen 2", rows), Answer("okapi", rows[:1], (1.0,) * 8)])
    assert [data.classes[label] for label in data.labels[list(rows)]] == ["okapi", "unseen 2", "unseen 2"]
    assert data.train[list(rows)].all() and data.roles[-1] == "unseen"


@pytest.mark.parametrize("given", ["attributes", "samples", "both"])
def test_a_class_added_to_a_saved_run_is_recognised_nearly_as_if_it_had_been_listed(tmp_path, given):
    whole, name = zslcore.load("playground"), "unseen 3"
    number, listed = whole.classes.index(name), zslcore.run(whole)
    path = zslcore.run(without(whole, name), generalized=False).save(tmp_path / "run.zsl")
    vector = None if given == "samples" else dict(zip(whole.attribute_names, whole.class_vectors[number], strict=True))
    samples = None if given == "attributes" else whole.features[whole.labels == number][:3]
    run = zslcore.open_run(zslcore.open_run(path).with_class(name, vector, samples=samples).save(tmp_path / "more.zsl"))
    answers = run.predict(whole.features[whole.labels == number], only_unseen=True)["predicted"]
    assert 100 * (answers == name).mean() >= listed.per_class().set_index("class")["accuracy"][name] - 5
    assert run.summary()["labelled_samples"] == (0 if samples is None else 3)


def test_the_command_adds_a_class_from_a_table_of_attributes(tmp_path, capsys):
    whole = zslcore.load("playground")
    folder = write_folder(whole, tmp_path / "data")
    path = zslcore.run(without(whole, "unseen 3"), generalized=False).save(tmp_path / "run.zsl")
    words = ["add-class", str(path), "unseen 3", "--save", str(tmp_path / "more.zsl")]
    assert main(words) == 1 and "give the attributes" in capsys.readouterr().err
    assert main([*words, "--class-vectors", str(folder / "classes.csv")]) == 0
    assert 55 <= (zslcore.open_run(tmp_path / "more.zsl").predictions()["predicted"] == "unseen 3").sum() <= 65


@pytest.mark.encoders
def test_a_class_is_added_by_its_name_alone(tmp_path):
    whole = zslcore.load("messages")
    name = whole.classes[0]
    path = zslcore.run(without(whole, name), generalized=False).save(tmp_path / "run.zsl")
    run, listed = zslcore.open_run(path).with_class(name), zslcore.run(whole)
    answers = run.predict(whole.features[whole.labels == 0], only_unseen=True)["predicted"]
    assert 100 * (answers == name).mean() >= listed.per_class()["accuracy"][0] - 5


@pytest.mark.parametrize(
    ("name", "vector", "message"),
    [
        ("Unseen_1", [1] * 8, "already has"),
        ("okapi", [1, 2], "has 2 attributes"),
        ("okapi", {"attribute A": 1}, "lacks"),
    ],
)
def test_a_bad_new_class_gets_one_sentence(name, vector, message):
    with pytest.raises(ZslError, match=message):
        zslcore.run(DATA).with_class(name, vector)


def test_from_names_alone_the_test_labels_change_no_answer():
    data = zslcore.load("messages")
    known = zslcore.run(data, unrelated_fraction=0.2)
    blind = zslcore.run(replace(data, labels=np.full_like(data.labels, -1)))
    assert known.predictions()["predicted"].equals(blind.predictions()["predicted"])
    assert (known.predicted[known.roles == "unrelated"] < 0).any()
    assert zslcore.diagnose(known).steps()["lost"].sum() == pytest.approx(100 - known.unseen_accuracy)


def test_from_names_alone_the_baseline_is_cosine_and_nothing_is_tuned():
    run = zslcore.run("messages", tune=True)
    assert zslcore.baseline(run).record.method == "cosine"
    assert "in the samples' space" in str(run) and "Nothing was tuned" in str(run) and not run.record.tuned


def test_every_table_has_the_probability_of_predict_proba_and_their_mean_is_the_predicted_accuracy():
    run = zslcore.run(replace(DATA, labels=np.where(DATA.test, -1, DATA.labels)), generalized=False)
    table = run.predictions()
    features = DATA.features[table["row"] - 1]
    expected = run.model.predict_proba(features).max(1)
    assert table["probability"].to_numpy() == pytest.approx(expected, abs=1e-3)
    assert run.predict(features, only_unseen=True)["probability"].to_numpy() == pytest.approx(expected, abs=1e-3)
    assert f"predicted accuracy {run.predicted_accuracy:.1f}" in str(run)


def test_the_reliability_table_is_scikit_learns_calibration_curve():
    run = zslcore.run("playground:overlap=2")
    diagnosis, right = zslcore.diagnose(run), run.truth == run.predicted
    shares, means = calibration_curve(right, run.probabilities, n_bins=15)
    table = diagnosis.reliability
    assert table["accuracy"].to_numpy() == pytest.approx(shares)
    assert table["probability"].to_numpy() == pytest.approx(means, abs=1e-5)
    assert diagnosis.calibration_error == pytest.approx(
        np.average(abs(shares - means), weights=table["samples"]), abs=1e-5
    )


@pytest.mark.parametrize(("name", "generalized"), [("unseen 1", False), ("unrelated 1", False), ("unrelated 3", True)])
def test_a_class_that_is_not_listed_is_found_as_a_cluster(name, generalized):
    whole = zslcore.load("playground")
    strangers = whole.labels == whole.classes.index(name)
    run = zslcore.run(without(whole, name), generalized=generalized)
    found = run.rows[run.unlisted()]
    assert strangers[found].mean() > 0.9 and len(found) > 0.8 * strangers.sum()
    assert not len(zslcore.run(whole, generalized=generalized).unlisted())
