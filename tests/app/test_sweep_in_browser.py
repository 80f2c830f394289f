"""The Sweep page in Chromium, with the mouse."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def downloaded(visitor, label):
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name=label).first.click()
    return download.value.path()


def test_a_cancelled_sweep_keeps_its_table_over_a_reload_and_resumes_only_when_asked(visit):
    v = visit("sweep?dataset=playground&method=vcl&curves=vcl&x=epochs&x_values=5,100000&seeds=2&folds=0")
    v.click("Run sweep", wait=False)
    v.widget("sweep").locator(".scatterlayer .point").first.wait_for()
    v.click("Cancel")
    expect(v.main).to_contain_text("stopped after 1 of 4 runs")
    assert pd.read_csv(downloaded(v, "CSV"))["epochs"].tolist() == [5]
    v.page.reload()
    expect(v.idle().main.locator(".zsl-table")).to_contain_text("Unfinished: 1 of 4")
    expect(v.click("Resume", wait=False).widget("busy-sweep")).to_contain_text("point 2 of 4")
    v.click("Cancel")

    v.open("sweep?dataset=playground").click("Kept sweeps").click("epochs of vcl", "menuitem")
    expect(v.main.locator(".zsl-table")).to_contain_text("Unfinished: 1 of 4")


def test_a_point_names_its_runs_opens_one_and_leaves_the_sidebar_and_the_sweep_as_they_were(visit):
    address = "dataset=playground:overlap=1&projection=kernel&method=bmvsc&x_values=0.001,0.3&y=n_clusters&y_values=6"
    v = visit(f"sweep?{address}&seeds=1&class_splits=3&folds=2", viewport={"width": 1024, "height": 768})
    before = v.click("Run sweep").choices
    runs = pd.read_csv(downloaded(v, "Single runs")).query("beta == 0.3")["unseen_accuracy"].tolist()
    v.click("Figure")
    assert downloaded(v, "PDF").read_bytes().startswith(b"%PDF")
    v.page.keyboard.press("Escape")

    cell = v.widget("sweep").locator(".subplot.x2y .scatterlayer .point").nth(1)
    cell.scroll_into_view_if_needed()
    box = cell.bounding_box()
    v.press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(v.page.get_by_role("dialog")).to_contain_text(f"{sum(runs) / 3:.1f} is the mean of 3 runs")
    v.click(f"Split 2, seed 0: {runs[2]:.1f}", wait=False).page.wait_for_url(re.compile(r"/\?.*beta=0\.3"))
    assert v.idle().metric("Unseen accuracy").startswith(f"{runs[2]:.1f}")

    v.page.reload()
    v.idle().click("Sweep", "link")
    assert v.choices == before
    expect(v.main.locator(".zsl-table")).to_contain_text("Means over 3 random class splits")
