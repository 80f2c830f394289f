"""The methods, by name. A new one is one file and one line here, or one call of ``register``."""

from importlib import import_module

from zslcore.errors import ZslError
from zslcore.methods.base import Method
from zslcore.solvers.problem import Problem

_BUILT_IN = (
    "vsc.VCL",
    "vsc.CDVSc",
    "vsc.BMVSc",
    "vsc.WDVSc",
    "refine.Refine",
    "scct.SCCTOneVsRest",
    "scct.SCCTStructured",
    "scct.SynC",
    "eszsl.ESZSL",
    "sae.SAE",
    "conse.ConSE",
)

METHODS: dict[str, type[Method]] = {}
__all__ = ["METHODS", "Method", "Problem", "method_named", "register"]


def register(method: type[Method]) -> type[Method]:
    """Make a method available to ``run``, ``sweep``, the command and the app. Works as a class decorator."""
    METHODS[method.name] = method
    return method


def method_named(name: str) -> type[Method]:
    """Look a method up, in any letter case."""
    for known, method in METHODS.items():
        if known.lower() == name.strip().lower():
            return method
    raise ZslError(f"There is no method {name!r}; the methods are {', '.join(METHODS)}.")


def __getattr__(name: str) -> type[Method]:
    """Offer each method under its class's name, as in ``from zslcore.methods import WDVSc``."""
    for method in METHODS.values():
        if method.__name__ == name:
            return method
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


for _module, _class in (entry.split(".") for entry in _BUILT_IN):
    register(getattr(import_module(f"{__name__}.{_module}"), _class))
