import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import zslcore
from zslcore.cache import cached
from zslcore.methods import for_attributes

pytestmark = pytest.mark.gpu

VARIANTS = [(name, {}) for name in for_attributes()] + [
    ("wdvsc", {"projection": "kernel", "features": "l2"}),
    ("wdvsc", {"recipe": "paper", "epochs": 50}),
    ("wdvsc", {"generalized": True}),
    ("bmvsc", {"n_clusters": 5}),
    ("bmvsc", {"n_clusters": 11}),
    ("cdvsc", {"clustering": "kmeans++"}),
    ("cdvsc", {"clustering": "spectral"}),
    ("wdvsc", {"filter_unrelated": True, "filter_rule": "radius", "unrelated_fraction": 0.3}),
    ("refine", {"filter_unrelated": True, "unrelated_fraction": 0.3}),
    ("refine", {"generalized": True, "balance": 0.5, "dimensions": 16}),
    ("scct-ovo", {"learn_phantoms": True, "n_phantoms": 16, "distance": "manhattan"}),
    ("scct-struct", {"n_phantoms": 40, "distance": "chebyshev"}),
]


@pytest.mark.parametrize(("method", "settings"), VARIANTS)
def test_the_gpu_agrees_with_the_cpu_and_repeats(method, settings):
    cpu, gpu = (zslcore.run("playground", method, device=device, **settings) for device in ("cpu", "auto"))
    assert gpu.model.centres_.is_cuda and gpu.pool.is_cuda
    assert (gpu.predicted == cpu.predicted).mean() > 0.97
    assert gpu.history["unseen_accuracy"].tolist() == pytest.approx(cpu.history["unseen_accuracy"].tolist(), abs=3)
    cached.clear()
    assert torch.equal(zslcore.run("playground", method, **settings).model.centres_, gpu.model.centres_)


@pytest.mark.parametrize("method", ["cdvsc", "bmvsc", "wdvsc"])
def test_a_batched_sweep_agrees_with_the_cpus_single_fits(method):
    cpu, gpu = (
        zslcore.sweep("playground", method, {"beta": [0, 0.003, 0.1]}, repeats=2, folds=1, device=device).points
        for device in ("cpu", "cuda")
    )
    for score in ("unseen_accuracy", "validation_accuracy"):
        assert gpu[score].tolist() == pytest.approx(cpu[score].tolist(), abs=2)


@pytest.mark.parametrize("method", ["wdvsc", "refine", "scct-ovo"])
def test_a_run_saved_on_the_gpu_opens_on_the_cpu_and_both_are_diagnosed_and_drawn(tmp_path, method):
    run = zslcore.run("alphabets", method, device="cuda")
    opened = zslcore.open_run(run.save(tmp_path / "run.zsl"), device="cpu")
    assert (opened.predicted == run.predicted).mean() > 0.999
    assert str(zslcore.diagnose(run)).splitlines()[0] == str(zslcore.diagnose(opened)).splitlines()[0]


def test_a_sweep_that_does_not_fit_the_device_runs_in_smaller_batches():
    cached.clear()
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats().get("num_ooms", 0)
    limit = torch.cuda.memory_reserved() + 600e6
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.get_device_properties(0).total_memory)
    try:
        betas = [0.01 * (step + 1) for step in range(64)]
        table = zslcore.sweep("playground", "cdvsc", {"beta": betas}, hidden=16384, epochs=5, folds=0).table
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert table["unseen_accuracy"].notna().sum() == 64


def test_training_replays_its_epochs_without_waiting_for_the_device(task):
    waits = []
    for epochs in (20, 20, 200):
        cached.clear()
        torch.cuda.set_sync_debug_mode("warn")
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                zslcore.METHODS["cdvsc"](recipe="paper", epochs=epochs).fit(task)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        waits.append(len(caught))
    assert 0 < waits[1] == waits[2]


def test_threads_train_side_by_side_and_leave_no_memory_behind():
    def fit(seed):
        return zslcore.run("playground", "wdvsc", seed=seed).predicted.tolist()

    alone = [fit(seed) for seed in range(8)]
    reserved = []
    with ThreadPoolExecutor(4) as pool:
        for _ in range(6):
            cached.clear()
            assert list(pool.map(fit, range(8))) == alone
            reserved.append(torch.cuda.memory_reserved())
    assert reserved[-1] - reserved[1] < 200e6
