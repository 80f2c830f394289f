"""From a notebook into the app."""

import atexit
import subprocess
import sys
import webbrowser
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from zslcore.datasets import load, write_folder
from zslcore.errors import ZslError
from zslcore.experiments import Run
from zslcore.experiments.configuration import Configuration
from zslcore.ui import links
from zslcore.ui.launch import free_port, wait_for
from zslcore.ui.text import literal

_HOST = "127.0.0.1"
_servers: list[tuple["subprocess.Popen[bytes]", int]] = []


def open_app(run: Run, page: str = "explore", *, browser: bool = True) -> str:
    """Open a run in the app, and return its link. The app starts if need be, and stops when Python does.

    The app fits the same configuration again. Data that exists only in memory is first written among its datasets.
    """
    if not type(run.model).__module__.startswith("zslcore."):
        raise ZslError(
            f"The app runs in another process, which does not know {run.record.method}; "
            "add the method to zslcore/methods, or draw it here with zslcore.plots."
        )
    source, settings = _reproducible(run)
    choices = links.of_source(source) | links.of_method(run.record.method, settings)
    query = urlencode({name: literal(value) for name, value in choices.items() if value is not None})
    link = f"http://{_HOST}:{_port()}/{page * (page != 'explore')}?{query}".rstrip("?")
    if browser:
        webbrowser.open(link)
    return link


def _reproducible(run: Run) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of ``load`` and the settings that give this run."""
    record, settings = run.record, dict(run.settings)
    with suppress(ZslError):
        split = Configuration.of(record.method, settings).split
        if record.source and split(load(**record.source)).fingerprint == record.fingerprint:
            return dict(record.source), settings
    if run.dataset is None:
        raise ZslError(f"The data of this run, {record.dataset}, has changed or is gone; load it and run again.")
    folder = links.own_datasets() / f"{links.folder_name(record.dataset)}-{record.fingerprint[:8]}"
    if not folder.is_dir():
        write_folder(run.dataset, folder)
    return {"source": folder.name}, settings | {"class_split": None}  # the written dataset is already split


def _port() -> int:
    if not _servers or _servers[-1][0].poll() is not None:
        port = free_port(_HOST)
        command = [sys.executable, "-P", "-m", "zslcore", "app", "--no-browser", f"--port={port}"]
        # In a session of its own, the server is not stopped by interrupting a cell.
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        atexit.register(server.terminate)
        if not wait_for(server, _HOST, port):
            raise ZslError("The app did not start; run zsl app in a terminal to see why.")
        _servers.append((server, port))
    return _servers[-1][1]
