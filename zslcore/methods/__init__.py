"""The methods, by name. A new one is one file and one line here, or one call of ``register``."""

from zslcore.errors import ZslError
from zslcore.methods.base import Method
from zslcore.methods.conse import ConSE
from zslcore.methods.eszsl import ESZSL
from zslcore.methods.problem import Problem
from zslcore.methods.refine import Refine
from zslcore.methods.sae import SAE
from zslcore.methods.scct import SCCTOneVsRest, SCCTStructured, SynC
from zslcore.methods.vsc import VCL, BMVSc, CDVSc, WDVSc

METHODS: dict[str, type[Method]] = {}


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


for _method in (VCL, CDVSc, BMVSc, WDVSc, Refine, SCCTOneVsRest, SCCTStructured, SynC, ESZSL, SAE, ConSE):
    register(_method)

__all__ = [
    "ESZSL", "METHODS", "SAE", "VCL", "BMVSc", "CDVSc", "ConSE", "Method", "Problem", "Refine", "SCCTOneVsRest",
    "SCCTStructured", "SynC", "WDVSc", "method_named", "register",
]  # fmt: skip
