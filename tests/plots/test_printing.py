import html
import re

import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

import zslcore
from zslcore import ZslError, plots
from zslcore.plots import theme
from zslcore.plots.printing.page import redraw


@pytest.fixture(scope="module")
def sweep():
    vary = {"method": ["bmvsc", "wdvsc"], "beta": [0, 1], "n_clusters": [4, 6, 8]}
    return zslcore.sweep("playground:overlap=1", vary=vary, projection="kernel", folds=0, class_splits=2, resume=False)


def test_the_print_has_the_tables_points_and_curves_that_differ_without_colour(sweep):
    (axes,) = redraw(plots.sweep_curves(sweep), 3.3, None).axes
    curves = [line for line in axes.lines if line.get_linestyle() != "None"]
    assert sorted(y for line in curves for y in line.get_ydata()) == pytest.approx(
        sorted(sweep.table["unseen_accuracy"])
    )
    keys = axes.figure.legends[0].legend_handles
    assert len({(key.get_marker(), str(key._unscaled_dash_pattern)) for key in keys}) == len(curves) == 6
    assert axes.get_xlabel() == "Constraint weight β"


def test_each_format_is_one_column_wide(sweep, tmp_path):
    for suffix in ("pdf", "svg", "PNG"):
        plots.save_figure(plots.sweep_rows(sweep), tmp_path / f"figure.{suffix}")
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 237\.6 ", pdf) and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
    assert 'width="237.6pt"' in (tmp_path / "figure.svg").read_text()
    assert Image.open(tmp_path / "figure.PNG").width == 1320
    with pytest.raises(ZslError, match=r"end it in \.pdf, \.svg or \.png"):
        plots.save_figure(plots.sweep_rows(sweep), tmp_path / "figure.jpg")


def test_a_name_stays_text(tmp_path):
    name = r"<b>$\frac{a$</b> & %{x}"
    figure = theme.figure([go.Bar(x=[theme.escape(name)], y=[1])], xaxis_title=theme.escape(name))
    plots.save_figure(figure, tmp_path / "figure.svg")
    assert f"<!-- {name} -->" in html.unescape((tmp_path / "figure.svg").read_text())


def test_every_kind_of_figure_is_drawn():
    run = zslcore.run("playground:overlap=1", "wdvsc", projection="kernel", generalized=True)
    diagnosis = zslcore.diagnose(zslcore.run("playground:overlap=1", "eszsl"))
    figures = [
        plots.map(run),
        plots.map(run, dimensions=3),
        plots.seen_unseen(run),
        plots.lost_accuracy(diagnosis),
        plots.ranked_classes(diagnosis, "pull"),
        plots.attribute_matrix(zslcore.load("playground")),
        plots.phantom_graph(zslcore.run("playground", "scct-ovo")),
    ]
    for figure in figures:
        page = redraw(figure, 3.3, None)
        page.canvas.draw()
        pixels = np.asarray(page.canvas.buffer_rgba())[..., :3].astype(int)
        assert (np.ptp(pixels, axis=2) > 40).mean() > 0.002  # only the data has colour
