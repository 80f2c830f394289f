import pytest

import zslcore
from zslcore.datasets.task import make_task
from zslcore.methods import VCL


@pytest.fixture(scope="session")
def task():
    return make_task(zslcore.load("playground"))[0]


@pytest.fixture(scope="session")
def problem(task):
    return VCL(device="cpu").problem(task)
