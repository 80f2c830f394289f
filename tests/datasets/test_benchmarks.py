import io
import socket
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from zslcore.cli import main as zsl
from zslcore.datasets import available, fetch, fetched, load
from zslcore.datasets.builtin import benchmarks
from zslcore.errors import Cancelled, ZslError


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def server(home, xlsa, monkeypatch):
    """Serve two small archives on the loopback interface. Half way, ``server.cut`` breaks the connection, and
    ``server.hang`` then keeps it open in silence."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            if (body := served.files.get(self.path[1:])) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if served.cut else body)
            if served.hang:
                over.wait(30)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        main = {f"xlsa17/data/AWA2/{path.name}": path.read_bytes() for path in xlsa().iterdir()}
        other = xlsa(trainval_loc=np.array([3, 4, 5, 6]), test_seen_loc=None, test_unseen_loc=np.array([1, 2]))
        standard = {"standard_split/AWA2/att_splits.mat": (other / "att_splits.mat").read_bytes()}
        served.files = {"xlsa17.zip": zipped(main), "standard_split.zip": zipped(standard)}
        served.requests, served.cut, served.url = [], False, f"http://127.0.0.1:{served.server_port}"
        served.hang = False
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        over.set()
        served.shutdown()


def stored_files(home):
    return [path for path in home.rglob("*") if path.is_file()]


def test_a_benchmark_is_downloaded_once_and_then_opens_by_name_with_both_splits(server):
    with pytest.raises(ZslError, match="run zsl data fetch awa2"):
        load("awa2")
    reported = []
    fetch("AwA2", address=server.url, progress=lambda stage, done: reported.append((stage, done)))
    fetch("awa2", address=server.url)
    assert server.requests == ["/xlsa17.zip", "/standard_split.zip"]
    assert ("Downloading xlsa17.zip", 1.0) in reported
    proposed, standard = load("AWA2"), load("awa2", splits="standard")
    assert (proposed.split_name, proposed.roles.tolist()) == ("proposed", ["seen", "seen", "unseen"])
    assert (standard.split_name, standard.roles.tolist()) == ("standard", ["unseen", "seen", "seen"])
    assert load(**standard.source).fingerprint == standard.fingerprint
    assert [(e.title, e.splits) for e in available() if e.kind == "benchmark"] == [("AwA2", ("proposed", "standard"))]
    with pytest.raises(ZslError, match="one of proposed, standard"):
        load("awa2", splits="sun10")


@pytest.mark.parametrize("fault", ["cut", "missing", "web page", "damaged member"])
def test_a_broken_download_installs_nothing_and_says_what_to_get(server, home, fault):
    server.cut = fault == "cut"
    server.files["xlsa17.zip"] = {
        "missing": None,
        "web page": b"<html>Sign in</html>",
        "damaged member": zipped({"xlsa17/data/AWA2/res101.mat": b"junk" * 99}),
    }.get(fault, server.files["xlsa17.zip"])
    with pytest.raises(ZslError, match=f"get {server.url}/xlsa17.zip by hand, put it in {home / 'downloads'}"):
        fetch("awa2", address=server.url)
    assert not fetched() and not stored_files(home)


@pytest.mark.parametrize("fault", ["refused", "never answers", "falls silent"])
def test_a_download_that_is_refused_or_hangs_ends_in_one_sentence_and_can_be_retried(
    server, home, fault, monkeypatch, capsys
):
    monkeypatch.setattr(benchmarks, "_PATIENCE", 0.3)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if fault == "never answers":
            mute.listen()
        server.cut = server.hang = fault == "falls silent"
        address = server.url if server.hang else f"http://127.0.0.1:{mute.getsockname()[1]}"
        start = time.monotonic()
        assert zsl(["data", "fetch", "awa2", "--address", address]) == 1
    assert time.monotonic() - start < 20
    (sentence,) = capsys.readouterr().err.splitlines()
    assert f"get {address}/xlsa17.zip by hand" in sentence and not stored_files(home)
    server.cut = server.hang = False
    assert zsl(["data", "fetch", "awa2", "--address", server.url]) == 0 and fetched() == ["awa2"]


@pytest.mark.parametrize("moment", ["Downloading", "Unpacking"])
def test_a_cancelled_download_installs_nothing(server, home, moment):
    def cancel(stage, done):
        if stage.startswith(moment) and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        fetch(address=server.url, progress=cancel)
    assert not stored_files(home)


def test_missing_standard_splits_do_not_cost_the_main_download(server):
    del server.files["standard_split.zip"]
    assert "standard splits are missing" in fetch(address=server.url)[-1]
    assert fetched() == ["awa2"]


@pytest.mark.parametrize("named", [False, True])
def test_archives_fetched_by_hand_are_accepted(server, home, tmp_path, named):
    place = tmp_path if named else home / "downloads"
    place.mkdir(parents=True, exist_ok=True)
    for name, content in server.files.items():
        (place / name).write_bytes(content)
    fetch("awa2", archive=place / "xlsa17.zip" if named else None, address=server.url)
    assert load("awa2", splits="standard").train.sum() == 4
    assert not server.requests and (place / "xlsa17.zip").exists()


@pytest.mark.real_data
def test_an_archive_of_the_real_split_files_gives_every_split(server, real_data):
    splits, cub = real_data / "formats" / "splits", real_data / "cub-vgg"
    sun = [loadmat(splits / f"sun_{kind}.mat")["test_unseen_loc"].ravel() - 1 for kind in ("proposed", "standard")]
    # Stand-in labels that agree with both of SUN's splits: 20 images a class, grouped by where they are unseen.
    order = np.argsort(sum(np.isin(np.arange(14340), rows) * 2**bit for bit, rows in enumerate(sun)), kind="stable")
    main = {}
    for name, labels, split in (
        ("SUN", np.argsort(order) // 20 + 1, splits / "sun_proposed.mat"),
        ("CUB", loadmat(cub / "vgg.mat", variable_names=["labels"])["labels"], cub / "att_splits.mat"),
    ):
        savemat(buffer := io.BytesIO(), {"features": np.ones((2, len(labels))), "labels": labels})
        main |= {f"xlsa17/data/{name}/res101.mat": buffer.getvalue()}
        main |= {f"xlsa17/data/{name}/att_splits.mat": split.read_bytes()}
    standard = {
        f"standard_split/{n.upper()}/att_splits.mat": (splits / f"{n}_standard.mat").read_bytes()
        for n in ("sun", "cub")
    }
    server.files = {"xlsa17.zip": zipped(main), "standard_split.zip": zipped(standard)}
    fetch(address=server.url)

    assert [load("sun", splits=split).train.sum() for split in ("proposed", "standard")] == [10320, 12900]
    ten = load("sun", splits="sun10")
    assert ten.roles.tolist().count("unseen") == 10 and "ours" in ten.split_name
    assert load(**ten.source).fingerprint == ten.fingerprint
    for name, count, sizes in (("cub", 4, {50}), ("sun", 10, {71, 72})):
        unseen = np.array([load(name, splits=f"fold{number + 1}").roles == "unseen" for number in range(count)])
        assert set(unseen.sum(1)) == sizes and (unseen.sum(0) == 1).all()
