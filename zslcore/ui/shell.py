"""The frame around every page."""

from collections.abc import Iterable

import streamlit as st

from zslcore.errors import ZslError
from zslcore.paths import BUNDLE
from zslcore.ui import messages, startup, state

_SIDEBAR_PIXELS = 270
_STYLE = """<style>
[data-testid="stMainBlockContainer"] {padding: 4.2rem 1.6rem 1rem}
@media (max-width: 1200px) {
    [data-testid="stMainBlockContainer"] {padding-inline: 1rem}
    [data-testid="stTopNavLink"] > :has([data-testid="stIconMaterial"]) {display: none} /* so that every page fits */
}
[data-testid="stSidebarHeader"] {margin-bottom: 0}
[data-testid="stSidebarUserContent"] {padding-bottom: 2rem}
[data-testid="stSidebarUserContent"] [data-testid="stVerticalBlock"] {gap: 0.7rem}
/* A table's own CSV would let a name through as a spreadsheet formula, so the pages offer theirs. */
[data-testid="stElementToolbarButton"]:has([aria-label^="Download as CSV"]) {display: none}
</style>"""
_LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 132 32" width="132" height="32">
<path d="M7 24 20 12" stroke="#8a8fa3" stroke-width="2"/>
<rect x="2" y="19" width="10" height="10" rx="2" fill="#e8833a"/>
<path d="m20 2 2.9 6.2 6.8.8-5 4.7 1.3 6.7-6-3.3-6 3.3 1.3-6.7-5-4.7 6.8-.8z" fill="#666ee8"/>
<text x="37" y="24" font-family="sans-serif" font-size="21" font-weight="700" fill="#666ee8">zslcore</text></svg>"""


def navigate(pages: Iterable[tuple[str, str, str]]) -> None:
    """Run the current one of ``pages``: a name in ``pages/``, an icon and a line of help each.

    A ``ZslError`` that a page lets through is shown as its one sentence.
    """
    listed = [
        st.Page(path, title=name.capitalize(), icon=f":material/{icon}:", help=about)
        for name, icon, about in pages
        if (path := BUNDLE / "pages" / f"{name}.py").is_file()
    ]
    # Before the navigation, which would otherwise fetch the page's icon from a font service.
    st.set_page_config(page_icon=_LOGO.replace("132", "32"), layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    page = st.navigation(listed, position="top")
    st.set_page_config(page_title=f"{page.title} · zslcore")
    st.logo(_LOGO)
    st.html(_STYLE)
    state.begin()
    startup.wait_for_imports()
    try:
        page.run()
    except ZslError as error:
        messages.show(error)
