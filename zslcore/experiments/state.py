"""A fitted method's state as JSON values and plain arrays, and back again. Nothing is pickled.

A ``torch.nn.Module`` is stored as its class's name and its attributes. Opening it imports nothing and calls no
constructor: the class must already be defined, as it is once the method that uses it is.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zslcore.errors import ZslError
from zslcore.features.spaces import Space
from zslcore.methods import Method

Arrays = dict[str, np.ndarray]

_NOT_FITTED = ("given", "params", "device", "space", "task_")
_ACTIVATIONS = ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus", "sigmoid", "tanh")
_HOOKS = vars(nn.Module()).keys() - {"training", "_parameters", "_buffers", "_modules"}


def stored(model: Method) -> tuple[dict[str, Any], Arrays]:
    """Return what a model holds as JSON values, and the arrays that those name. What has no such form is left out."""
    held = {name: value for name, value in vars(model).items() if name not in _NOT_FITTED}
    held |= {f"space.{name}": value for name, value in vars(model.space).items()}
    values: dict[str, Any] = {}
    arrays: Arrays = {}
    for name, value in held.items():
        with suppress(TypeError):
            values[name] = _encode(value, f"model.{name}", arrays)
    return values, arrays


def left_out(model: Method, values: Mapping[str, Any]) -> list[str]:
    """Name the model's attributes that are not among these stored values."""
    return [name for name in vars(model) if name not in (*values, *_NOT_FITTED)]


def of_format_1(arrays: Arrays) -> dict[str, Any]:
    """Return the values for a file in which every tensor and number is an array of its own."""
    own = {name.removeprefix("model."): name for name in arrays if name.startswith("model.")}
    values = {name: {"tensor": key} if arrays[key].ndim else arrays[key].item() for name, key in own.items()}
    numbers = {"array": values.pop("class_rows_")["tensor"]}
    values["class_vectors_"] = {"array": "class_vectors"}
    return values | {"class_labels_": numbers, "n_classes_": len(arrays["class_vectors"]), "columns_": {"list": []}}


def restore(model: Method, values: Mapping[str, Any], arrays: Arrays) -> Method:
    """Give an unfitted model the state that ``stored`` returned."""
    held = {name: _decode(value, arrays, model) for name, value in values.items()}
    space = {name.removeprefix("space."): held.pop(name) for name in values if name.startswith("space.")}
    model.space = Space(**space)
    for name, value in held.items():
        if name in _NOT_FITTED or (hasattr(type(model), name) and not name.endswith("_")) or name.startswith("__"):
            continue  # a file replaces no part of the method itself
        vars(model)[name] = value
    return model


def _encode(value: Any, place: str, arrays: Arrays) -> Any:
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Tensor):
        arrays[place] = value.detach().cpu().numpy()
        return {"tensor": place}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[place] = value
        return {"array": place}
    if isinstance(value, list | tuple):
        items = [_encode(item, f"{place}.{number}", arrays) for number, item in enumerate(value)]
        return {"list" if isinstance(value, list) else "tuple": items}
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), place, arrays)}
    if isinstance(value, nn.Module):
        attributes = {name: item for name, item in vars(value).items() if name not in _HOOKS}
        return {"module": [_class_name(type(value)), _encode(attributes, place, arrays)]}
    if getattr(value, "__name__", "") in _ACTIVATIONS:
        return {"activation": value.__name__}
    raise TypeError(f"{place} cannot be stored")


def _decode(value: Any, arrays: Arrays, model: Method) -> Any:
    match value:
        case {"tensor": name}:
            return torch.tensor(arrays[name], device=model.device)
        case {"array": name}:
            return arrays[name]
        case {"list": items}:
            return [_decode(item, arrays, model) for item in items]
        case {"tuple": items}:
            return tuple(_decode(item, arrays, model) for item in items)
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays, model))
        case {"activation": name} if name in _ACTIVATIONS:
            return getattr(nn.functional, name)
        case {"module": [name, attributes]} if model.isolated:
            return _module(name, _decode(attributes, arrays, model), model)
    return value


def _class_name(kind: type) -> str:
    """Name a class the same whether its file was run as a script, imported, or loaded by the command."""
    return f"torch.{kind.__name__}" if kind.__module__.startswith("torch.nn.") else kind.__qualname__


def _subclasses(kind: type[nn.Module]) -> Iterator[type[nn.Module]]:
    for child in kind.__subclasses__():
        yield child
        yield from _subclasses(child)


def _module(name: str, attributes: dict[str, Any], model: Method) -> nn.Module:
    kinds = [kind for kind in _subclasses(nn.Module) if _class_name(kind) == name]
    if not kinds:
        raise ZslError(f"This run holds a network of the class {name}; define or import that before opening it.")
    beside = [kind for kind in kinds if kind.__module__ == type(model).__module__]
    module: nn.Module = object.__new__((beside or kinds)[-1])  # a notebook may have defined it several times
    nn.Module.__init__(module)
    weights = attributes["_parameters"].items()
    attributes["_parameters"] = {key: w if w is None else nn.Parameter(w, requires_grad=False) for key, w in weights}
    vars(module).update(attributes)
    return module
