"""The two exceptions that every interface handles."""


class ZslError(ValueError):
    """A problem that the user can fix. The message is one sentence that is shown without a traceback."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
