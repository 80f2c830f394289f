"""What is worth sweeping, and which settings mean the same to several methods."""

from collections.abc import Iterable, Mapping
from typing import Any

from zslcore.datasets import Dataset
from zslcore.experiments.configuration import declared
from zslcore.methods import METHODS, Method
from zslcore.settings import Setting

_SHARES = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2)
_MOST_VALUES = 11


def values_to_try(setting: Setting, dataset: Dataset) -> list[Any]:
    """Return a sweep's default values: the choices, the declared steps, or shares of the dataset's class count."""
    if setting.kind is bool or setting.choices:
        return list(setting.choices or (False, True))
    if setting.steps:
        stride = -(-len(setting.steps) // _MOST_VALUES)
        return [setting.kind(step) for step in setting.steps[::-stride][::-1]]
    middle = int((dataset.roles == setting.share_of).sum()) if setting.share_of else setting.default or 1
    values = (min(max(share * middle, setting.low), setting.high) for share in _SHARES)
    return list(dict.fromkeys(setting.kind(round(value, 0 if setting.kind is int else 8)) for value in values))


def relatives(method: str, name: str) -> list[str]:
    """Return the methods of one family, such as the three constraints, that have the setting ``name``."""
    parent = METHODS[method].__base__
    family = [method] if parent is Method else [key for key, kind in METHODS.items() if kind.__base__ is parent]
    return [key for key in family if any(setting.name == name for setting in declared(key))]


def transferable(method: str, settings: Mapping[str, Any], others: Iterable[str]) -> dict[str, Any]:
    """Return those of a method's settings that some of the ``others`` have, and none has with another meaning."""
    own = {setting.name: (setting.label, setting.help) for setting in declared(method)}
    theirs = [setting for other in others for setting in declared(other)]
    return {
        name: value
        for name, value in settings.items()
        if {(setting.label, setting.help) for setting in theirs if setting.name == name} == {own[name]}
    }
