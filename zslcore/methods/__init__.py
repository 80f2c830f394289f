"""The methods, by name. A new one is one file and one line here, or one call of ``register``."""

import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from zslcore.cache import fingerprint
from zslcore.datasets.files import existing
from zslcore.datasets.readers.store import stamp
from zslcore.errors import ZslError
from zslcore.methods.base import Method, Remedy
from zslcore.solvers.problem import Problem

_BUILT_IN = (
    "vsc.VCL",
    "vsc.CDVSc",
    "vsc.BMVSc",
    "vsc.WDVSc",
    "refine.Refine",
    "cosine.Cosine",
    "transclip.TransCLIP",
    "scct.SCCTOneVsRest",
    "scct.SCCTStructured",
    "scct.SynC",
    "sync_struct.SynCStructured",
    "eszsl.ESZSL",
    "sae.SAE",
    "conse.ConSE",
    "dap.DAP",
    "ale.ALE",
    "devise.DeViSE",
    "sje.SJE",
    "exem.EXEM",
    "f_clswgan.FCLSWGAN",
    "qfsl.QFSL",
)

METHODS: dict[str, type[Method]] = {}
__all__ = ["METHODS", "Method", "Problem", "Remedy", "for_attributes", "load_method", "method_named", "register"]


def register(method: type[Method]) -> type[Method]:
    """Make a method available to ``run``, ``sweep``, the command and the app. Works as a class decorator."""
    METHODS[method.name] = method
    return method


def for_attributes() -> list[str]:
    """Name the methods that can work with class vectors which do not lie in the samples' space."""
    return [name for name, method in METHODS.items() if not method.needs_same_space]


def method_named(name: str) -> type[Method]:
    """Look a method up, in any letter case."""
    for known, method in METHODS.items():
        if known.lower() == name.strip().lower():
            return method
    raise ZslError(
        f"There is no method {name!r}; the methods are {', '.join(METHODS)}, and --method FILE.py:Class loads your own."
    )


def __getattr__(name: str) -> type[Method]:
    """Offer each method under its class's name, as in ``from zslcore.methods import WDVSc``."""
    for method in METHODS.values():
        if method.__name__ == name:
            return method
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_method(origin: str) -> type[Method]:
    """Run a Python file and register one of its methods. ``origin`` is ``FILE.py:Class``.

    The file may import its neighbours. Nothing but a command line or a call of this function ever runs one.
    """
    name, _, title = origin.rpartition(":")
    if not name.endswith(".py"):
        raise ZslError(f"{origin!r} does not name a method in a file; write FILE.py:Class.")
    path, before = existing(name).resolve(), set(sys.modules)
    described = importlib.util.spec_from_file_location(f"zsl_method_{fingerprint(path)}", path)
    assert described is not None
    module = sys.modules[described.name] = importlib.util.module_from_spec(described)
    sys.path.append(str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # not imported: Python may reuse stale byte code
    method = getattr(module, title, None)
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise ZslError(f"{path.name} has no class {title!r} that is a subclass of zslcore.Method.")
    if METHODS.get(method.name) in _SHIPPED:
        raise ZslError(f"{title} is named {method.name!r}, as a built-in method is; give it another name.")
    imported = [getattr(sys.modules[new], "__file__", None) for new in sys.modules.keys() - before]
    files = {*path.parent.glob("*.py"), *(Path(file) for file in imported if file)}
    method.origin, method.code_version = f"{path}:{title}", fingerprint(_PACKAGE_VERSION, title, _version(files))
    return register(method)


def _version(files: Iterable[Path]) -> str:
    return fingerprint(sorted(stamp(file) for file in files if file.is_file()))


_PACKAGE_VERSION = _version(Path(__file__).parents[1].rglob("*.py"))
_SHIPPED = []
for _module, _class in (entry.split(".") for entry in _BUILT_IN):
    _SHIPPED.append(register(getattr(importlib.import_module(f"{__name__}.{_module}"), _class)))
    _SHIPPED[-1].code_version = _PACKAGE_VERSION
