"""Choosing a device, and the few tensor operations that every stage uses."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TypeVar

import torch
from torch import Tensor

from zslcore.errors import ZslError

T = TypeVar("T")
R = TypeVar("R")

CHUNK_ELEMENTS = 2**22  # large tables are processed in slices of about this many numbers


@cache
def cuda_trouble() -> str:
    """Say why a CUDA card that is present cannot be used; nothing if it can, or if there is none."""
    if not torch.cuda.device_count():
        return ""
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        reason = " ".join(str(error).split()).split(". ")[0][:200].rstrip(".")
        return f"CUDA cannot start ({reason})"
    return ""


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Return the named device; ``auto`` is CUDA if it works, else the CPU."""
    wanted = str(name).lower()
    if wanted == "cpu":
        return torch.device("cpu")
    cards = [] if cuda_trouble() else [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if wanted == "auto":
        return torch.device(cards[0] if cards else "cpu")
    if wanted not in cards and not (wanted == "cuda" and cards):
        problem = cuda_trouble() or f"There is no usable device {str(name)!r} on this machine"
        raise ZslError(f"{problem}; choose {', '.join(['auto', 'cpu', *cards])}.")
    return torch.device("cuda:0" if wanted == "cuda" else wanted)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run a block on one thread, so that it rounds alike however many there are.

    Factorisations and sums of a whole tensor do not, and training and k-means grow the last bit into whole points.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def total(x: Tensor) -> Tensor:
    """Sum a matrix by its rows, which unlike ``x.sum()`` rounds alike on any number of threads."""
    return x.sum(1).sum()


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
            continue
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
        # Only now is the failed work's memory free, but for cycles; and a recording cannot release any by itself.
        size = len(batch) // 2
        _recorder.cache_clear()
        gc.collect()
        torch.cuda.empty_cache()
    return results


def replayed(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """Return ``step``, which works in place on fixed tensors; on CUDA, as a graph that is launched all at once."""
    if device.type != "cuda":
        return step
    later: Callable[[], None] | None = None

    def call() -> None:
        nonlocal later
        with torch.cuda.device(device):
            if later is None:
                later = _recorder(device, threading.get_ident()).run_and_record(step)
            else:
                later()

    return call


class _Recorder:
    """Records one thread's CUDA graphs. They share a stream and a pool of memory, since new ones are never reused."""

    def __init__(self, device: torch.device, thread: int) -> None:
        self._stream = torch.cuda.Stream(device)
        self._last: torch.cuda.CUDAGraph | None = None

    def run_and_record(self, step: Callable[[], None]) -> Callable[[], None]:
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            step()  # this call's work, which also sets up the libraries; the recording below runs nothing
            graph.capture_begin(self._last.pool() if self._last else None, capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        self._last = graph
        return graph.replay


_recorder = lru_cache(maxsize=16)(_Recorder)
