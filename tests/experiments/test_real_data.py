"""The accuracies that the product promises, with default settings. benchmarks/accuracy.py has the full tables."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import zslcore
from benchmarks.accuracy import reduced

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def load(real_data):
    return cache(lambda name, **options: zslcore.load(real_data / name, **options))


@pytest.mark.parametrize(
    ("method", "settings", "least"),
    [
        ("vcl", {"features": "l2"}, 50),
        ("wdvsc", {"features": "l2"}, 54),
        ("sync", {"features": "l2"}, 52),
        ("eszsl", {"features": "l2", "tune": True}, 50),
        ("wdvsc", {}, 69),
        ("scct-ovo", {"learn_phantoms": True}, 47),
        ("scct-ovo", {"learn_phantoms": True, "n_phantoms": 75}, 40),
    ],
)
def test_unseen_accuracy_on_cub(load, method, settings, least):
    assert zslcore.run(load("cub-vgg"), method, **settings).unseen_accuracy >= least


@pytest.mark.parametrize("method", ["cdvsc", "bmvsc", "wdvsc"])
def test_each_constraint_beats_vcl_on_cub(load, method):
    run = zslcore.run(load("cub-vgg"), method)
    assert run.unseen_accuracy >= zslcore.baseline(run).unseen_accuracy + 4


@pytest.mark.parametrize(("method", "least"), [("scct-ovo", 47), ("scct-struct", 43)])
def test_scct_holds_at_every_number_of_neighbours(load, method, least):
    result = zslcore.sweep(load("cub-vgg"), method, {"neighbor_fraction": np.arange(30, 151) / 150}, folds=0)
    assert result.table["unseen_accuracy"].min() >= least


@pytest.mark.parametrize(("method", "least"), [("wdvsc", 52), ("vcl", 48)])
def test_harmonic_mean_on_cub(load, method, least):
    assert zslcore.run(load("cub-vgg"), method, generalized=True).harmonic_mean >= least


@pytest.mark.parametrize(
    ("name", "unseen", "h"), [("cub-vgg", 74, 61), ("flowers-resnet50", 78, 68), ("awa1-classic", 51, 34)]
)
def test_refine_on_the_given_splits(load, name, unseen, h):
    assert zslcore.run(load(name), "refine").unseen_accuracy >= unseen
    assert zslcore.run(load(name), "refine", generalized=True).harmonic_mean >= h


@pytest.mark.parametrize(("name", "chance"), [("flowers-resnet50", 5), ("awa1-classic", 10)])
def test_every_method_is_far_above_chance(load, name, chance):
    accuracy = zslcore.experiment("methods", load(name), folds=0).table.set_index("method")["unseen_accuracy"]
    assert accuracy.drop("f-clswgan").min() > 3 * chance
    assert accuracy["f-clswgan"] > 2 * chance  # the tests shorten its training


def test_another_split_and_word_vectors_are_named_in_the_result(load, real_data):
    formats = real_data / "formats"
    dataset = load("cub-vgg", splits=formats / "splits/cub_standard.mat", class_vectors=formats / "cub_glove.csv")
    summary = zslcore.run(dataset, "refine").summary()
    assert (summary["split"], summary["class_vectors"]) == ("cub_standard", "cub_glove")
    assert summary["unseen_accuracy"] > 25


@pytest.mark.encoders
@pytest.mark.parametrize("encoder", ["microsoft/resnet-50", "facebook/dinov2-small"])
def test_photographs_become_a_run_that_names_new_photographs(real_data, tmp_path, encoder):
    birds = zslcore.from_images(real_data / "bird-photos", tmp_path / "birds", encoder=encoder)
    assert zslcore.run(birds, "refine").unseen_accuracy >= 92

    new = [int(np.flatnonzero(birds.labels == birds.classes.index(name))[0]) for name in ("Mallard", "Wilson Warbler")]
    new.append(int(np.flatnonzero(birds.train)[0]))
    known = ~np.isin(np.arange(len(birds.labels)), new)
    path = zslcore.run(replace(birds, train=birds.train & known, test=birds.test & known), "refine").save()
    for row in new:
        photograph = next((real_data / "bird-photos").glob(f"**/{birds.sample_names[row]}"))
        assert zslcore.open_run(path).predict(photograph)["predicted"][0] == birds.classes[birds.labels[row]]

    named = zslcore.datasets.with_text_vectors(birds)
    assert zslcore.sweep(named, "refine", class_splits=5, folds=0).table["unseen_accuracy"][0] > 25


def test_rare_classes_beside_as_many_common_ones_are_followed(load):
    flowers = load("flowers-resnet50")
    pools = [reduced(flowers.with_random_split(seed), "thinned", seed) for seed in range(10)]
    assert np.mean([zslcore.run(pool, "refine").unseen_accuracy for pool in pools]) > 83.5
