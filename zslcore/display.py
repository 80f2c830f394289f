"""How objects look in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def card(lines: Iterable[str], table: "pd.DataFrame | None" = None) -> str:
    """Return HTML with a bold first line, further lines and a table. No name in it is read as HTML or LaTeX."""
    title, *rest = (escape(line) for line in lines if line)
    body = "" if table is None else table.to_html(index=False, max_rows=24, na_rep="", float_format="{:.3g}".format)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{"<br>".join([title + "</b>", *rest])}</p>{body}</div>'
