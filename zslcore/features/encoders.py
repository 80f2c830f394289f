"""Pretrained models from Hugging Face that turn photographs and texts into vectors."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from zslcore.cache import stage
from zslcore.errors import ZslError
from zslcore.progress import Progress, silent
from zslcore.tensors import pick_device

_TEXT_BATCH = 64


@contextmanager
def _opening(model: str, kind: str) -> Iterator[Any]:
    """Yield ``transformers``, quietened, and turn its failures into one sentence."""
    try:
        import transformers
    except ImportError as error:
        raise ZslError("Encoding needs transformers; install it with pip install 'zslcore[encoders]'.") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:
        reason = " ".join(str(error).split()).split(". ")[0][:200].rstrip(".")
        raise ZslError(
            f"{model!r} cannot be opened as {kind} ({reason}); check the name and the connection, "
            "or name a folder that holds the model."
        ) from error


def _located(model: str) -> str:
    """Return a local model's absolute path, or the name as it is."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if model and folder.is_dir() else model


def _network(transformers: Any, model: str, device: torch.device) -> Any:
    """Load weights from safetensors only: neither pickles nor a model's own code are run."""
    network = transformers.AutoModel.from_pretrained(model, use_safetensors=True, trust_remote_code=False)
    return network.float().to(device).eval()


class ImageEncoder:
    """A vision model with its preprocessing.

    Parameters
    ----------
    model
        A name on Hugging Face, a local folder, or the ``record`` of an earlier encoder.
    """

    def __init__(self, model: str | Path | Mapping[str, Any], device: str = "auto") -> None:
        record: Mapping[str, Any] = model if isinstance(model, Mapping) else {"model": model}
        name = _located(str(record.get("model", "")))
        self._device = pick_device(device)
        with _opening(name, "an image model") as transformers:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
            if "preprocessing" in record:
                self._processor = type(self._processor).from_dict(dict(record["preprocessing"]))
            self._network = _network(transformers, name, self._device)
        #: The model and its preprocessing, as JSON values.
        self.record = {"model": name, "preprocessing": json.loads(self._processor.to_json_string())}

    def prepare(self, image: Image.Image) -> torch.Tensor:
        """Resize, crop and normalise an RGB image to (3, height, width)."""
        return self._processor(images=image, return_tensors="pt")["pixel_values"][0]

    @torch.inference_mode()
    def __call__(self, prepared: Sequence[torch.Tensor]) -> np.ndarray:
        """Return (N, D) float32 features: a convolutional network's pooled map, or a transformer's first token."""
        with _opening(self.record["model"], "an image model"):
            pixels = torch.stack(list(prepared)).to(self._device).contiguous(memory_format=torch.channels_last)
            if hasattr(self._network, "get_image_features"):  # a model of images and texts, such as CLIP
                features = self._network.get_image_features(pixel_values=pixels).pooler_output
            else:
                output = self._network(pixel_values=pixels)
                hidden = output.last_hidden_state
                # A ViT checkpoint made for classification has no weights for its pooler.
                by_token = hidden.ndim == 3 and hasattr(getattr(self._network, "embeddings", None), "cls_token")
                features = hidden[:, 0] if by_token else output.pooler_output
            return features.flatten(1).cpu().numpy()


def encode_texts(texts: Sequence[str], model: str, device: str = "auto", progress: Progress = silent) -> np.ndarray:
    """Return (N, A) unit vectors: the mean of a sentence encoder's token vectors."""

    return _encoded(tuple(texts), _located(model), device, progress)


@stage
def _encoded(texts: Sequence[str], name: str, device: str, progress: Progress) -> np.ndarray:
    with torch.inference_mode():
        place = pick_device(device)
        with _opening(name, "a sentence encoder") as transformers:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            network = _network(transformers, name, place)
        sums = []
        for start in range(0, len(texts), _TEXT_BATCH):
            progress("Encoding class names", start / len(texts))
            with _opening(name, "a sentence encoder"):
                batch = list(texts[start : start + _TEXT_BATCH])
                tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt").to(place)
                sums.append((network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1))
        return torch.nn.functional.normalize(torch.cat(sums)).cpu().numpy()
