"""Opening a features file of AwA2's size beside ``scipy.io.loadmat``, and a large CSV beside ``pandas.read_csv``.

Run ``python benchmarks/loading.py``.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLES, DIMENSIONS, CLASSES, SEEN, ATTRIBUTES = 37_322, 2_048, 50, 40, 85
CSV_SAMPLES, CSV_FEATURES = 20_000, 512
REPEATS = 3

# Each opening has a process of its own, so that its peak memory is its own. Imports are outside the timed part.
_OPEN = """
import json, re, sys, time
from scipy.io import loadmat
from zslcore.datasets import load
folder = sys.argv[1]
start = time.perf_counter()
result = {call}
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([seconds, peak]))
"""


def write(folder: Path, compressed: bool) -> None:
    """Write random float64 features and a split in the xlsa17 layout."""
    import numpy as np
    from scipy.io import savemat

    random = np.random.default_rng(0)
    features = random.standard_normal((SAMPLES, DIMENSIONS), dtype=np.float32).clip(min=0).astype(float).T
    labels = np.arange(SAMPLES) % CLASSES + 1
    files = np.array([f"images/{label}/{row}.jpg" for row, label in enumerate(labels)], dtype=object)
    samples = {"features": features, "labels": labels, "image_files": files}
    savemat(folder / "res101.mat", samples, do_compression=compressed, oned_as="column")
    rows = {"trainval_loc": np.flatnonzero(labels <= SEEN) + 1, "test_unseen_loc": np.flatnonzero(labels > SEEN) + 1}
    savemat(folder / "att_splits.mat", {"att": random.random((ATTRIBUTES, CLASSES)), **rows})


def _open(call: str, folder: Path) -> tuple[float, int]:
    command = [sys.executable, "-c", _OPEN.format(call=call), str(folder)]
    environment = os.environ | {"ZSL_HOME": str(folder / "home")}
    seconds, peak = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    return seconds, peak


def measure() -> list[dict]:
    """Return a row for a compressed file, which is how MATLAB saves, and one for an uncompressed file."""
    rows = []
    for compressed in (True, False):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(folder, compressed)
            baseline = min(_open("loadmat(folder + '/res101.mat')", folder) for _ in range(REPEATS))
            first = _open("load(folder)", folder)
            again = min(_open("load(folder)", folder) for _ in range(REPEATS))
        rows.append(
            {
                "file": "compressed" if compressed else "uncompressed",
                "loadmat_seconds": round(baseline[0], 3),
                "first_seconds": round(first[0], 3),
                "second_seconds": round(again[0], 3),
                "speed_up": round(baseline[0] / again[0], 1),
                "first_peak_gb": round(first[1] / 1e9, 2),
                "second_peak_gb": round(again[1] / 1e9, 2),
            }
        )
    return rows


def measure_csv() -> list[dict]:
    """Return a row for each way of writing the numbers: seconds on the clock, and on all cores together."""
    import numpy as np
    import pandas as pd

    from zslcore.datasets import load

    random = np.random.default_rng(0)
    names = np.array([f"class {number}" for number in range(CLASSES)])
    classes = pd.DataFrame(random.random((CLASSES, ATTRIBUTES))).add_prefix("a")
    classes.insert(0, "class", names)
    classes.insert(1, "role", np.where(np.arange(CLASSES) < SEEN, "seen", "unseen"))
    samples = pd.DataFrame(random.standard_normal((CSV_SAMPLES, CSV_FEATURES), dtype=np.float32)).add_prefix("f")
    samples.insert(0, "class", random.choice(names, CSV_SAMPLES))
    rows = []
    for digits, frame in (("all digits", samples), ("4 decimals", samples.round(4))):
        with TemporaryDirectory() as scratch:
            classes.to_csv(Path(scratch, "classes.csv"), index=False)
            frame.to_csv(Path(scratch, "samples.csv"), index=False)
            turns = [(_timed(pd.read_csv, Path(scratch, "samples.csv")), _timed(load, Path(scratch))) for _ in range(9)]
        theirs, ours = np.median(turns, axis=0)
        rows.append(
            {
                "file": f"{CSV_SAMPLES:,} x {CSV_FEATURES} CSV, {digits}",
                "read_csv_seconds": round(theirs[0], 3),
                "load_seconds": round(ours[0], 3),
                "ratio": round(ours[0] / theirs[0], 2),
                "cpu_ratio": round(ours[1] / theirs[1], 2),
            }
        )
    return rows


def _timed(read, path: Path) -> tuple[float, float]:
    start, start_cpu = time.perf_counter(), time.process_time()
    read(path)
    return time.perf_counter() - start, time.process_time() - start_cpu


if __name__ == "__main__":
    print(json.dumps([*measure(), *measure_csv()], indent=2))
