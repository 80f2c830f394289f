"""Tables for a paper."""

from typing import TYPE_CHECKING, Any

from zslcore.experiments.sweep_result import ORIGIN

if TYPE_CHECKING:
    import pandas as pd

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row these would be read as options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def to_latex(table: "pd.DataFrame", exact: tuple[str, ...] = ()) -> str:
    """Return a ``booktabs`` table in which every name stays text.

    Numbers get one decimal, except in the ``exact`` columns. A column ``NAME_std`` follows ``NAME`` as its spread.
    What produced the rows goes into a note below, where it is the same for all.
    """
    import pandas as pd

    def cell(row: dict[str, Any], name: str) -> str:
        value, spread = row[name], row.get(f"{name}_std")
        if pd.isna(value):
            return "--"
        if not isinstance(value, float):
            return str(value).translate(_ESCAPES)
        return f"{value:g}" if name in exact else f"{value:.1f}" + ("" if pd.isna(spread) else f" $\\pm$ {spread:.1f}")

    names = [name for name in table if not (name.endswith("_std") and name.removesuffix("_std") in table)]
    same = [name for name in ORIGIN if name in names and len(table) > 1 and table[name].nunique(dropna=False) == 1]
    note = "; ".join(f"{name.replace('_', ' ')}: {value}" for name in same for value in table[name].dropna().unique())
    names = [name for name in names if name not in same]
    align = "".join("r" if table[name].dtype.kind in "iuf" else "l" for name in names)
    head = [name.replace("_", " ").translate(_ESCAPES) for name in names]
    rows = [[cell(row, name) for name in names] for row in table.to_dict("records")]
    header, *body = (" & ".join(cells) + r" \\" for cells in (head, *rows))
    lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    if note:
        lines.append(rf"\multicolumn{{{len(names)}}}{{p{{0.8\linewidth}}}}{{\footnotesize {note.translate(_ESCAPES)}}}")
    return "\n".join([*lines, r"\end{tabular}", ""])
