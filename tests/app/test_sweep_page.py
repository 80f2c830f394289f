"""The Sweep page without a browser."""

from dataclasses import replace

import numpy as np
import pytest
from streamlit import config

import zslcore
from zslcore.datasets import write_folder
from zslcore.experiments import EXPERIMENTS, kept_sweeps
from zslcore.methods import for_attributes

QUICK = {"dataset": "playground", "seeds": 1, "folds": 0}


@pytest.fixture(autouse=True)
def _no_kept_sweeps(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))


@pytest.fixture
def press(settle):
    def click(app, label):
        next(button for button in app.button if button.label == label).click()
        return settle(app)

    return click


def numbers(app):
    return app.dataframe[0].value


@pytest.mark.parametrize("method", ["wdvsc", "refine", "scct-ovo", "sae"])
def test_sweep_runs_a_methods_default(app_test, press, method):
    app = app_test("sweep", method=method, projection="kernel", curves=method, **QUICK)
    assert len(numbers(press(app, "Run sweep"))) == len(app.text_input[0].value.split(",")) > 2


def test_the_page_offers_a_sweep_of_every_method_and_every_preset(app_test):
    for choices in [{"method": name} for name in for_attributes()] + [{"preset": name} for name in EXPERIMENTS]:
        app = app_test("sweep", **QUICK, **choices)
        assert not app.error and not next(button for button in app.button if button.label == "Run sweep").disabled


@pytest.mark.parametrize(("told", "held"), [("false", {}), ("true", {"features": "l2"})])
def test_a_preset_uses_the_sidebars_settings_only_when_told_to(app_test, press, told, held):
    app = press(app_test("sweep", preset="distances", features="l2", with_settings=told, **QUICK), "Run sweep")
    assert kept_sweeps()[0].sweep.plan.settings == held and len(numbers(app)) == 6


def test_without_test_labels_a_sweep_shows_validation_alone_and_calls_it_h(app_test, press, tmp_path):
    data = zslcore.load("playground")
    folder = write_folder(replace(data, labels=np.where(data.test, -1, data.labels)), tmp_path / "unlabelled")
    app = press(app_test("sweep", dataset=folder, method="sae", x="features", seeds=1, folds=2), "Run sweep")
    assert [name for name in numbers(app) if name.endswith(("accuracy", "H"))] == ["validation H"]


def test_a_link_shows_its_sweep_and_a_changed_control_keeps_it_on_show(app_test, settle, press):
    first = press(app_test("sweep", method="sae", **QUICK), "Run sweep")
    second = app_test("sweep", **first.session_state.choices)
    assert numbers(second).equals(numbers(first))
    settle(second.text_input[0].set_value("1, 2").run())
    assert numbers(second).equals(numbers(first))
    assert numbers(press(second, "Run sweep"))["encoder_weight"].tolist() == [1, 2]
    assert len(kept_sweeps()) == 2

    press(second, "Delete it for good")
    gone = app_test("sweep", **first.session_state.choices | {"sweep": "0123456789ab"})
    assert "not kept here" in gone.info[0].value and not gone.dataframe and len(kept_sweeps()) == 1


def test_a_failed_value_leaves_the_others_their_table(app_test, press):
    app = app_test("sweep", projection="kernel", curves="wdvsc", x="n_clusters", x_values="4, 9999, 8", **QUICK)
    assert numbers(press(app, "Run sweep"))["n_clusters"].tolist() == [4, 8]
    assert "only 480 samples" in app.warning[0].value


def test_a_sweep_does_not_resume_on_data_that_has_changed(app_test, press, tmp_path):
    folder = write_folder(zslcore.load("playground"), tmp_path / "mine")
    with pytest.raises(zslcore.ZslError):
        zslcore.sweep(folder, "bmvsc", {"n_clusters": [4, 9999]}, projection="kernel", folds=0)
    folder.rename(tmp_path / "old")
    write_folder(zslcore.load("playground:shift=1"), folder)
    app = press(app_test("sweep", dataset="playground", sweep=kept_sweeps()[0].path.stem), "Resume")
    assert "not as it was" in app.error[0].value and len(kept_sweeps()[0].sweep.rows) == 1


def test_a_classrooms_sweeps_are_each_visitors_own_and_show_no_folder(app_test, press, tmp_path, monkeypatch):
    write_folder(zslcore.load("playground"), tmp_path / "lesson" / "mine")
    monkeypatch.setenv("ZSL_DATA", str(tmp_path / "lesson"))
    config.set_option("server.address", "127.0.0.2")
    mine = press(app_test("sweep", **QUICK | {"dataset": "mine", "method": "sae"}), "Run sweep")
    assert any("zsl sweep mine --vary" in element.proto.body for element in mine.get("html"))
    assert not app_test("sweep", **mine.session_state.choices).dataframe and not kept_sweeps()


def test_sweep_answers_a_bad_value_with_one_sentence(app_test):
    assert "must be a number" in app_test("sweep", dataset="playground", x_values="0.1, lots").error[0].value
