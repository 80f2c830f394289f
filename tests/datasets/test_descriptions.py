"""Class names and texts, encoded."""

import numpy as np
import pytest
from PIL import Image
from sklearn.preprocessing import normalize

from tests import tiny_models as tiny
from zslcore.datasets import encoded, from_images, load, with_text_vectors
from zslcore.datasets.descriptions import as_first_released, name_vectors
from zslcore.datasets.readers import texts
from zslcore.errors import ZslError
from zslcore.features.encoders import MeanPooled, open_text_encoder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    tiny.siglip(folder := tmp_path_factory.mktemp("model"))
    return str(folder)


@pytest.fixture(scope="module")
def mean_of(model):
    tower = open_text_encoder(model)
    return lambda *sentences: normalize(tower(sentences).mean(0, keepdims=True))[0]


def test_templates_and_descriptions_are_averaged(model, mean_of, tables):
    about = {"zebra": "striped | wild", "horse": ["tame"]}
    data = with_text_vectors(load(tables()), about, model, templates=["a {}", "the {name} here"])
    horse, _, zebra = data.class_vectors
    np.testing.assert_allclose(horse, mean_of("a horse: tame", "the horse: tame here"), atol=1e-5)
    sentences = ("a zebra: striped", "a zebra: wild", "the zebra: striped here", "the zebra: wild here")
    np.testing.assert_allclose(zebra, mean_of(*sentences), atol=1e-5)
    assert encoded.has_names(data.encoder) and not encoded.one_space(data.encoder)
    with pytest.raises(ZslError, match="no place for the name"):
        with_text_vectors(data, templates="a photo")


def test_a_joint_model_encodes_names_itself_and_a_new_name_like_them(model, mean_of, tmp_path):
    for name in ("grey_heron", "finch", "robin"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        Image.new("RGB", (8, 8), (len(name), 0, 0)).save(tmp_path / "photos" / name / "1.png")
    from_images(tmp_path / "photos", tmp_path / "out", unseen="robin", encoder=model)
    data = load(tmp_path / "out")
    assert encoded.one_space(data.encoder) and encoded.models(data.encoder) == [model]
    np.testing.assert_allclose(data.class_vectors[1], mean_of("a photo of a grey heron."), atol=1e-5)
    np.testing.assert_allclose(name_vectors(["robin"], data.encoder)[0], data.class_vectors[2], atol=1e-5)
    with pytest.raises(ZslError, match="not made from names"):
        name_vectors(["robin"], encoded.without_names(data.encoder))


def test_texts_keep_their_order_and_are_encoded_only_once(model, mean_of, home, monkeypatch):
    monkeypatch.setattr(texts, "BATCH", 2)
    given = ["a long sentence", "no", "middling", "no", "yes"]
    features, record = texts.encode_texts(given, model)
    np.testing.assert_allclose(features, [mean_of(text) for text in given], atol=1e-5)
    monkeypatch.setattr(texts, "_opened", None)
    np.testing.assert_array_equal(texts.encode_texts(given, record)[0], features)
    with pytest.raises(ZslError, match="Sample 2 has no text"):
        texts.encode_texts(["a", " "], record)


def test_a_model_whose_files_change_is_opened_again(tmp_path):
    tiny.siglip(tmp_path)
    assert texts.encode_texts(["heron"], tmp_path)[0].shape == (1, 8)
    tiny.clip(tmp_path)
    assert texts.encode_texts(["heron"], tmp_path)[0].shape == (1, 6)


def test_the_names_of_an_earlier_run_are_mean_pooled_in_one_batch(tables, tmp_path):
    tiny.bert(folder := tmp_path / "bert")
    data = load(**as_first_released({"source": tables(), "class_vectors": f"names:{folder}"}))
    np.testing.assert_array_equal(data.class_vectors, MeanPooled(str(folder))(data.classes))
    assert data.vectors_name == "names (bert)"


@pytest.mark.encoders
def test_names_and_descriptions_become_vectors_that_follow_their_meaning(tables):
    classes = "class,role,description\nhorse,seen,\ntractor,seen,\nX17,unseen,a small pony with a long mane\n"
    folder = tables(classes, "class,f\nhorse,1\ntractor,2\n")
    with pytest.raises(ZslError, match="--class-vectors names"):
        load(folder)
    data = load(folder, class_vectors="names")
    horse, tractor, pony = data.class_vectors
    assert pony @ horse > pony @ tractor + 0.1 and data.vectors_name == "descriptions (all-MiniLM-L6-v2)"
