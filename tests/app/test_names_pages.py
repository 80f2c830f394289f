"""Explore, Diagnose and Compare where the class vectors are names in the samples' space."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import zslcore
from zslcore import plots
from zslcore.datasets import write_folder
from zslcore.plots.centres import Centres
from zslcore.plots.plane import Plane


@pytest.fixture(scope="module")
def gapped():
    """Six classes whose names lie across a wide gap from all samples, as texts do from photographs."""
    random, labels = np.random.default_rng(0), np.arange(240) % 6
    own, samples_side, names_side = np.eye(32)[:6], 2 * np.eye(32)[6], 3 * np.eye(32)[7]
    features = own[labels] + samples_side + 0.15 * random.standard_normal((240, 32))
    names = own + names_side + 0.15 * random.standard_normal((6, 32))
    return zslcore.from_arrays(features, labels, names, unseen="all", same_space=True)


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


@pytest.mark.parametrize("method", ["refine", "wdvsc", "transclip"])
def test_each_name_is_drawn_at_its_own_class_and_is_moved_nearer(gapped, method):
    run = zslcore.run(gapped, method)
    chart, plain = plots.sample_map(run, "pca"), zslcore.baseline(run)
    named, moved = Centres.of(plain, chart), Centres.of(run, chart)
    nearest = np.linalg.norm(named.synthetic[:, None] - named.real[None], axis=2).argmin(1)
    assert (nearest == np.arange(6)).sum() >= 5
    assert moved.shift.mean() < 0.5 * named.shift.mean() < 0.5
    keys = [trace.name for trace in plots.map(run, chart, baseline=plain, play=True).data if trace.showlegend]
    assert {"Name", "Moved centre", "Real centre"} <= set(keys)


@pytest.mark.parametrize("method", ["cosine", "refine", "wdvsc"])
def test_the_exact_view_of_a_name_has_a_true_boundary(method):
    run = zslcore.run("messages", method)
    plane = Plane.of(run, run.classes[0])
    answers, left = run.predicted[plane.shown], plane.points[:, 0] < plane.boundary
    assert left[answers == plane.own].all() and not left[answers == plane.rival].any()


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("count", [12, 24])
def test_in_a_tiny_pool_each_moved_centre_still_stands_by_its_own_samples(gapped, count, labelled):
    labels = gapped.labels if labelled else np.full(240, -1)
    run = zslcore.run(replace(gapped, labels=labels, test=np.arange(240) < count))
    chart = plots.sample_map(run, "pca")
    nearest = np.linalg.norm(Centres.of(run, chart).synthetic[:, None] - chart.points[None], axis=2).argmin(1)
    assert (run.rows[nearest] % 6 == np.arange(6)).sum() >= 5


def test_names_open_on_refine_against_cosine_and_a_method_that_needs_seen_classes_says_so(app_test, settle):
    app, run = app_test(dataset="messages", map="pca"), zslcore.run("messages", "refine")
    gain = run.unseen_accuracy - zslcore.run("messages", "cosine").unseen_accuracy
    assert metrics(app) == {"Unseen accuracy": f"{run.unseen_accuracy:.1f}%", "Gain over Cosine": f"{gain:+.1f}"}
    assert "choice-shrinkage" not in [slider.key for slider in app.select_slider]
    assert "SAE (cannot run here)" in app.selectbox(key="choice-method").options
    app.selectbox(key="choice-method").set_value("sae")
    assert "seen classes" in settle(app).error[0].value and not app.metric


def test_every_view_of_diagnose_draws_for_names(app_test, settle):
    app = app_test("diagnose", dataset="messages", map="pca")
    for view in ("class", "confusion", "what-if", "blind", "probabilities"):
        assert not settle(app.segmented_control(key="choice-diagnosis").set_value(view).run()).error
    error = zslcore.diagnose(zslcore.run("messages")).calibration_error
    assert metrics(app)["Calibration error"] == f"{error:.3f}"


def test_compare_shows_a_saved_runs_gain_over_cosine(app_test, tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path))
    runs = [zslcore.run("messages", method) for method in ("cosine", "refine")]
    first, second = (run.save().stem for run in runs)
    app = app_test("compare", a=first, b=second, gains=True, map="pca")
    assert metrics(app) == {"Gain over Cosine": f"{runs[1].unseen_accuracy - runs[0].unseen_accuracy:+.1f}"}


def test_a_pool_without_labels_shows_the_accuracy_that_its_probabilities_predict(app_test, gapped, tmp_path):
    folder = write_folder(replace(gapped, labels=np.full(240, -1)), tmp_path / "unlabelled")
    for page in ("explore", "diagnose"):
        shown = metrics(app_test(page, dataset=folder))["Predicted accuracy"]
        assert shown == f"≈ {zslcore.run(folder).predicted_accuracy:.0f}%"


def test_every_figure_says_how_many_labels_were_used(gapped):
    run = zslcore.run(gapped, labels={str(sample + 1): str(sample) for sample in range(3)})
    chart, diagnosis = plots.sample_map(run), zslcore.diagnose(run)
    drawn = [plots.map(run), plots.class_plane(run, "0"), plots.accuracy_curve(run), plots.loss_curve(run)]
    drawn += [plots.coupling(run), plots.fidelity(run, chart), plots.reliability(diagnosis)]
    assert all("3 labelled samples" in figure.layout.title.text for figure in drawn)


@pytest.mark.browser
@pytest.mark.encoders
def test_cards_show_texts_with_probabilities_and_another_wording_moves_the_accuracy(visit):
    run = zslcore.run("messages")
    name, other = run.classes[:2]
    v = visit(f"?dataset=messages&map=pca&panel=Samples&focus={name}", viewport={"width": 1024, "height": 768})
    card = v.main.locator(".zsl-card").first
    (position,) = np.flatnonzero(run.texts == card.locator("p").inner_text())
    expect(card.locator("div").first).to_contain_text(f"{run.probabilities[position]:.0%}")

    v.click("Diagnose", "link").click("What if", "radio")
    v.widget("wording").get_by_role("textbox").fill(other)
    v.page.keyboard.press("Enter")
    expect(v.main).to_contain_text("the accuracy is optimistic")
    assert float(v.idle().metric("Unseen accuracy").rstrip("%")) < run.unseen_accuracy - 2
