"""Text models: sentence encoders as sentence-transformers runs them, and the text tower of an image-and-text model."""

import json
import logging
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zslcore.errors import ZslError
from zslcore.features.encoders.models import (
    INSTALL,
    checked,
    is_joint,
    load_network,
    open_config,
    opening,
    projection_class,
    spoil,
)
from zslcore.tensors import pick_device, unit

_KIND = "a text encoder"
_BATCH = 64
_SIGLIP_TOKENS = 64  # SigLIP reads its last position, and was trained on texts padded to this length


class TextEncoder:
    """A model that turns texts into unit vectors. ``open_text_encoder`` picks the right kind for a model."""

    def __init__(self, model: str, device: str = "auto") -> None:
        self._name, self._device = model, pick_device(device)
        self._missing: list[str] = []
        self._one_at_a_time = threading.Lock()  # threads cannot share a tokenizer
        with opening(model, _KIND) as transformers:
            self._open(transformers)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return (N, D) float32 unit vectors."""
        with self._one_at_a_time, opening(self._name, _KIND):
            batches = [self._embed(list(texts[start : start + _BATCH])) for start in range(0, len(texts), _BATCH)]
        return unit(checked(torch.cat(batches), self._name, self._missing)).numpy()

    def _open(self, transformers: Any) -> None:
        config = open_config(self._name, _KIND)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
        network, self._missing = load_network(self._network_class(transformers, config), self._name)
        self._network = network.to(self._device)

    def _network_class(self, transformers: Any, config: Any) -> Any:
        return transformers.AutoModel

    def _embed(self, texts: list[str]) -> Tensor:
        raise NotImplementedError


class TextTower(TextEncoder):
    """The half of an image-and-text model, such as SigLIP or CLIP, that reads texts."""

    def _network_class(self, transformers: Any, config: Any) -> Any:
        return projection_class(config) or transformers.AutoModel

    def _embed(self, texts: list[str]) -> Tensor:
        config = self._network.config
        longest = getattr(config, "text_config", config).max_position_embeddings
        length = {"padding": True, "max_length": min(longest, self._tokenizer.model_max_length)}
        if config.model_type.startswith("siglip"):
            texts = [text.lower() for text in texts]
            length = {"padding": "max_length", "max_length": min(longest, _SIGLIP_TOKENS)}
        tokens = self._tokenizer(texts, truncation=True, return_tensors="pt", **length).to(self._device)
        output = getattr(self._network, "get_text_features", self._network)(**tokens)
        return output.text_embeds if "text_embeds" in output else output.pooler_output


class MeanPooled(TextEncoder):
    """The mean of the token vectors, whatever the model. Release 0.1 encoded class names so, and its runs need it."""

    def _embed(self, texts: list[str]) -> Tensor:
        tokens = self._tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(self._device)
        return (self._network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)


class SentenceEncoder(TextEncoder):
    """A model with the pooling, dense layers and default prompt that its makers saved with it."""

    def _open(self, transformers: Any) -> None:
        from sentence_transformers import SentenceTransformer

        logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
        modules = _saved_modules(self._name)
        for module in modules:
            _refuse_pickle(self._name, module)
        options = {"use_safetensors": True, "dtype": torch.float32, "ignore_mismatched_sizes": True}
        self._network = SentenceTransformer(
            self._name, device=str(self._device), trust_remote_code=False, model_kwargs=options
        )
        # sentence-transformers does not say which weights it failed to find, so ask transformers.
        if (body := self._network.transformers_model) is not None:
            folder = modules[0]["path"] if modules else ""
            _, self._missing = load_network(type(body), self._name, config=body.config, subfolder=folder)
            spoil(body, self._missing)

    def _embed(self, texts: list[str]) -> Tensor:
        return self._network.encode(texts, batch_size=_BATCH, convert_to_tensor=True, show_progress_bar=False)


def _model_file(model: str, name: str, folder: str = "") -> str | None:
    """Return the path of one of a model's files, fetched if need be; None if it cannot be had."""
    from transformers.utils import cached_file

    try:
        return cached_file(model, name, subfolder=folder)
    except (OSError, ValueError):
        return None


def _saved_modules(model: str) -> list[dict[str, str]]:
    """List the steps of a model that sentence-transformers saved; none for any other model."""
    path = _model_file(model, "modules.json")
    return json.loads(Path(path).read_bytes()) if path else []


def _refuse_pickle(model: str, module: dict[str, str]) -> None:
    """Refuse a step whose weights sentence-transformers would unpickle."""
    if module["type"].endswith(("Transformer", "Pooling", "Normalize")):
        return
    folder = module["path"]
    if not _model_file(model, "model.safetensors", folder) and _model_file(model, "pytorch_model.bin", folder):
        raise ZslError(f"{model!r} keeps {folder} as a pickle, which is never opened; save the model as safetensors.")


def open_text_encoder(model: str, device: str = "auto") -> TextEncoder:
    """Open a model by its name on Hugging Face or its folder, in the way that its makers run it."""
    with opening(model, _KIND) as transformers:
        if not _saved_modules(model):
            config = open_config(model, _KIND)
            if is_joint(config) or config.model_type.endswith("_text_model"):
                return TextTower(model, device)
            network_class = transformers.MODEL_MAPPING.get(type(config), None)
            if getattr(network_class, "main_input_name", "input_ids") != "input_ids":
                raise ZslError(f"{model!r} cannot read texts; name a sentence encoder or an image-and-text model.")
    if find_spec("sentence_transformers") is None:
        raise ZslError(f"Encoding texts needs sentence-transformers; {INSTALL}.")
    return SentenceEncoder(model, device)
