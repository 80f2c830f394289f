"""Diagnose, Compare and Learn without a browser: every method and kind of dataset, and no traceback."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore.datasets import write_folder
from zslcore.experiments import declared
from zslcore.experiments.lessons import LESSONS
from zslcore.methods import for_attributes
from zslcore.settings import resolve

VIEWS = ("overview", "class", "confusion", "what-if", "blind")
HOSTILE = "=1+1 <b>x</b> **$y$** [a](b) :red[z]"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, data = tmp_path_factory.mktemp("data"), zslcore.load("playground:overlap=1.5")
    hostile = {
        name: tuple(f"{HOSTILE} {each}" for each in getattr(data, name)) for name in ("classes", "attribute_names")
    }
    variants = {
        "hostile": replace(data, **hostile),
        "unlabelled": replace(data, labels=np.where(data.test, -1, data.labels)),
        "partly-absent": replace(data, test=data.test & (data.labels > 35)),
        "one-unseen": data.with_unseen([32], "one"),
    }
    for name, variant in variants.items():
        write_folder(variant, root / name)
    return {name: str(root / name) for name in variants}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path))
    (tmp_path / "runs").mkdir()
    return tmp_path / "runs"


def complaints(app):
    return [error.value for error in app.error]


def every_view(app, settle):
    for view in VIEWS:
        app.session_state.choices = app.session_state.choices | {"diagnosis": view}
        app.query_params["diagnosis"] = view
        assert not complaints(settle(app))
        assert app.get("bidi_component") or app.dataframe


def to_both_ends(app, settle, sliders):
    for key in [slider.key for slider in sliders]:
        for end in (0, -1):
            slider = app.select_slider(key=key)
            stop = slider.options[end]
            settle(slider.set_value(stop if stop == "auto" else json.loads(stop)).run())
            assert not complaints(app), (key, stop)


@pytest.mark.parametrize("method", [name for name in for_attributes() if name not in ("devise", "sje")])  # as ale
def test_every_view_of_diagnose_draws_for_every_method(app_test, settle, folders, method):
    every_view(app_test("diagnose", dataset="playground", method=method, off='["attribute A"]'), settle)
    every_view(app_test("diagnose", dataset=folders["hostile"], method=method, generalized="true"), settle)


@pytest.mark.parametrize("method", ["wdvsc", "scct-ovo"])
@pytest.mark.parametrize("name", ["unlabelled", "partly-absent", "one-unseen"])
def test_every_view_of_diagnose_draws_for_unusual_datasets(app_test, settle, folders, name, method):
    every_view(app_test("diagnose", dataset=folders[name], method=method, off='["attribute A"]'), settle)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["flowers-resnet50", "awa1-classic"])
def test_every_view_of_diagnose_draws_for_real_data(app_test, settle, real_data, name):
    every_view(app_test("diagnose", dataset=real_data / name, method="refine", map="pca"), settle)


@pytest.mark.parametrize("method", ["bmvsc", "refine", "scct-ovo", "conse"])
def test_diagnose_draws_at_either_end_of_every_slider(app_test, method):
    fixed = {"projection": "kernel"} if method == "bmvsc" else {}
    values = resolve(declared(method), fixed, method)
    for setting in declared(method):
        for stop in setting.steps[:1] + setting.steps[-1:] if setting.applies(values) else ():
            app = app_test("diagnose", dataset="playground", method=method, **fixed, **{setting.name: stop})
            assert len(app.get("bidi_component")) == 3, (setting.name, stop, complaints(app))


def test_what_if_takes_either_end_of_a_slider_and_ignores_a_garbled_link(app_test, settle):
    garbled = {"edits": '[["unseen 1", {}, 1], 7, [[], "attribute A", NaN]]', "off": "{"}
    app = app_test("diagnose", dataset="playground", method="vcl", diagnosis="what-if", **garbled)
    assert not app.warning
    for end in ("min", "max"):
        settle(app.main.slider[0].set_value(getattr(app.main.slider[0], end)).run())
        assert json.loads(app.session_state.choices["edits"])[0][2] == pytest.approx(
            getattr(app.main.slider[0], end), abs=1e-5
        )
        assert "test labels in view" in app.warning[0].value
    settle(app.multiselect(key="off").set_value(app.multiselect(key="off").options).run())
    assert "keep at least one" in complaints(app)[0]


def test_compare_draws_any_two_saved_runs(app_test, runs, folders):
    datasets = ["playground", *folders.values()]
    for number, method in enumerate(for_attributes()):
        zslcore.run(datasets[number % 5], method, generalized=number % 2 == 0).save(runs / f"{number}.zsl")
    for number in range(len(for_attributes())):
        app = app_test("compare", a=number, b=(number + 5) % len(for_attributes()))
        assert len(app.get("bidi_component")) >= 2
        assert len(app.code) == 4


def test_compare_marks_an_edited_run_and_offers_no_command_for_it(app_test, runs):
    run = zslcore.run("playground", "sae")
    run.save(runs / "plain.zsl")
    zslcore.what_if(run, off=["attribute A"]).second.save(runs / "edited.zsl")
    app = app_test("compare", a="plain", b="edited")
    assert app.dataframe[0].value.set_index("run")["class_vectors"]["edited"].endswith("test labels in view")
    assert [code.value for code in app.code] == [run.record.command(), run.record.python().strip()]


def test_a_saved_run_asks_before_it_is_refitted_on_other_data_of_the_same_name(app_test, settle, runs, tmp_path):
    data, folder = zslcore.load("playground"), tmp_path / "mine"
    zslcore.run(write_folder(data, folder), "sae", class_split=1).save(runs / "old.zsl")
    assert settle(app_test("compare").button(key="explore-a").click().run()).query_params["method"] == "sae"
    shutil.rmtree(folder)
    write_folder(replace(data, features=data.features + 1), folder)
    app = settle(app_test("compare").button(key="explore-a").click().run())
    assert "no longer holds the data" in app.warning[0].value and not app.query_params
    assert settle(app.button(key="anyway-a").click().run()).query_params["method"] == "sae"


def test_try_it_says_so_when_it_made_things_worse(app_test, settle, monkeypatch):
    monkeypatch.setattr("zslcore.diagnosis.findings.remedy", lambda run, cause: ("Try this.", {"beta": 0}))
    app = settle(app_test("diagnose", dataset="playground:shift=2,overlap=2").button(key="try-run").click().run())
    assert any("worse" in text.value for text in app.markdown) and app.metric[0].delta.startswith("-")


def test_compare_reports_damaged_runs_and_hides_no_other(app_test, runs):
    whole = zslcore.run("playground", "sae").save(runs / "whole.zsl").read_bytes()
    (runs / "cut.zsl").write_bytes(whole[: len(whole) // 2])
    middle = len(whole) // 2
    (runs / "flipped.zsl").write_bytes(whole[:middle] + bytes(64) + whole[middle + 64 :])
    app = app_test("compare", a="whole", b="flipped")
    assert "cut" in app.warning[0].value
    assert "flipped" in complaints(app)[0]
    assert "whole" in app.dataframe[0].value["run"].tolist()


def test_a_classroom_visitor_can_compare_stored_runs_but_not_delete_them(app_test, runs, monkeypatch):
    zslcore.run("playground", "sae").save(runs / "stored.zsl")
    (runs / "cut.zsl").write_bytes(b"PK")
    assert any("for good" in button.label for button in app_test("compare").button)
    monkeypatch.setattr("zslcore.ui.access.classroom", lambda: True)
    app = app_test("compare")
    assert app.get("bidi_component")
    assert not any("for good" in button.label for button in app.button)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_draws_at_either_end_of_its_sliders(app_test, settle, name):
    app = app_test("learn", lesson=name)
    to_both_ends(app, settle, app.select_slider)
    assert app.get("bidi_component")
    assert app.latex
