"""The figures that the two papers print, for the methods that zslcore has. None was rerun here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from zslcore.experiments.tables.layout import MISSING, Cell, Layout

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Published:
    """A table of a paper. ``columns`` are each a dataset with its features and split; None is a gap in a row."""

    source: str
    measure: str
    columns: Sequence[tuple[str, str]]
    rows: Mapping[str, Sequence[float | None]]


def as_frame(tables: Sequence[Published]) -> "pd.DataFrame":
    """Return a row for each figure of these tables."""
    import pandas as pd

    figures = [
        (table.source, *column, table.measure, row, value)
        for table in tables
        for row, values in table.rows.items()
        for column, value in zip(table.columns, values, strict=True)
        if value is not None
    ]
    return pd.DataFrame(figures, columns=["source", "dataset", "features and split", "measure", "row", "published"])


def as_layout(table: Published) -> Layout:
    """Lay a table out as the paper does, under its source and the features and split of each column."""
    header = [["", *(setup for _, setup in table.columns)], [table.source, *(name for name, _ in table.columns)]]
    rows = [
        [Cell(row), *(MISSING if value is None else Cell(str(value)) for value in values)]
        for row, values in table.rows.items()
    ]
    return Layout(header, {"": rows}, [False] + [True] * len(table.columns), [f"The measure is {table.measure}."])


def _on(setup: str, *datasets: str) -> list[tuple[str, str]]:
    return [(dataset, setup) for dataset in datasets]


_UNSEEN = "unseen accuracy"
_PROPOSED, _STANDARD = "ResNet-101, proposed split", "ResNet-101, standard split"
_WANS_FIVE = ("AwA1", "AwA2", "CUB", "SUN72", "SUN10")
_WANS_SYNC = "sync (loss not stated)"
_CHENS_THREE = (("AwA", "AlexNet, standard split"), ("CUB", "AlexNet, 4 splits"), ("SUN", "GoogLeNet, 10 splits"))

WAN_1_RESNET = Published(
    "Wan et al., Table 1",
    _UNSEEN,
    _on(_STANDARD, *_WANS_FIVE),
    {
        "conse": (63.6, 67.9, 36.7, 44.2, None),
        _WANS_SYNC: (72.2, 71.2, 54.1, 59.1, None),
        "sae": (80.6, 80.7, 33.4, 42.4, None),
        "f-clswgan": (69.9, None, 61.5, 62.1, None),
        "vcl": (82.0, 82.5, 60.1, 63.8, 89.6),
        "cdvsc": (94.3, 93.9, 74.2, 64.5, 90.5),
        "bmvsc": (95.9, 96.8, 73.6, 66.2, 91.7),
        "wdvsc": (96.2, 96.7, 74.2, 67.8, 92.2),
    },
)
WAN_1_VGG = Published(
    "Wan et al., Table 1",
    _UNSEEN,
    _on("VGG, standard split", *_WANS_FIVE),
    {
        "qfsl": (None, 84.1, 61.2, None, None),
        "vcl": (81.7, 82.6, 58.2, 58.8, 87.2),
        "cdvsc": (89.6, 93.3, 69.9, 59.7, 90.6),
        "bmvsc": (92.7, 94.0, 70.8, 61.3, 89.7),
        "wdvsc": (92.9, 94.2, 71.0, 62.3, 91.2),
    },
)
WAN_2 = Published(
    "Wan et al., Table 2",
    _UNSEEN,
    _on(_PROPOSED, "AwA2", "CUB", "SUN72"),
    {
        "conse": (44.5, 34.3, 38.8),
        "devise": (59.7, 52.0, 56.5),
        "sje": (61.9, 53.9, 53.7),
        _WANS_SYNC: (46.6, 55.6, 56.3),
        "sae": (54.1, 33.3, 40.3),
        "vcl": (61.5, 59.6, 59.4),
        "cdvsc": (78.2, 71.7, 61.2),
        "bmvsc": (81.7, 71.0, 62.2),
        "wdvsc": (87.3, 73.4, 63.4),
    },
)
WAN_3 = Published(
    "Wan et al., Table 3",
    "H",
    _on("ResNet-101, split not stated", "AwA2", "CUB"),
    {
        "conse": (1.0, 3.1),
        "devise": (27.8, 32.8),
        "sje": (14.4, 33.6),
        "eszsl": (11.0, 21.0),
        _WANS_SYNC: (18.0, 19.8),
        "ale": (23.9, 34.4),
        "vcl": (34.6, 26.5),
        "cdvsc": (76.0, 51.4),
        "bmvsc": (79.2, 47.9),
        "wdvsc": (81.8, 57.5),
    },
)
WAN_4 = Published(
    "Wan et al., Table 4",
    _UNSEEN,
    (("AwA2", _STANDARD), ("AwA2", _PROPOSED)),
    {
        "vcl": (82.5, 61.5),
        "cdvsc": (79.7, 57.4),
        "bmvsc": (78.3, 58.9),
        "wdvsc": (81.3, 60.8),
        "cdvsc, filtered": (89.3, 65.3),
        "bmvsc, filtered": (86.9, 66.7),
        "wdvsc, filtered": (92.4, 78.3),
    },
)
WAN_5 = Published(
    "Wan et al., Table 5",
    _UNSEEN,
    _on("ResNet-101 and GloVe, split not stated", "AwA1"),
    {"devise": (50.4,), "vcl": (72.3,), "cdvsc": (79.4,), "bmvsc": (83.9,), "wdvsc": (90.8,)},
)
_BY_CLUSTERS = {
    "bmvsc": (61.5, 62.3, 62.9, 64.5, 65.1, 68.2, 70.1, 74.3, 81.7),
    "wdvsc": (61.5, 63.4, 64.0, 66.3, 67.0, 69.2, 75.1, 80.3, 87.3),
}
WAN_6 = Published(
    "Wan et al., Table 6",
    _UNSEEN,
    _on(_PROPOSED, "AwA2"),
    {
        f"{method}, K = {count}": (value,)
        for method, values in _BY_CLUSTERS.items()
        for count, value in zip((0, *range(3, 11)), values, strict=True)
    },
)
CHEN_II = Published(
    "Chen et al., Table II",
    _UNSEEN,
    _CHENS_THREE,
    {
        "dap": (41.4, None, 22.2),
        "conse": (63.3, 36.2, 51.9),
        "sje": (66.7, None, None),  # its figure for CUB is on another split
        "sync (SynC-ovo)": (69.7, 49.8, 62.1),
        "sync-struct": (72.9, 53.0, 62.4),
        "scct-ovo": (72.3, 47.1, 62.4),
        "scct-struct": (74.6, 48.5, 62.7),
    },
)
CHEN_III = Published(
    "Chen et al., Table III",
    "best R_n/R",
    _CHENS_THREE,
    {"scct-ovo": (0.4, 0.46, 0.713), "scct-struct": (0.4, 0.45, 0.748)},
)
