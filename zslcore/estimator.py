"""scikit-learn's protocol for parameters, read from declared settings. Importing its base class would take a second."""

from inspect import Parameter, Signature, cleandoc
from typing import Any, ClassVar, Self

import torch

from zslcore.settings import Setting, resolve
from zslcore.tensors import pick_device


class Estimator:
    """Keeps the settings that were ``given`` apart from the defaults, so that a new recipe brings its own defaults.

    ``params`` holds the checked value of every setting, and each can be read or set as an attribute.
    """

    name: ClassVar[str]
    given: dict[str, Any]
    params: dict[str, Any]
    device: torch.device

    def __init__(self, device: str | torch.device = "auto", **settings: Any) -> None:
        params = resolve(self.declared(), settings, self.name)
        vars(self).update(given={"device": device, **settings}, params=params, device=pick_device(device))

    def __init_subclass__(cls) -> None:
        """Show the settings in the signature and in ``help``."""
        parameters = [Parameter("device", Parameter.POSITIONAL_OR_KEYWORD, default="auto")]
        parameters += [Parameter(s.name, Parameter.KEYWORD_ONLY, default=s.default) for s in cls.declared()]
        cls.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        about = [cleandoc(cls.__doc__ or cls.__name__), "", "Parameters", "----------", "device: auto, cpu or cuda"]
        cls.__doc__ = "\n".join([*about, *map(str, cls.declared())])

    @classmethod
    def declared(cls) -> tuple[Setting, ...]:
        """Return the settings."""
        return ()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the device and the value of every setting."""
        return {"device": self.given["device"], **self.params}

    def set_params(self, **settings: Any) -> Self:
        """Change the device or settings, for the next ``fit``."""
        Estimator.__init__(self, **self.given | settings)
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.given)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("params", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.params[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("params", ()) and not isinstance(value, torch.nn.Module | torch.Tensor):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={self.params[name]!r}" for name in self.given if name != "device")
        return f"{type(self).__name__}({given})"
