"""Finding a fitted model's features in a data frame."""

from collections.abc import Sequence
from typing import Any

from zslcore.datasets.names import listed
from zslcore.errors import ZslError


def by_name(samples: Any, names: Sequence[str]) -> Any:
    """Return a data frame's columns of these names, in this order. Without a frame or names, return the samples."""
    if not (len(names) and hasattr(samples, "columns")):
        return samples
    frame = samples.rename(columns=str)
    if missing := [name for name in names if name not in frame]:
        raise ZslError(f"The samples lack the columns {listed(missing)}; they have {listed(frame.columns)}.")
    return frame[list(names)]
