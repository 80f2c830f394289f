"""A folder for each browser, which holds its uploads and, in a classroom, its datasets and runs."""

import asyncio
import hashlib
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_COOKIE = "zsl_visit"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")

ALLOWANCE_BYTES = 2 * 10**9  # of all that a classroom's visit holds
IDLE_SECONDS = 3600  # for which a visit outlasts its last open page


@dataclass
class _Visit:
    folder: "TemporaryDirectory[str]"
    sessions: set[str] = field(default_factory=set)  # Streamlit's names for the pages that used it
    last_open: float = 0.0


_visits: dict[str, _Visit] = {}
_lock = threading.Lock()


def classroom() -> bool:
    """Say whether the server was told to listen anywhere but on its default address, so that strangers may visit."""
    return st.get_option("server.address") not in _LOOPBACK


def _name() -> str:
    if "visit" not in st.session_state:
        cookie = st.context.cookies.get(_COOKIE) if classroom() else None
        st.session_state.visit = cookie or secrets.token_hex()
    return str(st.session_state.visit)


def owner() -> str:
    """Return a folder name for what a visitor keeps beyond a restart: one for the machine's owner, or one a browser."""
    return f"visitor-{hashlib.sha256(_name().encode()).hexdigest()[:32]}" if classroom() else "own"


def scratch() -> Path:
    """Return this browser's own folder. In a classroom it outlasts a reload."""
    name = _name()
    with _lock:
        if name not in _visits:
            _visits[name] = _Visit(TemporaryDirectory(prefix="zsl-visit-", ignore_cleanup_errors=True))
        visit = _visits[name]
        visit.last_open = time.monotonic()
        if context := get_script_run_ctx():
            visit.sessions.add(context.session_id)
    return Path(visit.folder.name).resolve()


async def expire() -> None:
    """Keep deleting the folders of visits that have had no open page for ``IDLE_SECONDS``."""
    while True:
        await asyncio.sleep(IDLE_SECONDS / 60)
        for visit in _take_idle():
            await asyncio.to_thread(visit.folder.cleanup)


def _take_idle() -> list[_Visit]:
    now = time.monotonic()
    with _lock:
        for visit in _visits.values():
            if any(map(runtime.get_instance().is_active_session, visit.sessions)):
                visit.last_open = now
        idle = [name for name, visit in _visits.items() if now - visit.last_open > IDLE_SECONDS]
        return [_visits.pop(name) for name in idle]


def close() -> None:
    """Delete the visits' folders."""
    with _lock:
        while _visits:
            _visits.popitem()[1].folder.cleanup()


async def _name_the_visit(request: Request, proceed: RequestResponseEndpoint) -> Response:
    """Give a classroom's browser a random name, by which it finds its uploads again after a reload."""
    response = await proceed(request)
    is_page = response.headers.get("content-type", "").startswith("text/html")
    if is_page and classroom() and _COOKIE not in request.cookies:
        response.set_cookie(_COOKIE, secrets.token_hex(), httponly=True)
    return response


def _own_names_only(app: ASGIApp) -> ASGIApp:
    """Outside a classroom, answer only to this machine's names for itself.

    Any web site can point its own name at 127.0.0.1, and its pages could then use the app, and so read any file.
    """
    if classroom():
        return app
    return TrustedHostMiddleware(app, ["127.0.0.1", "localhost", "[::1]", *st.get_option("server.allowedHosts")])


MIDDLEWARE = (Middleware(_own_names_only), Middleware(BaseHTTPMiddleware, dispatch=_name_the_visit))
