"""Install a wheel or git address in a clean environment; use the command and every page from an empty folder."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from benchmarks.driver import CHROMIUM_FLAGS, Server, Visitor  # noqa: E402

with TemporaryDirectory() as scratch:
    programs, empty = Path(scratch, "venv", "bin"), Path(scratch, "empty")
    venv.create(programs.parent, with_pip=True)
    subprocess.run([programs / "pip", "install", "--quiet", "-c", ROOT / "requirements.txt", sys.argv[1]], check=True)
    assert list(programs.parent.glob("lib/*/site-packages/zslcore/py.typed"))
    empty.mkdir()
    os.environ["ZSL_HOME"] = str(empty)

    def zsl(*words):
        return subprocess.check_output([programs / "zsl", *words], cwd=empty, text=True)

    assert zsl("--version").startswith("zslcore ")
    for method in ("wdvsc", "refine"):
        assert json.loads(zsl("run", "alphabets", "--method", method, "--json", "--save"))["unseen_accuracy"] > 85
    assert json.loads(zsl("run", "messages", "--json"))["unseen_accuracy"] > 50

    with Server(empty, python=programs / "python") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        visitor = Visitor(browser, server).open()
        assert float(visitor.metric("Unseen accuracy").rstrip("%")) > 85
        for page in ("Diagnose", "Label", "Sweep", "Compare", "Learn", "Data"):
            visitor.click(page, "link")
            assert page.lower() in visitor.page.evaluate("location.pathname")
            assert len(visitor.main.inner_text()) > 100
        browser.close()
print(f"{Path(sys.argv[1]).name} installs and runs.")
