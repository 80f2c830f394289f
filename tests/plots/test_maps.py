from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

import zslcore
from benchmarks.maps import believability
from zslcore import plots
from zslcore.cache import cached
from zslcore.errors import Cancelled, ZslError
from zslcore.plots import maps, marks, theme
from zslcore.plots.centres import Centres, Matching
from zslcore.plots.dots import colourings
from zslcore.plots.plane import Plane
from zslcore.tensors import unit


@pytest.fixture(scope="module")
def opening():
    return zslcore.run("alphabets", "wdvsc", device="cpu")


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


def playground(method="bmvsc", knobs="", **settings):
    return zslcore.run(f"playground:{knobs}", method, **settings)


def distances(first, second):
    return np.linalg.norm(first[:, None] - second[None], axis=2)


def test_the_opening_maps_are_shipped(opening):
    assert maps.is_ready(opening, "tsne") and maps.is_ready(opening, "umap"), "run data/build_alphabets_map.py"
    assert not maps.is_ready(zslcore.rerun(opening, "eszsl", shrinkage=100), "umap")


@pytest.mark.parametrize("kind", ["tsne", "umap"])
def test_vcls_centres_are_drawn_among_their_truly_nearest_class_and_its_lines_keep_their_order(opening, kind):
    before = zslcore.baseline(opening)
    among, correlation = believability(before, kind)
    assert among >= 0.9 and correlation >= 0.8
    chart = plots.sample_map(before, kind)
    assert plots.length_correlation(chart, before) == pytest.approx(correlation)
    assert plots.neighbour_agreement(chart, before) == pytest.approx(among, abs=1 / 16)  # ties may go either way


@pytest.mark.parametrize("kind", ["pca", "tsne"])
def test_a_planted_growing_shift_draws_a_growing_line(opening, kind):
    chart, real = plots.sample_map(opening, kind), opening.real_centres[opening.n_seen :].cpu()
    away, classes = unit(torch.randn(real.shape, generator=torch.Generator().manual_seed(0))), chart.classes
    stars = chart.place_real(real, classes)
    lengths = np.array([np.linalg.norm(chart.place(real + s * away, classes) - stars, axis=1) for s in (0.1, 0.4, 1.5)])
    assert (np.diff(lengths, axis=0) > 0).mean() > 0.9


def test_a_centre_that_sits_on_another_class_is_drawn_at_that_classs_star(opening):
    chart, real = plots.sample_map(opening, "tsne"), opening.real_centres[opening.n_seen :].cpu()
    stars = chart.place_real(real, chart.classes)
    away = distances(chart.place(real.roll(1, 0), chart.classes), np.roll(stars, 1, 0)).diagonal()
    assert away.max() < 0.03 * np.ptp(chart.points)


def test_points_far_from_all_samples_as_names_are_still_find_their_own_class(opening):
    chart, real = plots.sample_map(opening, "tsne"), opening.real_centres[opening.n_seen :].cpu()
    gap = torch.linalg.svd(real).Vh[-1]  # at right angles to every class
    nearest = distances(chart.place(real + 3 * gap), chart.points).argmin(1)
    assert (opening.truth[nearest] == chart.classes).mean() > 0.9


def test_without_labels_a_clusters_triangle_stands_among_its_samples(opening):
    run = zslcore.rerun(opening, "bmvsc", n_clusters=40, projection="kernel")
    run = replace(run, truth=np.full_like(run.truth, -1))
    chart, matching = plots.sample_map(run, "tsne"), Matching.of(run)
    away = distances(matching.places(chart), chart.points)
    own = np.where(matching.members == np.arange(40)[:, None], away, np.inf).min(1)
    assert own[matching.sizes > 0].max() < 0.03 * np.ptp(chart.points)


def test_the_distances_panel_draws_true_distances(opening):
    before = zslcore.baseline(opening)
    shown = plots.fidelity(opening, plots.sample_map(opening, "tsne"), before).data[0]
    true = (unit(before.model.centres_) - before.real_centres)[before.n_seen :].norm(dim=1)
    np.testing.assert_allclose(shown.x, true, rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "settings"), [("wdvsc", {}), ("refine", {"generalized": True}), ("scct-ovo", {}), ("eszsl", {})]
)
def test_in_the_exact_view_every_sample_lies_on_the_side_of_the_class_that_wins_it(method, settings):
    run = playground(method, "shift=2,overlap=2", **settings)
    for name in run.classes[run.n_seen :]:
        plane = Plane.of(run, name)
        answers, left = run.predicted[plane.shown], plane.points[:, 0] < plane.boundary
        assert left[answers == plane.own].all() and not left[answers == plane.rival].any()
        mistakes = answers[(plane.classes == plane.own) & (answers != plane.own)]
        assert (mistakes == plane.rival).sum() == np.bincount(mistakes, minlength=1).max()


def test_the_exact_view_keeps_the_three_centres_distances_and_its_path_ends_at_the_centre():
    run = playground("wdvsc", "shift=2")
    plane, drawn = Plane.of(run, "unseen 2"), plots.class_plane(run, "unseen 2")
    star, squares, path = (
        np.transpose([t.x, t.y]) for t in map(partial(trace, drawn), ("Real centre", "Synthetic centre", "Training"))
    )
    true = torch.stack([run.real_centres[plane.own], *run.model.centres_[[plane.own, plane.rival]]]).cpu().numpy()
    corners = np.concatenate([star, squares])
    np.testing.assert_allclose(distances(corners, corners), distances(true, true), atol=1e-4)
    np.testing.assert_allclose(path[-1], squares[0], atol=1e-4)


def test_the_samples_hold_still_while_the_centres_move():
    weak, strong = (plots.map(playground(projection="kernel", beta=beta)) for beta in (1e-3, 1))
    for name in ("Samples", "Real centre"):
        np.testing.assert_array_equal(trace(weak, name).x, trace(strong, name).x)
    assert not np.allclose(trace(weak, "Synthetic centre").x, trace(strong, "Synthetic centre").x)


def test_pca_is_scikit_learns():
    from sklearn.decomposition import PCA

    run = playground()
    expected = PCA(3).fit_transform(run.pool.cpu().numpy())
    np.testing.assert_allclose(np.abs(plots.sample_map(run, "pca", 3).points), np.abs(expected), atol=1e-3)


def test_a_slow_map_reports_progress_can_be_cancelled_and_is_kept_on_disk(monkeypatch):
    run, reports = playground(knobs="draw=7"), []

    def cancel(stage, done):
        raise Cancelled

    with pytest.raises(Cancelled):
        plots.sample_map(run, "tsne", progress=cancel)
    assert not maps.is_ready(run, "tsne")
    first = plots.sample_map(run, "tsne", progress=lambda stage, done: reports.append(done))
    assert reports == sorted(reports) and max(reports) > 0
    cached.clear()
    monkeypatch.setattr(maps, "embed", None)
    np.testing.assert_array_equal(plots.sample_map(run, "tsne").points, first.points)


def test_a_large_pool_is_sampled_in_proportion_and_keeps_every_class():
    groups = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [9000, 999, 1]))
    counts = np.bincount(groups[maps.stratified(groups, 100)])
    assert counts.sum() == 100 and counts[2] == 1 and abs(counts[1] - 10) <= 1


@pytest.mark.parametrize("dimensions", [2, 3])
def test_every_colouring_is_drawn_with_a_focus_and_ends_its_replay_at_the_final_centres(dimensions):
    run = playground(filter_unrelated=True, unrelated_fraction=0.3, generalized=True, projection="kernel")
    assert colourings(run) == ["class", "prediction", "cluster", "error", "kept"]
    for colour in colourings(run):
        drawn = plots.map(run, dimensions=dimensions, colour=colour, focus="unseen 2", matches=True, play=True)
        assert len(drawn.data[0].x) == len(run.pool) and len(set(drawn.data[0].marker.color)) > 1
        assert len(trace(drawn, "Shift").x) == 3  # one line
    np.testing.assert_allclose(drawn.frames[-1].data[1].x, trace(drawn, "Synthetic centre").x, atol=1e-5)
    assert not np.allclose(drawn.frames[0].data[1].x, drawn.frames[-1].data[1].x)


def test_without_test_labels_the_map_has_predictions_and_no_stars():
    data = zslcore.load("playground:draw=7")
    unlabelled = replace(data, labels=np.where(data.sample_roles == "unseen", -1, data.labels))
    run = zslcore.run(unlabelled, "bmvsc", projection="kernel", generalized=False)
    assert colourings(run) == ["prediction", "cluster"]
    for kind in ("pca", "tsne"):
        drawn = plots.map(run, kind, baseline=zslcore.baseline(run), play=True)
        assert "Real centre" not in [each.name for each in drawn.data]
        assert np.isfinite(trace(drawn, "Synthetic centre").x).all()
    assert [each.name for each in plots.coupling(run).data] == ["Match"]


def test_hovering_gives_distances_in_the_feature_space():
    run = playground("vcl")
    shift = float((run.model.centres_[run.n_seen] - run.real_centres[run.n_seen]).norm())
    assert f"{shift:.2f} from its real centre" in trace(plots.map(run), "Synthetic centre").hovertext[0]
    assert Centres.of(run, plots.sample_map(run)).shift[0] == pytest.approx(shift, abs=1e-5)


def test_swapped_class_vectors_are_marked_as_wrong_matches():
    data = zslcore.load("playground:shift=0,overlap=0.2")
    assert [each.name for each in plots.coupling(zslcore.run(data, "bmvsc", projection="kernel")).data] == ["Right"]
    vectors, pair = data.class_vectors.copy(), np.flatnonzero(data.roles == "unseen")[:2]
    vectors[pair] = vectors[pair[::-1]]
    run = zslcore.run(replace(data, class_vectors=vectors), "bmvsc", projection="kernel")
    assert sorted(trace(plots.coupling(run), "Wrong").y) == [0, 1]
    assert len(trace(plots.map(run, matches=True), "Wrong match").x) == 2 * 3
    assert Matching.of(run).sizes.sum() == len(run.pool)


@pytest.mark.parametrize("fraction", [0.25, 0.75])
def test_the_phantom_graph_has_one_line_for_each_neighbour(fraction):
    run = playground("scct-ovo", neighbor_fraction=fraction)
    for focus, classes in ((None, 8), ("unseen 3", 1)):
        lines = sum(len(each.x) for each in plots.phantom_graph(run, focus).data if each.name == "Weights") / 3
        assert lines == classes * 32 * fraction


def test_the_curves_end_at_the_runs_accuracy_and_show_vcl_beside_it(opening):
    before = zslcore.baseline(opening)
    drawn = plots.accuracy_curve(opening, before)
    assert trace(drawn, "Unseen").y[-1] == pytest.approx(opening.unseen_accuracy)
    assert trace(drawn, "VCL").y[0] == before.unseen_accuracy
    assert [each.name for each in plots.loss_curve(opening).data] == ["Seen loss", "Constraint"]


def test_eighty_classes_each_have_their_own_look():
    assert len({(theme.class_colour(c, 5), theme.class_symbol(c, 5)) for c in range(5, 85)}) == 80


def test_the_attribute_matrix_keeps_rows_apart_whose_shortened_names_coincide():
    data = zslcore.load("playground")
    heat = plots.attribute_matrix(replace(data, classes=tuple("x" * 40 + name for name in data.classes))).data[0]
    assert len(set(heat.y)) == len(heat.z) == 40


@pytest.mark.parametrize("wrong", [{"kind": "isomap"}, {"dimensions": 4}, {"colour": "cluster"}, {"focus": "yeti"}])
def test_an_impossible_map_is_refused_in_a_sentence(wrong):
    with pytest.raises(ZslError, match=str(*wrong.values())):
        plots.map(playground("vcl"), **wrong)


def test_a_long_name_at_the_edge_of_a_map_is_set_inwards():
    points = np.array([[0.0, 0], [5, 5], [10, 10]])
    drawn = marks.labels(points, ["great crested grebe"] * 3, points, 500)
    assert drawn["textposition"] == ["top right", "top center", "top left"]
