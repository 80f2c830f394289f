"""How long work reports its progress, and is stopped."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Called with the stage's name and the share of it that is done. It stops the work by raising ``Cancelled``.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """Ignore progress."""


def within(progress: Progress, stage: str, part: int, parts: int, moving: bool = True) -> Progress:
    """Return the callback for one of several equal parts of a stage; unless ``moving``, it stays at its start."""
    return lambda _, done: progress(stage, (part + done if moving else part) / parts)


@contextmanager
def reporting(progress: Progress | None) -> Iterator[Progress]:
    """Yield ``progress``; for None, a bar that appears in a terminal or notebook once the work has taken a second."""
    if progress is not None:
        yield progress
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, delay=1, leave=False, miniters=0, disable=_hidden(), bar_format=layout) as bar:

        def show(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(done - bar.n)

        yield show


def _hidden() -> bool:
    return not (sys.stderr.isatty() or "ipykernel" in sys.modules)
