"""The Explore page and the sidebar, without a browser."""

from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore.datasets import template_files, write_folder
from zslcore.evaluation import scoring
from zslcore.methods import METHODS, Method, for_attributes
from zslcore.settings import Setting
from zslcore.ui.explore import view


def accuracy(app):
    return next(metric.value for metric in app.metric if metric.label == "Unseen accuracy")


def labels(app):
    return [button.label for button in app.button]


def visit_every_panel(app, settle):
    for panel in app.segmented_control(key="choice-panel").options:
        app.segmented_control(key="choice-panel").set_value(panel)
        assert not settle(app).error
    for shape in ("exact", "2"):
        app.segmented_control(key="choice-dims").set_value(shape)
        assert not settle(app).error


@pytest.mark.parametrize("method", [name for name in for_attributes() if name not in ("devise", "sje")])  # as ale
def test_no_slider_shows_a_traceback_at_either_end(app_test, settle, method):
    switches = {"filter_unrelated": True} if METHODS[method].transductive else {"learn_phantoms": method == "sync"}
    kernel = {"projection": "kernel"} if method in ("cdvsc", "wdvsc") else {}
    app = app_test(dataset="playground", method=method, **switches, **kernel)
    visit_every_panel(app, settle)
    start = dict(app.session_state.choices)
    keys = [slider.key for slider in app.select_slider if method == "refine" or slider.key.startswith("choice-")]
    assert keys
    for key in keys:
        options = app.select_slider(key=key).options
        for end in (options[options[0] == "auto"], options[-1]):
            if key.startswith("knob-"):
                changed = {"dataset": f"playground:{key.removeprefix('knob-')}={end}"}
            else:
                changed = {key.removeprefix("choice-"): end}
            app.query_params = app.session_state.choices = start | changed
            assert accuracy(settle(app)).endswith("%") and not app.error and not app.toast, (key, end)


@pytest.mark.real_data
@pytest.mark.parametrize("dataset", ["awa1-classic", "flowers-resnet50"])
def test_every_panel_is_drawn_on_the_research_data(app_test, settle, real_data, dataset):
    for method in ("bmvsc", "sync"):
        visit_every_panel(app_test(dataset=real_data / dataset, method=method, map="pca", projection="kernel"), settle)


def test_the_page_shows_what_the_library_computes(app_test):
    app = app_test(dataset="playground:shift=1", method="bmvsc", beta=0.01, generalized=True, projection="kernel")
    run = zslcore.run("playground:shift=1", "bmvsc", beta=0.01, generalized=True, projection="kernel")
    assert {metric.label: metric.value for metric in app.metric} == {
        "Unseen": f"{run.unseen_accuracy:.1f}%",
        "Seen": f"{run.seen_accuracy:.1f}%",
        "H": f"{run.harmonic_mean:.1f}%",
        "Gain over VCL": f"{run.unseen_accuracy - zslcore.baseline(run).unseen_accuracy:+.1f}",
    }


def test_a_new_method_appears_with_its_own_settings(app_test, monkeypatch):
    class Blend(Method):
        name, title = "blend", "Blend"
        settings = (Setting("power", "Power", "Sharpens the weights.", 8.0, symbol="p", steps=(1, 8, 30)),)

        def _fit(self, problem, progress):
            weights = (self.params["power"] * problem.vectors @ problem.seen_vectors.T).softmax(1)
            self.centres_ = weights @ problem.seen_centres

    monkeypatch.setitem(METHODS, "blend", Blend)
    app = app_test(dataset="playground", method="blend", power=30)
    assert app.select_slider(key="choice-power").label == "Power p"
    assert accuracy(app) == f"{zslcore.run('playground', Blend, power=30).unseen_accuracy:.1f}%"


def test_only_the_settings_that_apply_are_shown(app_test):
    keys = [slider.key for slider in app_test(dataset="playground", projection="kernel").select_slider]
    assert "choice-ridge" in keys and "choice-epochs" not in keys and "choice-neighbor_fraction" not in keys


def test_another_method_keeps_the_settings_that_it_shares(app_test, settle):
    app = app_test(dataset="playground", beta=1, seed=2)
    app.selectbox(key="choice-method").set_value("bmvsc")
    assert settle(app).query_params == {"dataset": "playground", "method": "bmvsc", "beta": "1", "seed": "2"}
    app.selectbox(key="choice-method").set_value("sync")
    assert settle(app).query_params == {"dataset": "playground", "method": "sync", "seed": "2"}


@pytest.mark.parametrize(
    "bad",
    [
        {"beta": "much"},
        {"method": "magic"},
        {"n_clusters": "-1"},
        {"map": "isomap"},
        {"panel": "Pie"},
        {"focus": "yeti"},
    ],
)
def test_an_unusable_value_in_a_link_is_named_and_replaced_by_the_default(app_test, bad):
    app = app_test(dataset="playground", **bad)
    assert app.query_params == {"dataset": "playground"}
    assert next(iter(bad)) in app.toast[0].value.replace("\\", "") and accuracy(app).endswith("%")


@pytest.mark.parametrize("bad", [{"dataset": "nowhere"}, {"dataset": "playground:shift=x"}, {"n_clusters": 9999}])
def test_an_impossible_link_gets_one_sentence_and_a_way_out(app_test, settle, bad):
    app = app_test(**{"dataset": "playground", "map": "pca"} | bad)
    assert len(app.error) == 1
    app.selectbox(key="choice-dataset").set_value("alphabets")
    assert accuracy(settle(app)).endswith("%") and not app.error


def test_a_slow_change_waits_for_train_and_keeps_the_last_result(app_test, settle):
    app = app_test(dataset="playground", method="vcl", hidden=64, epochs=10)
    before = accuracy(app)
    app.select_slider(key="choice-hidden").set_value(4096)
    app.select_slider(key="choice-epochs").set_value(200)
    assert "Train" in labels(settle(app)) and accuracy(app) == before
    assert "previous result" in app.warning[0].value and app.button[labels(app).index("Save run")].disabled
    app.button[labels(app).index("Train")].click()
    assert "Train" not in labels(settle(app)) and not app.warning
    assert accuracy(app) == f"{zslcore.run('playground', 'vcl', hidden=4096, epochs=200).unseen_accuracy:.1f}%"


def test_a_choice_that_another_method_lacks_waits_without_a_complaint(app_test, settle):
    app = app_test(dataset="playground", projection="kernel", panel="matching")
    for method, panel in (("eszsl", "Samples"), ("bmvsc", "Matching")):
        app.selectbox(key="choice-method").set_value(method)
        assert settle(app).segmented_control(key="choice-panel").value == panel and not app.toast


def test_a_new_beta_rescores_only_a_sample_of_a_large_pool_and_keeps_the_baseline(app_test, settle, monkeypatch):
    monkeypatch.setattr(view, "_MOST_RESCORED", 100)
    app = app_test(dataset="playground:draw=5")
    sizes, top_scores = [], scoring.top_scores
    monkeypatch.setattr(
        scoring, "top_scores", lambda model, x, *more: sizes.append(len(x)) or top_scores(model, x, *more)
    )
    app.select_slider(key="choice-beta").set_value(1)
    assert any("scored on 100 of the samples" in caption.value for caption in settle(app).caption)
    assert [size for size in sizes if size > 100] == [480]


def test_reset_keeps_the_method(app_test, settle):
    app = app_test(dataset="playground", method="refine", rounds=2)
    app.button[labels(app).index("Reset settings")].click()
    assert settle(app).query_params == {"dataset": "playground", "method": "refine"}


def test_suggest_k_sets_the_slider(app_test, settle):
    app = app_test(dataset="playground", projection="kernel")
    app.button[labels(app).index("Suggest K")].click()
    assert settle(app).select_slider(key="choice-n_clusters").value == zslcore.suggest_clusters("playground")


def test_a_filter_says_what_it_keeps(app_test):
    settings = {"unrelated_fraction": 0.3, "filter_unrelated": True}
    app = app_test(dataset="playground", method="refine", colour="kept", **settings)
    run = zslcore.run("playground", "refine", **settings)
    kept = run.model.kept_.cpu().numpy()[run.roles == "unrelated"]
    assert any(f"{kept.sum()} of {len(kept)} unrelated" in caption.value for caption in app.caption)


def test_a_pool_without_labels_is_explored_without_an_accuracy(app_test, settle, tmp_path):
    data = zslcore.load("playground")
    folder = write_folder(replace(data, labels=np.where(data.test, -1, data.labels)), tmp_path / "unlabelled")
    app = app_test(dataset=folder, projection="kernel")
    visit_every_panel(app, settle)
    assert app.selectbox(key="choice-method").value == "refine"
    assert [metric.label for metric in app.metric] == ["Predicted accuracy", "Samples", "Classes"]


@pytest.mark.parametrize("method", for_attributes())
def test_every_method_draws_the_tiny_template(app_test, settle, tmp_path, method):
    for name, text in template_files().items():
        (tmp_path / name).write_text(text)
    visit_every_panel(app_test(dataset=tmp_path, method=method), settle)
