"""One description of a run: however it is reached or repeated, the numbers are the same."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import zslcore
from zslcore import ZslError
from zslcore.cache import cached
from zslcore.cli import main
from zslcore.datasets import write_table
from zslcore.evaluation.scoring import all_scores
from zslcore.experiments import declared
from zslcore.methods import for_attributes
from zslcore.ui.workers import Workers

SOURCE = "playground:shift=1.5,overlap=1.2"
DATA = zslcore.load(SOURCE)
QUICK = settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
SMALL = {"epochs": (3, 10), "hidden": (8, 32), "rounds": (1, 2), "restarts": (1, 2), "unrelated_fraction": (0, 0.2)}


def values(setting):
    usual = setting.choices or ((False, True) if setting.kind is bool else setting.steps or (3, 9))
    return st.sampled_from(SMALL.get(setting.name, usual))


def drawn_settings(method):
    table = {setting.name: values(setting) for setting in declared(method)}
    return st.fixed_dictionaries(
        {name: table.pop(name) for name in ("epochs", "hidden") if name in table}, optional=table
    )


def scores(run):
    return all_scores(run.model, run.pool, run.generalized)


@QUICK
@given(st.data())
def test_a_warm_run_equals_a_cold_one(data):
    method = data.draw(st.sampled_from(for_attributes()))
    first = data.draw(drawn_settings(method))
    other = data.draw(st.sampled_from(declared(method)))
    change = {other.name: data.draw(values(other))}
    warm = zslcore.rerun(zslcore.run(DATA, method, **first), **change)
    cached.clear()
    assert torch.equal(scores(warm), scores(zslcore.run(DATA, method, **first | change)))


@QUICK
@given(st.data())
def test_a_runs_command_and_python_repeat_it(capsys, data):
    method = data.draw(st.sampled_from(for_attributes()))
    dataset = data.draw(st.sampled_from([DATA, DATA.with_random_split(1), DATA.with_random_split(2, 5)]))
    run = zslcore.run(dataset, method, **data.draw(drawn_settings(method)))
    names = {}
    exec(run.record.python(), names)
    assert torch.equal(scores(names["run"]), scores(run))
    assert main([*shlex.split(run.record.command())[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= run.accuracies.items()


def test_a_rerun_under_the_papers_recipe_takes_the_papers_defaults():
    again = zslcore.rerun(zslcore.run("alphabets", "wdvsc", projection="kernel"), recipe="paper")
    direct = zslcore.run("alphabets", "wdvsc", projection="kernel", recipe="paper")
    assert (again.settings["features"], again.settings["beta"]) == ("l2", 0.001)
    assert again.unseen_accuracy == direct.unseen_accuracy


def test_the_baseline_of_a_random_split_prints_that_split():
    before, names = zslcore.baseline(zslcore.run(DATA, "sae", class_split=2)), {}
    exec(before.record.python(), names)
    assert names["run"].classes == before.classes != zslcore.run(DATA, "sae").classes
    assert names["run"].unseen_accuracy == before.unseen_accuracy


def test_another_split_in_a_rerun_is_drawn_from_the_data_as_it_was_given():
    again = zslcore.rerun(zslcore.run(DATA, "sae", class_split=2, generalized=True), class_split=3)
    assert again.key == zslcore.run(DATA, "sae", class_split=3, generalized=True).key


def test_no_command_claims_to_repeat_a_run_on_changed_data():
    run = zslcore.run(replace(DATA, features=DATA.features[:, :5]), "sae")
    assert "playground" not in run.record.command() + run.record.python()


def test_a_datasets_arrays_cannot_be_edited():
    for array in (DATA.features, DATA.class_vectors, DATA.labels):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_editing_a_runs_tensors_changes_no_later_run():
    first = zslcore.run(DATA, "wdvsc", projection="kernel")
    expected = scores(first)
    for tensor in (first.pool, first.model.clusters_, first.model.snapshots_, first.model.space.matrix):
        tensor.zero_()
    assert torch.equal(scores(zslcore.run(DATA, "wdvsc", projection="kernel")), expected)


@pytest.fixture
def on_threads():
    def run(threads, *arguments):
        torch.set_num_threads(threads)
        cached.clear()
        return zslcore.run(*arguments, device="cpu").unseen_accuracy

    before = torch.get_num_threads()
    yield run
    torch.set_num_threads(before)


@pytest.mark.parametrize("method", for_attributes())
def test_the_number_of_threads_changes_no_accuracy(on_threads, method):
    assert np.ptp([on_threads(threads, "alphabets", method) for threads in (1, 4)]) <= 0.2


@pytest.mark.real_data
def test_the_number_of_threads_changes_no_accuracy_on_cub(on_threads, real_data):
    cub = zslcore.load(real_data / "cub-vgg")
    assert np.ptp([on_threads(threads, cub, "wdvsc") for threads in (1, 2, 4)]) <= 0.2


def test_a_job_among_others_has_the_threads_of_the_command():
    workers, together = Workers(2), Barrier(2)

    def work(_):
        together.wait(30)
        return torch.get_num_threads()

    alone = ThreadPoolExecutor(1).submit(torch.get_num_threads).result()
    jobs = [workers.submit(key, work, "a", lambda: True) for key in "ab"]
    assert [job.future.result(60) for job in jobs] == [alone, alone]


def test_seeds_of_a_method_without_randomness_have_no_spread():
    result = zslcore.sweep(DATA, vary={"method": ["eszsl", "vcl"]}, repeats=3, folds=0, epochs=5)
    eszsl, vcl = str(result).splitlines()[1:3]
    assert "±" not in eszsl and "±" in vcl
    assert result.table["runs"].tolist() == [1, 3]


def test_predict_finds_a_frames_columns_by_name_and_keeps_its_index():
    frame = pd.DataFrame(DATA.features, columns=[f"f{column}" for column in range(24)])
    listed = DATA.labels < 40
    data = zslcore.from_arrays(frame[listed], DATA.labels[listed], DATA.class_vectors[:40], unseen=range(32, 40))
    run, new = zslcore.run(data, "sae"), frame.iloc[::97].rename(index="row {}".format)
    answers = run.predict(new.iloc[:, ::-1].assign(note="extra"))
    assert answers["predicted"].tolist() == run.predict(new.to_numpy())["predicted"].tolist()
    assert answers.index.equals(new.index)
    with pytest.raises(ZslError, match="f3"):
        run.predict(new.rename(columns={"f3": "other"}))


def test_a_table_edited_with_the_labels_in_view_stays_marked_under_any_name(tmp_path):
    edited = zslcore.what_if(zslcore.run(DATA, "sae"), off=["attribute A"])
    write_table(edited.table(), tmp_path / "innocent.csv")
    run = zslcore.run(zslcore.load(SOURCE, class_vectors=tmp_path / "innocent.csv"), "sae")
    assert "test labels in view" in str(run)


def test_a_run_that_follows_advice_is_marked_wherever_it_goes(tmp_path):
    run = zslcore.run(DATA, "sae")
    tried = zslcore.rerun(run, **zslcore.diagnose(run).finding().change)
    opened, names = zslcore.open_run(tried.save(tmp_path / "tried.zsl")), {}
    exec(opened.record.python(), names)
    assert "test labels in view" not in str(run)
    for marked in (tried, opened, names["run"], zslcore.baseline(tried)):
        assert "test labels in view" in str(marked)
    assert "test labels in view" in zslcore.plots.lost_accuracy(zslcore.diagnose(opened)).layout.title.text


def test_a_filter_that_keeps_nothing_says_so_and_gives_the_inductive_answer():
    far = np.where(
        DATA.test[:, None], -DATA.features.mean(0), np.array(DATA.class_vectors @ np.eye(8, 24))[DATA.labels] + 1
    )
    tight = replace(DATA, features=(far + 1e-3 * DATA.features).astype(np.float32))
    run = zslcore.run(tight, "wdvsc", features="l2", projection="kernel", filter_unrelated=True, filter_rule="radius")
    assert not run.model.kept_.any()
    assert "the result is inductive" in str(run)
    assert torch.equal(run.model.centres_, zslcore.baseline(run).model.centres_)


def test_conse_is_not_blamed_for_centres_that_it_does_not_use():
    diagnosis = zslcore.diagnose(zslcore.run(DATA, "conse"))
    assert diagnosis.finding().cause == "scoring"
    assert "centre" not in diagnosis.finding().sentence
    assert diagnosis.classes["shift"].isna().all()


@pytest.mark.parametrize("shrinkage", [0.01, 0.03])
def test_advice_never_whitens_less_in_order_to_whiten_harder(shrinkage):
    run = zslcore.run("playground:shift=0,overlap=2", "sae", features="whitened", shrinkage=shrinkage)
    assert "shrinkage" not in zslcore.diagnose(run).finding().change
