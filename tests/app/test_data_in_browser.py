"""The Data page in Chromium, with the mouse."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import zslcore

pytestmark = pytest.mark.browser

CASES = Path(__file__).parents[1] / "datasets" / "cases"


def drop(visitor, key, *paths):
    visitor.widget(key).locator("input[type=file]").set_input_files(paths)
    return visitor.idle(1000)


def pick(visitor, box, option):
    box.click()
    visitor.page.get_by_role("option", name=option, exact=True).click()
    return visitor.idle()


def add(visitor, name, *paths):
    drop(visitor, "table-files", *paths).widget("table-name").get_by_role("textbox").fill(name)
    visitor.page.keyboard.press("Enter")
    return visitor.idle().click("Open the dataset")


def test_files_with_other_names_an_encoding_and_a_doubtful_column_are_asked_about_once(visit, server, tmp_path):
    samples = pd.read_csv(CASES / "encoding-gbk" / "samples.csv", encoding="gbk")
    samples.assign(ring=samples["class"].factorize()[0]).to_csv(tmp_path / "measured.csv", index=False, encoding="gbk")
    shutil.copy(CASES / "encoding-gbk" / "classes.csv", tmp_path / "birds.csv")
    v = add(visit("data?tab=tables"), "asked", tmp_path / "birds.csv", tmp_path / "measured.csv")

    expect(v.main).to_contain_text("Which file holds the samples?")
    pick(v, v.widget("question-file").get_by_role("combobox"), "measured.csv").click("Continue")
    expect(v.main).to_contain_text("Which file holds the classes?")
    v.click("Continue").main.get_by_text(samples["class"][0]).click()
    expect(v.idle().click("Continue").main).to_contain_text("'ring' gives the class away")
    expect(v.click("Continue").main).to_contain_text("6 seen, 2 unseen")
    assert v.choices == {"dataset": "asked"}

    pick(v, v.main.get_by_role("combobox", name="What f4 is"), "Not used").click("Use these roles")
    assert zslcore.load(server.home / "datasets" / "asked").feature_names == ("f0", "f1", "f2", "f3")


def test_a_replaced_file_is_read_afresh_and_a_faulty_dataset_can_be_removed(visit, server, tmp_path):
    (tmp_path / "samples.csv").write_text("class,f\nokapi,1\n")
    v = add(visit("data?tab=tables"), "faulty", CASES / "clean" / "classes.csv", tmp_path / "samples.csv")
    expect(v.main).to_contain_text("'okapi' is not in classes.csv")
    v.click("Remove samples.csv")
    expect(v.main).not_to_contain_text("okapi")
    expect(drop(v, "table-files", CASES / "clean" / "samples.csv").click("Open the dataset").main).to_contain_text(
        "6 seen"
    )

    (server.home / "datasets" / "faulty" / "classes.csv").write_text("")
    v.page.reload()
    expect(v.idle().main).to_contain_text("classes.csv is empty")
    v.click("Remove").click("Delete the app's copy")
    assert not (server.home / "datasets" / "faulty").exists()


def test_each_draw_of_unseen_classes_is_new_and_outlasts_a_change_of_dataset(visit):
    v, draws = visit("data?dataset=playground", viewport={"width": 1024, "height": 768}), []
    v.click("Unseen classes").click("At random", "radio")
    for _ in range(3):
        draws.append(v.click("Use these").choices["unseen"])
    assert len(set(draws)) > 1
    v.page.keyboard.press("Escape")
    box = v.widget("dataset").get_by_role("combobox")
    assert pick(v, box, "Alphabets").choices == {}
    assert pick(v, box, "Playground").choices["unseen"] == draws[-1]
    assert v.click("Undo the choice").choices == {"dataset": "playground"}


def test_new_classes_and_names_alone_need_no_folders(visit, tmp_path):
    from tests import tiny_models

    tiny_models.siglip(joint_model := tmp_path / "model")
    for name in ("red", "green"):
        (tmp_path / "album" / name).mkdir(parents=True)
        for shade in range(4):
            Image.new("RGB", (32 + shade, 32), name).save(tmp_path / "album" / name / f"{name}{shade}.png")

    def use_own_encoder(key):
        v.widget(key).get_by_role("combobox").fill(str(joint_model))
        v.page.keyboard.press("Enter")
        return v.idle()

    v = visit("data?tab=photographs")
    v.widget("photo-folder").locator("input[type=file]").set_input_files(tmp_path / "album")
    v.idle(1000).widget("photo-new").get_by_role("textbox").fill("blue")
    expect(use_own_encoder("photo-encoder").click("Encode the photographs").main).to_contain_text("2 seen, 1 unseen")

    (tmp_path / "album" / "red" / "broken.png").write_text("no photograph")
    drop(v.click("From names", "radio"), "names-files", *(tmp_path / "album").glob("*/*.png"))
    use_own_encoder("names-encoder").widget("names-classes").get_by_role("textbox").fill("red, green")
    expect(v.click("Classify").main.locator(".zsl-card img")).to_have_count(8)
    expect(v.page.get_by_test_id("stToast")).to_contain_text("broken.png is not a photograph")
