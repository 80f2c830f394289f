"""One bounded, thread-safe memory cache for every stage of the work."""

import functools
import os
import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import xxhash
from cachetools import LRUCache

T = TypeVar("T")

_ENTRY_BYTES = 4096  # so that many tiny entries are bounded too


if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's one lock for all instances, under which a visitor's long run holds up the others'."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


def fingerprint(*parts: Any) -> str:
    """Hash arrays by their contents and anything else by its ``repr``."""
    digest = xxhash.xxh3_64()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()


def _size(value: Any) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return _size(vars(value)) if hasattr(value, "__dict__") and not callable(value) else 0


class StageCache:
    """Least-recently-used results within a budget of bytes. Threads that want the same key compute it once."""

    def __init__(self, megabytes: float) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(megabytes * 2**20, lambda v: _size(v) + _ENTRY_BYTES)
        self._running: set[Hashable] = set()
        self._changed = threading.Condition()

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value of ``key``, calling ``compute`` if it is not held. Callers must not change the value."""
        with self._changed:
            self._changed.wait_for(lambda: key not in self._running)
            if key in self._values:
                return self._values[key]
            self._running.add(key)
        try:
            return self.put(key, compute())
        finally:
            with self._changed:
                self._running.discard(key)
                self._changed.notify_all()

    def __contains__(self, key: Hashable) -> bool:
        with self._changed:
            return key in self._values

    def put(self, key: Hashable, value: T) -> T:
        """Keep ``value``, unless it alone exceeds the budget, and return it."""
        with self._changed:
            if self._values.getsizeof(value) <= self._values.maxsize:
                self._values[key] = value
        return value

    def clear(self) -> None:
        """Forget everything."""
        with self._changed:
            self._values.clear()


cached = StageCache(float(os.environ.get("ZSL_CACHE_MB", 1500)))
