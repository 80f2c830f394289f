"""A folder for each browser, which holds its uploads and, in a classroom, its datasets and runs."""

import secrets
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from cachetools import TTLCache
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

_COOKIE = "zsl_visit"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")

_folders: TTLCache[str, TemporaryDirectory[str]] = TTLCache(1000, 3600)  # one is deleted with its last reference
_lock = threading.Lock()


def classroom() -> bool:
    """Say whether the server was told to listen anywhere but on its default address, so that strangers may visit."""
    return st.get_option("server.address") not in _LOOPBACK


def scratch() -> Path:
    """Return this browser's own folder. In a classroom it outlasts a reload; it goes after an hour without use."""
    visit = st.session_state.setdefault(
        "visit", (classroom() and st.context.cookies.get(_COOKIE)) or secrets.token_hex()
    )
    with _lock:
        folder = st.session_state.get("scratch") or _folders.get(visit)
        folder = folder or TemporaryDirectory(prefix="zsl-visit-", ignore_cleanup_errors=True)
        st.session_state.scratch = _folders[visit] = folder
    return Path(folder.name).resolve()


def close() -> None:
    """Delete the visits' folders."""
    with _lock:
        while _folders:
            _folders.popitem()[1].cleanup()


async def _name_the_visit(request: Request, proceed: RequestResponseEndpoint) -> Response:
    """Give a classroom's browser a random name, by which it finds its uploads again after a reload."""
    response = await proceed(request)
    is_page = response.headers.get("content-type", "").startswith("text/html")
    if is_page and classroom() and _COOKIE not in request.cookies:
        response.set_cookie(_COOKIE, secrets.token_hex(), httponly=True)
    return response


MIDDLEWARE = (Middleware(BaseHTTPMiddleware, dispatch=_name_the_visit),)
