"""The notebooks and the manual's examples run, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

from zslcore import METHODS
from zslcore.cli import main, parser
from zslcore.experiments import declared

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(doc, language):
    return re.findall(rf"^```{language}\n(.*?)^```", doc.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_figures(path, tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    book = nbclient.execute(nbformat.read(path, 4), cwd=tmp_path, timeout=600)
    shown = {kind for cell in book.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}
    assert {"text/html", "application/vnd.plotly.v1+json"} <= shown


@pytest.mark.parametrize("doc", PAGES, ids=lambda doc: doc.name)
def test_a_pages_examples_run(doc, tmp_path, monkeypatch):
    """Commands on built-in data run. Those that need the user's files, the network or a server are only parsed."""
    monkeypatch.chdir(tmp_path)
    before, names = dict(METHODS), {}
    try:
        for block in blocks(doc, "python"):
            exec(block, names)
    finally:
        METHODS.clear()
        METHODS.update(before)
    for line in "".join(blocks(doc, "sh")).replace("\\\n", " ").splitlines():
        if line.startswith("zsl "):
            words = shlex.split(line, comments=True)[1:]
            args = parser().parse_args(words)
            built_in = getattr(args, "dataset", "").startswith(("alphabets", "playground"))
            if (built_in and not getattr(args, "scheduler", None)) or words[0] == "methods":
                assert main(words) == 0, line


@pytest.mark.parametrize("doc", PAGES, ids=lambda doc: doc.name)
def test_a_pages_links_lead_somewhere(doc):
    targets = re.findall(r"(?<!\")\]\((?!http)([^)#]+)", doc.read_text(encoding="utf-8"))
    assert [target for target in targets if not (doc.parent / target).exists()] == []


def test_the_manual_names_every_method_and_setting():
    text = "".join(doc.read_text(encoding="utf-8") for doc in PAGES)
    names = {*METHODS, *(setting.name for method in METHODS for setting in declared(method))}
    assert {name for name in names if f"`{name}`" not in text} == set()
