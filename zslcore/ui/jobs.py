"""Long work as a page sees it: a progress bar and a Cancel button, and then the result."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from zslcore.errors import Cancelled, ZslError
from zslcore.ui import messages
from zslcore.ui.text import escape
from zslcore.ui.workers import Job, workers

T = TypeVar("T")

PATIENCE = 0.7  # seconds for which a page waits before it shows progress
_POLL_SECONDS = 0.3
_GRACE_SECONDS = 5  # a reload or a short break in the connection does not abandon a job


@dataclass
class _Slot:
    key: Hashable
    job: Job[Any]
    watcher: Hashable
    cancelled: bool = False


def _slots() -> dict[str, _Slot]:
    return st.session_state.setdefault("jobs", {})


def _presence(session: str) -> Callable[[], bool]:
    last = time.monotonic()

    def present() -> bool:
        nonlocal last
        if not runtime.exists() or runtime.get_instance().is_active_session(session):
            last = time.monotonic()
        return time.monotonic() - last < _GRACE_SECONDS

    return present


def cancel(slot: str) -> None:
    """Stop waiting for a slot's job. The job itself stops unless another visitor wants it too."""
    if held := _slots().get(slot):
        held.job.watchers.pop(held.watcher, None)
        held.cancelled = True


def cancelled(slot: str) -> bool:
    """Say whether the visitor has cancelled a slot's job."""
    return slot in _slots() and _slots()[slot].cancelled


def forget(slot: str) -> None:
    """Empty a slot, so that the next ``result`` starts afresh."""
    cancel(slot)
    _slots().pop(slot, None)


def known(key: Hashable) -> bool:
    """Say whether anyone's job has, or is getting, the result of ``key``."""
    return workers.find(key) is not None


def result(
    slot: str,
    key: Hashable,
    work: Callable[[Job[T]], T],
    label: str,
    *,
    patience: float = PATIENCE,
    meanwhile: Callable[[Job[T]], object] | None = None,
) -> T | None:
    """Return what ``work`` returns. Until then, draw its progress here and return None; the page reruns when it ends.

    Parameters
    ----------
    slot
        Names the purpose. A visit has one job a slot: it survives clicks and page changes, and a new key cancels it.
    key
        Everything that the result depends on. Visitors with the same key share the job and its result.
    work
        Runs in another thread, so it must not call Streamlit. Its argument is a progress callback.
    label
        Plain text that says what is being done.
    meanwhile
        Draws the unfinished job, usually its ``partial``, at every poll and after a cancel.

    A ``ZslError`` from the work is shown as its sentence, and a cancelled job as a button that starts it again.
    """
    held = _slots().get(slot)
    if not held or held.key != key or (held.job.stopped and not held.cancelled):
        forget(slot)
        context = get_script_run_ctx()
        session = context.session_id if context else ""
        job = workers.submit(key, work, (session, slot), _presence(session))
        held = _slots()[slot] = _Slot(key, job, (session, slot))
        wait([job.future], patience)
    job = held.job
    if not (held.cancelled or job.future.done()):
        st.fragment(_watch, run_every=_POLL_SECONDS)(slot, job, label, meanwhile)
        return None
    error = Cancelled() if held.cancelled else job.future.exception()
    if not isinstance(error, Cancelled | ZslError):
        return job.future.result()
    with st.container(horizontal=True, vertical_alignment="center"):
        if isinstance(error, ZslError):
            messages.show(error)
        else:
            st.caption(f"{escape(label)}: cancelled.", width="content")
        st.button("Start again", key=f"again-{slot}", on_click=forget, args=(slot,), icon=":material/refresh:")
    if meanwhile and held.cancelled:
        meanwhile(job)
    return None


def _watch(slot: str, job: Job[T], label: str, meanwhile: Callable[[Job[T]], object] | None) -> None:
    if job.future.done():
        st.rerun()
    if not job.future.running():
        label += f" · waiting for a free core, {workers.ahead(job)} ahead"
    elif job.stage and job.stage != label:
        label += f" · {job.stage[:1].lower()}{job.stage[1:]}"
    with st.container(horizontal=True, vertical_alignment="bottom", key=f"busy-{slot}"):
        st.progress(job.share, escape(label))
        if st.button("Cancel", key=f"cancel-{slot}", icon=":material/close:"):
            cancel(slot)
            st.rerun()
    if meanwhile:
        meanwhile(job)
