"""Vision models: a photograph in, the model's own embedding out."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from zslcore.errors import ZslError
from zslcore.features.encoders.models import checked, is_joint, load_network, open_config, opening, projection_class
from zslcore.tensors import pick_device, unit

_KIND = "an image model"
_PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}
_KEEP_ACCURACY = ("resnet", "siglip", "dinov2")  # the families whose bfloat16 vectors were compared with float32

#: What a model's preprocessing makes of one photograph: ``pixel_values``, and for some models a mask or a shape.
Prepared = dict[str, Tensor]


def precision(model_type: str, device: torch.device) -> torch.dtype:
    """Return bfloat16 where it is quicker and known to be harmless, else float32. ``ZSL_PRECISION`` overrides this."""
    if wanted := os.environ.get("ZSL_PRECISION"):
        if wanted not in _PRECISIONS:
            raise ZslError(f"ZSL_PRECISION is {wanted!r}; set it to {' or '.join(_PRECISIONS)}.")
        return _PRECISIONS[wanted]
    abilities = torch.cpu.get_capabilities()
    native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    return torch.bfloat16 if device.type == "cpu" and native and model_type in _KEEP_ACCURACY else torch.float32


class ImageEncoder:
    """A vision model with its preprocessing.

    Parameters
    ----------
    model
        A name on Hugging Face, a local folder, or the ``record`` of an earlier encoder. A record without a
        ``samples`` entry is from release 0.1, and is encoded as it was then, so that its runs stay right.

    Attributes
    ----------
    record
        The model and its preprocessing, as JSON values.
    precision
        The type of number in which the model runs.
    """

    def __init__(self, model: str | os.PathLike[str] | Mapping[str, Any], device: str = "auto") -> None:
        record: Mapping[str, Any] = model if isinstance(model, Mapping) else {"model": model, "samples": "photographs"}
        self._name, self._earlier = str(record.get("model", "")), "samples" not in record
        self._device = pick_device(device)
        self._config = open_config(self._name, _KIND)
        self.precision = torch.float32 if self._earlier else precision(self._config.model_type, self._device)
        with opening(self._name, _KIND) as transformers:
            self._processor = self._open_processor(transformers, record.get("preprocessing"))
            self._network, self._missing = self._open_network(transformers)
        self.record = {"model": self._name, "preprocessing": json.loads(self._processor.to_json_string())}
        if not self._earlier:
            self.record |= {"samples": "photographs", "joint": is_joint(self._config)}

    def _open_processor(self, transformers: Any, preprocessing: Mapping[str, Any] | None) -> Any:
        network_class = transformers.MODEL_MAPPING.get(type(self._config), None)
        if getattr(network_class, "main_input_name", "") == "input_ids" and not hasattr(self._config, "vision_config"):
            raise ZslError(f"{self._name!r} reads texts, not photographs; name a vision or an image-and-text model.")
        processor = transformers.AutoImageProcessor.from_pretrained(self._name, trust_remote_code=False)
        return processor if preprocessing is None else type(processor).from_dict(dict(preprocessing))

    def _open_network(self, transformers: Any) -> tuple[Any, list[str]]:
        network_class, options = transformers.AutoModel, {}
        if not self._earlier:
            network_class = projection_class(self._config) or network_class
            if hasattr(self._config, "mask_ratio"):  # a masked autoencoder hides most patches, at random
                self._config.mask_ratio = 0.0
            if self._config.model_type == "data2vec-vision":  # BEiT's twin, but its pooler must be asked for
                options["add_pooling_layer"] = True
        network, missing = load_network(network_class, self._name, config=self._config, **options)
        if self._config.model_type == "resnet" and not self._earlier:
            _fold_normalisation(network)
        return network.to(self._device, self.precision, memory_format=torch.channels_last), missing

    @property
    def enough_pixels(self) -> int | None:
        """The length of a photograph's shorter side beyond which more detail changes nothing; None if unknown."""
        preprocessing = self.record["preprocessing"]
        sizes = preprocessing.get("size")
        if self._earlier or not preprocessing.get("do_resize") or not isinstance(sizes, dict):
            return None
        return 3 * max(size for size in sizes.values() if size)

    def prepare(self, image: Image.Image) -> Prepared:
        """Resize, crop and normalise an RGB image."""
        return dict(self._processor(images=image, return_tensors="pt"))

    @torch.inference_mode()
    def __call__(self, prepared: Sequence[Prepared]) -> np.ndarray:
        """Return (N, D) float32 features. Those of an image-and-text model have length 1."""
        alike = groupby(prepared, key=lambda inputs: inputs["pixel_values"].shape)
        with opening(self._name, _KIND):
            features = torch.cat([self._embed(self._batch(list(group))).flatten(1) for _, group in alike])
        features = checked(features, self._name, self._missing)
        return (unit(features) if self.record.get("joint") else features).numpy()

    def _batch(self, prepared: list[Prepared]) -> Prepared:
        batch = {name: torch.cat([inputs[name] for inputs in prepared]).to(self._device) for name in prepared[0]}
        pixels = batch["pixel_values"].to(self.precision)
        batch["pixel_values"] = pixels.contiguous(memory_format=torch.channels_last) if pixels.ndim == 4 else pixels
        return batch

    def _embed(self, batch: Prepared) -> Tensor:
        """Return the vectors that the model compares with texts, or else those that its own classifier reads."""
        network = self._network
        if hasattr(network, "get_image_features"):
            return network.get_image_features(**batch).pooler_output
        if self._config.model_type == "vit_mae" and not self._earlier:  # keep the patches in their order
            patches = torch.arange(network.embeddings.patch_embeddings.num_patches, device=self._device)
            batch["noise"] = patches.expand(len(batch["pixel_values"]), -1)
        output = network(**batch)
        if "image_embeds" in output:
            return output.image_embeds
        pooled = output.get("pooler_output")
        has_class_token = hasattr(getattr(network, "embeddings", None), "cls_token")
        pooler_is_a_head = hasattr(getattr(network, "pooler", None), "dense")  # as ViT's, which its classifier skips
        if has_class_token and (pooled is None or pooler_is_a_head or self._earlier):
            return output.last_hidden_state[:, 0]
        if pooled is None:
            raise ZslError(f"{self._name!r} gives no single vector for a photograph; name another model.")
        return pooled


def _fold_normalisation(network: torch.nn.Module) -> None:
    """Merge each batch normalisation of a ResNet into the convolution before it: the same numbers, in one pass."""
    layer: Any
    for layer in list(network.modules()):
        if isinstance(getattr(layer, "normalization", None), torch.nn.BatchNorm2d):
            layer.convolution = torch.nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
            layer.normalization = torch.nn.Identity()
