"""The server's start and end. It imports the heavy libraries while the browser is still loading the page."""

import asyncio
import gc
import os
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st

from zslcore.ui import figures, visits
from zslcore.ui.workers import workers


def _import_all() -> None:
    gc.disable()  # collecting among so many new, lasting objects only costs time
    try:
        for name in ("pandas", "PIL.Image", "plotly.io"):
            import_module(name)
        _can_draw.set()
        for name in ("torch", "ot.batch", "zslcore.plots.scatter"):
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()
        _can_draw.set()


_can_draw, _importer = threading.Event(), threading.Thread(target=_import_all, daemon=True)


def wait_for_imports() -> None:
    """Return once the libraries are loaded: threads that import them side by side can meet half-made modules."""
    place = st.empty()
    if _importer.is_alive():
        with place.container(), st.spinner("Starting"):
            _can_draw.wait()
            with st.container(height=1, border=False):  # the browser loads Plotly meanwhile
                figures.figure({"data": [], "layout": {"height": 50}}, "starting")
            _importer.join()
        place.empty()


def _announce() -> None:
    """Print the address, and open it: Streamlit opens no browser for an ``st.App``."""
    host = st.get_option("server.address") or "0.0.0.0"
    local = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{local}:{st.get_option('server.port')}"
    audience = f" It is a classroom, open to whoever can reach {host}." if visits.classroom() else ""
    print(f"zslcore is at {link}; Ctrl-C stops it.{audience}", flush=True)
    if not st.get_option("server.headless"):
        threading.Timer(0.2, webbrowser.open, [link]).start()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Start the imports with the server, and end the jobs and the visits with it."""
    if visits.classroom():
        os.environ["HF_HUB_OFFLINE"] = "1"  # visitors use the models that are here, and download none
    _importer.start()
    _announce()
    expiry = asyncio.create_task(visits.expire())
    yield
    expiry.cancel()
    workers.close()
    visits.close()
