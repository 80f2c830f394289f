"""Methods that users write: in Python, and in a file that the command loads."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import zslcore
from zslcore import METHODS, Cancelled, Method, Setting, ZslError
from zslcore.cache import cached
from zslcore.cli import main
from zslcore.methods import WDVSc

DATA = zslcore.load("playground:shift=1.5")

FILE = """
import torch
import zslcore
from helper import SCALE


class Tower(torch.nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        layers = [torch.nn.Linear(inputs, 32), torch.nn.BatchNorm1d(32), torch.nn.Dropout(0.1)]
        self.layers, self.last, self.bend = torch.nn.Sequential(*layers), torch.nn.Linear(32, outputs), torch.relu

    def forward(self, x):
        return self.last(self.bend(self.layers(x)))


class Mine(zslcore.Method):
    settings = (zslcore.Setting("steps", "Steps", "Of gradient descent.", 40, int),)

    def _fit(self, problem, progress):
        self.vectors_ = problem.vectors - problem.seen_vectors.mean(0)
        self.tower = Tower(problem.train.shape[1], problem.vectors.shape[1])
        optimizer = torch.optim.Adam(self.tower.parameters(), 0.02)
        for _ in range(self.steps):
            optimizer.zero_grad()
            scores = self._scores(problem.train)[:, : problem.n_seen]
            torch.nn.functional.cross_entropy(scores, problem.labels).backward()
            optimizer.step()

    def _scores(self, x):
        return SCALE * self.tower(x) @ self.vectors_.T
"""


@pytest.fixture(autouse=True)
def _forget_methods():
    before = dict(METHODS)
    yield
    METHODS.clear()
    METHODS.update(before)
    sys.modules.pop("helper", None)


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(FILE)
    (tmp_path / "helper.py").write_text("SCALE = 5")
    return "mine.py:Mine"


def test_a_network_is_seeded_also_beside_other_fits_and_leaves_the_global_generator_alone(origin):
    mine, before = zslcore.load_method(origin), torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(lambda seed: zslcore.run(DATA, mine, seed=seed).best[0].tolist(), (1, 1, 2))
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), before)


def test_a_method_without_centres_is_saved_reopened_diagnosed_and_drawn(origin):
    run = zslcore.run(DATA, zslcore.load_method(origin))
    opened = zslcore.open_run(run.save("mine.zsl"))
    assert run.unseen_accuracy > 25  # chance is 12.5
    assert opened.predict(DATA.features[::40]).equals(run.predict(DATA.features[::40]))
    assert zslcore.diagnose(opened).finding().cause == "scoring"
    assert len(zslcore.plots.map(opened).data[0].x) == len(run.pool)


def test_the_command_loads_a_file_and_a_saved_run_never_does(origin, capsys):
    assert main(["run", "playground", "--method", origin, "--set", "steps=5", "--save", "mine.zsl", "--json"]) == 0
    accuracy, record = json.loads(capsys.readouterr().out)["unseen_accuracy"], zslcore.open_run("mine.zsl").record
    again = subprocess.check_output([sys.executable, "-m", "zslcore", *shlex.split(record.command())[1:], "--json"])
    assert json.loads(again)["unseen_accuracy"] == accuracy
    del METHODS["mine"]
    assert main(["diagnose", "mine.zsl"]) == 1
    assert "--method FILE.py:Class" in capsys.readouterr().err
    with pytest.raises(ZslError, match="There is no method"):
        zslcore.run(DATA, origin)
    assert main(["diagnose", "mine.zsl", "--method", origin]) == 0
    assert main(["sweep", "playground", "--vary", f"method=sae,{origin}", "--set", "steps=2", "--folds", "0"]) == 0


def test_a_method_that_a_file_cannot_hold_is_refused_when_it_is_saved(tmp_path):
    class Closure(Method):
        def _fit(self, problem, progress):
            self.rule = lambda x: x[:, :8] @ problem.vectors[:, :8].T

        def _scores(self, x):
            return self.rule(x)

    with pytest.raises(ZslError, match="cannot hold rule"):
        zslcore.run(DATA, Closure).save(tmp_path / "run.zsl")
    assert not list(tmp_path.iterdir())


def points_done_after_an_interruption(first, second):
    def stop(partial):
        if len(partial.rows) == 2:
            raise Cancelled

    vary, sizes = {"dimensions": [4, 8, 16]}, []
    with pytest.raises(Cancelled):
        zslcore.sweep(DATA, first(), vary, folds=0, on_point=stop)
    zslcore.sweep(DATA, second(), vary, folds=0, on_point=lambda partial: sizes.append(len(partial.rows)))
    return len(sizes)


@pytest.mark.parametrize(("edited", "done"), [(None, 1), ("mine.py", 3), ("helper.py", 3)])
def test_a_sweep_resumes_only_if_the_methods_files_are_unchanged(origin, tmp_path, edited, done):
    def reload():
        if edited:
            (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\nSCALE = -5")
        return zslcore.load_method(origin)

    assert points_done_after_an_interruption(lambda: zslcore.load_method(origin), reload) == done


def test_a_sweep_of_a_class_from_a_notebook_starts_afresh():
    def defined(sign):
        class Signed(Method):
            def _fit(self, problem, progress):
                self.centres_ = sign * problem.vectors @ problem.seen_vectors.T @ problem.seen_centres

        return Signed

    assert points_done_after_an_interruption(lambda: defined(-1), lambda: defined(1)) == 3


def test_a_subclass_with_a_setting_of_its_own_sweeps_as_it_runs_cold():
    class Soft(WDVSc):
        settings = (*WDVSc.settings, Setting("softness", "Softness", "Of the coupling.", 1.0))

        def _coupling(self):
            return lambda distances: (-distances / self.softness).softmax(2)

    swept = zslcore.sweep(DATA, Soft, {"softness": [0.01, 0.3, 10]}, projection="kernel", folds=0).table
    for softness, accuracy in zip(swept["softness"], swept["unseen_accuracy"], strict=True):
        cached.clear()
        assert zslcore.run(DATA, Soft, softness=softness, projection="kernel").unseen_accuracy == accuracy
    assert swept["unseen_accuracy"].nunique() == 3
    assert set(swept["method"]) == {"soft"}


def test_a_method_that_edits_its_problem_harms_no_other_run():
    class Vandal(Method):
        def _fit(self, problem, progress):
            for tensor in (problem.pool, problem.train, problem.vectors, problem.seen_centres):
                tensor.numpy()[:] = 0
            self.centres_ = problem.train[:40]

    earlier = zslcore.run(DATA, "refine", device="cpu")
    pool, accuracy = earlier.pool.clone(), earlier.unseen_accuracy
    zslcore.run(DATA, Vandal, device="cpu")
    assert torch.equal(earlier.pool, pool)
    assert zslcore.run(DATA, "refine", device="cpu").unseen_accuracy == accuracy
