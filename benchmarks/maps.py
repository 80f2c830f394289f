"""Measure how far the maps can be believed, from the figures as they are drawn.

python benchmarks/maps.py [--data FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import mode, spearmanr

import zslcore

NEAREST = 15


def believability(run, kind):
    """Return two figures for a run with test labels on a map of this kind.

    The first is the share of its centres whose 15 nearest drawn samples have the same commonest class as their 15
    truly nearest. The second is the rank correlation of its lines' drawn lengths with their true ones.
    """
    chart = zslcore.plots.sample_map(run, kind)
    drawn = {trace.name: np.transpose([trace.x, trace.y]) for trace in zslcore.plots.map(run, chart).data}
    samples, truth = run.pool.cpu().numpy()[chart.shown], run.truth[chart.shown]
    centres = run.model.centres_[run.n_seen :].cpu().numpy()

    def commonest(distances):
        return mode(truth[distances.argsort(1)[:, :NEAREST]], axis=1).mode

    squares = drawn["Synthetic centre"]
    same = commonest(cdist(centres, samples, "cosine")) == commonest(cdist(squares, drawn["Samples"]))
    true = cdist(centres, run.real_centres[run.n_seen :].cpu().numpy(), "cosine").diagonal()
    return float(same.mean()), float(spearmanr(true, np.linalg.norm(squares - drawn["Real centre"], axis=1)).statistic)


def measure(data=None):
    """Yield a row for VCL on each dataset and map. ``data`` is a folder that may hold ``cub-vgg``."""
    sources = ["alphabets"]
    if data and (data / "cub-vgg").is_dir():
        sources.append(data / "cub-vgg")
    for source in sources:
        run = zslcore.run(source, "vcl")
        for kind in ("tsne", "umap"):
            among, correlation = believability(run, kind)
            figures = {"among the right class, %": round(100 * among), "rank correlation": round(correlation, 2)}
            yield {"dataset": run.record.dataset, "map": kind, **figures}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="a folder that holds cub-vgg")
    for row in measure(parser.parse_args().data):
        print(*(f"{name}: {value}" for name, value in row.items()), sep="   ")
