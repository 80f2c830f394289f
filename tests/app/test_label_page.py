"""The Label page, mostly in Chromium with the mouse."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zslcore
from zslcore.datasets import write_folder


def answer(visitor, card=0, rank=0):
    visitor.page.locator(f'[class*="st-key-guess-{card}-{rank}-"] button').first.click()
    return visitor.idle()


def download(visitor, name, folder):
    with visitor.page.expect_download() as started:
        visitor.widget(f"get-{name}-csv").get_by_role("button").first.click()
    started.value.save_as(folder / f"{name}.csv")
    return folder / f"{name}.csv"


def lasso(visitor):
    box, mouse = visitor.widget("answers").bounding_box(), visitor.page.mouse
    corners = [(0.3, 0.3), (0.6, 0.3), (0.6, 0.7), (0.3, 0.7), (0.3, 0.3)]
    for number, (across, down) in enumerate(corners):
        mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=4)
        if not number:
            mouse.down()
    mouse.up()
    return visitor.idle()


@pytest.mark.browser
def test_labels_are_given_undone_kept_over_a_restart_and_downloaded(start_server, visit, tmp_path):
    address = "label?dataset=messages&map=pca"
    visitor = visit(address, start_server())
    waiting = visitor.widget("question-1").inner_text().splitlines()[0]
    answer(visitor)
    assert visitor.widget("question-1").inner_text().splitlines()[0] == waiting  # a card keeps its place
    assert answer(visitor, 1, 2).metric("Labels") == "2"

    lasso(visitor).select("group-class", "parking")
    visitor.widget("label-group").get_by_role("button").first.click()
    assert int(visitor.idle().metric("Labels")) > 10
    assert visitor.click("Undo").metric("Labels") == "2"

    visitor.server.__exit__()
    visitor = visit(address, start_server())
    run = zslcore.run("messages", labels=download(visitor, "labels", tmp_path))
    assert run.record.n_labelled == 2
    assert visitor.metric("Unseen accuracy").startswith(f"{run.unseen_accuracy:.1f}%")
    answers = pd.read_csv(download(visitor, "answers", tmp_path))
    assert answers["role"].value_counts().to_dict() == {"unseen": 414, "labelled": 2}
    assert answers["text"].notna().all() and answers["row"].is_unique


@pytest.mark.browser
def test_in_a_classroom_labels_belong_to_one_browser(start_server, visit):
    server, address = start_server(host="127.0.0.2"), "label?dataset=playground"
    first = answer(visit(address, server))
    assert visit(address, server).metric("Labels") == "0"
    assert first.open(address).metric("Labels") == "1"


@pytest.mark.browser
def test_a_cluster_that_fits_no_class_is_offered_and_becomes_a_class(visit, tmp_path):
    data = zslcore.load("playground:shift=0,draw=0,overlap=0.5")
    strangers = data.labels == 40
    data = replace(data, labels=np.where(strangers, -1, data.labels), test=data.test & (data.labels <= 40))
    visitor = visit(f"label?dataset={write_folder(data, tmp_path / 'data')}").click("Name it")
    box = visitor.widget("group-class").get_by_role("combobox")
    box.click()
    box.fill("okapi")
    visitor.page.get_by_role("option", name="okapi").click()
    visitor.idle().widget("label-group").get_by_role("button").first.click()
    answers = pd.read_csv(download(visitor.idle(), "answers", tmp_path))
    assert (strangers[answers["row"] - 1] == (answers["predicted"] == "okapi")).mean() > 0.98
    assert "fits no listed class" not in visitor.main.inner_text()


def test_the_simulation_is_drawn_where_there_are_test_labels(app_test):
    app = app_test("label", dataset="playground", labelling="simulate")
    assert not app.error and "test labels answer in your place" in app.main.caption[0].value
