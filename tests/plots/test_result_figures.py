from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore import ZslError, compare, diagnose, plots, what_if

KERNEL = {"projection": "kernel"}
HOSTILE = "<img src=x> $a_1$ %{x}"


@pytest.fixture(scope="module")
def run():
    data = zslcore.load("playground:shift=1.5,overlap=1")
    names = {"classes": tuple(f"{HOSTILE} {name}" for name in data.classes)}
    names["attribute_names"] = tuple(f"{HOSTILE} {name}" for name in data.attribute_names)
    return zslcore.run(replace(data, **names), "wdvsc", generalized=True, **KERNEL)


def figures_of(run, other):
    diagnosis, pair, chart = diagnose(run), compare(other, run), plots.sample_map(run)
    return [
        plots.lost_accuracy(diagnosis),
        plots.ranked_classes(diagnosis, "shift"),
        plots.confusion_matrix(diagnosis),
        plots.separating_attributes(diagnosis, *run.classes[-2:]),
        plots.margin_histogram(diagnosis),
        plots.class_changes(pair),
        plots.seen_unseen(other, run),
        plots.compared_map(run, chart),
        plots.edit_map(pair, chart),
    ]


def test_each_bar_of_the_waterfall_starts_where_the_last_one_ended(run):
    *bars, rest = plots.lost_accuracy(diagnose(run)).data
    tops = [bar.base[0] + bar.x[0] for bar in bars]
    assert tops == pytest.approx([100, *(bar.base[0] for bar in bars[:-1])])
    assert rest.x[0] == pytest.approx(run.unseen_accuracy) == bars[-1].base[0]


def test_a_bar_of_the_ranking_leads_to_its_own_class(run):
    diagnosis = diagnose(run)
    bars = sorted(
        point
        for bar in plots.ranked_classes(diagnosis, "shift").data
        for point in zip(bar.x, bar.customdata, strict=True)
    )
    assert [diagnosis.classes["shift"][row] for _, row in bars] == sorted(diagnosis.shift, reverse=True)


def test_a_cell_of_the_confusion_matrix_leads_to_the_samples_that_it_counts(run):
    right, wrong = plots.confusion_matrix(diagnose(run)).data
    assert all(truth == answer for truth, answer in right.customdata)
    for (truth, answer), text in zip(wrong.customdata, wrong.hovertext, strict=True):
        assert f"<br>{np.sum((run.truth == truth) & (run.predicted == answer))} samples" in text


def test_names_that_look_like_markup_stay_text_in_every_figure(run):
    for figure in figures_of(run, zslcore.baseline(run)):
        text = str(figure.to_plotly_json())
        assert "<img" not in text
        assert "$a" not in text


def test_every_figure_of_an_edited_run_says_that_test_labels_were_in_view(run):
    edited = what_if(run, off=run.record.attribute_names[:1]).second
    assert all("test labels in view" in figure.layout.title.text for figure in figures_of(edited, run))
    assert not any(figure.layout.title.text for figure in figures_of(run, zslcore.baseline(run)))
    assert plots.coordinates(edited, plots.sample_map(edited))["class_vectors"].str.contains("in view").all()


def test_runs_in_different_feature_spaces_share_one_map(run):
    other = zslcore.rerun(run, features="l2")
    first, second = plots.shared_maps(compare(run, other))
    assert np.array_equal(first.points, second.points)
    tables = (plots.coordinates(*side).query("kind == 'real centre'") for side in ((run, first), (other, second)))
    here, there = (table[["x", "y"]].to_numpy() for table in tables)
    assert np.linalg.norm(here - there, axis=1).mean() < 0.3 * first.points.std()


def test_the_seen_unseen_curve_needs_a_generalized_run(run):
    assert plots.seen_unseen(run).data[1].x == (run.unseen_accuracy,)
    with pytest.raises(ZslError, match="among all classes"):
        plots.seen_unseen(zslcore.rerun(run, generalized=False))


def test_a_point_of_a_sweep_is_the_mean_of_its_seeds_and_leads_to_its_settings():
    vary = {"method": ["cdvsc", "bmvsc", "vcl"], "beta": [1, 0.001]}
    sweep = zslcore.sweep("playground", vary=vary, repeats=2, clustering="kmeans++", resume=False, **KERNEL)
    traces = plots.sweep_curves(sweep).data
    curves = [trace for trace in traces if trace.xaxis == "x2" and trace.customdata]
    assert [curve.name for curve in curves] == ["CDVSc (Chamfer)", "BMVSc (bipartite)", "VCL"]
    assert sum(trace.name == "Chosen by validation" for trace in traces) == 2
    for curve in curves:
        for line, mean, spread in zip(curve.customdata, curve.y, curve.error_y.array, strict=True):
            runs = sweep.members[line]
            method, settings = sweep.specs[runs[0]].method, sweep.specs[runs[0]].settings
            scores = [zslcore.run("playground", method, **{**settings, "seed": s}).unseen_accuracy for s in (0, 1)]
            if len(runs) == 1:  # the seed changes nothing, so there is no bar
                assert np.isnan(spread)
                spread = 0
            assert (mean, spread) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))


def test_a_heat_map_puts_each_pair_of_values_in_its_own_cell():
    vary = {"beta": [1, 0.01], "n_clusters": [8, 2, 4]}
    sweep = zslcore.sweep("playground", "bmvsc", vary, folds=0, resume=False, **KERNEL)
    cells, points = plots.sweep_heat_map(sweep).data
    assert cells.z[0, 1] == zslcore.run("playground", "bmvsc", beta=1, n_clusters=2, **KERNEL).unseen_accuracy
    for x, y, row in zip(points.x, points.y, points.customdata, strict=True):
        assert cells.z[y, x] == sweep.rows[row]["unseen_accuracy"]
