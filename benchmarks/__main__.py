"""Time every feature through Python, the command and the browser: ``python benchmarks DATA [PART...]``.

DATA is a folder with the xlsa17 folders cub-vgg, flowers-resnet50 and awa1-classic. Leave the machine otherwise idle.
"""

import os
import platform
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import zslcore  # isort: skip  (first, so that its thread settings hold)

import fitting
import measuring
import pandas as pd
import torch


def _large_app():
    with TemporaryDirectory() as scratch:
        folder = zslcore.datasets.write_folder(measuring.generated("500,000"), Path(scratch, "large"))
        return import_module("browser").measure_dataset(folder)


def parts(data):
    cub = data / "cub-vgg"
    sources = ["alphabets", cub, data / "flowers-resnet50", data / "awa1-classic"]
    return {
        "vsc": lambda: fitting.vsc(zslcore.load(cub)),
        "solvers": lambda: fitting.solvers(zslcore.load(cub)),
        "sweeps": lambda: fitting.sweeps(zslcore.load(cub)),
        "saving": lambda: fitting.saving(sources),
        "methods": lambda: fitting.methods(sources),
        "commands": lambda: fitting.commands(cub),
        "scale": fitting.scale,
        "loading": lambda: import_module("loading").measure(),
        "csv": lambda: import_module("loading").measure_csv(),
        "width": lambda: import_module("width").measure(),
        "encoding": lambda: import_module("encoding").measure(data),
        "maps": lambda: import_module("maps").measure(data),
        "names": lambda: import_module("names").speed(data),
        "browser": lambda: import_module("browser").measure(data),
        "large-app": _large_app,
        "gpu": lambda: fitting.vsc(zslcore.load(cub), "cuda"),
        "gpu-scale": lambda: fitting.scale("cuda"),
    }


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts(Path()))} (default: all that can run)")
    args = parser.parse_args()
    table, cuda = parts(args.data.resolve()), torch.cuda.is_available()
    card = f", {torch.cuda.get_device_name()}" if cuda else ""
    print(f"{platform.machine()}, {os.cpu_count()} cores{card}, PyTorch {torch.__version__}")
    with TemporaryDirectory() as home:
        os.environ["ZSL_HOME"] = home
        zslcore.run("playground", "wdvsc")  # fit times leave out imports
        for name in args.parts or [name for name in table if cuda or not name.startswith("gpu")]:
            frame = pd.DataFrame(list(table[name]()))
            print(f"\n{name}\n{frame.to_string(index=False, na_rep='', float_format='{:.2f}'.format)}", flush=True)


main()
