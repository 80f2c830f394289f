from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import skew
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.metrics.pairwise import cosine_similarity

import zslcore
from zslcore import ZslError, diagnose
from zslcore.cli import main
from zslcore.diagnosis import agreement, steps, validation_accuracy
from zslcore.methods import for_attributes

KERNEL = {"projection": "kernel"}
CLEAN_CLUSTERS = {"projection": "kernel", "clustering": "kmeans++", "restarts": 10}


def lost(run):
    return diagnose(run).steps().set_index("step")["lost"]


def follow(run):
    return zslcore.rerun(run, **diagnose(run).finding().change)


def unlabelled(dataset):
    return replace(dataset, labels=np.where(dataset.sample_roles == "unseen", -1, dataset.labels))


@pytest.fixture(scope="module")
def shifted():
    return zslcore.run("playground:shift=1.5,imbalance=5", "vcl", **KERNEL)


def test_the_steps_of_six_points_on_a_circle_are_those_worked_by_hand():
    def at(*degrees):
        return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 1)

    truth = np.array([0, 0, 0, 0, 1, 1])
    # The real centres split at 50 degrees and the clusters at 15, and the method has swapped the clusters.
    answers = steps.chain(at(0, 10, 20, 60, 70, 90), truth, at(20, 80), np.zeros(6, int), at(0, 30), np.array([1, 0]))
    points = {step: values.tolist() for step, values in steps.losses(truth, answers, 2).items()}
    assert points == {"features": [25, 0], "clustering": [25, 0], "matching": [0, 100], "projection": [-50, 0]}


def test_the_best_matching_is_one_to_one_and_names_spare_clusters_by_majority():
    assert steps.best_names(np.array([[6, 4], [9, 1]])).tolist() == [1, 0]
    assert steps.best_names(np.array([[5, 0, 4], [0, 9, 1]])).tolist() == [0, 1, 0]


def test_a_cluster_that_classes_share_or_none_has_goes_to_the_most_alike():
    coupling, likeness = np.array([[1.0, 0, 1], [1, 0, 0]]), np.array([[0.1, 0.9, 0.1], [0.8, 0.2, 0.9]])
    assert steps.own_names(coupling, likeness).tolist() == [1, 0, 0]


@pytest.mark.parametrize("generalized", [False, True])
@pytest.mark.parametrize("method", for_attributes())
def test_the_steps_sum_to_the_lost_accuracy_of_the_run_and_of_each_class(method, generalized):
    run = zslcore.run("playground:shift=1.25,overlap=1,imbalance=5", method, generalized=generalized)
    diagnosis = diagnose(run)
    assert lost(run).sum() == pytest.approx(100 - run.unseen_accuracy, abs=1e-9)
    assert ("seen classes" in lost(run)) == generalized
    assert ("matching" in lost(run)) == (method in ("cdvsc", "bmvsc", "wdvsc", "refine"))
    for name, accuracy in run.per_class().query("role == 'unseen'")[["class", "accuracy"]].to_numpy():
        assert diagnosis.steps(name)["lost"].sum() == pytest.approx(100 - accuracy, abs=1e-9)
        assert name in diagnosis.finding(name).sentence


@pytest.mark.parametrize("unrelated", [0, 0.4])
@pytest.mark.parametrize("clusters", [0, 1, 3, 20])
def test_the_steps_still_sum_when_clusters_and_classes_differ_in_number(clusters, unrelated):
    run = zslcore.run("playground", "bmvsc", n_clusters=clusters, unrelated_fraction=unrelated, **KERNEL)
    assert lost(run).sum() == pytest.approx(100 - run.unseen_accuracy, abs=1e-9)


def test_the_first_step_is_the_loss_of_a_nearest_mean_classifier(shifted):
    run = zslcore.rerun(shifted, dataset=zslcore.load("playground:overlap=2,imbalance=5"))
    x, truth = run.pool.cpu().numpy(), run.truth - run.n_seen
    nearest = cosine_similarity(x, [x[truth == c].mean(0) for c in range(8)]).argmax(1)
    assert lost(run)["features"] == pytest.approx(100 - 100 * balanced_accuracy_score(truth, nearest))


def test_overlapping_classes_are_blamed_on_the_features():
    run = zslcore.run("playground:shift=0,overlap=2", "wdvsc", **KERNEL)
    assert diagnose(run).finding().cause == "features"
    assert lost(run)["features"] > 15


def test_clusters_that_miss_small_classes_are_blamed_on_the_clustering():
    run = zslcore.run("playground:shift=0,overlap=0.4,imbalance=50", "bmvsc", beta=3, **CLEAN_CLUSTERS)
    assert diagnose(run).finding().cause == "clustering"
    assert follow(run).unseen_accuracy > run.unseen_accuracy + 5


def test_two_swapped_class_vectors_are_blamed_on_the_matching_of_those_two():
    dataset = zslcore.load("playground:shift=0,overlap=0.2")
    order = np.arange(len(dataset.classes))
    order[[32, 33]] = [33, 32]
    run = zslcore.run(replace(dataset, class_vectors=dataset.class_vectors[order]), "bmvsc", beta=1, **CLEAN_CLUSTERS)
    assert lost(run).to_dict() == pytest.approx({"features": 0, "clustering": 0, "matching": 25, "projection": 0})
    assert set(diagnose(run).classes["class"][:2]) == {"unseen 1", "unseen 2"}
    assert "its cluster is given to “unseen 2”" in diagnose(run).finding("unseen 1").sentence


def test_a_constraint_too_weak_for_the_shift_is_blamed_on_the_projection_and_the_advice_cures_it():
    run = zslcore.run("playground:shift=1,overlap=0.2", "bmvsc", beta=1e-5, **CLEAN_CLUSTERS)
    assert lost(run)["projection"] == pytest.approx(100 - run.unseen_accuracy)
    assert list(diagnose(run).finding().change) == ["beta", "saw_test_labels"]
    assert follow(run).unseen_accuracy > run.unseen_accuracy + 10


def test_a_loss_that_a_later_step_wins_back_is_not_the_cause():
    run = zslcore.run("playground:shift=0,overlap=1.5", "wdvsc", n_clusters=2, beta=1e-5, **KERNEL)
    assert lost(run).idxmax() == "clustering"
    assert lost(run)["projection"] < -30
    assert diagnose(run).finding().cause == "features"


@pytest.mark.parametrize("method", for_attributes())
def test_all_advice_is_a_change_that_can_be_run(method):
    from zslcore.diagnosis.findings import remedy

    run = zslcore.run("playground", method, features="l2", unrelated_fraction=0.2)
    for cause in steps.STEPS:
        if change := remedy(run, cause)[1]:
            assert zslcore.rerun(run, **change).key != run.key


def test_the_one_class_that_was_moved_has_the_largest_shift():
    dataset = zslcore.load("playground:shift=0")
    moved = dataset.features + 2 * (dataset.labels == 35)[:, None] * dataset.features[dataset.labels == 40].mean(0)
    table = diagnose(zslcore.run(replace(dataset, features=moved), "vcl", **KERNEL)).classes
    assert table.loc[table["shift"].idxmax(), "class"] == "unseen 4"


def test_confusion_and_hubness_agree_with_scikit_learn_and_scipy(shifted):
    diagnosis = diagnose(shifted)
    assert np.array_equal(diagnosis.confusion(), confusion_matrix(shifted.truth, shifted.predicted))
    drawn = confusion_matrix(shifted.truth, shifted.predicted, normalize="true").sum(0)
    assert diagnosis.pull == pytest.approx(drawn)
    assert diagnosis.hubness == pytest.approx(skew(drawn))
    name, rival = diagnosis.classes.loc[0, ["class", "taken_for"]]
    assert len(diagnosis.confused(name, rival)) == diagnosis.confusion().loc[name, rival] > 0


def test_a_copy_of_a_seen_vector_is_nearest_to_it_and_differs_only_where_it_was_changed():
    dataset = zslcore.load("playground")
    vectors = dataset.class_vectors.copy()
    vectors[32] = vectors[4] + np.array([0, 0.05, 0, -0.1, 0, 0, 0, 0], np.float32)
    diagnosis = diagnose(zslcore.run(replace(dataset, class_vectors=vectors), "vcl", **KERNEL))
    assert diagnosis.nearest_seen("unseen 1")["by vector"][0] == "seen 5"
    assert diagnosis.separating("unseen 1", "seen 5")["attribute"].tolist() == ["attribute D", "attribute B"]


def test_without_labels_the_blind_view_is_the_same_and_the_rest_says_why_not():
    dataset = zslcore.load("playground:imbalance=10")
    known, blind = (zslcore.run(d, "wdvsc", generalized=False, **KERNEL) for d in (dataset, unlabelled(dataset)))
    assert diagnose(blind).blind.equals(diagnose(known).blind)
    assert diagnose(blind).blind["cluster size"].sum() == len(blind.pool)
    assert validation_accuracy(blind) == validation_accuracy(known)
    assert "no test labels" in str(diagnose(blind))
    with pytest.raises(ZslError, match="needs test labels"):
        diagnose(blind).steps()


def test_margins_are_the_gap_between_the_two_best_scores(shifted):
    scores = np.sort(shifted.model.decision_function(shifted.dataset.features[shifted.rows]))
    assert diagnose(shifted).margins == pytest.approx(scores[:, -1] - scores[:, -2], abs=1e-5)


def test_methods_agree_less_when_the_problem_is_hard():
    easy, hard = (zslcore.run(f"playground:shift=0,overlap={overlap}", "vcl", **KERNEL) for overlap in (0.2, 3))
    other = zslcore.rerun(hard, "eszsl")
    assert agreement(hard).loc["vcl", "eszsl"] == pytest.approx(100 * np.mean(hard.predicted == other.predicted))
    assert agreement(hard).loc["vcl", "refine"] < agreement(easy).loc["vcl", "refine"] - 10


def test_the_command_diagnoses_a_saved_run_as_python_does_a_live_one(shifted, tmp_path, capsys):
    path, worst = str(shifted.save(tmp_path / "run.zsl")), diagnose(shifted).classes["class"][0]
    assert main(["diagnose", path]) == 0
    assert capsys.readouterr().out.strip() == str(diagnose(shifted))
    assert main(["diagnose", path, "--class", worst.upper()]) == 0
    assert str(diagnose(shifted).finding(worst)) in capsys.readouterr().out
    assert main(["diagnose", path, "--class", "seen 1"]) == 1
    assert "not an unseen class" in capsys.readouterr().err
