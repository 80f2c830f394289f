"""Models of a few hundred random weights, saved as their makers save them, for tests that need no download."""

import string

import pytest
import torch

transformers = pytest.importorskip("transformers")

LAYERS = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = {**LAYERS, "image_size": 16, "patch_size": 4}
_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, *".:"]
_TOKENS += [f"##{letter}" for letter in string.ascii_lowercase]
TEXT = {**LAYERS, "vocab_size": len(_TOKENS), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}


def tokenizer(**options):
    return transformers.BertTokenizer(vocab={token: number for number, token in enumerate(_TOKENS)}, **options)


def processor():
    return transformers.ViTImageProcessorPil(size={"height": 16, "width": 16})


def save(folder, network_class, config, *parts):
    """Save a network whose every weight is random, with its tokenizer or preprocessing, and return it."""
    torch.manual_seed(0)
    network = network_class(config).eval()
    for name, weight in network.state_dict().items():
        if weight.is_floating_point():
            weight.uniform_(0.5, 1.5) if name.endswith("running_var") else weight.normal_(0, 0.5)
    for part in (network, *parts):
        part.save_pretrained(folder)
    return network


def resnet(folder):
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    return save(folder, transformers.ResNetModel, config, processor())


def bert(folder, network_class=None):
    return save(folder, network_class or transformers.BertModel, transformers.BertConfig(**TEXT), tokenizer())


def siglip(folder):
    config = transformers.SiglipConfig(text_config=TEXT, vision_config=VISION)
    cased = tokenizer(do_lower_case=False, model_input_names=["input_ids"])
    return save(folder, transformers.SiglipModel, config, processor(), cased)


def clip(folder):
    config = transformers.CLIPConfig(text_config=TEXT, vision_config=VISION, projection_dim=6)
    return save(folder, transformers.CLIPModel, config, processor(), clip_tokenizer())


def clip_tokenizer():
    return tokenizer(model_input_names=["input_ids", "attention_mask"])
