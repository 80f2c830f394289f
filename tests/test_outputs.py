"""Writing files from Python. ``test_cli_outputs.py`` has what only commands do."""

import csv
import os
import threading
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

from zslcore.datasets import load, template_files, write_table
from zslcore.errors import ZslError
from zslcore.outputs import TABLE_SUFFIXES, writing

TABLE = pd.DataFrame({"sample": [1], "predicted": ["zebra"]})
TEXT = "sample,predicted\n1,zebra\n"
NAMES = ["#N/A", "#DIV/0!", "bell\x07", "escape\x1b", "a\rb", "a\r\nb", "a\nb", "a\tb", "_x0041_", "Größe", "007"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("table.pdf", "end it in .csv, .tsv, .xlsx or .parquet"),
        ("table", "end it in"),
        ("", "not a file's name"),
        ("folder.csv", "is a folder"),
        ("new.csv/", "is a folder"),
        ("locked.csv", "is read-only"),
        ("locked.csv/table.csv", "cannot be written"),
        ("folder.csv/deeper/table.csv", "its folder is read-only"),
        ("loop.csv", "cannot be written"),
        ("n" * 300 + ".csv", "cannot be written"),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_and_nothing_changes(target, message):
    Path("folder.csv").mkdir(mode=0o555)
    Path("locked.csv").write_text("mine")
    Path("locked.csv").chmod(0o444)
    Path("loop.csv").symlink_to("loop.csv")
    with pytest.raises(ZslError, match=message):
        write_table(TABLE, target)
    assert len(list(Path().rglob("*"))) == 3 and Path("locked.csv").read_text() == "mine"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_written_through_and_permissions_stay(link):
    real = Path("real.csv")
    real.write_text("an older and longer table than the new one")
    real.chmod(0o600)
    link(Path("link.csv"), real)
    write_table(TABLE, "link.csv")
    assert real.read_text() == TEXT and real.samefile("link.csv") and real.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    write_table(TABLE, "pipe")
    reader.join(10)
    assert received == [TEXT] and Path("pipe").is_fifo()


def test_a_descriptor_that_the_shell_opened_keeps_what_it_holds():
    with Path("log").open("a") as log:
        print("earlier", file=log, flush=True)
        write_table(TABLE, f"/dev/fd/{log.fileno()}")
    assert Path("log").read_text() == "earlier\n" + TEXT


def test_a_failure_half_way_leaves_the_old_file():
    Path("table.csv").write_text("old")
    with pytest.raises(ZslError, match="No space left"), writing("table.csv") as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_the_longest_name_and_a_new_folder_can_be_written():
    write_table(TABLE, path := Path("new", "n" * 250 + ".CSV"))
    assert path.read_text() == TEXT


def test_names_survive_csv_whose_mark_tells_excel_the_encoding():
    write_table(pd.DataFrame({"name": NAMES, "score": 0.5}), "t.csv")
    assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == NAMES


def test_names_survive_a_workbook_as_text():
    write_table(pd.DataFrame({"name": NAMES, "score": 0.5, "gap": float("nan")}), "t.xlsx")
    _, *rows = openpyxl.load_workbook("t.xlsx").active.rows
    assert [(unescape(name.value), name.data_type) for name, *_ in rows] == [(name, "s") for name in NAMES]
    assert {(score.value, gap.value) for _, score, gap in rows} == {(0.5, None)}


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@pytest.mark.parametrize("stem", ["samples_predicted", "classes-scored", "Samples"])
def test_results_beside_the_data_are_not_taken_for_data(tmp_path, stem, suffix):
    for name, text in template_files().items():
        Path(name).write_text(text)
    before = load(tmp_path).fingerprint
    write_table(TABLE, stem + suffix)
    assert load(tmp_path).fingerprint == before
