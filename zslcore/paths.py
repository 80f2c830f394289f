"""Where the bundled files and the user's stored files are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

_PACKAGE = Path(__file__).parent

#: The folder that holds ``app.py``, ``pages/`` and ``data/``: inside the package in a wheel, above it in a clone.
BUNDLE = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent


def home() -> Path:
    """Return the folder of saved runs, downloads and caches, which ``ZSL_HOME`` moves."""
    return Path(os.environ.get("ZSL_HOME") or "~/.zslcore").expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces ``path`` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
