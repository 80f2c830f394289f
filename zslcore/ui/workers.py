"""The threads that do all visitors' long work: as many at once as there are cores, and identical work once."""

import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import TTLCache

from zslcore.errors import Cancelled

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_KEPT_RESULTS, _KEPT_SECONDS = 48, 900


class Job(Generic[T]):
    """Work in progress. The work gets its job as the progress callback, which raises once nobody is watching.

    Attributes
    ----------
    partial
        Whatever the work wants pages to show before it ends.
    watchers
        For each one who wants the result, a function that says whether they still do.
    """

    future: "Future[T]"

    def __init__(self) -> None:
        self.stage, self.share = "", 0.0
        self.partial: Any = None
        self.watchers: dict[Hashable, Callable[[], bool]] = {}
        self.stopped = False

    def __call__(self, stage: str, done: float) -> None:
        self.stage, self.share = stage, min(max(done, 0.0), 1.0)
        self.stopped = self.stopped or not any(present() for present in list(self.watchers.values()))
        if self.stopped:
            raise Cancelled

    @property
    def failed(self) -> bool:
        """Whether the job has no result and will have none."""
        return self.stopped or (self.future.done() and self.future.exception() is not None)


class Workers:
    """A queue of jobs. A result is kept while someone holds its job, and the latest few for a while longer."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "zsl-job")
        self._jobs: WeakValueDictionary[Hashable, Job[Any]] = WeakValueDictionary()
        self._recent: TTLCache[Hashable, Job[Any]] = TTLCache(_KEPT_RESULTS, _KEPT_SECONDS)
        self._open: list[Job[Any]] = []
        self._lock = threading.Lock()
        self._torch_threads = 0

    def find(self, key: Hashable) -> Job[Any] | None:
        """Return the job that has, or is getting, the result of ``key``."""
        job = self._jobs.get(key)
        return None if job is None or job.failed else job

    def submit(
        self, key: Hashable, work: Callable[[Job[T]], T], watcher: Hashable, present: Callable[[], bool]
    ) -> Job[T]:
        """Watch the job of ``key``, which is queued unless it exists. ``work`` may depend only on what ``key`` says."""
        with self._lock:
            found = self.find(key)
            job: Job[T] = found or Job()
            job.watchers[watcher] = present
            if not found:
                self._open.append(job)
                job.future = self._threads.submit(self._do, job, work)
            self._jobs[key] = self._recent[key] = job
        return job

    def ahead(self, job: Job[Any]) -> int:
        """Count the unfinished jobs that came before this one."""
        with self._lock:
            return self._open.index(job) if job in self._open else 0

    def close(self) -> None:
        """Stop every job at its next report, and give them a moment to clean up."""
        with self._lock:
            jobs = list(self._open)
        for job in jobs:
            job.stopped = True
        wait([job.future for job in jobs], timeout=2)

    def _do(self, job: Job[T], work: Callable[[Job[T]], T]) -> T:
        import torch

        try:
            job("", 0.0)
            # Every job has all the threads that the command has, so that any method rounds as it does there.
            self._torch_threads = self._torch_threads or torch.get_num_threads()
            torch.set_num_threads(self._torch_threads)
            return work(job)
        finally:
            with self._lock:
                self._open.remove(job)


workers = Workers(min(max(CORES, 2), 8))
