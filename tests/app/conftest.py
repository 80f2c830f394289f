"""A real server with Chromium as its visitor, and Streamlit's cheaper AppTest."""

import shutil
import time
from contextlib import ExitStack

import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

from benchmarks.driver import CHROMIUM_FLAGS, Server, Visitor
from zslcore.paths import BUNDLE


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return {**browser_type_launch_args, "executable_path": shutil.which("chromium"), "args": CHROMIUM_FLAGS}


@pytest.fixture(scope="session")
def server(tmp_path_factory, real_data):
    """The server that most tests share. It offers the research data, if that is there."""
    with Server(tmp_path_factory.mktemp("server"), *["--data", str(real_data)] * real_data.is_dir()) as started:
        yield started


@pytest.fixture
def start_server(tmp_path):
    """Start a server for one test, with these options of ``zsl app``."""
    with ExitStack() as stack:
        yield lambda *options, **more: stack.enter_context(Server(tmp_path / "home", *options, **more))


@pytest.fixture
def visit(browser, request):
    """Open an address, such as ``diagnose?method=vcl``, in a new browser; return the ``Visitor`` once it is idle."""
    visitors = []

    def open_address(address="", at=None, wait=True, **context):
        visitors.append(Visitor(browser, at or request.getfixturevalue("server"), **context))
        return visitors[-1].open(address, wait)

    yield open_address
    for visitor in visitors:
        visitor.page.context.close()


@pytest.fixture(autouse=True)
def _default_address():
    """AppTest has no server, and reads its options from whatever the working directory is."""
    config.set_option("server.address", "127.0.0.1")


@pytest.fixture
def settle():
    """Rerun an ``AppTest`` until its jobs are done, and check that it shows no traceback."""

    def rerun(app):
        while any(str(button.key).startswith("cancel-") for button in app.run().button):
            time.sleep(0.05)
        assert not app.exception, [(error.message, *error.stack_trace[-3:]) for error in app.exception]
        return app

    return rerun


@pytest.fixture
def app_test(settle):
    """Run a page, such as ``explore``, without a browser. Keywords are the choices in its address."""

    def run(page="explore", **choices):
        # Beside a pages/ folder, AppTest would run a page without app.py, so it starts from a script elsewhere.
        script = f"import runpy; runpy.run_path({str(BUNDLE / 'app.py')!r}, run_name='__main__')"
        app = AppTest.from_string(script, default_timeout=120)
        app.query_params.update({name: str(value) for name, value in choices.items()})
        return settle(app if page == "explore" else app.switch_page(str(BUNDLE / "pages" / f"{page}.py")))

    return run
