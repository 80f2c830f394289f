"""Rebuild the t-SNE map with which the app opens. Run it after changing the version, the data or the feature space."""

import os
import shutil
from tempfile import TemporaryDirectory

import numpy as np

import zslcore
from zslcore.plots import maps

if __name__ == "__main__":
    shutil.rmtree(maps.SHIPPED, ignore_errors=True)
    with TemporaryDirectory() as home:
        os.environ["ZSL_HOME"] = home
        run = zslcore.run("alphabets", "vcl", device="cpu")
        points = maps.sample_map(run, "tsne").points
    maps.SHIPPED.mkdir()
    np.save(maps.SHIPPED / f"{maps.map_key(run, 'tsne', 2)}.npy", points)
