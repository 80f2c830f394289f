"""Opening a model with its own weights and nothing else: no pickle, no code of its own, no random layer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from zslcore.errors import ZslError

INSTALL = "install it with pip install 'zslcore[encoders]'"


@contextmanager
def opening(model: str, kind: str, remedy: str = "name another model") -> Iterator[Any]:
    """Yield ``transformers``, quietened, and turn its failures into one sentence."""
    try:
        import transformers
    except ImportError as error:
        raise ZslError(f"Encoding needs transformers; {INSTALL}.") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except ZslError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).split(". ")[0][:200].rstrip(".") or type(error).__name__
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which is never run"
        raise ZslError(f"{model!r} cannot be opened as {kind} ({reason}); {remedy}.") from error


def open_config(model: str, kind: str) -> Any:
    """Return a model's configuration. This is where a wrong name or a missing connection shows."""
    with opening(model, kind, "check the name and the connection, or name a folder that holds the model") as library:
        library.utils.cached_file(model, library.CONFIG_NAME)
    with opening(model, kind) as library:
        return library.AutoConfig.from_pretrained(model, trust_remote_code=False)


def is_joint(config: Any) -> bool:
    """Say whether a model has one tower for images and one for texts, which end in one space."""
    import transformers

    network = transformers.MODEL_MAPPING.get(type(config), None)
    return hasattr(network, "get_image_features") and hasattr(network, "get_text_features")


def is_joint_model(model: str) -> bool:
    """Say whether the model with this name or folder is an image-and-text model."""
    return is_joint(open_config(model, "an encoder"))


def projection_class(config: Any) -> Any:
    """Return the class of a tower that was saved with its projection, which ``AutoModel`` would leave out; or None."""
    import transformers

    saved_as = (config.architectures or [""])[0]
    return getattr(transformers, saved_as, None) if saved_as.endswith("WithProjection") else None


def load_network(network_class: Any, model: str, **options: Any) -> tuple[Any, list[str]]:
    """Return a network in float32, and the names of the weights that its files lack. Those are set to NaN."""
    network, report = network_class.from_pretrained(
        model,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,  # they count as missing
        output_loading_info=True,
        **options,
    )
    missing = sorted({*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])})
    spoil(network, missing)
    return network.eval(), missing


def spoil(network: torch.nn.Module, missing: Iterable[str]) -> None:
    """Fill these weights with NaN, where transformers leaves random numbers.

    Many checkpoints lack a layer that their embedding does not pass through, such as BERT's pooler. So the missing
    weights matter exactly if the output is NaN, which ``checked`` looks for.
    """
    weights = network.state_dict()
    for name in missing:
        if weights[name].is_floating_point():
            weights[name].fill_(torch.nan)


def checked(vectors: torch.Tensor, model: str, missing: list[str]) -> torch.Tensor:
    """Return a model's output as float32 on the CPU, unless it depends on a weight that its files lack."""
    if vectors.isfinite().all():
        return vectors.float().cpu()
    if missing:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ZslError(
            f"The files of {model!r} have no fitting weights for {missing[0]}{more}, so its vectors would be "
            "random; name a complete model."
        )
    raise ZslError(f"{model!r} gives NaN or infinity; its weights are damaged, so fetch or copy it again.")
