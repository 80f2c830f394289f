"""Time the app as a visitor meets it, in Chromium.

python benchmarks/browser.py [--data FOLDER] [--dataset FOLDER] [--only NAME,...]
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.driver import CHROMIUM_FLAGS, Server, Visitor

Row = dict[str, object]

MAP = ".st-key-map .js-plotly-plot .scatterlayer .point"
# Resolves, after the next paint, with the milliseconds from releasing a slider to a map with other centres.
_REDRAWN = """() => {
    const centres = () => {
        const plot = document.querySelector('.st-key-map .js-plotly-plot');
        const trace = plot?.querySelector('.scatterlayer .point') && plot._fullData?.find(t => t.name == 'Shift');
        return trace ? String(trace.x) : null;
    };
    const before = centres();
    let released;
    document.addEventListener('pointerup', () => released = performance.now(), {capture: true, once: true});
    window.redrawn = new Promise(resolve => {
        const look = () => {
            const now = centres(), waited = performance.now() - released;
            if (now && now !== before || waited > 60000) setTimeout(() => resolve(performance.now() - released));
            else requestAnimationFrame(look);
        };
        look();
    });
}"""
_SLIDERS = (
    ("alphabets", "method=wdvsc", "beta"),
    ("alphabets", "method=wdvsc", "n_clusters"),
    ("alphabets", "method=wdvsc&projection=kernel", "beta"),
    ("alphabets", "method=wdvsc&projection=kernel", "n_clusters"),
    ("alphabets", "method=scct-ovo", "neighbor_fraction"),
    ("cub-vgg", "method=wdvsc&projection=kernel", "beta"),
    ("cub-vgg", "method=wdvsc&projection=kernel", "n_clusters"),
    ("cub-vgg", "method=scct-ovo", "neighbor_fraction"),
)
_STOPS = (0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 0.9)  # along the slider: each gives a value that has not been fitted yet


@contextmanager
def _browser() -> Iterator[tuple[Browser, Path]]:
    """Yield Chromium, and an empty folder to be ``ZSL_HOME``."""
    with sync_playwright() as playwright, TemporaryDirectory() as home:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS), Path(home)


@contextmanager
def _peak_memory(server: Server) -> Iterator[list[float]]:
    """Yield a list whose one number becomes the most megabytes that the server and its children held."""
    peak, done, process = [0.0], threading.Event(), psutil.Process(server.process.pid)

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                held = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
                peak[0] = max(peak[0], round(held / 2**20))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def _timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return round(time.perf_counter() - start, 3)


def _redraw(visitor: Visitor, setting: str, share: float) -> float:
    """Return the seconds from releasing a slider, this share of the way along, to the redrawn map."""
    visitor.page.bring_to_front()
    slider = visitor.widget(setting)
    thumb, box = slider.get_by_role("slider").bounding_box(), slider.bounding_box()
    visitor.page.evaluate(_REDRAWN)
    visitor.page.mouse.click(box["x"] + share * box["width"], thumb["y"] + thumb["height"] / 2)
    seconds = visitor.page.evaluate("window.redrawn") / 1000
    visitor.idle()
    return seconds


def _until_map(visitor: Visitor, title: str) -> None:
    visitor.main.get_by_text(f"{title} of ").wait_for(timeout=600_000)
    visitor.page.wait_for_function(
        "selector => document.querySelector(selector) && !document.querySelector('[data-stale=true]')", arg=MAP
    )


def start(browser: Browser, home: Path, data: Path | None) -> Iterator[Row]:
    """From ``zsl app`` with an empty ``ZSL_HOME`` to the first drawn map, beside importing torch and Streamlit."""

    def first_map(attempt: int, kind: str, title: str) -> float:
        begun = time.perf_counter()
        with Server(home / f"{kind}-{attempt}") as server:
            visitor = Visitor(browser, server).open(f"?map={kind}", wait=False)
            _until_map(visitor, title)
            seconds = time.perf_counter() - begun
            visitor.page.context.close()
        return round(seconds, 3)

    def importing() -> float:
        return _timed(lambda: subprocess.run([sys.executable, "-c", "import torch, streamlit"], check=True))

    times = [(first_map(n, "tsne", "t-SNE"), first_map(n, "umap", "UMAP"), importing()) for n in range(3)]
    tsne, umap, imports = map(statistics.median, zip(*times, strict=True))
    yield {"work": "zsl app to the first map", "dataset": "alphabets", "seconds": tsne, "baseline_seconds": imports}
    yield {
        "work": "the same with UMAP, beside t-SNE",
        "dataset": "alphabets",
        "seconds": umap,
        "baseline_seconds": tsne,
    }


def sliders(browser: Browser, home: Path, data: Path | None) -> Iterator[Row]:
    """From releasing a slider to the redrawn map, beside a bare page that only redraws the same figure."""
    bare_page = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))]
    bare_page += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--runner.postScriptGC=false"]
    with Server(home, *["--data", str(data)] * bool(data)) as server, Server(home, command=bare_page) as bare:
        for dataset, choices, setting in _SLIDERS:
            if dataset != "alphabets" and not (data and (data / dataset).is_dir()):
                continue
            source = dataset if dataset == "alphabets" else data / dataset
            ours, plain = (Visitor(browser, host).open(f"?dataset={source}&{choices}") for host in (server, bare))
            for visitor in (ours, plain):
                visitor.page.locator(MAP).first.wait_for(state="attached")
            times = [(_redraw(ours, setting, share), _redraw(plain, "slider", share)) for share in _STOPS]
            seconds, baseline = (round(statistics.median(each), 3) for each in zip(*times, strict=True))
            for visitor in (ours, plain):
                visitor.page.context.close()
            row: Row = {"work": f"slider {setting}, {choices}", "dataset": dataset}
            yield row | {"seconds": seconds, "baseline_seconds": baseline, "ratio": round(seconds / baseline, 2)}


def maps(browser: Browser, home: Path, data: Path | None) -> Iterator[Row]:
    """From choosing t-SNE or UMAP to its map. The features are ``l2``, because the opening maps are shipped."""
    for occasions in (("first", "again"), ("after a restart",)):
        with Server(home) as server:
            visitor = Visitor(browser, server).open("?features=l2&map=pca")
            for title in ("t-SNE", "UMAP"):
                for occasion in occasions:
                    begun = time.perf_counter()
                    _until_map(visitor.click(title, "radio", wait=False), title)
                    seconds = round(time.perf_counter() - begun, 3)
                    yield {"work": f"{title}, {occasion}", "dataset": "alphabets", "seconds": seconds}
                    visitor.idle().click("PCA", "radio")
            visitor.page.context.close()


def classroom(browser: Browser, home: Path, data: Path | None, count: int = 20) -> Iterator[Row]:
    """Twenty browsers at once, asking for ten different runs, until each has its map. They share the server's cores."""
    with Server(home, host="127.0.0.2") as server, _peak_memory(server) as peak, ExitStack() as stack:
        visitors = [Visitor(browser, server) for _ in range(count)]
        begun = time.perf_counter()
        for number, visitor in enumerate(visitors):
            stack.callback(visitor.page.context.close)
            visitor.open(f"?method={('wdvsc', 'cdvsc')[number % 2]}&seed={number % 5}", wait=False)
        for visitor in visitors:
            visitor.page.locator(MAP).first.wait_for(state="attached", timeout=600_000)
        seconds = round(time.perf_counter() - begun, 3)
        served = sum(visitor.idle(0).metric("Unseen accuracy").endswith("%") for visitor in visitors)
        busy = round(sum(psutil.Process(server.process.pid).cpu_times()[:2]), 1)
    row = {"work": f"{count} visitors at once", "dataset": "alphabets", "seconds": seconds, "served": served}
    yield row | {"server_cpu_seconds": busy, "peak_mb": peak[0]}


PARTS = {part.__name__: part for part in (start, sliders, maps, classroom)}


def measure(data: Path | None = None, only: tuple[str, ...] = tuple(PARTS)) -> list[Row]:
    """Return a row for each measurement. ``data`` is a folder that may hold ``cub-vgg``."""
    with _browser() as (browser, home):
        return [row for name in only for row in PARTS[name](browser, home / name, data and data.resolve())]


def measure_dataset(folder: Path, choices: str = "method=wdvsc&projection=kernel") -> list[Row]:
    """Open one dataset, however large, and time the first map and what a visitor does next."""
    rows: list[Row] = []
    with _browser() as (browser, home), Server(home, "--data", str(folder.resolve())) as server:
        visitor = Visitor(browser, server)
        visitor.page.set_default_timeout(600_000)

        def first_map() -> None:
            visitor.open(f"?dataset={folder.resolve().name}&map=pca&{choices}", wait=False)
            visitor.page.locator(f'{MAP}, [data-testid="stAlertContentError"]').first.wait_for(state="attached")
            assert visitor.page.locator(MAP).count(), visitor.main.inner_text()

        def refit() -> None:
            visitor.slide("beta")
            if visitor.widget("train").count():
                visitor.widget("train").get_by_role("button").click()
                visitor.idle()

        steps: dict[str, Callable[[], object]] = {
            "link to the first map": first_map,
            "then the curves and the baseline": lambda: visitor.idle(),
            "colour by error": lambda: visitor.select("colour", "Error"),
            "open the matching": lambda: visitor.click("Matching", "radio"),
            "another beta": refit,
            "first t-SNE": lambda: visitor.click("t-SNE", "radio"),
        }
        with _peak_memory(server) as peak:  # all but the first include the half second for which idle waits
            for work, step in steps.items():
                rows.append({"work": work, "dataset": folder.name, "seconds": _timed(step), "peak_mb": peak[0]})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the app in Chromium.")
    parser.add_argument("--data", type=Path, help="a folder that holds cub-vgg")
    parser.add_argument("--dataset", type=Path, help="time only this dataset's folder")
    parser.add_argument("--only", default=",".join(PARTS), help=f"some of {', '.join(PARTS)}")
    args = parser.parse_args()
    for found in measure_dataset(args.dataset) if args.dataset else measure(args.data, tuple(args.only.split(","))):
        print(*(f"{name}: {value}" for name, value in found.items()), sep="   ")
