"""Embeddings are the model's own: each is compared with what the makers' library gives."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

from tests import tiny_models as tiny
from tests.tiny_models import transformers
from zslcore.errors import ZslError
from zslcore.features.encoders import ImageEncoder, MeanPooled, open_text_encoder
from zslcore.features.encoders.images import precision

TEXTS = ["a grey heron", "robin", "a photo of a small finch."]
IMAGES = [Image.fromarray(pixels) for pixels in np.random.default_rng(0).integers(0, 255, (3, 20, 24, 3), np.uint8)]


@pytest.fixture(autouse=True)
def _without_gradients():
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def pixels():
    return tiny.processor()(IMAGES, return_tensors="pt")["pixel_values"]


def encoded(model, device="cpu"):
    encoder = ImageEncoder(model if isinstance(model, dict) else str(model), device)
    return encoder([encoder.prepare(image) for image in IMAGES])


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5, rtol=1e-4)


def without_weight(folder, part):
    weights = load_file(folder / "model.safetensors")
    save_file({name: weight for name, weight in weights.items() if part not in name}, folder / "model.safetensors")


@pytest.mark.parametrize("family", ["ViT", "DeiT", "Beit", "Data2VecVision", "ResNet", "ConvNext"])
def test_the_features_are_what_the_models_own_classifier_reads(tmp_path, pixels, family):
    sizes = {
        "ResNet": {"embedding_size": 4, "hidden_sizes": [8, 16], "depths": [1, 1]},
        "ConvNext": {"num_stages": 1, "hidden_sizes": [8], "depths": [1]},
    }
    config = getattr(transformers, f"{family}Config")(**sizes.get(family, tiny.VISION))
    network = tiny.save(tmp_path, getattr(transformers, f"{family}ForImageClassification"), config, tiny.processor())
    read = []
    network.classifier.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].flatten(1)))
    network(pixels)
    assert_same(encoded(tmp_path), read[0])


def test_a_masked_autoencoder_sees_every_patch_every_time(tmp_path, pixels):
    tiny.save(tmp_path, transformers.ViTMAEModel, transformers.ViTMAEConfig(**tiny.VISION), tiny.processor())
    whole = transformers.ViTMAEModel.from_pretrained(tmp_path, mask_ratio=0.0)
    assert_same(encoded(tmp_path), whole(pixels).last_hidden_state[:, 0])
    np.testing.assert_array_equal(encoded(tmp_path), encoded(tmp_path))


def test_towers_that_were_saved_with_their_projection_use_it(tmp_path, pixels):
    config = transformers.CLIPVisionConfig(**tiny.VISION, projection_dim=6)
    network = tiny.save(tmp_path / "v", transformers.CLIPVisionModelWithProjection, config, tiny.processor())
    assert_same(encoded(tmp_path / "v"), network(pixels).image_embeds)

    config, tokenizer = transformers.CLIPTextConfig(**tiny.TEXT, projection_dim=6), tiny.clip_tokenizer()
    network = tiny.save(tmp_path / "t", transformers.CLIPTextModelWithProjection, config, tokenizer)
    expected = network(**tokenizer(TEXTS, padding=True, return_tensors="pt")).text_embeds
    assert_same(open_text_encoder(str(tmp_path / "t"))(TEXTS), normalize(expected))


@pytest.mark.parametrize(
    ("make", "padding"), [(tiny.clip, {"padding": True}), (tiny.siglip, {"padding": "max_length", "max_length": 64})]
)
def test_an_image_and_text_model_puts_both_in_its_own_space(tmp_path, pixels, make, padding):
    network = make(tmp_path)
    tokens = transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXTS, return_tensors="pt", **padding)
    expected = network(pixel_values=pixels, **tokens)
    assert_same(encoded(tmp_path), expected.image_embeds)
    tower = open_text_encoder(str(tmp_path))
    assert_same(tower([text.title() for text in TEXTS]), expected.text_embeds)
    assert tower(["word " * 500]).shape == (1, expected.text_embeds.shape[1])


@pytest.fixture
def sentence_model(tmp_path):
    """A model with first-token pooling, a dense layer and a default prompt."""
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    tiny.bert(tmp_path / "bert")
    modules = [Transformer(str(tmp_path / "bert")), Pooling(8, "cls"), Dense(8, 5)]
    prompts = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    model = library.SentenceTransformer(modules=modules, device="cpu", **prompts)
    model.save(str(tmp_path / "model"), create_model_card=False)
    return model


def test_a_sentence_encoder_keeps_its_pooling_dense_layer_and_prompt(sentence_model, tmp_path):
    expected = sentence_model.encode(TEXTS, normalize_embeddings=True)
    assert_same(open_text_encoder(str(tmp_path / "model"))(TEXTS), expected)
    assert not np.allclose(sentence_model.encode(TEXTS, prompt="", normalize_embeddings=True), expected, atol=1e-4)


def test_a_pickled_dense_layer_is_refused(sentence_model, tmp_path):
    sentence_model[2].save(str(tmp_path / "model/2_Dense"), safe_serialization=False)
    (tmp_path / "model/2_Dense/model.safetensors").unlink()
    with pytest.raises(ZslError, match="2_Dense as a pickle"):
        open_text_encoder(str(tmp_path / "model"))


def test_a_plain_language_model_is_mean_pooled_and_needs_no_pooler(tmp_path):
    network = tiny.bert(tmp_path, transformers.BertForMaskedLM).bert
    alone = [network(**tiny.tokenizer()(text, return_tensors="pt")).last_hidden_state.mean(1) for text in TEXTS]
    for encoder in (open_text_encoder(str(tmp_path)), MeanPooled(str(tmp_path))):
        assert_same(encoder(TEXTS), normalize(torch.cat(alone)))


@pytest.mark.parametrize(
    ("make", "part", "reads"),
    [
        (tiny.resnet, "embedder.convolution", "photographs"),
        (tiny.resnet, "running_mean", "photographs"),
        (tiny.clip, "visual_projection", "photographs"),
        (tiny.clip, "text_projection", "texts"),
        (tiny.bert, "attention.self.key.weight", "texts"),
    ],
)
def test_a_weight_that_the_files_lack_is_never_made_up(tmp_path, make, part, reads):
    make(tmp_path)
    without_weight(tmp_path, part)
    with pytest.raises(ZslError, match=f"no fitting weights for .*{part}"):
        encoded(tmp_path) if reads == "photographs" else open_text_encoder(str(tmp_path))(TEXTS)


def test_a_weight_of_the_wrong_shape_is_named(tmp_path):
    tiny.bert(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"intermediate_size": 12}))
    with pytest.raises(ZslError, match=r"no fitting weights for .*intermediate"):
        open_text_encoder(str(tmp_path))(TEXTS)


def test_a_refusal_gives_the_real_reason(tmp_path):
    tiny.bert(tmp_path / "bert")
    network = tiny.resnet(tmp_path / "resnet")
    with pytest.raises(ZslError, match="reads texts, not photographs"):
        encoded(tmp_path / "bert")
    with pytest.raises(ZslError, match="cannot read texts"):
        open_text_encoder(str(tmp_path / "resnet"))
    (tmp_path / "resnet/model.safetensors").unlink()
    torch.save(network.state_dict(), tmp_path / "resnet/pytorch_model.bin")
    with pytest.raises(ZslError, match=r"model\.safetensors") as refused:
        encoded(tmp_path / "resnet")
    assert "connection" not in str(refused.value)


def test_an_earlier_record_is_encoded_as_it_was(tmp_path, pixels, monkeypatch):
    monkeypatch.setenv("ZSL_PRECISION", "bfloat16")
    beit = tiny.save(tmp_path / "b", transformers.BeitModel, transformers.BeitConfig(**tiny.VISION), tiny.processor())
    assert_same(encoded({"model": str(tmp_path / "b")}), beit(pixels).last_hidden_state[:, 0])
    siglip = tiny.siglip(tmp_path / "s")
    assert_same(encoded({"model": str(tmp_path / "s")}), siglip.get_image_features(pixels).pooler_output)


@pytest.mark.parametrize("make", [tiny.resnet, tiny.siglip])
def test_bfloat16_gives_nearly_the_same_features(tmp_path, monkeypatch, make):
    make(tmp_path)
    exact = torch.tensor(encoded(tmp_path))
    monkeypatch.setenv("ZSL_PRECISION", "bfloat16")
    rounded = torch.tensor(encoded(tmp_path))
    assert rounded.dtype == torch.float32 and not rounded.equal(exact)
    assert torch.cosine_similarity(rounded, exact).min() > 0.999


@pytest.mark.parametrize(("abilities", "expected"), [({"avx2": True}, "float32"), ({"amx_bf16": True}, "bfloat16")])
def test_bfloat16_is_used_only_where_the_cpu_has_it(monkeypatch, abilities, expected):
    monkeypatch.delenv("ZSL_PRECISION")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)
    assert precision("resnet", torch.device("cpu")) == getattr(torch, expected)
    assert precision("resnet", torch.device("cuda")) == precision("beit", torch.device("cpu")) == torch.float32


@pytest.mark.gpu
def test_the_gpu_encodes_as_the_cpu_does(tmp_path):
    tiny.siglip(tmp_path)
    np.testing.assert_allclose(encoded(tmp_path, "cuda"), encoded(tmp_path), atol=1e-2)
    on_gpu, on_cpu = (open_text_encoder(str(tmp_path), device)(TEXTS) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-2)
