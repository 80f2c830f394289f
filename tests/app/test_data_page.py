"""The Data page, without a browser."""

import io
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

import zslcore
from zslcore.datasets import template_files, template_zip
from zslcore.datasets.builtin import benchmarks
from zslcore.ui import links


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))


@pytest.fixture
def press(settle):
    def click(app, label):
        next(button for button in app.button if button.label.startswith(label)).click()
        return settle(app)

    return click


@pytest.fixture
def add(app_test, settle, press):
    """Upload these files as a dataset."""

    def upload(files):
        app = app_test("data", tab="tables")
        content = [
            (name, data if isinstance(data, bytes) else data.encode(), "text/plain") for name, data in files.items()
        ]
        app.file_uploader(key="table-files").set_value(content)
        return press(settle(app), "Open")

    return upload


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def mat(**arrays):
    savemat(buffer := io.BytesIO(), arrays)
    return buffer.getvalue()


def xlsa():
    random = np.random.default_rng(0)
    split = {"att": random.random((3, 4)), "trainval_loc": np.arange(1, 16), "test_unseen_loc": np.arange(16, 21)}
    return {
        "res101.mat": mat(features=random.random((6, 20)), labels=np.repeat([1, 2, 3, 4], 5)),
        "att_splits.mat": mat(**split),
    }


def test_the_template_opens_as_it_is_and_can_be_removed(add, press):
    app = add({"template.zip": template_zip()})
    assert app.query_params == {"dataset": "my-data"} and len(app.dataframe[0].value) == 8
    assert not press(app, "Delete").query_params and not list(links.own_datasets().iterdir())


def test_a_second_upload_does_not_replace_the_first(add):
    assert [add(template_files()).query_params["dataset"] for _ in range(2)] == ["my-data", "my-data-2"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"samples.csv": template_files()["samples.csv"]}, "The upload has no classes"),
        ({"data.zip": zipped({"../classes.csv": "class"})}, "leads out"),
        ({"data.zip": b"not a zip"}, "cannot be read"),
    ],
)
def test_a_bad_upload_gets_one_sentence_and_leaves_no_dataset(add, files, said):
    app = add(files)
    assert said in app.error[0].value and len(app.error) == 1
    assert not list(links.own_datasets().glob("*")) and app.file_uploader(key="table-files").value


def test_a_folder_with_two_split_files_asks_which(add, press):
    app = add(xlsa() | {"other_splits.mat": xlsa()["att_splits.mat"]})
    app.selectbox(key="question-file").set_value("other_splits.mat")
    assert press(app, "Continue").query_params == {"dataset": "my-data"} and len(app.dataframe[0].value) == 4
    assert zslcore.load(links.own_datasets() / "my-data").split_name == "other_splits"
    assert press(app, "Forget my answers").selectbox(key="question-file")


def test_other_unseen_classes_and_class_vectors_are_chosen_and_undone(app_test, settle, press):
    app = app_test("data", dataset="playground")
    app.multiselect[0].set_value(["seen 1", "seen 2"])
    table = press(settle(app), "Use these").dataframe[0].value
    assert table["class"][table["role"] == "unseen"].tolist() == ["seen 1", "seen 2"]
    rows = "".join(f"{name},{place},1\n" for place, name in enumerate(zslcore.load("playground").classes))
    app.file_uploader(key="vectors-file").set_value(
        ("mine.csv", f"class,a,b\n{rows}".replace(",1\n", ".5,1\n").encode(), "text/csv")
    )
    assert any("2 dimensions" in text.value for text in press(settle(app), "Use this file").markdown)
    assert press(app, "Undo").query_params == {"dataset": "playground"}


def test_the_button_installs_archives_that_were_fetched_by_hand(app_test, press, monkeypatch):
    monkeypatch.setattr("pooch.retrieve", None)  # nothing may be downloaded
    benchmarks.downloads().mkdir(parents=True)
    main = {f"xlsa17/data/AWA2/{name}": content for name, content in xlsa().items()}
    (benchmarks.downloads() / "xlsa17.zip").write_bytes(zipped(main))
    standard = {"standard_split/AWA2/att_splits.mat": xlsa()["att_splits.mat"]}
    (benchmarks.downloads() / "standard_split.zip").write_bytes(zipped(standard))
    app = press(press(app_test("data", tab="benchmarks"), "Download"), "Open")
    assert app.query_params == {"dataset": "awa2"}
    assert app.selectbox(key="choice-splits").options == ["proposed", "standard"]

    app = app_test("data", dataset="awa2", splits="standard", unseen="random:1:3")
    assert app.selectbox(key="choice-splits").value is None
    assert press(app, "Undo the choice of unseen classes").selectbox(key="choice-splits").value == "standard"


def test_an_error_names_controls_and_not_commands_or_the_apps_folders(add, app_test):
    assert "under Benchmarks" in add({"att_splits.mat": xlsa()["att_splits.mat"]}).error[0].value
    said = add({"res101.mat": xlsa()["res101.mat"]}).error[0].value.replace("\\", "")
    assert said == "The upload has no split file; add att_splits.mat."


def test_a_saved_run_classifies_uploaded_features_and_refuses_the_wrong_width(app_test, settle):
    run = zslcore.run("playground", "eszsl")
    run.save()
    app, features = app_test("data", tab="predict"), run.dataset.features[::200]

    def upload(array):
        np.save(buffer := io.BytesIO(), array)
        app.file_uploader(key="samples").set_value([("new.npy", buffer.getvalue(), "application/octet-stream")])
        return settle(app)

    assert upload(features).dataframe[0].value["predicted"].tolist() == run.predict(features)["predicted"].tolist()
    assert "5 features" in upload(features[:, :5]).error[0].value
