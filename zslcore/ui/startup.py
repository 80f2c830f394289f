"""What the server does beside running pages: it imports the heavy libraries early, and tells visitors apart."""

import gc
import os
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

VISIT_COOKIE = "zsl_visit"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def classroom() -> bool:
    """Say whether the server was told to listen anywhere but on its default address, so that strangers may visit."""
    return st.get_option("server.address") not in _LOOPBACK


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
                st.plotly_chart({"data": [{"type": "scatter"}]}, height=10)
            _importer.join()
        place.empty()


async def _name_the_visit(request: Request, proceed: RequestResponseEndpoint) -> Response:
    """Give a classroom's browser a random name, by which it finds its uploads again after a reload."""
    response = await proceed(request)
    is_page = response.headers.get("content-type", "").startswith("text/html")
    if is_page and classroom() and VISIT_COOKIE not in request.cookies:
        response.set_cookie(VISIT_COOKIE, secrets.token_hex(16), httponly=True)
    return response


MIDDLEWARE = (Middleware(BaseHTTPMiddleware, dispatch=_name_the_visit),)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Start the imports with the server, and stop the jobs with it."""
    from zslcore.ui.workers import workers

    if classroom():
        os.environ["HF_HUB_OFFLINE"] = "1"  # visitors use the models that are here, and download none
    _importer.start()
    yield
    workers.close()
