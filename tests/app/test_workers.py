import threading
import time

import pytest

from zslcore.errors import Cancelled, ZslError
from zslcore.ui.workers import Workers


def here():
    return True


@pytest.fixture
def gate():
    """An event, and work that reports progress until it is set."""
    event = threading.Event()

    def work(progress):
        while not event.wait(0.005):
            progress("Waiting", 0.5)
        return "done"

    yield event, work
    event.set()


def test_identical_jobs_are_done_once(gate):
    workers, (event, work) = Workers(2), gate
    first, second = (workers.submit("key", work, name, here) for name in "ab")
    event.set()
    assert first is second and first.future.result(30) == "done"
    assert workers.submit("key", None, "c", here) is first


def test_jobs_beyond_the_workers_wait_in_order(gate):
    workers, (event, work) = Workers(1), gate
    jobs = [workers.submit(key, work, "a", here) for key in range(3)]
    assert [workers.ahead(job) for job in jobs] == [0, 1, 2]
    assert not jobs[1].future.running()
    event.set()
    assert [job.future.result(30) for job in jobs] == ["done"] * 3


def test_a_job_stops_only_when_its_last_watcher_has_left(gate):
    workers, (_, work), present = Workers(1), gate, {"a": True, "b": True}
    job, _ = (workers.submit("key", work, name, lambda name=name: present[name]) for name in present)
    present["a"] = False
    time.sleep(0.1)
    assert not job.future.done()
    present["b"] = False
    assert isinstance(job.future.exception(30), Cancelled)
    assert workers.find("key") is None


def test_a_failed_job_is_tried_again():
    def fail(progress):
        raise ZslError("No.")

    workers = Workers(1)
    assert str(workers.submit("key", fail, "a", here).future.exception(30)) == "No."
    assert workers.submit("key", lambda _: 1, "a", here).future.result(30) == 1


def test_old_results_are_dropped_unless_someone_holds_them():
    workers = Workers(1)
    held = workers.submit("held", lambda _: 1, "a", here)
    for key in range(200):
        workers.submit(key, lambda _: 1, "a", here).future.result(30)
    assert workers.find(0) is None and workers.find(199) and workers.find("held") is held
