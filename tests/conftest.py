import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

DATA = Path(os.environ.get("ZSL_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))

#: Defaults that stand in for those of slow methods, since many tests fit every method. Give a setting to get another.
QUICK_DEFAULTS = {"f-clswgan": {"generator_steps": 25, "hidden": 64, "learning_rate": 0.01, "generated": 30}}


def pytest_runtest_setup(item):
    """Skip what this machine cannot run. In CI only the GPU tests may be skipped."""
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")
    available = {
        "real_data": DATA.is_dir(),
        "browser": shutil.which("chromium"),
        "encoders": DATA.is_dir() or os.environ.get("ZSL_TEST_ENCODERS"),
    }
    for marker, present in available.items():
        if item.get_closest_marker(marker) and not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"what '{marker}' tests need is missing")


@pytest.fixture(scope="session", autouse=True)
def _private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSL_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("ZSL_PRECISION", "float32")  # so that every CPU encodes alike
        yield


@pytest.fixture(scope="session")
def real_data():
    return DATA


@pytest.fixture(scope="session", autouse=True)
def _quick_defaults():
    from zslcore import METHODS

    with pytest.MonkeyPatch.context() as patch:
        for name, defaults in QUICK_DEFAULTS.items():
            quick = (replace(each, default=defaults.get(each.name, each.default)) for each in METHODS[name].settings)
            patch.setattr(METHODS[name], "settings", tuple(quick))
        yield
