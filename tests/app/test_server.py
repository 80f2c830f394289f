"""What only a real server shows: the names that it answers to, and a classroom's expiry and limits."""

import io
import sys
import time
from http.client import HTTPConnection

import numpy as np
import pytest
from playwright.sync_api import expect

from zslcore.datasets import template_files
from zslcore.paths import BUNDLE

#: Starts the app with visits that end after two seconds and hold 100 kB.
SMALL_CLASSROOM = f"""
import sys
from streamlit.web.cli import main
from zslcore.ui import visits
visits.IDLE_SECONDS, visits.ALLOWANCE_BYTES = 2, 100_000
main(["run", {str(BUNDLE / "app.py")!r}, "--server.address=127.0.0.2", *sys.argv[1:]])
"""
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def status(server, name, path="/", headers=None):
    """Ask the test's own server, calling it by ``name``."""
    connection = HTTPConnection(server.host, server.port, timeout=60)
    connection.request("GET", path, headers={"Host": f"{name}:{server.port}", **(headers or {})})
    code = connection.getresponse().status
    connection.close()
    return code


@pytest.mark.parametrize(("path", "headers", "accepted"), [("/", None, 200), ("/_stcore/stream", WEBSOCKET, 101)])
def test_outside_a_classroom_only_loopback_names_are_answered(server, path, headers, accepted):
    for name in ("127.0.0.1", "localhost", "LOCALHOST", "[::1]"):
        assert status(server, name, path, headers) == accepted
    for name in ("other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid"):
        assert status(server, name, path, headers) == 400


def send(visitor, files):
    visitor.open("data?tab=tables")
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    visitor.widget("table-files").locator("input[type=file]").set_input_files(payloads)
    return visitor.idle().click("Open the dataset")


@pytest.mark.browser
def test_a_classroom_keeps_to_its_allowance_and_forgets_a_visitor_who_left(visit, start_server, tmp_path, monkeypatch):
    (visits := tmp_path / "visits").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("TMPDIR", str(visits))
        server = start_server(host="127.0.0.2", command=[sys.executable, "-c", SMALL_CLASSROOM])
    assert status(server, "teachers-laptop.invalid") == 200
    tables = {name: text.encode() for name, text in template_files().items()}
    np.savez_compressed(packed := io.BytesIO(), features=np.zeros((1000, 1000)))

    visitor = visit("data?tab=tables", at=server)
    expect(send(visitor, {"samples.csv": bytes(200_000)}).main).to_contain_text("the limit is 100,000")
    expect(send(visitor, {"samples.npz": packed.getvalue()}).main).to_contain_text("or more when unpacked")
    assert not list(visits.rglob("samples*"))

    send(visitor, tables)
    time.sleep(3)  # longer than a visit lasts, but the page is open
    assert list(visits.rglob("samples*"))
    visitor.page.goto("about:blank")
    deadline = time.monotonic() + 30
    while list(visits.glob("zsl-visit-*")):
        assert time.monotonic() < deadline, "the visit's folder is still there"
        time.sleep(0.1)
    expect(visitor.open("data?dataset=my-data").main).to_contain_text("is not among this classroom's data")
