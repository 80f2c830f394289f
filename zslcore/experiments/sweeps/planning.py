"""What is worth sweeping."""

from typing import Any

from zslcore.datasets import Dataset
from zslcore.experiments.spec import declared
from zslcore.methods import METHODS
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


def family(method: str) -> list[str]:
    """Return the methods of a method's family, such as the three constraints, itself among them."""
    return [key for key, kind in METHODS.items() if kind.related_to(METHODS[method])]


def relatives(method: str, name: str) -> list[str]:
    """Return the methods of its ``family`` that have the setting ``name``."""
    return [key for key in family(method) if any(setting.name == name for setting in declared(key))]
