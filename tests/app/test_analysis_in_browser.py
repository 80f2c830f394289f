"""One real task on each of Diagnose, Compare and Learn, in Chromium."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import zslcore
from zslcore.datasets import write_folder

pytestmark = pytest.mark.browser


def click_mark(visitor, mark):
    """Plotly reports a click only on a point that the pointer already rests on."""
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    visitor.page.mouse.move(x, y, steps=3)
    visitor.page.locator(".hoverlayer .hovertext").first.wait_for()
    visitor.page.mouse.click(x, y)


def downloaded(visitor, button):
    with visitor.page.expect_download() as download:
        button.click()
    return download.value


def button(visitor, name):
    return visitor.page.get_by_role("button", name=name).first


def test_diagnose_explains_a_clicked_class_and_opens_a_confused_pair(visit):
    diagnosis = zslcore.diagnose(zslcore.run("alphabets", "vcl", projection="kernel"))
    v = visit("diagnose?method=vcl&projection=kernel")
    expect(v.main).to_contain_text(diagnosis.finding(diagnosis.classes["class"][0]).sentence)

    click_mark(v, v.widget("ranking").locator(".barlayer .point").nth(2))
    v.page.wait_for_url(re.compile("focus="))
    expect(v.main).to_contain_text(diagnosis.finding(v.choices["focus"]).sentence)

    v.idle().click("Confusion", "radio")
    click_mark(v, v.widget("confusion").locator(".scatterlayer .trace").nth(1).locator(".point").first)
    v.page.wait_for_url(re.compile("rival="))
    count = len(diagnosis.confused(v.choices["focus"], v.choices["rival"]))
    expect(v.widget("confused").locator("img")).to_have_count(min(count, 48))


def test_try_it_keeps_the_class_and_shows_before_and_after(visit):
    before = zslcore.run("playground:shift=2", "vcl", projection="kernel")
    diagnosis = zslcore.diagnose(before)
    worst, after = diagnosis.classes["class"][0], zslcore.rerun(before, **diagnosis.finding().change)
    v = visit(
        "diagnose?dataset=playground:shift=2&method=vcl&projection=kernel", viewport={"width": 1024, "height": 768}
    )
    assert v.click("Try it").choices["focus"] == worst
    expect(v.widget("trial")).to_contain_text(
        re.compile(f"{after.unseen_accuracy:.1f}%.* from {before.unseen_accuracy:.1f}")
    )
    expect(v.widget("trial")).to_contain_text(f"while studying “{worst}”")
    assert v.click("Undo").choices["method"] == "vcl" and not v.widget("trial").count()


def test_what_if_moves_a_centre_survives_a_reload_and_marks_its_exports(visit):
    v = visit("diagnose?dataset=playground&method=vcl&projection=kernel&diagnosis=what-if")

    def centres():
        return next(trace for trace in v.traces("what-if") if trace["name"] == "Synthetic centre")["x"]

    before = centres()
    v.main.get_by_role("slider").first.press("End")
    expect(v.main).to_contain_text("the accuracy is optimistic")
    after = v.idle() and centres()
    assert sum(abs(old - new) > 1e-4 for old, new in zip(before, after, strict=True)) == 1
    v.page.reload()
    assert v.idle() and centres() == pytest.approx(after)

    table = downloaded(v, button(v, "Edited table"))
    assert "test labels in view" in table.suggested_filename
    assert pd.read_csv(table.path())["note"].str.contains("test labels in view").all()
    v.widget("what-if").hover()
    picture = downloaded(v, v.widget("what-if").locator('[data-title^="Download"]')).path().read_text()
    assert picture.startswith("<svg")
    assert "test labels in view" in picture


@pytest.mark.real_data
def test_one_click_after_opening_cub_names_the_worst_class_and_the_reason(visit, real_data):
    v = visit("?dataset=cub-vgg&method=wdvsc&map=pca").click("Diagnose", "link")
    diagnosis = zslcore.diagnose(zslcore.run(real_data / "cub-vgg", "wdvsc"))
    expect(v.main).to_contain_text("Worst class")
    name, cause = re.search("“(.+?)” scores .*? is the (\\w+)", v.main.inner_text()).groups()
    worst = diagnosis.classes.set_index("class")
    assert worst.loc[name, "accuracy"] == pytest.approx(worst["accuracy"].min(), abs=2)
    assert worst.loc[name, "cause"] == cause


@pytest.mark.real_data
@pytest.mark.encoders
def test_photographs_are_diagnosed_with_their_thumbnails(visit, real_data, tmp_path):
    def all_but_four(folder, names):
        return sorted(name for name in names if name.endswith(".jpg"))[4:]

    photographs = shutil.copytree(real_data / "bird-photos", tmp_path / "photographs", ignore=all_but_four)
    zslcore.datasets.from_images(photographs, tmp_path / "birds")
    v = visit(f"diagnose?dataset={tmp_path / 'birds'}&method=vcl&diagnosis=class")
    expect(v.main).to_contain_text("Its samples, mistakes first")
    assert v.main.locator(".zsl-card img").first.evaluate("image => image.naturalWidth") > 50


def test_names_that_look_like_markup_stay_text_on_diagnose(visit, tmp_path):
    data, mark = zslcore.load("playground:shift=2"), "=<i>x</i> **y** $z$"
    write_folder(replace(data, classes=tuple(f"{mark} {name}" for name in data.classes)), tmp_path / "hostile")
    v = visit(f"diagnose?dataset={tmp_path / 'hostile'}&method=vcl&projection=kernel")
    expect(v.main).to_contain_text(f"“{mark} unseen")
    expect(v.widget("ranking").locator(".xtick").first).to_contain_text(mark)
    v.main.get_by_test_id("stDataFrame").hover()
    expect(v.page.get_by_role("button", name="Search")).to_be_visible()
    expect(v.page.get_by_role("button", name="Download as CSV")).to_have_count(0)
    assert pd.read_csv(downloaded(v, button(v, "CSV")).path())["class"].str.startswith(f"'{mark}").all()


def test_compare_shows_what_differs_exports_it_and_deletes_a_run(visit, server):
    folder = server.home / "runs"
    for name, beta in (("weak", 0.001), ("strong", 1)):
        run = zslcore.run("playground", "bmvsc", projection="kernel", beta=beta, generalized=True)
        run.save(folder / f"{name}.zsl")
    v = visit("compare?a=weak&b=weak").select("b", f"strong · {run.unseen_accuracy:.1f}%")
    assert v.traces("map-a")[0]["x"] == v.traces("map-b")[0]["x"]
    assert f"AUSUC {run.curve.area:.1f}" in v.traces("seen-unseen")[2]["name"]
    assert v.traces("changes")[0]["x"]
    expect(v.main).to_contain_text(run.record.command())

    assert "beta=0.001" in downloaded(v, button(v, "LaTeX")).path().read_text()
    places = pd.read_csv(downloaded(v, button(v, "Coordinates")).path()).query("kind == 'sample'")
    assert places["x"].tolist() == pytest.approx(v.traces("map-a")[0]["x"], abs=1e-5)

    v.click("Delete").click("for good")
    assert not (folder / "weak.zsl").exists()
    assert (folder / "strong.zsl").exists()
    expect(v.open("compare?a=weak&b=strong").main).to_contain_text("“weak”, is not among the saved runs")
    assert not v.widget("map-a").count()


def test_a_lesson_follows_its_slider_and_leads_to_the_next(visit):
    v = visit("learn?lesson=couplings")
    assert "Wrong" in [trace["name"] for trace in v.traces("couplings-0")]
    v.main.get_by_role("slider").first.press("Home")
    expect(v.main).to_contain_text("Chamfer is one to one here")
    assert "Wrong" not in [trace["name"] for trace in v.idle().traces("couplings-0")]
    assert v.click("Next lesson").choices["lesson"] == "clusters"
