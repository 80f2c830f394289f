"""Rebuild the t-SNE map with which the app opens. Run it after changing the version, the data or the feature space."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import zslcore
from zslcore.plots import maps

if __name__ == "__main__":
    shutil.rmtree(maps.SHIPPED, ignore_errors=True)
    with TemporaryDirectory() as home:
        os.environ["ZSL_HOME"] = home
        maps.sample_map(zslcore.run("alphabets", "vcl", device="cpu"), "tsne")
        shutil.copytree(Path(home, "cache", "maps"), maps.SHIPPED)
