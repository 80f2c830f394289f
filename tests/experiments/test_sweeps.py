import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zslcore
from zslcore import Cancelled, Sweep, ZslError
from zslcore.cache import cached
from zslcore.experiments import Unfinished, kept_sweeps
from zslcore.solvers import linear

DATA = zslcore.load("playground:overlap=1")


@pytest.fixture(autouse=True)
def _no_kept_sweeps(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))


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
    result = Sweep([row | {"method": "m", "dataset": "d"} for row in rows], ("beta",), 6, [])
    assert result.chosen["unseen_accuracy"].tolist() == [10, 20, 30]
    assert result.best == {"beta": 1}
    assert result.table["unseen_accuracy"][0] == pytest.approx(46.33, abs=0.01)  # the verdict's figure is its row's
    assert result.verdict.endswith(
        "beta=1 (test unseen accuracy 46.3) in 2 of 3 class splits, "
        "while each split's own choice scores 20.0 on average"
    )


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
    pd.testing.assert_frame_equal(resumed.table, zslcore.sweep(DATA, "refine", vary, resume=False).table)


def counted(vary, **options):
    """Return a sweep, and how many of its points had to be run."""
    calls = []
    return zslcore.sweep(DATA, "sae", vary, folds=0, on_point=calls.append, **options), len(calls)


def test_a_finished_sweep_is_kept_and_opens_as_it_was():
    vary = {"encoder_weight": [0.1, 1]}
    first, _ = counted(vary, class_splits=2)
    assert counted({"encoder_weight": ["0.1", "1"]}, class_splits=2, against="encoder_weight=1")[1] == 0
    counted(vary, class_splits=2)
    (kept,) = kept_sweeps()
    assert str(kept.sweep) == str(first) and kept.sweep.specs == first.specs
    assert kept.sweep.plan.name == kept.path.stem


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (lambda text: re.sub(rb'"unseen_accuracy": \d', b'"unseen_accuracy": 1', text, count=1), 1),
        (lambda text: text[:-20], 1),
        (lambda text: text + b'[1, 2, 3]\n{"a": [}]\n7\n', 0),
        (lambda text: b"\xff\x00" + text[2:], 0),
        (lambda text: bytes(len(text)), 3),
    ],
    ids=["another figure", "cut short", "strange lines", "no plan", "zeros"],
)
def test_a_damaged_journal_costs_only_the_damaged_points_and_gives_one_sentence(damage, lost):
    vary = {"encoder_weight": [0.1, 1, 10]}
    whole, _ = counted(vary)
    path = kept_sweeps()[0].path
    path.write_bytes(damage(path.read_bytes()))
    (kept,) = kept_sweeps()
    assert "damaged" in (kept.problem or kept.sweep.remarks[0])
    mended, runs = counted(vary)
    assert runs == lost and mended.table.equals(whole.table)
    assert mended.remarks == (f"Part of {path} was damaged, so those points were run again.",)
    assert not counted(vary)[0].remarks


def test_a_sweep_runs_even_if_it_cannot_be_kept(tmp_path):
    (tmp_path / "home").write_text("a file where the folder should be")
    result, runs = counted({"encoder_weight": [0.1, 1]})
    assert runs == 2 and "is not kept on disk" in str(result)


def test_a_value_that_fails_costs_no_other_point():
    with pytest.raises(Unfinished, match=r"n_clusters=9999 on .* failed: .*only 480 samples") as stopped:
        zslcore.sweep(DATA, "bmvsc", {"n_clusters": [4, 9999, 8]}, projection="kernel", folds=0)
    assert stopped.value.sweep.table["n_clusters"].tolist() == [4, 8]
    assert "n\\_clusters=9999" in stopped.value.sweep.to_latex()


def test_where_validation_is_impossible_a_sweep_says_so_and_chooses_nothing():
    few = DATA.with_unseen(range(3, 40), "three seen")
    result = zslcore.sweep(few, "sae", {"encoder_weight": [0.1, 1]})
    assert result.best is None and "validation_accuracy" not in result.table
    assert "Nothing was chosen" in str(result) and "there are 3" in " ".join(str(result).split())


def test_a_dataset_of_names_alone_has_no_validation_no_splits_and_only_the_methods_that_fit():
    result = zslcore.sweep("messages", "cosine")
    assert result.best is None and "Nothing was chosen on messages" in str(result)
    with pytest.raises(ZslError, match="no other class splits"):
        zslcore.sweep("messages", "cosine", class_splits=2)
    offered = zslcore.EXPERIMENTS["methods"].vary(zslcore.load("messages"))["method"]
    assert "cosine" in offered and "eszsl" not in offered


def test_validation_does_not_choose_the_easier_test():
    result = zslcore.sweep(DATA, "sae", {"generalized": [False, True]})
    assert result.best is None and "generalized changes the test itself" in str(result)
    assert result.table["validation_measure"].tolist() == ["unseen accuracy", "H"]


def test_each_method_is_tuned_as_a_single_run_is():
    result = zslcore.sweep(DATA, vary={"method": ["sae", "eszsl"]}, tune=True, folds=0)
    runs = [zslcore.run(DATA, method, tune=True) for method in ("sae", "eszsl")]
    assert result.table["unseen_accuracy"].tolist() == [run.unseen_accuracy for run in runs]
    assert [spec.settings for spec in result.specs] == [run.settings for run in runs]
    assert "encoder_weight (sae)" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("vary", "settings", "message"),
    [
        ({"beta": []}, {}, "list of values"),
        ({"bta": [1]}, {}, "no setting 'bta'"),
        ({"beta": [1, 2]}, {"beta": 1}, "both set and varied"),
        ({"ridge": [1, 2]}, {}, "no effect"),
        ({"beta": [1, 2]}, {"against": "beta=1"}, "needs 2 class splits"),
        ({"beta": [1, 2]}, {"against": "beta=3", "class_splits": 2}, "No row of the sweep is beta=3"),
        ({"beta": [1]}, {"fewer_splits": {"sae": 1}, "class_splits": 2}, "not among the sweep's methods"),
        ({"beta": [1]}, {"fewer_splits": {"wdvsc": 3}, "class_splits": 2}, "from 1 to all 2"),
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


def test_a_cluster_survives_the_loss_of_a_worker_and_reports_the_loss_of_all(monkeypatch):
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
            assert sent == [DATA]
            doomed = {"repeats": 9, "scheduler": cluster.scheduler_address}
            with pytest.raises(Unfinished, match="Every Dask worker was lost") as lost:
                zslcore.sweep(*arguments, **doomed, on_point=lambda _: workers[1].kill())
            assert 0 < len(lost.value.sweep.rows) == len(kept_sweeps()[0].sweep.rows) < 216
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    pd.testing.assert_frame_equal(remote.table, zslcore.sweep(*arguments, resume=False).table)


def test_a_sweep_from_names_states_the_feature_space_that_its_runs_used():
    result = zslcore.sweep("messages", vary={"method": ["cosine", "vcl"]}, folds=0, resume=False)
    assert result.points["features"].tolist() == ["l2", "l2"] and result.points["projection"].isna().all()
    assert "features: l2" in str(result) and zslcore.run("messages", "cosine").summary()["features"] == "l2"
