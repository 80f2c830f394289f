import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import zslcore
from zslcore.cli import main


@pytest.fixture
def zsl(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_json_is_one_object_that_says_what_produced_it(zsl):
    status, out, _ = zsl(
        "run playground --method BMVSc --set n-clusters=4 --features l2 --json --save --predictions p.csv"
    )
    result = json.loads(out)
    assert status == 0
    assert result["unseen_accuracy"] == zslcore.run("playground", "bmvsc", n_clusters=4, features="l2").unseen_accuracy
    assert result["seen_accuracy"] is None and result["harmonic_mean"] is None and result["fit_seconds"] > 0
    assert [result[key] for key in ("features", "recipe", "projection", "split")] == ["l2", "fast", "network", "given"]
    table = pd.read_csv("p.csv")
    assert 100 * (table["predicted"] == table["class"]).mean() == pytest.approx(result["unseen_accuracy"])


def test_a_runs_command_repeats_it(zsl):
    run = zslcore.run(zslcore.load("playground:shift=1", unseen="random:5:1"), "refine", generalized=True, trust=1)
    assert (
        json.loads(zsl(run.record.command().removeprefix("zsl") + " --json")[1])["harmonic_mean"] == run.harmonic_mean
    )


def test_a_sweep_writes_its_table_and_saves_the_chosen_run(zsl):
    _, out, _ = zsl("sweep playground --method refine --vary trust=0.01,2 --repeats 2 --out t.csv --save best.zsl")
    table = pd.read_csv("t.csv")
    chosen = table["trust"][table["validation_accuracy"].idxmax()]
    assert f"chosen by validation on seen classes: trust={chosen}" in out
    assert zslcore.open_run("best.zsl").settings["trust"] == chosen


def test_a_sweep_writes_its_tables_runs_and_figure_and_its_command_repeats_it(zsl, tmp_path):
    datasets = "playground playground:overlap=2 --unseen random:5:1"
    options = "--vary method=sae,eszsl --class-splits 3 --fewer-splits eszsl=2 --features l2 --folds 0 --against eszsl"
    status, out, _ = zsl(f"sweep {datasets} {options} --out t.tex --out t.xlsx --points runs.csv --figure f.pdf")
    assert status == 0 and len(pd.read_csv("runs.csv")) == 10 and len(pd.read_excel("t.xlsx")) == 4
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    command = (tmp_path / "t.tex").read_text().splitlines()[0].removeprefix("% zsl ")
    assert zsl(f"{command} --no-resume")[1] == out


def test_a_sweep_with_a_failed_value_still_prints_and_writes_the_others(zsl):
    status, out, error = zsl("sweep playground --set projection=kernel --vary n_clusters=8,9999 --folds 0 --out t.csv")
    assert status == 1 and "only 480 samples" in error and "unseen accuracy" in out
    assert pd.read_csv("t.csv")["n_clusters"].tolist() == [8]


def test_an_experiment_shows_the_papers_figures_with_their_features(zsl):
    _, out, _ = zsl("experiment clusters playground --set projection=kernel --published --out k.csv")
    assert sorted(set(pd.read_csv("k.csv")["n_clusters"])) == [0, 2, 3, 4, 5, 6, 7, 8]
    assert "not rerun" in out and "ResNet-101, proposed split" in out


def test_predict_names_seen_classes_unless_told_otherwise(zsl):
    zsl("run playground --method refine --save run.zsl")
    np.save("new.npy", zslcore.load("playground").features[:9])
    zsl("predict run.zsl new.npy --out all.csv")
    zsl("predict run.zsl new.npy --only-unseen --top 1 --out unseen.csv")
    assert pd.read_csv("all.csv")["predicted"].mode()[0] == "seen 1"
    assert pd.read_csv("unseen.csv")["predicted"].str.startswith("unseen").all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run nowhere", "no dataset or folder 'nowhere'"),
        ("run playground --class-vectors gone.csv", "gone.csv does not exist"),
        ("run nan", "NaN"),
        ("run shape", "labels"),
        ("run playground --method wdvsc --set n_clusters=9999", "only 480 samples"),
        ("run playground --method wdvsc --set n_clusters=-1", "whole number of 0 or more"),
        ("run playground --method wdvsc --set beta=nan", "beta must be"),
        ("run playground --method wdvsc --set beta", "NAME=VALUE"),
        ("run playground --set device=cpu", "no setting 'device'"),
        ("run playground --method sync --set beta=1", "sync has no setting 'beta'"),
        ("run playground --device cuda:99", "no usable device"),
        ("run playground --method best", "the methods are vcl"),
        ("run playground --tune --vary generalized=true,false", "cannot be tuned"),
        ("sweep playground --vary beta=1 --scheduler nonsense://here", "No Dask scheduler"),
        ("experiment table playground", "the experiments are"),
        ("predict nan/features.mat x.csv", "not a saved run"),
    ],
)
def test_a_mistake_is_one_sentence_and_a_failure(zsl, tmp_path, line, message):
    for name, features in (("nan", np.full((3, 6), np.nan)), ("shape", np.ones((3, 5)))):
        (tmp_path / name).mkdir()
        savemat(f"{name}/features.mat", {"features": features, "labels": [1, 1, 2, 2, 3, 3]})
        savemat(f"{name}/att_splits.mat", {"att": np.eye(3), "trainval_loc": [1, 2, 3, 4], "test_unseen_loc": [5, 6]})
    status, out, error = zsl(line)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert message in error


def test_names_survive_a_pipe_whose_default_encoding_lacks_them(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "Ж Zhe" in subprocess.check_output([sys.executable, "-m", "zslcore", "data", "check", "alphabets"]).decode()


def test_help_imports_nothing_heavy():
    code = "import sys, zslcore.cli as c; c.parser().format_help(); print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
