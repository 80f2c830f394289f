"""Pools that are lopsided, tiny or full of junk."""

from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore.datasets.builtin.template import template_files
from zslcore.methods import ESZSL

KERNEL = {"projection": "kernel"}


def pool_of(*places):
    dataset = zslcore.load("alphabets")
    present = np.isin(dataset.labels, np.flatnonzero(dataset.roles == "unseen")[list(places)])
    return replace(dataset, test=dataset.test & present)


@pytest.mark.parametrize(("method", "settings"), [("refine", {}), ("wdvsc", KERNEL)])
def test_a_pool_of_one_class_does_not_lose_to_ignoring_it(method, settings):
    pools = [pool_of(place) for place in range(0, 16, 2)]
    ignoring = np.mean([zslcore.run(pool, "vcl", **KERNEL).unseen_accuracy for pool in pools])
    assert np.mean([zslcore.run(pool, method, **settings).unseen_accuracy for pool in pools]) >= ignoring


@pytest.mark.parametrize(("present", "slack"), [(1, 1), (3, 1), (8, 2), (16, 0)])
def test_k_follows_the_pool(present, slack):
    model = zslcore.run(pool_of(*range(present)), "wdvsc", **KERNEL).model
    assert len(model.clusters_) == pytest.approx(present, abs=slack)
    assert model.coupling_.any(1).sum() == len(model.clusters_)


@pytest.mark.parametrize("draw", range(3))
def test_a_shift_that_lumps_an_even_pool_together_costs_no_cluster(draw):
    assert len(zslcore.run(f"playground:shift=1.5,draw={draw}", "wdvsc", **KERNEL).model.clusters_) == 8


def with_rows(rows):
    """Return Alphabets, thinned, with these rows unlabelled at its end."""
    data = zslcore.load("alphabets")
    listed = data.roles != "unrelated"
    kept = listed[data.labels] & (np.arange(len(data.labels)) % 3 == 0)
    labels = np.append((np.cumsum(listed) - 1)[data.labels[kept]], np.full(len(rows), -1))
    unseen = np.flatnonzero(data.roles[listed] == "unseen").tolist()
    features = np.concatenate([data.features[kept], rows])
    return zslcore.from_arrays(features, labels, data.class_vectors[listed], unseen=unseen)


@pytest.mark.parametrize(("method", "settings"), [("refine", {}), ("wdvsc", KERNEL)])
def test_blank_rows_and_noise_of_any_scale_are_rejected_and_change_nothing(method, settings):
    random, shape = np.random.default_rng(0), (60, 256)
    junk = np.concatenate(
        [np.zeros(shape), np.ones(shape), random.random(shape), *(random.normal(0, sd, shape) for sd in (1e-3, 1e3))]
    )
    clean, run = (zslcore.run(with_rows(rows), method, generalized=True, **settings) for rows in (junk[:0], junk))
    assert (run.predicted[run.roles == "unlabelled"] == -1).all()
    assert run.harmonic_mean == pytest.approx(clean.harmonic_mean, abs=1)
    assert (run.predict(junk)["predicted"] == "none of these").all()
    ordinary = run.dataset.features[run.rows[run.roles != "unlabelled"]]
    assert (run.predict(ordinary)["predicted"] == "none of these").mean() <= 0.03


def test_many_copies_of_one_row_do_not_capture_a_class():
    data = zslcore.load("alphabets")
    copies = np.repeat(data.features[data.sample_roles == "unrelated"][:1], 300, axis=0)
    clean, run = (zslcore.run(with_rows(rows), "refine", generalized=False) for rows in (copies[:0], copies))
    assert run.model.kept_[run.roles == "unlabelled"].sum() == 8
    assert run.unseen_accuracy > clean.unseen_accuracy - 2


def test_counts_of_words_that_no_seen_class_uses_are_not_noise():
    random, labels = np.random.default_rng(0), np.repeat(np.arange(8), 30)
    topics = random.dirichlet(np.full(2000, 0.01), 8)
    counts = np.stack([random.multinomial(30, topics[label]) for label in labels])
    dataset = zslcore.from_arrays(counts, labels, random.random((8, 5)), unseen=list(range(5)))
    assert not zslcore.run(dataset, "vcl", **KERNEL).model.noise_.any()


def test_the_radius_filter_keeps_most_of_a_whitened_pool_and_fewer_strangers():
    run = zslcore.run("alphabets", "refine", unrelated_fraction=0.3, filter_unrelated=True, filter_rule="radius")
    kept, strangers = run.model.kept_.cpu().numpy(), run.roles == "unrelated"
    assert kept[~strangers].mean() > 0.8
    assert kept[strangers].mean() < 0.7


@pytest.mark.parametrize("method", ["refine", "wdvsc", "vcl"])
def test_calibration_on_the_template_keeps_the_seen_classes(method, tmp_path):
    for name, text in template_files().items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    run = zslcore.run(tmp_path, method, generalized=True)
    assert min(run.seen_accuracy, run.unseen_accuracy) >= 90
    assert run.predictions().query("role == 'unlabelled'")["predicted"].tolist() == ["zebra", "otter"]


@pytest.mark.parametrize(("seen", "unseen", "folds"), [(24, 6, 3), (60, 30, 2), (120, 60, 1)])
def test_calibration_refits_only_until_enough_classes_have_been_hidden(seen, unseen, folds):
    random, fits = np.random.default_rng(0), []

    class Counted(ESZSL, isolated=False):
        def _fit(self, problem, progress):
            fits.append(problem.n_seen)
            super()._fit(problem, progress)

    vectors, labels = random.random((seen + unseen, 4)), np.repeat(np.arange(seen), 5)
    Counted().fit(random.normal(vectors[labels], 0.1), labels, vectors, generalized=True)
    assert len(fits) == 1 + folds
