"""Tables for a paper."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from zslcore.experiments.tables.layout import Cell, Layout, of_frame

if TYPE_CHECKING:
    import pandas as pd

_SMALL_GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma "
    r"\sigma \tau \upsilon \varphi \chi \psi \omega"
)
_CAPITAL_GREEK = r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega"
_MATHS = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _SMALL_GREEK.split(), strict=True)),
    **dict(zip("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _CAPITAL_GREEK.split(), strict=True)),
    **{"±": r"\pm", "×": r"\times", "−": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "→": r"\to"},
    **{"†": r"\dagger", "‡": r"\ddagger", "↑": r"\uparrow", "↓": r"\downarrow"},
}
_ESCAPES = str.maketrans(
    {chr(code): " " for code in (*range(32), 127)}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row these would be read as options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {sign: f"${code}$" for sign, code in _MATHS.items()}
)
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f\u2010-\u2026€]")
#: Shrinks a table that is wider than the text, if the document has loaded graphicx.
_FIT = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par\smallskip"
)


def to_latex(table: "pd.DataFrame", exact: Sequence[str] = ()) -> str:
    """Return any data frame as a ``booktabs`` table in which every name stays text.

    The index is kept unless it only numbers the rows. Numbers are rounded, except in the ``exact`` columns. A column
    ``NAME_std`` follows ``NAME`` as its spread. What produced the rows goes into a note, where it is the same for all.
    """
    return as_latex(of_frame(table, exact))


def as_latex(layout: Layout) -> str:
    """Return a ``tabular``. With notes, it stands above them in a box as wide as the text."""
    lines = _tabular(layout)
    if layout.notes or layout.command:
        below = [_escaped(" ".join(layout.notes))]
        if layout.command:
            typed = _escaped(layout.command).replace("'", r"\textquotesingle{}")
            below.append(rf"\par\texttt{{{typed}}}")
        lines = [r"\begin{minipage}{\linewidth}\smallskip\centering\sbox0{%", *lines, r"}%", _FIT]
        lines += [r"\raggedright\scriptsize", *below, r"\end{minipage}"]
    if layout.command:
        lines.insert(0, f"% {' '.join(layout.command.splitlines())}")
    if any(_BEYOND_PDFLATEX.search(line) for line in lines):
        lines.insert(0, "% Some names need LuaLaTeX or XeLaTeX, and a font that has their letters.")
    return "\n".join([*lines, ""])


def _tabular(layout: Layout) -> list[str]:
    align = "".join("r" if numeric else "l" for numeric in layout.numeric) or "l"
    lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule"]
    for level in range(len(layout.header) - 1):
        spans = layout.spans(level)
        lines.append(_row([rf"\multicolumn{{{count}}}{{c}}{{{_escaped(title)}}}" for title, _, count in spans]))
        lines.append(
            "".join(rf"\cmidrule(lr){{{first + 1}-{first + count}}}" for title, first, count in spans if title)
        )
    lines.append(_row([_escaped(title) for title in layout.header[-1]]))
    cells = [row for rows in layout.sections.values() for row in rows]
    digits = [max(len(cell.spread) for cell in column) for column in zip(*cells, strict=True)]
    for title, rows in layout.sections.items():
        lines.append(r"\midrule")
        if title:
            lines.append(_row([rf"\multicolumn{{{len(align)}}}{{l}}{{\emph{{{_escaped(title)}}}}}"]))
        lines += [_row(list(map(_cell, row, layout.numeric, digits))) for row in rows]
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell, numeric: bool, digits: int) -> str:
    """``digits`` is the length of the column's longest spread, to which others are padded so that means line up."""
    text = _escaped(re.sub("^-", "−", cell.text) if numeric else cell.text)
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if cell.spread:
        padding = r"\phantom{0}" * (digits - len(cell.spread))
        text += rf"{{\scriptsize\,$\pm$\,{padding}{cell.spread}}}"
    if cell.marks:
        raised = rf"\textsuperscript{{{_escaped(cell.marks)}}}"
        text += rf"\rlap{{{raised}}}" if numeric else raised  # so that the digits of a column stay in line
    return text


def _escaped(text: str) -> str:
    parted = re.sub("-(?=-)", "-\ue000", unicodedata.normalize("NFC", text))  # TeX would join hyphens into a dash
    return parted.translate(_ESCAPES).replace("\ue000", "{}")
