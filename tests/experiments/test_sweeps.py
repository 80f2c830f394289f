import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zslcore
from zslcore import Cancelled, Sweep, ZslError
from zslcore.cache import cached
from zslcore.solvers import linear

DATA = zslcore.load("playground:overlap=1")


def test_a_point_equals_the_single_run_and_the_table_gives_mean_and_spread():
    result = zslcore.sweep(DATA, "bmvsc", {"beta": [0, 0.1]}, repeats=2, class_splits=2, epochs=20)
    runs = [zslcore.run(DATA, "bmvsc", beta=0.1, epochs=20, seed=s, class_split=c) for s in (0, 1) for c in (0, 1)]
    scores, row = [run.unseen_accuracy for run in runs], result.table.iloc[1]
    assert (row["unseen_accuracy"], row["unseen_accuracy_std"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )
    assert row["runs"] == 4


def test_each_class_split_chooses_by_its_own_validation_alone():
    rows = [
        {"beta": beta, "class_split": split, "validation_accuracy": validation, "unseen_accuracy": test}
        for split, beta, validation, test in [
            (0, 1, 50, 10), (0, 2, 49, 99), (1, 1, 20, 99), (1, 2, 90, 20), (2, 1, 50, 30), (2, 2, 49, 99),
        ]
    ]  # fmt: skip
    result = Sweep(rows, ("beta",), 6, [])
    assert result.chosen["unseen_accuracy"].tolist() == [10, 20, 30]
    assert result.best == {"beta": 1}


def test_tuning_takes_the_point_that_a_sweep_chooses():
    vary = {"trust": [0.01, 0.3, 2]}
    run, result = zslcore.run(DATA, "refine", tune=vary), zslcore.sweep(DATA, "refine", vary)
    assert run.record.tuned == result.best
    assert run.record.validation_accuracy == result.table["validation_accuracy"].max()


def test_a_sweep_of_neighbours_trains_the_classifiers_once(monkeypatch):
    calls, minimise = [], linear.minimise
    monkeypatch.setattr(linear, "minimise", lambda *a, **k: calls.append(1) or minimise(*a, **k))
    cached.clear()
    table = zslcore.sweep(DATA, "scct-ovo", {"neighbor_fraction": [0.1, 0.5, 1]}, folds=0).table
    assert len(calls) == 1
    assert table["unseen_accuracy"].nunique() == 3


def test_a_setting_goes_only_to_the_methods_that_have_it():
    table = zslcore.sweep(DATA, vary={"method": ["sae", "cdvsc"], "beta": [0.1, 1]}, projection="kernel", folds=0).table
    assert table["method"].tolist() == ["sae", "cdvsc", "cdvsc"]


def test_an_interrupted_sweep_resumes():
    def stop(partial):
        if len(partial.rows) == 3:
            raise Cancelled

    vary = {"trust": [0.1, 0.2, 0.5, 1, 2]}
    with pytest.raises(Cancelled):
        zslcore.sweep(DATA, "refine", vary, on_point=stop)
    sizes = []
    resumed = zslcore.sweep(DATA, "refine", vary, on_point=lambda partial: sizes.append(len(partial.rows)))
    assert sizes == [4, 5]
    pd.testing.assert_frame_equal(resumed.table, zslcore.sweep(DATA, "refine", vary).table)


@pytest.mark.parametrize(
    ("vary", "settings", "message"),
    [
        ({"beta": []}, {}, "list of values"),
        ({"bta": [1]}, {}, "no setting 'bta'"),
        ({"beta": [1, 2]}, {"beta": 1}, "both set and varied"),
        ({"ridge": [1, 2]}, {}, "no effect"),
        ({"beta": range(1000), "epochs": range(1000)}, {}, "the limit is"),
    ],
)
def test_a_senseless_sweep_is_refused(vary, settings, message):
    with pytest.raises(ZslError, match=message):
        zslcore.sweep(DATA, "wdvsc", vary, **settings)


@pytest.mark.encoders
@pytest.mark.parametrize("has_file", [True, False])
def test_the_word_vectors_experiment_encodes_the_class_names(has_file):
    alphabets = zslcore.load("alphabets")
    result = zslcore.experiment(
        "word-vectors", alphabets if has_file else replace(alphabets), folds=0, projection="kernel"
    )
    scores = result.table.set_index("method")["unseen_accuracy"]
    by_name = zslcore.run(zslcore.datasets.with_text_vectors(alphabets), "vcl", projection="kernel")
    assert set(result.table["class_vectors"]) == {"names (all-MiniLM-L6-v2)"}
    assert scores["vcl"] == by_name.unseen_accuracy < zslcore.run(alphabets, "vcl", projection="kernel").unseen_accuracy


@pytest.mark.parametrize("name", sorted(zslcore.EXPERIMENTS.keys() - {"word-vectors"}))
def test_each_of_the_papers_experiments_runs(name):
    table = zslcore.experiment(name, DATA, folds=0).table
    assert len(table) >= 5
    assert table["unseen_accuracy"].between(20, 100).all()


def test_a_cluster_that_loses_a_worker_gives_the_local_table(monkeypatch):
    distributed = pytest.importorskip("distributed")
    arguments = (DATA, "refine", {"trust": [0.1, 0.2, 0.5, 1, 2, 4], "concentration": [10, 20, 40, 80]})
    sent, scatter = [], distributed.Client.scatter
    monkeypatch.setattr(distributed.Client, "scatter", lambda *a, **k: sent.append(a[1]) or scatter(*a, **k))
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads=1"]
        workers = [subprocess.Popen([*command, "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]) for _ in range(2)]
        try:
            with distributed.Client(cluster) as client:
                client.wait_for_workers(2, timeout=120)
            remote = zslcore.sweep(
                *arguments,
                scheduler=cluster.scheduler_address,
                on_point=lambda partial: len(partial.rows) == 4 and workers[0].kill(),
            )
            assert workers[0].wait(10) != 0 and workers[1].poll() is None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert sent == [DATA]
    pd.testing.assert_frame_equal(remote.table, zslcore.sweep(*arguments).table)
