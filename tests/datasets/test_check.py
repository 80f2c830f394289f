import argparse
import io
import subprocess
import sys

import numpy as np
import pytest

from zslcore.cli.data import register
from zslcore.datasets import available, check, load, read_samples, thumbnail
from zslcore.errors import ZslError


def zsl_data(*arguments):
    parser = argparse.ArgumentParser()
    register(parser.add_subparsers())
    args = parser.parse_args(["data", *map(str, arguments)])
    args.handler(args)


def test_the_report_counts_what_is_there(tables):
    report = check(load(tables()))
    assert report.classes.to_numpy().tolist() == [
        ["horse", "seen", 1, 1],
        ["Grüner Löwe", "seen", 1, 0],
        ["zebra", "unseen", 0, 1],
    ]
    assert report.summary["Samples"] == "2 training, 1 seen test, 1 unseen test, 1 unlabelled test"
    assert report.attributes.loc["zebra", "size"] == 1.25 and not report.problems


@pytest.mark.parametrize(
    ("classes", "samples", "level", "message"),
    [
        ("okapi,unseen,1,1.25\n", "okapi,test,9,9\n", "warning", "'zebra', 'okapi' have identical vectors"),
        ("okapi,unseen,0,0\n", "okapi,test,9,9\n", "warning", "vector of zeros"),
        ("Horse,unseen,3,3\n", "Horse,test,9,9\n", "warning", "both seen and unseen"),
        ("", "horse,test,0.5,-1\n", "warning", "test sample 6 has the same features as training sample 1"),
        ("okapi,seen,2,2\n", "okapi,test,9,9\n", "error", "no training samples: 'okapi'"),
        ("okapi,seen,2,2\n", "", "note", "without samples are left out: okapi"),
        ("okapi,unseen,2,2\n", "", "note", "not scored: 'okapi'"),
    ],
)
def test_a_planted_problem_is_the_only_one_found(tables, classes, samples, level, message):
    report = check(load(tables(tables.classes + classes, tables.samples + samples)))
    (problem,) = report.problems
    assert problem.level == level and message in problem.message and report.usable == (level != "error")


def test_the_command_checks_its_own_template_and_fails_on_an_unusable_dataset(tmp_path, tables, capsys):
    zsl_data("template", tmp_path / "new")
    zsl_data("check", tmp_path / "new", "--unseen", "wolf, Horse,otter")
    assert "5 seen, 3 unseen" in capsys.readouterr().out
    with pytest.raises(ZslError, match="no training samples"):
        zsl_data("check", tables(tables.classes + "okapi,seen,2,2\n", tables.samples + "okapi,test,9,9\n"))


def test_a_folders_datasets_are_listed_after_the_built_in_ones(tables, xlsa, tmp_path, home):
    folders = [str(tables()), str(xlsa())]
    (tmp_path / "other").mkdir()
    assert [entry.source for entry in available(tmp_path)] == ["alphabets", "messages", "playground", *folders]


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(ZslError, match="did you mean 'alphabets'"):
        load("alphabet")


def saved(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("file", "content", "names"),
    [
        ("new.csv", b"sample,class,a,b\n007,,0.5,2\nx,cat,3,4\n", ["007", "x"]),
        ("new.csv", b"0.5,2\n3,4\n", ["1", "2"]),
        ("new.csv", b",0,1\n0,0.5,2\n1,3,4\n", ["1", "2"]),
        ("new.csv", b"0,1\n0.5,2\n3,4\n", ["1", "2"]),
        ("new.csv", b"a.jpg,0.5,2\nb.jpg,3,4\n", ["a.jpg", "b.jpg"]),
        ("new.txt", b"0.5 2\n3 4\n", ["1", "2"]),
        ("new.npy", saved([[0.5, 2], [3, 4]]), ["1", "2"]),
    ],
)
def test_new_samples_are_read_with_or_without_a_header(tmp_path, file, content, names):
    (tmp_path / file).write_bytes(content)
    found, features = read_samples(tmp_path / file, dimensions=2, note=print)
    assert found == names and features.tolist() == [[0.5, 2], [3, 4]]
    with pytest.raises(ZslError, match="2 features a sample, but the run learned from 3"):
        read_samples(tmp_path / file, dimensions=3, note=print)


def test_new_samples_columns_are_put_in_the_order_that_was_learned(tables, tmp_path):
    (tmp_path / "new.csv").write_text("F2,f1\n20,10\n")
    assert read_samples(tmp_path / "new.csv", feature_names=load(tables()).feature_names)[1].tolist() == [[10, 20]]


def test_alphabets_holds_out_whole_faces_and_has_no_problems():
    data = load("alphabets")
    assert [data.roles.tolist().count(role) for role in ("seen", "unseen", "unrelated")] == [64, 16, 12]
    faces = np.array([name[:-2] for name in data.sample_names])
    held_out = set(faces[data.test & (data.sample_roles == "seen")])
    assert len(held_out) > 20 and not held_out & set(faces[data.train])
    assert len(set(np.bincount(data.labels)[:80])) == 1
    assert not check(data).problems


def test_alphabets_pictures_and_features_belong_to_their_labels():
    data = load("alphabets")
    ink = 255 - data.images[data.labels == data.classes.index("Γ Gamma")].mean(0)
    assert ink[:16].sum() > 1.3 * ink[16:].sum() and ink[:, :16].sum() > 1.5 * ink[:, 16:].sum()
    assert thumbnail(data, 0).size == (32, 32)
    centres = np.stack([data.features[data.train & (data.labels == label)].mean(0) for label in range(64)])
    rows = data.test & (data.sample_roles == "seen")
    nearest = (data.features[rows] @ centres.T - (centres**2).sum(1) / 2).argmax(1)
    assert (nearest == data.labels[rows]).mean() > 0.6


def test_opening_the_built_in_dataset_imports_no_heavy_library():
    code = "import sys; from zslcore.datasets import load; load('alphabets'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "h5py", "pooch", "pandas", "scipy"} & set(imported)
