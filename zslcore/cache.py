"""One bounded, thread-safe memory cache for every stage of the work."""

import functools
import inspect
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar
from uuid import uuid4

import numpy as np
import xxhash
from cachetools import LRUCache

P = ParamSpec("P")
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


def key_of(value: Any) -> str:
    """Return a hash of everything in a stage's argument. What cannot be seen into gets a key that never recurs."""
    if value is None or isinstance(value, str | int | float | np.generic | np.ndarray):
        return fingerprint(value)
    if _is_tensor(value):
        # A stage's result is known by the call that made it, which spares hashing it or fetching it from a GPU.
        made_by = getattr(value, "_made_by", {})
        return made_by.get(_state(value)) or fingerprint(value.detach().cpu().numpy(), value.device)
    if isinstance(value, FunctionType):
        return vars(value).setdefault("_key", uuid4().hex)
    if isinstance(getattr(value, "key", None), str):
        return value.key
    if (parts := _parts(value)) is not None:
        return fingerprint(type(value).__name__, *map(key_of, parts))
    return uuid4().hex


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "is_inference")  # reading a dataset does not import PyTorch


def _state(tensor: Any) -> tuple[int, int]:
    """Return what differs for a copy of a tensor, and after any change in place."""
    return id(tensor), 0 if tensor.is_inference() else tensor._version


def _parts(value: Any) -> list[Any] | None:
    """Return what a dataclass, a mapping, a list or a tuple holds; None for anything else."""
    if is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, Mapping):
        return list(value.items())
    return list(value) if isinstance(value, list | tuple) else None


def _arrays(value: Any) -> list[Any]:
    """List the arrays and tensors anywhere in a value."""
    if isinstance(value, np.ndarray) or _is_tensor(value):
        return [value]
    return [array for part in _parts(value) or () for array in _arrays(part)]


class _Entry:
    """A result with its size. Its arrays become read-only; tensors cannot, so a change to one is noticed instead."""

    def __init__(self, key: str, value: Any) -> None:
        arrays = _arrays(value)
        self.value, self.size = value, _ENTRY_BYTES + sum(array.nbytes for array in arrays)
        self._tensors = [(array, _state(array)) for array in arrays if _is_tensor(array)]
        for place, array in enumerate(arrays):
            if not _is_tensor(array):
                array.flags.writeable = False
            elif not hasattr(array, "_made_by"):
                array._made_by = {_state(array): fingerprint(key, place)}

    @property
    def intact(self) -> bool:
        return all(_state(tensor) == state for tensor, state in self._tensors)


class StageCache:
    """Least-recently-used results within a budget of bytes. Threads that want the same key compute it once."""

    def __init__(self, megabytes: float) -> None:
        self._entries: LRUCache[str, _Entry] = LRUCache(megabytes * 2**20, lambda entry: entry.size)
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def get(self, key: str, compute: Callable[[], T]) -> T:
        """Return the value of ``key``, calling ``compute`` if it is not held."""
        with self._changed:
            self._changed.wait_for(lambda: key not in self._running)
            if key in self:
                return self._entries[key].value
            self._running.add(key)
        try:
            entry = _Entry(key, compute())
            with self._changed:
                if entry.size <= self._entries.maxsize:
                    self._entries[key] = entry
            return entry.value
        finally:
            with self._changed:
                self._running.discard(key)
                self._changed.notify_all()

    def __contains__(self, key: str) -> bool:
        with self._changed:
            return key in self._entries and self._entries[key].intact

    def clear(self) -> None:
        """Forget everything."""
        with self._changed:
            self._entries.clear()


cached = StageCache(float(os.environ.get("ZSL_CACHE_MB", 1500)))


class stage(Generic[P, T]):
    """Decorates a function whose result is cached under all its arguments, except one named ``progress``.

    The function must read nothing but its arguments. Those may be numbers, texts, arrays, tensors, plain functions,
    objects with a ``key``, and dataclasses, mappings, lists and tuples of these.
    """

    def __init__(self, work: Callable[P, T]) -> None:
        self._work, self._signature = work, inspect.signature(work)
        functools.update_wrapper(self, work)

    def _key(self, *args: Any, **kwargs: Any) -> str:
        given = self._signature.bind_partial(*args, **kwargs).arguments
        given.pop("progress", None)
        return key_of((self._work.__module__, self._work.__qualname__, given))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return cached.get(self._key(*args, **kwargs), lambda: self._work(*args, **kwargs))

    def holds(self, *args: Any) -> bool:
        """Say whether a call with these arguments would return at once."""
        return self._key(*args) in cached

    def keep(self, value: T, *args: Any) -> None:
        """Cache ``value``, which was computed in a batch, as the result of a call with these arguments."""
        cached.get(self._key(*args), lambda: value)
