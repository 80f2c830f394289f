import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import zslcore
from zslcore import Cancelled, ZslError
from zslcore.experiments.predicting import NONE_OF_THESE
from zslcore.methods import for_attributes
from zslcore.tensors import cuda_trouble

DATA = zslcore.load("playground")
FIXTURES = Path(__file__).parent / "saved"


def unlabelled(dataset):
    return replace(dataset, labels=np.where(dataset.test, -1, dataset.labels))


@pytest.mark.parametrize("method", ["vcl", "wdvsc", "refine", "scct-ovo", "eszsl"])
def test_calibration_raises_the_harmonic_mean(method):
    weak = {"wdvsc": {"beta": 0.001}, "refine": {"trust": 0.1}}  # or the pool leaves no bias to undo
    run = zslcore.run("alphabets", method, generalized=True, **weak.get(method, {}))
    assert run.curve.harmonic_at(0) == pytest.approx(run.harmonic_mean, abs=0.2)
    assert run.harmonic_mean > 0.93 * run.curve.harmonic_at(run.curve.bias).max()
    assert run.harmonic_mean > run.curve.harmonic_at(-run.model.bias_) + 1


@pytest.mark.parametrize("generalized", [False, True])
def test_calibration_on_a_part_of_a_large_set_finds_about_the_same_bias(generalized, monkeypatch):
    whole = zslcore.run("alphabets", "eszsl", generalized=generalized).calibrated().bias_
    monkeypatch.setattr("zslcore.evaluation.calibration.MOST_SCORES", 40_000)
    part = zslcore.run("alphabets", "eszsl", generalized=generalized).calibrated().bias_
    assert part == pytest.approx(whole, rel=0.25)


def test_seen_test_samples_are_held_out_where_the_split_has_none():
    seen = DATA.sample_roles == "seen"
    run = zslcore.run(replace(DATA, train=seen, test=~seen), "refine", generalized=True)
    assert (run.roles == "seen").sum() == 32 * 12 == seen.sum() - len(run.task.train)
    assert "384 training samples were held out" in str(run)


def test_an_unlabelled_pool_is_classified_among_all_classes_or_none():
    run = zslcore.run(unlabelled(DATA), "refine")
    predicted = run.predictions()["predicted"].to_numpy()
    roles, truth = DATA.sample_roles[DATA.test], np.array(DATA.classes)[DATA.labels[DATA.test]]
    assert run.unseen_accuracy is None
    assert (predicted == truth)[roles == "seen"].mean() > 0.8
    assert (predicted == NONE_OF_THESE)[roles == "unrelated"].mean() > 0.5


def test_the_user_can_say_that_the_pool_holds_only_unseen_classes():
    assert (zslcore.run(unlabelled(DATA), "refine", generalized=False).predicted >= 32).all()


@pytest.mark.parametrize("method", for_attributes())
def test_a_dataset_without_test_samples_gives_a_model_that_predicts(method):
    run = zslcore.run(replace(DATA, test=np.zeros_like(DATA.test)), method)
    assert run.predictions().empty
    unseen = DATA.sample_roles == "unseen"
    predicted = run.predict(DATA.features[unseen], only_unseen=True)["predicted"]
    assert (predicted == np.array(DATA.classes)[DATA.labels[unseen]]).mean() > 0.5


@pytest.mark.parametrize("generalized", [False, True])
@pytest.mark.parametrize("method", for_attributes())
def test_the_smallest_dataset_runs(method, generalized):
    features = [[1, 0.1], [0.1, 1], [1, 1], [1, 0.9]]
    tiny = zslcore.from_arrays(features, list("abcc"), [[1, 0], [0, 1], [1, 1]], classes=list("abc"), unseen=["c"])
    run = zslcore.run(tiny, method, generalized=generalized)
    assert run.model.centres_.isfinite().all()
    assert generalized or run.unseen_accuracy == 100


def test_a_callback_stops_a_run_and_leaves_the_cache_usable():
    def stop(stage, done):
        if stage == "Aligning":
            raise Cancelled

    with pytest.raises(Cancelled):
        zslcore.run(DATA, "wdvsc", beta=0.123, progress=stop)
    assert zslcore.run(DATA, "wdvsc", beta=0.123).unseen_accuracy > 90


def test_the_python_lines_repeat_a_run():
    run = zslcore.run("playground:shift=1", "bmvsc", recipe="paper", projection="kernel", class_split=2, n_clusters=5)
    names = {}
    exec(run.record.python(), names)
    assert names["run"].key == run.key


@pytest.mark.parametrize("method", for_attributes())
def test_a_saved_run_opens_whole(tmp_path, method):
    run = zslcore.run(DATA, method)
    opened = zslcore.open_run(run.save(tmp_path / "run.zsl"))
    assert opened.summary() == run.summary()
    assert opened.predictions().equals(run.predictions())
    assert opened.history.equals(run.history)
    assert opened.predict(DATA.features[::50]).equals(run.predict(DATA.features[::50]))


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.zsl")), ids=lambda path: path.name)
def test_runs_of_earlier_releases_open_and_predict_as_they_did(path):
    expected, run = json.loads(path.with_suffix(".json").read_text()), zslcore.open_run(path)
    assert run.accuracies == pytest.approx(expected["accuracies"])
    assert run.predict(expected["samples"])["predicted"].tolist() == expected["predicted"]


def test_a_damaged_run_is_reported_and_hides_no_other(tmp_path):
    good = zslcore.run(DATA, "sae").save(tmp_path / "good.zsl")
    (tmp_path / "cut.zsl").write_bytes(good.read_bytes()[:5000])
    assert {saved.path.name: "damaged" in saved.problem for saved in zslcore.saved_runs(tmp_path)} == {
        "good.zsl": False,
        "cut.zsl": True,
    }


def test_a_run_with_a_flipped_byte_or_a_pickle_is_refused(tmp_path):
    path = zslcore.run(DATA, "sae").save(tmp_path / "run.zsl")
    flipped = bytearray(path.read_bytes())
    flipped[len(flipped) // 4] ^= 1
    (tmp_path / "flipped.zsl").write_bytes(flipped)
    with zipfile.ZipFile(path, "a") as archive, archive.open("model.extra_.npy", "w") as member:
        np.save(member, np.array([{}], dtype=object))
    for name, reason in (("flipped.zsl", "cannot be read"), ("run.zsl", "pickled")):
        with pytest.raises(ZslError, match=reason):
            zslcore.open_run(tmp_path / name)


def test_saving_replaces_nothing_but_a_run_and_only_when_it_finishes(tmp_path, monkeypatch):
    run, table = zslcore.run(DATA, "sae"), tmp_path / "classes.csv"
    table.write_text("mine")
    with pytest.raises(ZslError, match="not a saved run"):
        run.save(table)
    before = run.save(tmp_path / "run.zsl").read_bytes()
    monkeypatch.setattr(np, "savez", lambda file, **_: [file.write(b"half"), 1 / 0])
    with pytest.raises(ZeroDivisionError):
        run.save(tmp_path / "run.zsl")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"classes.csv": b"mine", "run.zsl": before}


def test_the_default_method_is_refine():
    assert zslcore.run(DATA).record.method == "refine"


DAMAGE = {
    "NaN": lambda array: array * np.nan if array.dtype.kind == "f" else array[1:],
    "shorter": lambda array: array[1:],
    "narrower": lambda array: array[..., 1:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("method", ["refine", "wdvsc"])
def test_any_damaged_array_of_a_saved_run_gives_one_sentence(tmp_path, method, damage):
    arrays = dict(np.load(zslcore.run(DATA, method).save(tmp_path / "run.zsl")))
    for name in arrays.keys() - {"header", "model.losses_", "model.class_labels_"}:
        with (tmp_path / "damaged.zsl").open("wb") as file:
            np.savez(file, **arrays | {name: DAMAGE[damage](arrays[name])})
        with pytest.raises(ZslError, match=r"damaged\.zsl cannot be read as a saved run"):
            zslcore.open_run(tmp_path / "damaged.zsl")


def test_a_card_whose_cuda_cannot_start_is_passed_over_with_a_note(monkeypatch):
    if torch.cuda.is_available():
        pytest.skip("CUDA starts here")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    cuda_trouble.cache_clear()
    try:
        run = zslcore.run(DATA, "sae")
        assert run.record.device == "cpu" and "so the CPU was used" in str(run)
        with pytest.raises(ZslError, match="CUDA cannot start"):
            zslcore.run(DATA, "sae", device="cuda")
    finally:
        cuda_trouble.cache_clear()
