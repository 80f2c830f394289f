"""What a classroom's visitor can reach, and what ``zsl app`` refuses. No server is started."""

import os
import socket
from dataclasses import replace

import pandas as pd
import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

import zslcore
from zslcore.cli import main
from zslcore.datasets import template_files
from zslcore.experiments.store import runs_folder
from zslcore.paths import BUNDLE
from zslcore.ui import access, links


def write_template(folder):
    folder.mkdir(parents=True)
    for name, text in template_files().items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def classroom(tmp_path, monkeypatch):
    """A classroom that offers ``lesson/animals``, beside a ``private`` dataset in the working directory."""
    write_template(tmp_path / "lesson" / "animals")
    write_template(tmp_path / "private")
    monkeypatch.setenv("ZSL_DATA", str(tmp_path / "lesson"))
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    config.set_option("server.address", "127.0.0.2")
    return tmp_path


def test_a_visitor_opens_the_data_folder(classroom, app_test):
    app = app_test("data", dataset="animals", class_vectors="classes.csv")
    assert not app.error and app.subheader[0].value == "animals"


@pytest.mark.parametrize(
    "link",
    [
        {"dataset": "{top}/private"},
        {"dataset": "private"},
        {"dataset": "../private"},
        {"dataset": "animals/../../private"},
        {"dataset": "animals", "class_vectors": "../../private/classes.csv"},
        {"dataset": "animals", "features_file": "{top}/private/samples.csv"},
        {"dataset": "animals", "splits": "private/classes.csv"},
        {"dataset": "alphabets", "class_vectors": "private/classes.csv"},
        {"dataset": "animals", "class_vectors": "names:{top}/private"},
    ],
)
def test_a_link_reaches_nothing_else(classroom, app_test, link):
    app = app_test("data", **{name: value.format(top=classroom) for name, value in link.items()})
    assert "classroom" in app.error[0].value and not app.dataframe


@pytest.mark.parametrize("route", ["class_vectors", "unseen", "ignore", "table"])
def test_a_path_outside_is_refused_without_being_touched(classroom, app_test, monkeypatch, route):
    outside = str(classroom / "private" / "classes.csv")
    touched = []
    for name in ("stat", "lstat"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, real=real, **more: touched.append(str(path)) or real(path, **more))
    if route != "table":
        app = app_test("data", dataset="animals", **{route: outside})
    else:
        samples = classroom / "lesson" / "animals" / "samples.csv"
        pd.read_csv(samples).assign(image=outside).to_csv(samples, index=False)
        app = app_test("data", dataset="animals")
    assert app.error and any("animals" in path for path in touched)
    assert not [path for path in touched if path.startswith(str(classroom / "private"))]


def test_a_link_in_the_data_folder_is_not_followed_out_of_it(classroom, app_test):
    (classroom / "lesson" / "animals" / "classes.csv").unlink()
    (classroom / "lesson" / "animals" / "classes.csv").symlink_to(classroom / "private" / "classes.csv")
    app = app_test("data", dataset="animals")
    assert "outside" in app.error[0].value and not app.dataframe


def test_a_visitor_is_offered_no_path_and_no_download(classroom, app_test):
    assert not app_test("data", tab="tables").text_input
    assert not app_test("data", tab="benchmarks").button


def test_a_visitors_runs_are_their_own(classroom, app_test, settle):
    stored = zslcore.run("playground", "eszsl").save()
    app = app_test(dataset="playground", method="sae")
    next(button for button in app.button if button.label == "Save run").click()
    settle(app).query_params = app.session_state.choices = {"tab": "predict"}
    mine = settle(app.switch_page(str(BUNDLE / "pages" / "data.py"))).selectbox(key="predict-run").options
    theirs = app_test("data", tab="predict").selectbox(key="predict-run").options
    assert [title.split()[0] for title in mine] == ["sae", "eszsl"] and theirs == mine[1:]
    assert list(runs_folder().iterdir()) == [stored] and not access.may_delete(stored)


def test_an_uploaded_runs_encoder_cannot_name_a_folder(classroom, app_test, settle):
    run = zslcore.run("playground", "eszsl")
    forged = replace(run, record=replace(run.record, encoder={"model": str(classroom / "private")})).save("run.zsl")
    app = app_test("data", tab="predict")
    app.file_uploader(key="run-file").set_value(("run.zsl", forged.read_bytes(), "application/octet-stream"))
    app.file_uploader(key="samples").set_value([("bird.jpg", b"", "image/jpeg")])
    assert "offers only the encoders" in settle(app).error[0].value


def test_an_uploaded_datasets_encoder_cannot_name_a_folder(classroom):
    def upload():
        import json
        import os
        from types import SimpleNamespace

        from zslcore.ui.data import uploads

        about = json.dumps({"encoder": {"names": {"model": os.environ["ZSL_DATA"]}}}).encode()
        uploads.store([SimpleNamespace(name="a/b/Dataset.JSON", file_id="1", size=len(about), getvalue=lambda: about)])

    assert "offers only the encoders" in AppTest.from_function(upload, default_timeout=60).run().exception[0].message


def test_on_the_default_address_any_folder_opens(tmp_path, app_test):
    assert app_test("data", dataset=write_template(tmp_path / "mine")).subheader[0].value == "mine"


def test_names_with_commas_survive_a_link():
    source = {"source": "animals", "unseen": ["zebra, plains", "ötter"]}
    assert links.to_source({name: value for name, value in links.of_source(source).items() if value}) == source


def test_a_taken_port_or_a_missing_folder_is_one_sentence(capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--port", str(taken.getsockname()[1])]) == 1
    assert main(["app", "--data", str(tmp_path / "none")]) == 1
    port, folder = capsys.readouterr().err.splitlines()
    assert "choose another --port" in port and "is not a folder" in folder
