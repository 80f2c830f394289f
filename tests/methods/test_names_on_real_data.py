from dataclasses import replace

import numpy as np
import pytest

import zslcore
from zslcore.experiments.labelling import most_helpful

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def sets(real_data):
    return {folder.name: zslcore.load(folder) for folder in sorted((real_data / "names-only").iterdir())}


@pytest.fixture(scope="module")
def runs(sets):
    return {name: zslcore.run(dataset, "refine") for name, dataset in sets.items()}


def test_refine_reaches_82_and_gains_on_every_set(sets, runs):
    assert np.mean([run.unseen_accuracy for run in runs.values()]) >= 82
    assert all(runs[name].unseen_accuracy > zslcore.run(sets[name], "cosine").unseen_accuracy + 4 for name in sets)


@pytest.mark.parametrize("kept", [np.geomspace(1, 0.05, 100), np.arange(100) < 20], ids=["long tail", "most absent"])
def test_refine_gains_on_lopsided_pools_of_birds(sets, kept):
    birds = sets["birds-siglip"]
    rows = [np.flatnonzero(birds.labels == label)[: round(20 * share)] for label, share in enumerate(1.0 * kept)]
    pool = replace(birds, test=np.isin(np.arange(len(birds.labels)), np.concatenate(rows)))
    assert zslcore.run(pool, "refine").unseen_accuracy > zslcore.run(pool, "cosine").unseen_accuracy


def test_transclip_gives_its_authors_figure_and_wdvsc_gains(sets):
    assert zslcore.run(sets["birds-siglip"], "transclip").unseen_accuracy == pytest.approx(91.2, abs=0.3)
    assert zslcore.run(sets["news-minilm"], "wdvsc").unseen_accuracy > 80


def test_half_of_the_messages_out_of_scope_are_rejected_and_few_others(sets):
    run = zslcore.run(sets["clinc-minilm"], "refine", generalized=True, unrelated_fraction=1000 / 5500)
    rejected = run.best[0] < run.model.threshold_
    assert rejected[run.truth < 0].mean() >= 0.5
    assert rejected[run.truth >= 0].mean() <= 0.05


def test_one_chosen_label_a_class_reaches_88(sets, runs):
    scores = []
    for name, data in sets.items():
        run = runs[name]
        given = np.isin(np.arange(len(data.labels)), run.rows[most_helpful(run, run.model.n_classes_)])
        scores.append(zslcore.run(replace(data, train=given, test=data.test & ~given), "refine").unseen_accuracy)
    assert np.mean(scores) >= 88


def test_the_calibration_error_is_below_8_per_cent(runs):
    errors = []
    for run in runs.values():
        probabilities = run.probabilities
        gaps = np.bincount((15 * probabilities).astype(int).clip(max=14), probabilities - (run.best[1] == run.truth))
        errors.append(np.abs(gaps).sum() / len(probabilities))
    assert np.mean(errors) < 0.08


@pytest.mark.parametrize(("name", "scale"), [("news-minilm", 20), ("birds-siglip", 100)])
def test_transclip_tells_texts_from_photographs_in_any_small_pool(sets, name, scale):
    data = sets[name]
    for seed in range(8):
        rows = np.random.default_rng(seed).permutation(len(data.labels))[:100]
        pool = replace(data, test=np.isin(np.arange(len(data.labels)), rows))
        assert zslcore.run(pool, "transclip").model.scale_ == scale


def test_a_pool_of_one_broad_class_is_seldom_split(sets):
    news, losses = sets["news-minilm"], []
    for label in range(4):
        pool = replace(news, test=news.labels == label)
        losses.append(zslcore.run(pool, "cosine").unseen_accuracy - zslcore.run(pool, "refine").unseen_accuracy)
    assert np.median(losses) == 0 and np.mean(losses) < 4


def test_a_small_pool_of_many_classes_is_not_far_too_sure(sets):
    gaps = []
    for data in sets.values():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(data.sample_roles == "unseen"))[:100]
        run = zslcore.run(replace(data, test=np.isin(np.arange(len(data.labels)), rows)), "refine")
        gaps.append(run.probabilities.mean() - (run.best[1] == run.truth).mean())
    assert abs(np.mean(gaps)) < 0.06
