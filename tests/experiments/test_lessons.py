"""Each lesson's effect really appears."""

from itertools import product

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


def ends(name):
    """Every combination of the ends of a lesson's controls."""
    controls = LESSONS[name].controls
    stops = [(c.steps[0], c.steps[-1]) if c.steps else (False, True) for c in controls]
    return [dict(zip((c.name for c in controls), values, strict=True)) for values in product(*stops)]


@pytest.mark.parametrize(("name", "values"), [(name, values) for name in ("shift", "names") for values in ends(name)])
def test_the_sentence_says_which_way_the_accuracy_went_at_the_ends_of_the_controls(name, values):
    before, after = map(round, accuracies(name, **values))
    word = "raises" if after > before else "lowers" if after < before else "leaves"
    assert word in LESSONS[name](**values).sentence


@pytest.mark.parametrize("values", ends("couplings"))
def test_the_sentence_says_when_chamfer_wins(values):
    chamfer, *others = map(round, accuracies("couplings", **values))
    assert ("Chamfer wins" in LESSONS["couplings"](**values).sentence) == (chamfer > max(others))


def test_unequal_classes_make_matching_one_to_one_do_harm():
    assert accuracies("couplings", shift=0, imbalance=50)[1] < accuracies("couplings", shift=0)[1] - 10


def test_the_filter_does_a_clean_pool_no_harm():
    plain, filtered = (accuracies("unrelated", unrelated_fraction=0, filter_unrelated=on)[0] for on in (False, True))
    assert filtered > plain - 0.5


def test_the_pool_helps_the_names_and_a_tiny_one_changes_little():
    (alone, refined), (tiny_alone, tiny_refined) = accuracies("names"), accuracies("names", per_class=1)
    assert refined > alone + 3
    assert abs(tiny_refined - tiny_alone) < 10


def test_chosen_labels_help_more_than_random_ones():
    chosen, random = LESSONS["labels"]().curves.values()
    assert chosen[3] > max(chosen[0] + 2, random[3])
