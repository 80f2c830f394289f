"""A form whose button starts long work. Changing any of its inputs calls that work off."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from zslcore.datasets import ChoiceNeeded
from zslcore.errors import ZslError
from zslcore.progress import Progress
from zslcore.ui import access, jobs, messages
from zslcore.ui.data import asking, uploads

T = TypeVar("T")

_DEFAULT = "Default"


@dataclass(frozen=True)
class Form:
    """``slot`` names the form's job, and ``prefix`` begins the keys of its inputs."""

    slot: str
    prefix: str

    def input(self, name: str) -> dict[str, Any]:
        """Return the ``key`` and ``on_change`` of one of the form's inputs."""
        return {"key": f"{self.prefix}-{name}", "on_change": self.call_off}

    def files(self, name: str, label: str, types: list[str] | None = None, many: Any = True, **more: Any) -> list[Any]:
        """Draw a place to drop files, and return those in it."""
        return uploads.uploader(label, types=types, many=many, **self.input(name), **more)

    def path(self, label: str) -> str:
        """Draw the box for a path on this machine, which a classroom does not have."""
        if access.classroom():
            return ""
        about = "It is read where it is."
        return st.text_input(label, placeholder="/path/to/folder", help=about, **self.input("path")).strip()

    def start(self, **arguments: Any) -> None:
        """Ask for the work, with these arguments."""
        st.session_state[f"{self.slot}-request"] = (uuid4(), arguments)

    def call_off(self) -> None:
        """Stop the work, and forget that it was asked for."""
        st.session_state.pop(f"{self.slot}-request", None)
        jobs.forget(self.slot)

    def result(self, work: Callable[..., T], label: str) -> T | None:
        """Return what ``work`` makes of the arguments and ``progress``, once. Until then draw how it is going."""
        attempt, arguments = st.session_state.get(f"{self.slot}-request", (None, {}))
        if attempt is None:
            return None
        found = jobs.result(self.slot, (self.slot, attempt), _caught(work, arguments), label)
        if isinstance(found, ChoiceNeeded):
            if answered := asking.ask(found, arguments, self.slot):
                self.start(**answered)
                st.rerun()
        elif isinstance(found, ZslError):
            messages.show(found)
        elif found is not None:
            self.call_off()
            return found
        return None


def _caught(work: Callable[..., T], arguments: Mapping[str, Any]) -> Callable[[Progress], T | ZslError]:
    """Return a job that gives back a question or an error, for the page to deal with, in place of raising it."""

    def job(progress: Progress) -> T | ZslError:
        try:
            return work(**arguments, progress=progress)
        except ZslError as error:
            return error

    return job


def encoder_box(form: Form, models: Sequence[str], default: str) -> str | None:
    """Draw the choice of an encoder, and return it; None stands for the ``default``, which is said in words."""
    about = f"By default {default}. Or a model on Hugging Face, which is downloaded once, or its folder."
    free = not access.classroom()
    model = st.selectbox("Encoder", (_DEFAULT, *models), accept_new_options=free, help=about, **form.input("encoder"))
    if model == _DEFAULT:
        return None
    access.check_model(model)
    return model
