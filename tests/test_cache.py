import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from zslcore.cache import StageCache


def test_the_oldest_values_leave_when_the_budget_is_spent():
    cache = StageCache(megabytes=2.5)
    for key in "abc":
        cache(key, lambda: {"array": np.zeros(2**20, np.uint8)})
    assert len(cache("huge", lambda: np.zeros(2**22, np.uint8))) == 2**22
    assert [key in cache for key in ("a", "b", "c", "huge")] == [False, True, True, False]


def test_threads_that_want_the_same_value_compute_it_once():
    cache, calls = StageCache(1), []
    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: cache("key", lambda: calls.append(time.sleep(0.05)) or 7), range(8)))
    assert (values, len(calls)) == ([7] * 8, 1)
