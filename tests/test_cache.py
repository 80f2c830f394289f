import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import zslcore
from zslcore.cache import StageCache, cached, key_of, stage


def test_the_oldest_values_leave_when_the_budget_is_spent():
    cache = StageCache(megabytes=2.5)
    for key in "abc":
        cache.get(key, lambda: {"array": np.zeros(2**20, np.uint8)})
    assert len(cache.get("huge", lambda: np.zeros(2**22, np.uint8))) == 2**22
    assert [key in cache for key in ("a", "b", "c", "huge")] == [False, True, True, False]


def test_threads_that_want_the_same_value_compute_it_once():
    cache, calls = StageCache(1), []
    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: cache.get("key", lambda: calls.append(time.sleep(0.05)) or 7), range(8)))
    assert (values, len(calls)) == ([7] * 8, 1)


def test_networks_and_feature_spaces_count_at_their_size():
    sizes = []
    for hidden in (10, 10_010):
        cached.clear()
        zslcore.run("playground", "vcl", hidden=hidden, epochs=1, attribute_units="shared")
        sizes.append(cached._entries.currsize)
    assert sizes[1] - sizes[0] == 10_000 * (8 + 1 + 24) * 4
    space = zslcore.run("playground", "sae").model.space
    cache = StageCache(1)
    cache.get("space", lambda: space)
    assert cache._entries.currsize > 4096 + 24 * 24 * 4


def test_a_stage_is_keyed_by_every_argument_but_its_progress():
    calls = []

    @stage
    def scaled(x, by, progress):
        calls.append(by)
        return x * by

    for x, by in [(1.0, 2), (1.0, 2), (1.0, 3), (2.0, 3)]:
        assert scaled(torch.tensor([x]), by, object()).item() == x * by
    assert calls == [2, 3, 3]


def test_a_cached_array_is_read_only_and_a_changed_tensor_is_made_again():
    @stage
    def ones():
        return np.ones(2), torch.ones(2)

    array, tensor = ones()
    before = key_of(tensor)
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 5
    tensor[:1].zero_()
    assert key_of(tensor) != before
    assert ones()[1].tolist() == [1, 1]


def test_an_argument_that_cannot_be_seen_into_is_never_taken_for_another():
    opaque = object()
    assert key_of(opaque) != key_of(opaque)
    assert key_of(lambda: 1) != key_of(lambda: 1)
