import numpy as np
import pytest

from zslcore.datasets.readers import store

ARRAYS = {"names": np.array(["a", "ß"]), "features": np.arange(1, 61, dtype="f4").reshape(6, 10).T, "n": np.array(7)}


def equal(found):
    return found.keys() == ARRAYS.keys() and all(np.array_equal(found[name], ARRAYS[name]) for name in ARRAYS)


@pytest.mark.filterwarnings("ignore")  # NumPy's, about headers that the damage made look old
@pytest.mark.parametrize("large", [0, store.LARGE_BYTES], ids=["mapped", "read"])
def test_whatever_the_damage_an_entry_is_right_or_missing(home, monkeypatch, large):
    monkeypatch.setattr(store, "LARGE_BYTES", large)
    store.write("maps", "key", ARRAYS)
    assert equal(store.read("maps", "key"))
    (path,) = home.rglob("*.arrays")
    whole = path.read_bytes()
    for place in range(0, len(whole), 11):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        zeroed = whole[:place] + bytes(16) + whole[place + 16 :]
        for damaged in (flipped, zeroed, whole[:place]):
            path.write_bytes(damaged)
            found = store.read("maps", "key")
            assert found is None or equal(found)


def test_an_entry_under_another_name_is_not_believed(home):
    store.write("maps", "one", ARRAYS)
    (path,) = home.rglob("*.arrays")
    path.rename(path.with_stem("two"))
    assert store.read("maps", "two") is None


def test_a_cache_that_cannot_be_written_only_costs_time(home):
    home.write_text("a file where the folder should be")
    store.write("maps", "key", ARRAYS)
    assert store.read("maps", "key") is None
