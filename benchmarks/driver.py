"""Drives the app for the benchmarks and the tests: a real server, and a visitor in Chromium."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import Browser, Locator, expect

from zslcore.ui.launch import free_port, wait_for

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
]
TIMEOUT = 120_000
expect.set_options(timeout=TIMEOUT / 2)

# True once nothing has been running, loading or waiting for a job for a moment.
_IDLE = """quiet => {
    const app = document.querySelector('[data-testid="stApp"]');
    const busy = !app || app.dataset.testScriptState !== 'notRunning' || app.dataset.testConnectionState !== 'CONNECTED'
        || document.querySelector('[class*="st-key-busy-"], [data-stale="true"], [data-testid="stSkeleton"]')
        || !document.querySelector('[data-testid="stMain"] [data-testid="stElementContainer"]')
        || [...document.querySelectorAll('.stBidiComponent')].some(part => !part.querySelector('[aria-busy="false"]'));
    if (busy || !window.idleSince) window.idleSince = performance.now();
    return performance.now() - window.idleSince > quiet;
}"""
_MARKS = """(plot, name) => {
    const trace = plot._fullData.find(t => t.name.endsWith(name)), full = plot._fullLayout;
    const box = plot.getBoundingClientRect(), size = full._size;
    return [...trace.x].map((x, i) => {
        if (!trace.z) return [box.x + size.l + full.xaxis.d2p(x), box.y + size.t + full.yaxis.d2p(trace.y[i])];
        const scene = full.scene._scene, {model, view, projection} = scene.glplot.cameraParams;
        const times = (v, m) => [0, 1, 2, 3].map(row => v.reduce((sum, each, k) => sum + m[4 * k + row] * each, 0));
        const point = [x, trace.y[i], trace.z[i]].map((each, k) => each * scene.dataScale[k]);
        const [u, v, , w] = [model, view, projection].reduce(times, [...point, 1]);
        return [box.x + size.l + size.w * (1 + u / w) / 2, box.y + size.t + size.h * (1 - v / w) / 2];
    });
}"""


class Server:
    """``zsl app`` on a free port, with ``home`` as its ``ZSL_HOME`` and working directory. Use it in a ``with``."""

    def __init__(
        self,
        home: Path,
        *options: str,
        host: str = "127.0.0.1",
        command: list[str] | None = None,
        python: str | Path = sys.executable,
    ) -> None:
        home.mkdir(parents=True, exist_ok=True)
        port = free_port(host)
        self.host, self.port = host, port
        self.home, self.url, self.log = home, f"http://{host}:{port}", home / f"server-{port}.log"
        if command:
            command = [*command, f"--server.port={port}", "--server.headless=true"]
        else:
            command = [str(python), "-m", "zslcore", "app", "--no-browser", f"--port={port}", f"--host={host}"]
        with self.log.open("wb") as log:
            environment = os.environ | {"ZSL_HOME": str(home)}
            self.process = subprocess.Popen([*command, *options], cwd=home, env=environment, stdout=log, stderr=log)

    def __enter__(self) -> "Server":
        if wait_for(self.process, self.host, self.port):
            return self
        self.__exit__()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Visitor:
    """One browser. Every action waits until the app is idle again, and fails if the page shows a traceback."""

    def __init__(self, browser: Browser, server: Server, **context: object) -> None:
        self.server = server
        self.page = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **context}).new_page()
        self.page.set_default_timeout(TIMEOUT)
        self.main = self.page.get_by_test_id("stMain")

    def open(self, address: str = "", wait: bool = True) -> "Visitor":
        """Follow a link, such as ``diagnose?method=vcl``."""
        self.page.goto(f"{self.server.url}/{address}", wait_until="commit")
        return self.idle() if wait else self

    def idle(self, quiet: int = 500) -> "Visitor":
        """Wait until no script or job has run for ``quiet`` milliseconds, and check that there is no traceback."""
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(_IDLE, arg=quiet, polling=40)
        tracebacks = self.page.get_by_test_id("stException").all_inner_texts()
        assert not tracebacks, tracebacks
        return self

    @property
    def choices(self) -> dict[str, str]:
        """What the address bar holds."""
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def widget(self, name: str) -> Locator:
        """Find the widget of a choice, or the element with this key."""
        return self.page.locator(f".st-key-choice-{name}, .st-key-{name}")

    def click(self, label: str, role: str = "button", wait: bool = True) -> "Visitor":
        """Press a button, or a ``link``, ``tab`` or ``radio``, whose name holds ``label``."""
        self.page.get_by_role(role, name=label).first.click()
        return self.idle() if wait else self

    def select(self, name: str, option: str, wait: bool = True) -> "Visitor":
        """Pick an option of a select box."""
        box = self.widget(name).get_by_role("combobox")
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.idle() if wait else self

    def slide(self, name: str, key: str = "ArrowRight", wait: bool = True) -> "Visitor":
        """Move a slider with a key: ``ArrowLeft``, ``ArrowRight``, ``Home`` or ``End``."""
        self.widget(name).get_by_role("slider").press(key)
        return self.idle() if wait else self

    def metric(self, label: str) -> str:
        """Read the value of a metric."""
        return self.page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").inner_text()

    def marks(self, key: str, name: str) -> list[tuple[float, float]]:
        """Say where on the screen a figure draws the points of the trace with this name."""
        return self.widget(key).locator(".js-plotly-plot").evaluate(_MARKS, name)

    def press(self, x: float, y: float) -> "Visitor":
        """Move the mouse to a place on the screen, and click there."""
        self.page.mouse.move(x, y, steps=3)
        self.page.wait_for_timeout(120)  # Plotly looks under the pointer only so often
        self.page.mouse.click(x, y, delay=30)
        return self.idle()

    def traces(self, key: str) -> list[dict]:
        """Read the traces of the figure with this key, as drawn."""
        return (
            self.widget(key)
            .locator(".js-plotly-plot")
            .evaluate(
                """plot => plot._fullData.map(t => ({name: t.name, type: t.type, x: [...t.x ?? []], y: [...t.y ?? []],
                                               text: t.text ?? null, hovertext: t.hovertext ?? null}))"""
            )
        )
