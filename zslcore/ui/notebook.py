"""From a notebook into the app."""

import atexit
import subprocess
import sys
import webbrowser
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlencode

from zslcore.datasets import load, write_folder
from zslcore.errors import ZslError
from zslcore.experiments import Run, Spec
from zslcore.settings import literal
from zslcore.ui import links
from zslcore.ui.launch import free_port, wait_for

_HOST = "127.0.0.1"
_servers: list[tuple["subprocess.Popen[bytes]", int]] = []


def open_app(run: Run, page: str = "explore", *, browser: bool = True) -> str:
    """Open a run in the app, and return its link. The app starts if need be, and stops when Python does.

    The app fits the same configuration again. Data that exists only in memory is first written among its datasets.
    """
    if not run.model.code_version:
        raise ZslError(
            f"The app runs in another process, which does not know {run.record.method}; "
            "put the method in a file and use zslcore.load_method, or draw it here with zslcore.plots."
        )
    spec = _reproducible(run)
    choices = links.of_source(spec.source) | links.of_method(spec)
    query = urlencode({name: literal(value) for name, value in choices.items() if value is not None})
    path = "" if page == "explore" else page
    link = f"http://{_HOST}:{_port(run.model.origin)}/{path}?{query}".rstrip("?")
    if browser:
        webbrowser.open(link)
    return link


def _reproducible(run: Run) -> Spec:
    """Return a description of the run whose source holds the run's data."""
    record, spec = run.record, run.record.spec
    with suppress(ZslError):
        if spec.source and spec.split(load(**spec.source)).fingerprint == record.fingerprint:
            return spec
    if run.dataset is None:
        raise ZslError(f"The data of this run, {record.dataset}, has changed or is gone; load it and run again.")
    folder = links.own_datasets() / f"{links.folder_name(record.dataset)}-{record.fingerprint[:8]}"
    if not folder.is_dir():
        write_folder(run.dataset, folder)
    return replace(spec.but(class_split=None), source={"source": folder.name})  # the written dataset is already split


def _port(origin: str) -> int:
    """Return the port of an app that has loaded the method of this ``origin``."""
    if origin or not _servers or _servers[-1][0].poll() is not None:  # a file may have changed since the last start
        port = free_port(_HOST)
        command = [sys.executable, "-P", "-m", "zslcore", "app", "--no-browser", f"--port={port}"]
        command += [f"--method={origin}"] if origin else []
        # In a session of its own, the server is not stopped by interrupting a cell.
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        atexit.register(server.terminate)
        if not wait_for(server, _HOST, port):
            raise ZslError("The app did not start; run zsl app in a terminal to see why.")
        _servers.append((server, port))
    return _servers[-1][1]
