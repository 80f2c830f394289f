"""Datasets from photographs or texts and class names, in which no class is seen."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests import tiny_models as tiny
from zslcore.datasets import ChoiceNeeded, from_names, load, thumbnail
from zslcore.datasets.builtin.messages import ENCODER
from zslcore.datasets.choices import Reading
from zslcore.datasets.descriptions import name_vectors
from zslcore.datasets.readers.class_lists import listed_classes
from zslcore.datasets.readers.texts import encode_texts
from zslcore.errors import ZslError


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    tiny.siglip(folder := tmp_path_factory.mktemp("model"))
    return folder


def true_classes(dataset):
    return np.append(dataset.classes, "")[dataset.labels].tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("names.txt", "grey heron\r\n\r\nfinch\r\n"),
        ("names.txt", "1 grey heron\n2 finch\n"),
        ("names.txt", "grey heron, finch\n"),
        ("names", "\ufeffgrey heron\nfinch\nfinch"),
        ("names.csv", "grey heron\nfinch\n"),
        ("names.csv", 'Label\n"grey heron",\nfinch,\n'),
        ("names.csv", "Our birds\n\nClass;Description\ngrey heron;tall\nfinch;small\n"),
        ("names.csv", "name,description\ngrey heron,tall\nfinch,small\n"),
    ],
)
def test_a_file_of_classes_is_read_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert listed_classes(str(tmp_path / name), Reading()).names == ("grey heron", "finch")


def test_a_workbook_of_names_needs_no_header(tmp_path):
    pd.DataFrame(["grey heron", "finch"]).to_excel(tmp_path / "names.xlsx", header=False, index=False)
    assert listed_classes(tmp_path / "names.xlsx", Reading()).names == ("grey heron", "finch")


@pytest.mark.parametrize(
    "typed", ["a b,c", " a b , c,", "a b; c", "a b，c", '"a b",c', ["a b", "c"], {"a b": "", "c": ""}]
)
def test_typed_classes_are_split_at_commas(typed):
    assert listed_classes(typed, Reading()).names == ("a b", "c")


def test_class_folders_only_score_the_photographs(model, tmp_path):
    for shade, name in enumerate(["loose.png", "test/Grey_heron/1.png", "train/finch/1.png", "train/robbin/1.png"]):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), (60 * shade, 0, 0)).save(tmp_path / "photos" / name)
    packed = shutil.make_archive(tmp_path / "photos", "zip", tmp_path / "photos")
    data = from_names(packed, "grey heron,finch,robin", encoder=model, out=tmp_path / "out")
    assert true_classes(data) == ["", "grey heron", "finch", ""] and data.sample_names[1] == "test/Grey_heron/1.png"
    assert data.test.all() and data.same_space and set(data.roles) == {"unseen"}
    assert "'robbin' (did you mean 'robin'?)" in data.notes[0] and thumbnail(data, 0).size == (8, 8)
    assert load(**data.source).fingerprint == data.fingerprint


def test_texts_give_the_same_dataset_in_every_form(model, tmp_path):
    texts = ["a tall bird, grey", "small", "red"]
    (tmp_path / "lines.txt").write_text("a tall bird, grey\n\nsmall\nred\n")
    frame = pd.DataFrame({"stars": [1, 5, 2], "Text": texts, "class": ["heron", "", "fox"], "split": "train"})
    frame.to_csv(tmp_path / "table.csv", sep=";", index=False)
    sources = (texts, tmp_path / "lines.txt", frame, tmp_path / "table.csv")
    listed, lines, framed, table = (from_names(source, "heron,finch", encoder=model) for source in sources)
    for data in (lines, framed, table):
        assert list(data.texts) == texts and data.test.all() and data.same_space
        np.testing.assert_array_equal(data.features, listed.features)
    assert list(lines.file_rows) == [1, 3, 4] and true_classes(table) == ["heron", "", ""]
    assert list(from_names(texts, "heron,finch", encoder=model, out=tmp_path / "out").texts) == texts


def test_a_table_without_a_text_column_is_asked_about(model, tmp_path):
    (tmp_path / "table.csv").write_text("subject,body\nhello,a tall bird\nhi,a small one\n")
    with pytest.raises(ChoiceNeeded, match="--columns NAME=text"):
        from_names(tmp_path / "table.csv", "heron,finch", encoder=model)
    data = from_names(tmp_path / "table.csv", "heron,finch", encoder=model, columns="body=text")
    assert list(data.texts) == ["a tall bird", "a small one"]


def test_what_cannot_work_is_refused_before_anything_is_encoded(tmp_path):
    tiny.resnet(tmp_path / "resnet")
    Image.new("RGB", (8, 8)).save(photograph := tmp_path / "1.png")
    with pytest.raises(ZslError, match="does not put photographs and names in one space"):
        from_names(photograph, "heron,finch", encoder=tmp_path / "resnet")
    with pytest.raises(ZslError, match="one model must encode both"):
        load("messages", class_vectors="names:another/model")
    with pytest.raises(ZslError, match="neither photographs nor texts"):
        from_names(tmp_path / "resnet/config.json", "heron,finch")
    with pytest.raises(ZslError, match="at least two classes"):
        from_names(photograph, "heron")
    with pytest.raises(ZslError, match=r"nmaes\.txt does not exist"):
        from_names(photograph, "nmaes.txt")


def test_messages_opens_without_any_encoder():
    code = "import sys; from zslcore.datasets import load; print(load('messages'), 'transformers' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert shown.strip().endswith("436 samples x 384 dimensions; classes: 13 unseen, 1 unrelated) False")


@pytest.mark.encoders
def test_the_shipped_vectors_are_those_of_the_messages_and_their_names():
    data = load("messages")
    np.testing.assert_allclose(encode_texts(data.texts[::40], ENCODER)[0], data.features[::40], atol=2e-4)
    np.testing.assert_allclose(name_vectors(data.classes, data.encoder), data.class_vectors, atol=2e-4)
