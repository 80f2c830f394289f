"""Rebuild the t-SNE and UMAP maps with which the app opens. Run it after changing the data or the feature space."""

import os
from tempfile import TemporaryDirectory

import numpy as np

import zslcore
from zslcore.plots import maps

if __name__ == "__main__":
    np.savez(maps.SHIPPED, signature=[])  # or the old maps would be found again
    with TemporaryDirectory() as home:
        os.environ["ZSL_HOME"] = home
        run = zslcore.run("alphabets", "vcl", device="cpu")
        points = {kind: maps.sample_map(run, kind).points for kind in ("tsne", "umap")}
    np.savez(maps.SHIPPED, signature=maps.signature(run.pool), **points)
