"""Starting the app's server."""

import os
import socket
import subprocess
import time
from pathlib import Path

from zslcore.errors import ZslError
from zslcore.paths import BUNDLE


def free_port(host: str = "127.0.0.1", port: int = 0) -> int:
    """Return ``port``, or for 0 any port, if a server can listen there."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        place = f"{host}, port {port}" if port else host
        reason = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else "no such address"
        raise ZslError(f"The app cannot listen on {place} ({reason}); choose another --port or --host.") from None


def wait_for(server: "subprocess.Popen[bytes]", host: str, port: int, seconds: float = 120) -> bool:
    """Say whether a server that was just started comes to listen."""
    deadline = time.monotonic() + seconds
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((host, port), timeout=seconds).close()
        except OSError:
            time.sleep(0.03)
        else:
            return True
    return False


def serve(port: int | None = None, host: str = "127.0.0.1", data: str | None = None, *, browser: bool = True) -> None:
    """Serve the app until the process is stopped."""
    if data is not None:
        if not (folder := Path(data).expanduser().resolve()).is_dir():
            raise ZslError(f"{data} is not a folder; give --data the folder that holds your datasets.")
        os.environ["ZSL_DATA"] = str(folder)
    free_port(host, port or 0)
    options = [f"--server.address={host}", "--browser.gatherUsageStats=false"]
    if port:
        options.append(f"--server.port={port}")
    if not browser:
        options.append("--server.headless=true")

    from streamlit.web.cli import main

    with main.make_context("streamlit", ["run", str(BUNDLE / "app.py"), *options]) as context:
        main.invoke(context)  # unlike calling main, this lets Ctrl-C reach the caller
