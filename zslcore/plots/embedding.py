"""t-SNE and UMAP, each in a process of its own.

Neither can be interrupted, and importing UMAP compiles code for many seconds while holding the interpreter's lock. In
another process they block nothing and can be stopped. This module is that process's program too.
"""

import re
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from zslcore.errors import ZslError
from zslcore.progress import Progress

TITLES = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}
_ITERATIONS = 500
_STEP = re.compile(r"(?:Iteration|completed)\s+(\d+)")


def embed(x: np.ndarray, kind: str, dimensions: int, progress: Progress) -> np.ndarray:
    """(n, dimensions) The ``tsne`` or ``umap`` coordinates of the rows of ``x``."""
    if kind == "umap" and not find_spec("umap"):
        raise ZslError("UMAP is not installed; install it with pip install 'zslcore[umap]'.")
    with TemporaryDirectory(prefix="zsl-map-") as folder:
        file, log = Path(folder, "points.npy"), Path(folder, "log")
        np.save(file, x)
        command = [sys.executable, "-P", "-u", "-m", __name__, str(file), kind, str(dimensions)]
        with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                while process.poll() is None:
                    steps = _STEP.findall(log.read_text(errors="replace"))
                    waiting = "Starting, which can take a minute" if kind == "umap" else "Finding neighbours"
                    progress(
                        "Arranging the samples" if steps else waiting, int(steps[-1]) / _ITERATIONS if steps else 0
                    )
                    time.sleep(0.1)
            finally:
                process.kill()
        if process.returncode:
            reason = (log.read_text(errors="replace").strip().splitlines() or ["it was stopped"])[-1].rstrip(".")
            raise ZslError(f"{TITLES[kind]} failed ({reason}); use PCA for these samples.")
        return np.load(file)


def _compute(x: np.ndarray, kind: str, dimensions: int) -> np.ndarray:
    if kind == "tsne":
        from sklearn.manifold import TSNE

        perplexity = min(30, (len(x) - 1) / 3)
        return TSNE(dimensions, perplexity=perplexity, max_iter=_ITERATIONS, random_state=0, verbose=2).fit_transform(x)
    from umap import UMAP

    options = {"n_epochs": _ITERATIONS, "min_dist": 0.6, "init": "pca", "random_state": 0, "verbose": True}
    return UMAP(min(15, len(x) - 1), dimensions, **options).fit_transform(x)


if __name__ == "__main__":
    np.save(sys.argv[1], _compute(np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
