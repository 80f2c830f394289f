"""Explore, Data and the classroom, as a visitor meets them in Chromium."""

import csv
import shutil
import signal
import sys
import time
from dataclasses import replace

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

import zslcore
from zslcore.datasets import template_files, write_folder
from zslcore.paths import BUNDLE
from zslcore.ui import notebook

pytestmark = pytest.mark.browser

ENDLESS = "dataset=playground&method=vcl&epochs=100000&hidden=4096"


def named(visitor, name, figure="map"):
    return next(trace for trace in visitor.traces(figure) if trace["name"] == name)


def accuracy(visitor):
    return float(visitor.metric("Unseen accuracy").rstrip("%"))


def upload(visitor, key, *paths):
    visitor.widget(key).locator("input[type=file]").set_input_files(paths)
    expect(visitor.widget(key)).to_contain_text(paths[0].stem[:5])
    return visitor.idle()


def template(folder, roles=True):
    folder.mkdir()
    for name, text in template_files().items():
        rows = list(csv.reader(text.splitlines()))
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows if roles else [[row[0], *row[2:]] for row in rows if row[0]])
    return sorted(folder.iterdir())


def test_the_app_opens_trained_and_a_slider_moves_only_the_centres(visit):
    v = visit()
    assert accuracy(v) >= 85 and float(v.metric("Gain over VCL")) > 5
    expect(v.main).to_contain_text("t-SNE of 2,224 test samples")
    samples, squares = named(v, "Samples"), named(v, "Synthetic centre")
    v.slide("beta", "Home")
    assert v.choices == {"beta": "0"} and float(v.metric("Gain over VCL")) == 0
    assert named(v, "Samples")["x"] == samples["x"] and named(v, "Synthetic centre")["x"] != squares["x"]

    v.select("method", "SCCT (one-vs-rest)")
    lines = sum(len(trace["x"]) for trace in v.traces("phantoms"))
    v.slide("neighbor_fraction", "ArrowLeft")
    assert sum(len(trace["x"]) for trace in v.traces("phantoms")) < lines and named(v, "Classifier")


def test_long_training_survives_clicks_and_pages_and_can_be_cancelled(visit):
    v = visit(f"?{ENDLESS}", wait=False)
    expect(v.widget("busy-run")).to_contain_text("Training VCL")
    v.click("Data", "link").click("Explore", "link", wait=False)
    expect(v.widget("busy-run")).to_contain_text("Training VCL")
    expect(v.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    v.slide("epochs", "ArrowLeft", wait=False)  # still slow, so it waits and the first job goes on
    expect(v.widget("train")).to_be_visible()
    v.widget("cancel-run").get_by_role("button").click()
    expect(v.idle().main).to_contain_text("Training VCL: cancelled")
    assert accuracy(v.click("Reset settings")) > 0


def test_choices_survive_a_reload_and_other_pages_and_do_not_reach_another_browser(visit):
    first, second = visit("?dataset=playground"), visit("?dataset=playground")
    before = accuracy(second)
    first.select("method", "ESZSL").select("colour", "Error").click("3D", "radio")
    second.click("Matching", "radio")
    chosen, reached = {"dataset": "playground", "method": "eszsl", "colour": "error", "dims": "3"}, accuracy(first)
    assert first.click("Data", "link").choices == chosen
    first.click("Explore", "link").page.reload()
    assert accuracy(first.idle()) == reached != before and first.choices == chosen
    assert named(first, "Samples")["type"] == "scatter3d"
    assert accuracy(second) == before and second.choices == {"dataset": "playground", "panel": "Matching"}


def test_streamlit_run_elsewhere_listens_on_loopback_and_serves_a_deep_link_at_once(visit, start_server):
    server = start_server(command=[sys.executable, "-m", "streamlit", "run", str(BUNDLE / "app.py")])
    v, asked = visit(at=server, address="data?dataset=playground&method=sae", wait=False), []
    v.page.on("request", lambda request: asked.append(request.url))
    expect(v.idle().main).to_contain_text("32 seen, 8 unseen")
    assert accuracy(v.click("Explore it")) == round(zslcore.run("playground", "sae").unseen_accuracy, 1)
    listening = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in listening if each.status == "LISTEN"} == {"127.0.0.1"}
    assert asked and not [url for url in asked if not url.startswith((server.url, "data:", "blob:"))]


def test_the_page_stays_usable_while_a_map_is_computed(visit):
    v = visit("?dataset=playground:draw=3&projection=kernel")
    projected = named(v, "Samples")["x"]
    v.click("t-SNE", "radio", wait=False)
    expect(v.widget("busy-map")).to_contain_text("Showing PCA until t-SNE is ready")
    v.slide("beta", "Home", wait=False)
    expect(v.main).to_contain_text("+0.0")
    expect(v.idle().main).to_contain_text("t-SNE of 480 test samples")
    assert named(v, "Samples")["x"] != projected


@pytest.mark.real_data
def test_both_papers_methods_train_on_cub(visit):
    v = visit("?map=pca&method=wdvsc").select("dataset", "cub-vgg")
    assert accuracy(v) > 60 and float(v.metric("Gain over VCL")) > 2 and len(named(v, "Real centre")["x"]) == 50
    assert accuracy(v.select("method", "SCCT (one-vs-rest)")) > 45 and named(v, "Phantom class", "phantoms")


def test_hostile_class_names_stay_text(visit, tmp_path):
    names = ["<img src=x onerror=top.hit=1>", "<a href=/x>a</a>", "$x^2$", "=1+1", "**b** [l](/x)", ":red[r] %{x}"]
    data = zslcore.load("playground")
    classes = (*data.classes[:32], *names, *data.classes[38:])
    title = "<b>t</b> ![i](/x) $y$ :smile: :material/home: www.example.org -> *s*"
    folder = write_folder(replace(data, classes=classes, description=title, split_name=title), tmp_path / "names")
    v = visit(f"?dataset={folder}&method=bmvsc&projection=kernel&panel=Matching")
    ticks = v.widget("coupling").locator(".ytick").all_text_contents()
    assert set(names[1:]) <= set(ticks)
    assert title in v.main.inner_text().replace("\u2060", "")
    v.select("focus", names[0]).click("Samples", "radio")
    expect(v.main.locator(".zsl-cards")).to_contain_text(names[0])
    with v.page.expect_download() as download:
        v.click("Predictions")
    assert ",'=1+1," in download.value.path().read_text()
    for page in ("Explore", "Data"):
        v.click(page, "link")
        made = v.page.locator("a[href*='/x'], a[href*=example], img[src$=x], .katex")
        assert not made.evaluate_all("all => all.map(element => element.outerHTML)")
    assert v.page.evaluate("top.hit") is None


def test_uploaded_tables_become_a_saved_run_that_predicts(visit, tmp_path):
    files = template(tmp_path / "tables", roles=False)
    v = upload(visit("data?tab=tables"), "table-files", *files).click("Open the dataset")
    expect(v.main).to_contain_text("Which classes are unseen?")
    expect(v.click("At random", "radio").click("Continue").main).to_contain_text("7 seen, 1 unseen")
    v.click("Explore it").click("Save run").click("Data", "link").click("Predict", "radio")
    expect(upload(v, "samples", files[1]).main).to_contain_text("46 classified")


def test_photographs_become_a_run_with_thumbnails_that_names_a_new_one(visit, tmp_path):
    transformers = pytest.importorskip("transformers")
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    transformers.set_seed(0)
    transformers.ResNetModel(config).save_pretrained(model := tmp_path / "model")
    transformers.ConvNextImageProcessorPil(size={"shortest_edge": 16}).save_pretrained(model)
    colours = {"red": "100", "green": "010", "blue": "001", "cyan": "011", "yellow": "110", "purple": "101"}
    for name, bits in colours.items():
        (tmp_path / "album" / name).mkdir(parents=True)
        for shade in range(6):
            tint = tuple(200 * int(bit) + 8 * shade for bit in bits)
            Image.new("RGB", (40, 40), tint).save(tmp_path / "album" / name / f"{shade}.png")
    (tmp_path / "album" / "red" / "broken.jpg").write_bytes(b"no photograph")
    rows = [f"{name},{'unseen' if name in 'yellow purple' else 'seen'},{','.join(colours[name])}\n" for name in colours]
    (tmp_path / "album" / "classes.csv").write_text("".join(["class,role,r,g,b\n", *rows]))
    shutil.make_archive(tmp_path / "album", "zip", tmp_path / "album")

    v = upload(visit("data?tab=photographs&method=refine&panel=Samples"), "photo-zip", tmp_path / "album.zip")
    v.widget("photo-encoder").get_by_role("combobox").fill(str(model))
    v.page.keyboard.press("Enter")
    expect(v.idle().click("Encode the photographs").main).to_contain_text("red/broken.jpg is not a photograph")
    expect(v.click("Explore it").main.locator(".zsl-card img")).to_have_count(12)
    v.click("Save run").click("Data", "link").click("Predict", "radio")
    expect(upload(v, "samples", tmp_path / "album" / "green" / "3.png").main.locator(".zsl-card")).to_contain_text(
        "green"
    )


def test_an_uploaded_folder_of_photographs_is_asked_about_before_anything_is_encoded(visit, tmp_path):
    for name in ("horse", "tiger", "zebra"):
        (tmp_path / "album" / name).mkdir(parents=True)
        Image.new("RGB", (8, 8)).save(tmp_path / "album" / name / "1.png")
    v = visit("data?tab=photographs")
    v.widget("photo-folder").locator("input[type=file]").set_input_files(tmp_path / "album")
    v.idle(1500).click("Encode the photographs").widget("encode-unseen").get_by_role("combobox").click()
    expect(v.page.get_by_role("option", name="zebra")).to_be_visible()


def test_ctrl_c_stops_the_server_without_a_traceback(start_server):
    server = start_server()
    while server.url not in server.log.read_text():
        time.sleep(0.05)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 130 and "Traceback" not in server.log.read_text()


def test_a_classroom_keeps_uploads_to_one_browser_and_stops_abandoned_work(visit, start_server, tmp_path):
    server = start_server(host="127.0.0.2")
    mine = upload(visit("data?tab=tables", at=server), "table-files", *template(tmp_path / "tables")).click(
        "Open the dataset"
    )
    mine.page.reload()
    expect(mine.idle().main).to_contain_text("6 seen, 2 unseen")
    other = visit("data?dataset=my-data", at=server)
    expect(other.main).to_contain_text("is not among this classroom's data")
    assert not (server.home / "datasets").exists()

    expect(other.open(f"?{ENDLESS}", wait=False).widget("busy-run")).to_be_visible()
    other.page.goto("about:blank")
    process, deadline = psutil.Process(server.process.pid), time.monotonic() + 60
    while process.cpu_percent(1) > 5:
        assert time.monotonic() < deadline, "the server is still training"


def test_a_run_on_data_in_memory_opens_from_python(browser):
    data = zslcore.load("playground")
    run = zslcore.run(replace(data, class_vectors=data.class_vectors**3), "bmvsc", beta=1, class_split=2)
    page = browser.new_page()
    try:
        page.goto(zslcore.open_app(run, browser=False))
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{run.unseen_accuracy:.1f}%")
    finally:
        page.close()
        for server, _ in notebook._servers:
            server.terminate()
            server.wait()
