"""The error that asks a question."""

from collections.abc import Iterable

from zslcore.errors import ZslError


class ChoiceNeeded(ZslError):
    """The files leave something open. Call ``load`` again with ``argument`` set from ``choices``.

    Attributes
    ----------
    argument
        ``features_file`` or ``splits``, which take one choice, or ``unseen``, which takes several or a count to draw.
    question
        What to ask the user.
    """

    def __init__(self, message: str, question: str = "", argument: str = "", choices: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.question, self.argument, self.choices = question, argument, tuple(choices)
