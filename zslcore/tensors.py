"""Choosing a device, and the few tensor operations that every stage uses."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from zslcore.errors import ZslError

T = TypeVar("T")
R = TypeVar("R")

CHUNK_ELEMENTS = 2**22  # large tables are processed in slices of about this many numbers


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Return the named device; ``auto`` is CUDA if there is one, else the CPU."""
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    wanted = str(name).lower()
    wanted = {"auto": present[:2][-1], "cuda": "cuda:0"}.get(wanted, wanted)
    if wanted not in present:
        raise ZslError(f"There is no usable device {str(name)!r} on this machine; choose auto or {', '.join(present)}.")
    return torch.device(wanted)


def unit(x: Tensor) -> Tensor:
    """Scale the last dimension to length 1."""
    return torch.nn.functional.normalize(x, dim=-1)


def slices(rows: int, width: int) -> list[slice]:
    """Cut ``rows`` rows of ``width`` numbers into at least one slice of bounded size."""
    step = max(CHUNK_ELEMENTS // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


def group_sums(x: Tensor, groups: Tensor, count: int) -> Tensor:
    """(count, d) The sum of the rows of ``x`` (n, d) in each group, the same on every run."""
    sums = x.new_zeros(count, x.shape[1])
    # CUDA's index_add_ adds in no fixed order; its index_put_ sorts first, but is slow on the CPU.
    return sums.index_put_((groups,), x, accumulate=True) if x.is_cuda else sums.index_add_(0, groups, x)


def group_means(x: Tensor, groups: Tensor, count: int) -> Tensor:
    """(count, d) The mean of each group's rows; zero for an empty group."""
    return group_sums(x, groups, count) / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(..., n, m) Squared Euclidean distances between the rows of ``a`` and ``b``."""
    return (a.square().sum(-1)[..., None] + b.square().sum(-1)[..., None, :] - 2 * a @ b.mT).clamp(min=0)


def in_batches(work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], size: int = 64) -> list[R]:
    """Apply ``work`` to batches of the items, halving the batches whenever the device runs out of memory."""
    results: list[R] = []
    while len(results) < len(items):
        batch = items[len(results) : len(results) + size]
        try:
            results += work(batch)
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
            size = len(batch) // 2
    return results
