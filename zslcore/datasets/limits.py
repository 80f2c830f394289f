"""The sizes beyond which input is refused before it is read. ``docs/data.md`` states them."""

import math

from zslcore.errors import ZslError

NUMBERS = 2_500_000_000  # in one array: thirty times AwA2's features
CLASSES = 100_000
TABLE_BYTES = 2_000_000_000
TABLE_CELLS = 150_000_000
TABLE_COLUMNS = 100_000
ABOUT_BYTES = 1_000_000  # dataset.json
ARCHIVE_BYTES = 20_000_000_000  # unpacked
ARCHIVE_FILES = 500_000
ARCHIVE_RATIO = 200  # unpacked size over packed size, once the former passes ARCHIVE_SMALL_BYTES
ARCHIVE_SMALL_BYTES = 100_000_000
PHOTOGRAPHS = 500_000
PIXELS = 150_000_000  # in one photograph


def numbers_in(entries: int, entry_bytes: int) -> int:
    """Return what an array counts against ``NUMBERS``. A long entry, such as a text, counts once for every 8 bytes."""
    return entries * math.ceil(entry_bytes / 8)


def within(size: int, limit: int, name: str, unit: str, remedy: str = "use a part of it") -> None:
    """Refuse the input called ``name`` if its ``size`` is past the ``limit``."""
    if size > limit:
        raise ZslError(f"{name} holds {size:,} {unit}, and the limit is {limit:,}; {remedy}.")
