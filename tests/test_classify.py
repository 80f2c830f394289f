"""``zsl classify`` and ``zslcore.classify``."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import zslcore
from tests import tiny_models as tiny
from zslcore.cli import main
from zslcore.datasets.readers import texts
from zslcore.experiments import answers

SUBJECTS = "parking,library,pest control"


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    """Messages on three subjects in ``inbox.csv``. Their shipped vectors stand in for the model."""
    data = zslcore.load("messages")
    vectors = dict(zip([*data.texts, *data.classes], [*data.features, *data.class_vectors], strict=True))
    monkeypatch.setattr(texts, "_opened", lambda *_: lambda batch: np.array([vectors[text] for text in batch]))
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"text": data.texts, "class": np.array(data.classes)[data.labels]})
    frame = frame[frame["class"].isin(SUBJECTS.split(","))].sample(frac=1, random_state=0).reset_index(drop=True)
    frame.to_csv("inbox.csv", index=False)
    return frame


def classified(*words):
    assert main(["classify", *map(str, words), "--out", "answers.csv"]) == 0
    return pd.read_csv("answers.csv")


def test_every_text_gets_an_answer_in_order_and_true_classes_only_score_it(inbox, capsys):
    table = classified("inbox.csv", "--classes", SUBJECTS, "--save", "run.zsl")
    assert table["text"].tolist() == inbox["text"].tolist() and table["row"].tolist() == list(range(2, 98))
    assert (table["predicted"] == inbox["class"]).mean() > 0.8 and table["probability"].between(0, 1).all()
    assert "accuracy" in capsys.readouterr().out

    inbox["text"].to_csv("bare.csv", index=False)
    bare = classified("bare.csv", "--classes", SUBJECTS)
    pd.testing.assert_frame_equal(bare, table.drop(columns="class"))
    again = zslcore.open_run("run.zsl").predict(inbox["text"].tolist())
    assert (again["predicted"] == table["predicted"]).mean() > 0.95


def test_cosine_answers_with_the_nearest_name(inbox):
    run = zslcore.classify(inbox["text"], SUBJECTS, method="cosine", only_unseen=True)
    nearest = (run.dataset.features @ run.dataset.class_vectors.T).argmax(1)
    assert answers(run)["predicted"].tolist() == [SUBJECTS.split(",")[number] for number in nearest]


def test_labelled_samples_keep_their_rows_and_are_not_scored(inbox):
    pd.DataFrame({"sample": [2, 5], "class": [inbox["class"][1], "none of these"]}).to_csv("labels.csv", index=False)
    table = classified("inbox.csv", "--classes", SUBJECTS, "--labels", "labels.csv")
    assert len(table) == len(inbox) and table["sample"][table["labelled"]].tolist() == [2, 5]
    assert table["predicted"][[1, 4]].tolist() == [inbox["class"][1], "none of these"]


def test_photographs_are_named_by_their_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.siglip(tmp_path / "model")
    (tmp_path / "photos/2024").mkdir(parents=True)
    for shade, name in enumerate(["b.png", "2024/a.jpg"]):
        Image.new("RGB", (8, 8), (200 * shade, 0, 0)).save(tmp_path / "photos" / name)
    table = classified("photos", "--classes", "heron,finch", "--encoder", "model", "--template", "a {}")
    assert table["sample"].tolist() == ["b.png", "2024/a.jpg"] and "class" not in table


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--out inbox.csv", "inputs"),
        ("--out answers.pdf", ".csv"),
        ("--out a.csv --method eszsl", "eszsl needs seen classes"),
        ("--out a.csv --labels lost.csv", "lost.csv does not exist"),
        ("--out a.csv --template photo", "no place for the name"),
    ],
)
def test_a_mistake_is_named_before_anything_is_encoded(inbox, monkeypatch, capsys, words, message):
    monkeypatch.setattr(texts, "_opened", None)
    assert main(["classify", "inbox.csv", "--classes", SUBJECTS, *words.split()]) == 1
    assert message in capsys.readouterr().err and len(pd.read_csv("inbox.csv").columns) == 2


@pytest.mark.parametrize("top", ["Text\n", "Export of March\nMessage\n"])
def test_commas_in_a_lone_column_of_texts_need_no_quotes(inbox, tmp_path, top):
    assert inbox["text"].str.contains(",").any()
    (tmp_path / "lone.csv").write_text(top + "\n".join(inbox["text"]), encoding="utf-8")
    assert classified("lone.csv", "--classes", SUBJECTS)["text"].tolist() == inbox["text"].tolist()


@pytest.mark.parametrize("columns", [["Ticket", "text"], ["text", "Ticket ID"]])
def test_texts_keep_their_numbers_from_the_answers_to_the_labels(inbox, columns):
    tickets = np.random.default_rng(0).permutation(len(inbox)) + 1
    inbox.assign(**{"Ticket": tickets, "Ticket ID": tickets})[columns].to_csv("tickets.csv", index=False)
    assert classified("tickets.csv", "--classes", SUBJECTS, "--save", "run.zsl")["sample"].tolist() == tickets.tolist()

    assert main(["suggest-labels", "run.zsl", "--count", "5", "--out", "labels.csv"]) == 0
    asked = pd.read_csv("labels.csv").assign(**{"class": "library"})
    asked[["sample", "class"]].to_csv("labels.csv", index=False)
    table = classified("tickets.csv", "--classes", SUBJECTS, "--labels", "labels.csv")
    assert set(table.loc[table["labelled"], "text"]) == set(asked["text"])
    assert main(["suggest-labels", "run.zsl", "--labels", "labels.csv", "--count", "5"]) == 1
