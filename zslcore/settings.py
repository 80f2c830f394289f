"""A setting is declared once; validation, widgets, ``--set``, sweeps and saved runs read the declaration."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from zslcore.errors import ZslError

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """One setting of a method or of an experiment.

    Parameters
    ----------
    name, label, help, symbol
        The name in code, the name for people, one sentence, and the paper's symbol.
    default
        The value in the fast recipe. None means automatic, and the help says how it is chosen.
    kind
        ``bool``, ``int``, ``float`` or ``str``.
    low, high, choices
        The allowed values.
    steps
        Values worth trying, in order: a slider's stops and a sweep's default.
    tune
        Values that ``--tune`` searches.
    paper
        The default in the paper's recipe, where that differs.
    share_of
        ``seen`` or ``unseen`` for a count that validation scales with the number of such classes.
    when
        The setting has an effect only while these other settings have one of the given values.
    """

    name: str
    label: str
    help: str
    default: Any
    kind: type = float
    symbol: str = ""
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    steps: tuple[float, ...] = ()
    tune: tuple[Any, ...] = ()
    paper: Any = None
    share_of: str = ""
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)

    def parse(self, value: Any) -> Any:
        """Return ``value``, which may be typed text, as an allowed value of this setting."""
        text = str(value).strip().lower()
        if self.default is None and text in ("none", "auto"):
            return None
        if self.kind is bool or self.choices:
            allowed: Mapping[str, Any] = _TRUTH if self.kind is bool else {choice: choice for choice in self.choices}
            if text in allowed:
                return allowed[text]
        else:
            try:
                number = float(text)
            except ValueError:
                number = math.nan
            if math.isfinite(number) and self.low <= number <= self.high and self.kind(number) == number:
                return self.kind(number)
        raise ZslError(f"{self.name} must be {self.allowed}, not {value!r}.")

    @property
    def allowed(self) -> str:
        """The allowed values in words."""
        if self.kind is bool:
            return "true or false"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        number = "a whole number" if self.kind is int else "a number"
        low, high = (f"{bound:.10g}" for bound in (self.low, self.high))
        return f"{number} from {low} to {high}" if self.high < math.inf else f"{number} of {low} or more"

    def __str__(self) -> str:
        symbol = f" ({self.symbol})" if self.symbol else ""
        default = "automatic" if self.default is None else str(self.default).lower()
        paper = "" if self.paper is None else f"; {str(self.paper).lower()} in the paper's recipe"
        return f"{self.name}{symbol}: {self.allowed}; default {default}{paper}\n    {self.help}"

    def default_in(self, recipe: str) -> Any:
        """Return the default under a recipe."""
        return self.paper if recipe == "paper" and self.paper is not None else self.default

    def applies(self, values: Mapping[str, Any]) -> bool:
        """Say whether the setting has an effect, given the other settings' values."""
        return all(values.get(name) in wanted for name, wanted in self.when.items())


def resolve(declared: Iterable[Setting], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Check the ``given`` values and fill in the defaults of the recipe that they name."""
    table = {setting.name: setting for setting in declared}
    for name in given:
        if name not in table:
            raise ZslError(f"{owner} has no setting {name!r}; its settings are {', '.join(table)}.")
    values = {name: table[name].parse(value) for name, value in given.items()}
    recipe = values.get("recipe", "fast")
    return {name: values.get(name, setting.default_in(recipe)) for name, setting in table.items()}


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """Split typed ``NAME=VALUE`` texts. Names may be in any letter case and use hyphens."""
    pairs = {}
    for text in filter(str.strip, texts):
        name, sign, value = text.partition("=")
        if not sign:
            raise ZslError(f"{text!r} is not of the form NAME=VALUE.")
        pairs[name.strip().lower().replace("-", "_")] = value.strip()
    return pairs


def literal(value: Any) -> str:
    """Write a value as it would be typed, or as an address holds it."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
