"""Import the heavy libraries while the browser is still loading the page."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_importing = threading.Lock()


def classroom() -> bool:
    """Say whether the server was told to listen anywhere but on its default address, so that strangers may visit."""
    return st.get_option("server.address") not in _LOOPBACK


def imported() -> None:
    """Return once the libraries are loaded. Plotly would trip over a pandas that another thread is still importing."""
    with _importing:
        for name in ("torch", "pandas", "zslcore.experiments"):
            import_module(name)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Start the imports with the server, and stop the jobs with it."""
    from zslcore.ui.workers import workers

    if classroom():
        os.environ["HF_HUB_OFFLINE"] = "1"  # visitors use the models that are here, and download none
    threading.Thread(target=imported, daemon=True).start()
    yield
    workers.close()
