"""Tables for a terminal, for Markdown and for a web page."""

import re
import textwrap
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from zslcore.experiments.tables.layout import Cell, Layout, of_frame

if TYPE_CHECKING:
    import pandas as pd

_GAP = "  "
_NOTE_WIDTH = 110


def _plain(cell: Cell) -> str:
    return f"{cell.text} ± {cell.spread}" if cell.spread else cell.text


def as_text(layout: Layout) -> str:
    """Return aligned columns. The best of a column stands in square brackets, since plain text has no bold."""
    columns = range(len(layout.numeric))
    cells = [row for rows in layout.sections.values() for row in rows]
    marks = [max((len(row[column].marks) for row in cells), default=0) for column in columns]

    def shown(cell: Cell, column: int) -> str:
        text = _plain(Cell(f"[{cell.text}]", cell.spread) if cell.best else cell)
        return text + cell.marks.ljust(marks[column])

    titles = [shown(Cell(title), column) for column, title in enumerate(layout.header[-1])]
    widths = [max([len(titles[column]), *(len(shown(row[column], column)) for row in cells)]) for column in columns]
    upper = [layout.spans(level) for level in range(len(layout.header) - 1)]

    def room(first: int, count: int) -> int:
        return sum(widths[first : first + count]) + len(_GAP) * (count - 1)

    def line(texts: list[str]) -> str:
        return _GAP.join(texts[c].rjust(widths[c]) if layout.numeric[c] else texts[c].ljust(widths[c]) for c in columns)

    for spans in upper:
        for title, first, count in spans:
            widths[first] += max(len(title) + 2 - room(first, count), 0)
    lines = []
    for spans in upper:
        wide = [f" {title} ".center(room(first, count), "-" if title else " ") for title, first, count in spans]
        lines.append(_GAP.join(wide))
    lines.append(line(titles))
    for title, rows in layout.sections.items():
        if title:
            lines.append(f"{title}:")
        lines += [line([shown(cell, column) for column, cell in enumerate(row)]) for row in rows]
    if layout.notes:
        lines.append("")
    for note in layout.notes:
        lines += textwrap.wrap(
            note.replace("Bold:", "[ ]:"), _NOTE_WIDTH, subsequent_indent="  ", break_on_hyphens=False
        )
    if layout.command:
        lines.append(f"Repeat it: {layout.command}")
    return "\n".join(text.rstrip() for text in lines)


def frame_as_text(frame: "pd.DataFrame", exact: Sequence[str] = ()) -> str:
    """Lay a data frame out for a terminal, without its index and with one decimal except in the ``exact`` columns."""
    rounded = frame.round({name: 1 for name in frame if name not in exact})
    return as_text(of_frame(rounded.reset_index(drop=True), exact))


def as_markdown(layout: Layout) -> str:
    """Return a table of one header row, with the notes below it."""

    def literal(text: str) -> str:
        return re.sub(r"([\\`*_|<>\[\]$~&])", r"\\\1", " ".join(text.splitlines()))

    def shown(cell: Cell) -> str:
        text = f"**{literal(cell.text)}**" if cell.best else literal(cell.text)
        return _plain(Cell(text, cell.spread)) + literal(cell.marks)

    titles = [" ".join(filter(None, parts)) for parts in zip(*layout.header, strict=True)]
    table = [[literal(title) for title in titles], ["--:" if numeric else "---" for numeric in layout.numeric]]
    for title, rows in layout.sections.items():
        if title:
            table.append([f"*{literal(title)}*", *[""] * (len(titles) - 1)])
        table += [[shown(cell) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in table]
    lines += ["", *map(literal, layout.notes)]
    if layout.command:
        lines += ["", textwrap.indent(layout.command, "    ")]
    return "\n".join([*lines, ""])


def as_html(layout: Layout) -> str:
    """Return a table and its notes, in which no name is read as HTML or LaTeX."""

    def tag(name: str, content: str, align: str, columns: int = 1) -> str:
        return f'<{name} colspan="{columns}" style="text-align: {align}">{content}</{name}>'

    def shown(cell: Cell) -> str:
        text = f"<b>{escape(cell.text)}</b>" if cell.best else escape(cell.text)
        spread = f"<small> ± {cell.spread}</small>" if cell.spread else ""
        return f"{text}{spread}<sup>{escape(cell.marks)}</sup>"

    aligns = ["right" if numeric else "left" for numeric in layout.numeric]
    table = []
    for level in range(len(layout.header) - 1):
        table.append([tag("th", escape(title), "center", count) for title, _, count in layout.spans(level)])
    table.append([tag("th", escape(title), align) for title, align in zip(layout.header[-1], aligns, strict=True)])
    for title, rows in layout.sections.items():
        if title:
            table.append([tag("td", f"<i>{escape(title)}</i>", "left", len(aligns))])
        table += [[tag("td", shown(cell), align) for cell, align in zip(row, aligns, strict=True)] for row in rows]
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in table)
    notes = escape(" ".join(layout.notes))
    command = f"<br><code>{escape(layout.command)}</code>" if layout.command else ""
    return f'<div class="zsl-table tex2jax_ignore mathjax_ignore"><table>{body}</table><p>{notes}{command}</p></div>'
