"""Running a sweep's points on the workers of a Dask scheduler."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from zslcore.datasets import Dataset
from zslcore.errors import ZslError
from zslcore.experiments.sweeps.points import Batch, Outcome, evaluate

_CONNECT_SECONDS, _WORKER_SECONDS, _POLL_SECONDS = 10, 60, 0.05


class ClusterLost(ZslError):
    """The workers or the scheduler went away while points were left."""


def on_cluster(
    address: str, datasets: Sequence[Dataset], batched: Callable[[int], list[Batch]], tick: Callable[[], object]
) -> Iterator[tuple[int, Outcome]]:
    """Yield outcomes as they arrive. ``batched`` gives the batches for a number of workers; ``tick`` may cancel."""
    try:
        import cloudpickle
        from distributed import Client
    except ImportError:
        raise ZslError("A scheduler needs Dask; install zslcore with its 'cluster' extra.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ZslError(f"No Dask scheduler answers at {address}; start one with 'dask scheduler'.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ZslError(f"The scheduler at {address} has no workers; start some with 'dask worker'.") from None
        shared = [client.scatter(dataset, broadcast=True, hash=False) for dataset in datasets]
        futures = []
        for batch in batched(len(client.nthreads())):
            kind = next(iter(batch.specs.values())).kind
            if kind.origin:  # the workers lack its file
                cloudpickle.register_pickle_by_value(sys.modules[kind.__module__])
            futures.append(client.submit(_evaluate_sent, shared[batch.part], cloudpickle.dumps(batch), pure=False))
        yield from _gathered(futures, tick)


def _evaluate_sent(dataset: Dataset, batch: bytes) -> list[tuple[int, Outcome]]:
    import cloudpickle

    return list(evaluate(dataset, cloudpickle.loads(batch)))


def _gathered(futures: list[Any], tick: Callable[[], object]) -> Iterator[tuple[int, Outcome]]:
    """The data lives on the workers, so Dask gives up the remaining points when the last of them goes."""
    from distributed import KilledWorker

    lost = "Every Dask worker was lost, or the scheduler was; start them again and repeat the command."
    while futures:
        tick()
        if not (done := [future for future in futures if future.done()]):
            time.sleep(_POLL_SECONDS)
        for future in done:
            futures.remove(future)
            try:
                yield from future.result(timeout=_CONNECT_SECONDS)
            except (CancelledError, KilledWorker, TimeoutError):
                raise ClusterLost(lost) from None
