"""Each lesson's effect really appears."""

import pytest

from zslcore import diagnose, plots
from zslcore.experiments.lessons import LESSONS


def accuracies(name, **values):
    return [run.unseen_accuracy for run in LESSONS[name](**values).runs.values()]


def test_descriptions_alone_name_unseen_letters_and_one_attribute_does_not():
    chance = 100 / 16
    assert accuracies("zsl")[0] > 8 * chance
    assert accuracies("zsl", attributes=1)[0] < 2 * chance


def test_shift_moves_the_centres_and_alignment_repairs_it_but_not_overlap():
    calm, shifted = (next(iter(LESSONS["shift"](**values).runs.values())) for values in ({"shift": 0}, {}))
    assert diagnose(shifted).shift.mean() > 2 * diagnose(calm).shift.mean()
    alone, aligned = accuracies("shift")
    assert alone + 20 < min(aligned, calm.unseen_accuracy)
    assert max(accuracies("shift", shift=0, overlap=3)) < aligned - 20


def test_chamfer_puts_several_centres_on_one_cluster_and_pays_for_it():
    chamfer, bipartite, wasserstein = LESSONS["couplings"]().runs.values()
    assert (chamfer.model.coupling_ > 0).sum(0).max() > 1
    assert (bipartite.model.coupling_ > 0).sum(0).tolist() == [1] * 8
    assert chamfer.unseen_accuracy + 10 < min(bipartite.unseen_accuracy, wasserstein.unseen_accuracy)
    assert min(accuracies("couplings", shift=0)) > 95
    assert max(accuracies("couplings", imbalance=50)) < 95


def test_too_few_clusters_hurt_more_than_too_many():
    curve = LESSONS["clusters"]().curves["BMVSc"]
    assert curve[16] > max(curve[0], curve[8]) + 10
    assert curve[20] > curve[12] + 3


def test_unrelated_images_cost_accuracy_and_the_filter_wins_some_back():
    clean, polluted = (accuracies("unrelated", **values)[0] for values in ({"unrelated_fraction": 0}, {}))
    (filtered,) = LESSONS["unrelated"](filter_unrelated=True).runs.values()
    assert clean > polluted + 5
    assert filtered.unseen_accuracy > polluted + 3
    dropped, unrelated = ~filtered.model.kept_.cpu().numpy(), filtered.roles == "unrelated"
    assert dropped[unrelated].mean() > 3 * dropped[~unrelated].mean()


def test_few_phantoms_are_too_few_and_half_do_about_as_well_as_all():
    outcome = LESSONS["phantoms"](neighbor_fraction=0.1)
    curve = outcome.curves["SCCT"]
    assert "blends 6 of the 64 phantoms" in outcome.sentence
    assert curve[0.02] + 10 < curve[0.5]
    assert curve[0.5] > curve[1] - 6


@pytest.mark.parametrize("name", LESSONS)
def test_a_lessons_figure_follows_its_first_control(name):
    control = LESSONS[name].controls[0]
    low, high = (plots.lesson_figures(name, LESSONS[name](**{control.name: control.steps[end]})) for end in (0, -1))
    assert next(iter(low.values())).to_json() != next(iter(high.values())).to_json()
