"""A command checks its outputs before it works, and loses nothing if writing fails all the same."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import zslcore
from zslcore.cli import main
from zslcore.datasets import template_files
from zslcore.methods import Method


@pytest.fixture
def zsl(capsys, tmp_path, monkeypatch):
    """Run a line beside two datasets, ``data`` and ``mat``, a saved run and other files that a command may read."""
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for name, text in template_files().items():
        Path("data", name).write_text(text)
    shutil.copy("data/classes.csv", "data/words.csv")
    shutil.copy("data/classes.csv", "vectors.csv")
    Path("data/samples.csv").rename("elsewhere.csv")
    Path("data/samples.csv").symlink_to("../elsewhere.csv")
    Path("alias.csv").symlink_to("vectors.csv")
    Path("hard.csv").hardlink_to("data/classes.csv")
    Path("filled.csv").write_text("sample,row,class,likeliest\na,2,,zebra\nb,3,zebra,zebra\n")
    Path("mat").mkdir()
    savemat("mat/features.mat", {"features": np.eye(6), "labels": [1, 1, 2, 2, 3, 3]})
    savemat("mat/att_splits.mat", {"att": np.eye(3), "trainval_loc": [1, 2, 3, 4], "test_unseen_loc": [5, 6]})
    zslcore.run("playground", "eszsl").save("m.zsl")
    Path("model.csv").symlink_to("m.zsl")
    np.save("x.npy", zslcore.load("playground").features[:3])
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict m.zsl x.npy --out m.zsl", "end it in .csv"),
        ("predict m.zsl x.npy --out model.csv", "one of the inputs"),
        ("predict m.zsl vectors.csv --out ./vectors.csv", "one of the inputs"),
        ("run data --predictions data/classes.csv", "one of the inputs"),
        ("run data --predictions hard.csv", "one of the inputs"),
        ("run data --predictions elsewhere.csv", "one of the inputs"),
        ("run data --class-vectors words.csv --predictions data/words.csv", "one of the inputs"),
        ("run data --class-vectors vectors.csv --predictions alias.csv", "one of the inputs"),
        ("run data --predictions data/words.csv", "data beside them"),
        ("run data --predictions filled.csv", "someone has filled in"),
        ("run mat --predictions mat/features.mat", "end it in .csv"),
        ("run mat --save mat/att_splits.mat", "not a saved run"),
        ("run mat --save run.pdf", "end it in .zsl"),
        ("run playground --save nowhere/../x.npy/run.zsl", "cannot be written"),
        ("run playground --predictions data", "is a folder"),
        ("sweep playground --vary beta=0,1 --out x.pdf", "end it in .csv"),
        ("sweep playground --vary beta=0,1 --out t.csv --predictions data/../t.csv", "both name"),
        ("sweep playground --vary beta=0,1 --figure x.csv", "end it in .pdf, .svg or .png"),
        ("sweep playground data --vary beta=0,1 --points elsewhere.csv", "one of the inputs"),
        ("experiment clusters data --out hard.csv", "one of the inputs"),
    ],
)
def test_a_harmful_output_is_refused_before_anything_is_fitted(zsl, monkeypatch, line, message):
    before = contents()
    monkeypatch.setattr(Method, "fit_task", lambda *_: pytest.fail("the work began"))
    status, out, error = zsl(line)
    assert (status, out) == (1, "") and message in error.splitlines()[-1]
    assert contents() == before


def test_labels_beside_the_data_are_not_taken_for_data_and_may_be_replaced_while_empty(zsl):
    Path("data/samples_to_label.csv").write_text("sample,row,class,likeliest\na,2,,zebra\n")
    shutil.copy("filled.csv", "data/classes_given.csv")
    assert (
        zsl("run data --method eszsl")[0]
        == zsl("run data --method eszsl --predictions data/samples_to_label.csv")[0]
        == 0
    )


def test_results_beside_the_data_can_be_written_again(zsl):
    line = "run data --method eszsl --predictions data/samples_out.csv --save data/samples.zsl"
    assert zsl(line)[0] == zsl(line)[0] == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_costs_neither_the_scores_nor_the_other_file(zsl):
    status, out, error = zsl("run playground --method eszsl --json --predictions /dev/full --save new.zsl")
    assert status == 1 and "No space left" in error
    assert json.loads(out)["unseen_accuracy"] == zslcore.open_run("new.zsl").unseen_accuracy
    assert Path("/dev/full").is_char_device()
