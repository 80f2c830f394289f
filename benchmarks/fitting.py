"""Fits and sweeps through Python and the command, each beside its baseline."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import published
import torch
from measuring import SHAPES, cold, command, fit, generated, row, timed, watching
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

import zslcore
from zslcore.datasets.task import make_task
from zslcore.methods import SCCTStructured, SynC, for_attributes
from zslcore.progress import silent
from zslcore.solvers import clustering
from zslcore.solvers.phantoms import seen_classifiers
from zslcore.tensors import squared_distances

ZSL = Path(sys.executable).with_name("zsl")
BETAS = np.geomspace(1e-3, 1, 20)


def _sweep(dataset, method, vary, **settings):
    return zslcore.sweep(cold(dataset), method, vary, folds=0, resume=False, **settings)


def vsc(cub, device="cpu"):
    """The projections and refine against the whole published recipe, and a sweep against 64 runs of it."""
    recipe = timed(lambda: published.wdvsc(cub, device), 1)
    against = {"baseline": "published recipe", "baseline_seconds": recipe.seconds}
    yield row(
        "published recipe", recipe, accuracy=recipe.result[2], note=f"k-means and set-up {recipe.result[0]:.1f} s"
    )
    for title, method, settings in (
        ("wdvsc", "wdvsc", {}),
        ("wdvsc, l2", "wdvsc", {"features": "l2"}),
        ("wdvsc, kernel", "wdvsc", {"projection": "kernel"}),
        ("refine", "refine", {}),
    ):
        cost = fit(cub, method, device=device, **settings)
        yield row(title, cost, **against, accuracy=cost.result)
    if device != "cpu":
        cost = timed(lambda: _sweep(cub, "wdvsc", {"beta": BETAS[4:]}, repeats=4, device=device), 3)
        setup, epochs, _ = recipe.result
        yield row("16 betas x 4 seeds", cost, "one set-up and 64 times the recipe's epochs", setup + 64 * epochs)


def solvers(cub):
    """SCCT's two losses and k-means, each against a general tool on the same problem."""
    task = make_task(cub)[0]
    for features in ("l2", "whitened"):
        model = SynC("cpu", features=features)
        problem, penalty = model.problem(task), model.params["regularization"]
        x, labels = problem.train.numpy(), problem.labels.numpy()
        svc = timed(partial(LinearSVC(C=1 / (2 * penalty)).fit, x, labels), 1)
        w = svc.result
        loss = (np.maximum(0, 1 - (2 * np.eye(task.n_seen)[labels] - 1) * w.decision_function(x)) ** 2).sum()
        theirs = loss + penalty * ((w.coef_**2).sum() + (w.intercept_**2).sum())
        ours = timed(partial(seen_classifiers, problem, model.objective(), silent), 3)
        note = f"objective {ours.result[1] / theirs - 1:+.3%}"
        yield row(f"one-vs-rest classifiers, {features}", ours, "LinearSVC", svc.seconds, note=note)
        if features == "l2":
            whole = fit(cub, "sync", 3, features="l2", device="cpu")
            yield row("sync, l2, end to end", whole, "LinearSVC", svc.seconds, accuracy=whole.result)

    model = SCCTStructured("cpu")
    problem, penalty = model.problem(task), model.params["regularization"]
    ours = timed(partial(seen_classifiers, problem, model.objective(), silent), 3)
    x = torch.nn.functional.pad(problem.train, (0, 1), value=1.0)
    terms = (
        x,
        problem.labels,
        squared_distances(problem.seen_vectors, problem.seen_vectors).fill_diagonal_(0),
        penalty,
    )
    target = float(published.structured_objective(ours.result[0], *terms))
    seconds, reached = published.structured_lbfgs(*terms, target)
    yield row("structured classifiers", ours, "plain L-BFGS", seconds, note=f"objective {target / reached - 1:+.3%}")

    pool = SynC("cpu", features="l2").problem(task).pool
    theirs = timed(lambda: KMeans(task.n_unseen, n_init=10, random_state=0).fit(pool.numpy()), 1)
    ours = timed(lambda: clustering.kmeans(pool, task.n_unseen))
    note = f"inertia {clustering.inertia(pool, ours.result) / theirs.result.inertia_ - 1:+.2%}"
    yield row("k-means++ on the full features", ours, "KMeans(n_init=10)", theirs.seconds, note=note)


def sweeps(cub):
    """Sweeps without validation against one fit."""
    fractions = {"neighbor_fraction": np.arange(1, 21) / 20}
    one = fit(cub, "scct-ovo", device="cpu").seconds
    yield row("20 values of R_n/R", timed(lambda: _sweep(cub, "scct-ovo", fractions, device="cpu")), "one fit", one)
    vary, kernel = {"method": ["cdvsc", "bmvsc", "wdvsc"], "beta": BETAS}, {"projection": "kernel", "device": "cpu"}
    one = fit(cub, "wdvsc", **kernel).seconds
    yield row("20 betas x 3 constraints, kernel", timed(lambda: _sweep(cub, "wdvsc", vary, **kernel)), "one fit", one)


def saving(sources):
    """Calibrating and saving a fresh run of the default method, against its fit."""
    for source in sources:
        dataset, fits, saves = zslcore.load(source), [], []
        for _ in range(5):
            fitted = timed(partial(zslcore.run, cold(dataset), progress=silent), 1)
            with TemporaryDirectory() as scratch, watching() as saved:
                fitted.result.save(Path(scratch, "run.zsl"), silent)
            fits.append(fitted.seconds)
            saves.append(saved.seconds)
        yield row(f"save, {dataset.name}", replace(saved, seconds=np.median(saves)), "the fit", np.median(fits))


def methods(sources):
    """Every method on every dataset, in Python and through the command."""
    for source in sources:
        dataset = zslcore.load(source)
        for method in for_attributes():
            inside, outside = fit(dataset, method, 1), command(ZSL, "run", source, "--method", method, repeats=1)
            yield {
                "dataset": dataset.name,
                "method": method,
                "Python seconds": inside.seconds,
                "command seconds": outside.seconds,
                "command peak GB": outside.peak_gb,
            }


def commands(source):
    """The other commands, against importing PyTorch."""
    against = ("import torch", command(sys.executable, "-c", "import torch").seconds)
    yield row("zsl --help", command(ZSL, "--help"), *against)
    with TemporaryDirectory() as scratch:
        run, samples = Path(scratch, "run.zsl"), Path(scratch, "samples.npy")
        np.save(samples, zslcore.load(source).features[:1000])
        for title, words in {
            "data check": ("data", "check", source),
            "run refine --save": ("run", source, "--method", "refine", "--save", run),
            "run refine --generalized": ("run", source, "--method", "refine", "--generalized"),
            "run refine --tune": ("run", source, "--method", "refine", "--tune"),
            "predict, 1,000 samples": ("predict", run, samples),
            "diagnose": ("diagnose", run),
            "experiment clusters": ("experiment", "clusters", source),
        }.items():
            yield row(f"zsl {title}", command(ZSL, *words, repeats=1), *against)


def scale(device="cpu"):
    """Generated data: a fit and its predictions, with the process's peak memory over the features' size."""
    for shape in SHAPES:
        dataset = generated(shape)
        for method in ("wdvsc", "refine"):
            cost = fit(dataset, method, 1, device=device)
            times = cost.peak_gb / (dataset.features.nbytes / 1e9)
            yield row(f"{method}, {shape}", cost, accuracy=cost.result, **{"peak over features": times})
        del dataset
