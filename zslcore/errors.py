"""The two exceptions that every interface handles."""

from typing import Any


class ZslError(ValueError):
    """A problem that the user can fix. The message is one sentence that is shown without a traceback."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def first_true(mask: Any) -> int | None:
    """Return the position of an array's first true entry, for a message to name; None if there is none."""
    return int(mask.argmax()) if mask.any() else None
