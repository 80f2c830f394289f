"""Plotly's colours, marks, lines and text in Matplotlib's terms."""

import html
import re
from collections.abc import Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgba

FONT_POINTS = 7
#: A pixel on a screen becomes this many points, so that 13-pixel text is about as large as the print's own.
POINTS_A_PIXEL = 0.5

_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
_MARKS = {"circle": "o", "square": "s", "diamond": "D", "cross": "P", "x": "X", "star": "*", "triangle-up": "^"}
_MARKS |= {"triangle-down": "v", "pentagon": "p", "hexagon": "h"}
_DASHES = {"dash": (4, 2), "dot": (1, 1.5), "dashdot": (4, 1.5, 1, 1.5), "longdash": (8, 2)}
_SUBSCRIPTS = str.maketrans("0123456789aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ")

Rgba = tuple[float, float, float, float]


def settings() -> dict[str, Any]:
    """Return Matplotlib's settings for a small figure with embedded fonts, in which no name is read as maths."""
    installed = font_manager.get_font_names()
    return {
        "font.family": [name for name in _FONTS if name in installed],
        "font.size": FONT_POINTS,
        "text.parse_math": False,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "axes.titlesize": FONT_POINTS,
        "axes.titlepad": 3,
        "axes.labelpad": 2,
        "axes.linewidth": 0.5,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "0.9",
        "grid.linewidth": 0.4,
        "hatch.linewidth": 0.4,
        "legend.frameon": False,
        "legend.columnspacing": 1.0,
        "legend.handletextpad": 0.4,
        "legend.handlelength": 2.4,
        "legend.borderaxespad": 0.1,
        **{f"{axis}tick.labelsize": FONT_POINTS - 0.5 for axis in "xy"},
        **{f"{axis}tick.major.{name}": value for axis in "xy" for name, value in (("size", 2), ("width", 0.5))},
        **{f"{axis}tick.major.pad": 1.5 for axis in "xy"},
    }


def text(markup: Any) -> str:
    """Undo ``theme.escape``, and drop Plotly's tags."""
    plain = re.sub(r"<sub>(\w+)</sub>", lambda found: found[1].translate(_SUBSCRIPTS), str(markup or ""))
    plain = re.sub(r"</?\w+[^>]*>", "", plain.replace("<br>", "\n"))
    return html.unescape(plain).replace("\u200b", "").strip()


def colour(given: str) -> Rgba:
    """Read a colour by name, as ``#rrggbb`` or as ``rgba(...)``."""
    if not given.startswith("rgb"):
        return to_rgba(given)
    red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", given))
    return red / 255, green / 255, blue / 255, alpha[0] if alpha else 1.0


def colour_map(scale: Sequence[tuple[float, str]] | None) -> Colormap:
    """Read a colour scale; without one, it runs from white to black."""
    stops = [(place, colour(given)) for place, given in scale or ((0, "white"), (1, "black"))]
    return LinearSegmentedColormap.from_list("scale", stops, N=4096)


def mark(symbol: str | None) -> tuple[str, bool]:
    """Return a marker, and whether it is hollow."""
    shape = str(symbol).removesuffix("-open")
    return _MARKS.get(shape, "o"), shape != str(symbol)


def line(given: Any, fallback: str) -> dict[str, Any]:
    """Return the style of a trace's or a shape's line."""
    return {
        "color": colour(given.color or fallback),
        "linewidth": POINTS_A_PIXEL * (2 if given.width is None else given.width),
        "linestyle": (0, _DASHES[given.dash]) if given.dash in _DASHES else "solid",
    }
