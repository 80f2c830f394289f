"""What a sweep's table says, against SciPy and by hand, and that TeX accepts it."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import zslcore
from zslcore.experiments import to_latex
from zslcore.experiments.statistics import holm, paired_difference
from zslcore.experiments.sweeps.layout import of_sweep

DATASETS = ["playground:overlap=1", "playground:overlap=2"]
METHODS = ["refine", "sae", "eszsl"]
HOSTILE = r"[1] *a_b & 50% #$ {x} \input ~^ <|> `q` -- Größe β→Ω ±" + "\x07\n"


@pytest.fixture(scope="module")
def result():
    options = {"class_splits": 4, "fewer_splits": {"eszsl": 3}, "folds": 2, "against": "sae", "resume": False}
    return zslcore.sweep(DATASETS, vary={"method": METHODS}, generalized=True, encoder_weight=0.5, **options)


def scores(result, dataset, method):
    return result.points.query("dataset == @dataset and method == @method")["harmonic_mean"].to_numpy()


def test_a_cell_is_the_run_on_that_dataset_and_split(result):
    run = zslcore.run(DATASETS[1], "sae", generalized=True, encoder_weight=0.5, class_split=3)
    assert scores(result, DATASETS[1], "sae")[3] == run.harmonic_mean
    assert result.table["class_splits"].tolist() == [4, 4, 3] * 2


def test_intervals_and_corrected_tests_are_scipys(result):
    raw = {}
    for line, row in result.table.iterrows():
        own, reference = scores(result, row["dataset"], row["method"]), scores(result, row["dataset"], "sae")
        low, high = stats.ttest_1samp(own, 0).confidence_interval()
        assert (row["harmonic_mean"], row["harmonic_mean_ci"]) == pytest.approx(((low + high) / 2, (high - low) / 2))
        if row["method"] != "sae":
            test = stats.ttest_rel(own, reference[: len(own)])
            assert row["difference"] + row["difference_ci"] == pytest.approx(test.confidence_interval().high)
            raw[line] = test.pvalue
    assert result.table["p_value"].dropna().tolist() == pytest.approx(holm(list(raw.values())))
    assert result.table["p_value"].min() == pytest.approx(4 * min(raw.values()))


def test_holm_by_hand_and_differences_without_spread():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]).tolist() == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert paired_difference([1, 2], [1, 2]).p == 1 and np.isnan(paired_difference([2], [1]).p)


def test_the_table_is_methods_by_datasets_grouped_with_the_best_marked(result):
    layout = of_sweep(result, titles=False)
    assert layout.header == [
        ["", *np.repeat(DATASETS, 4)],
        ["method", *["validation H", "unseen", "seen", "H"] * 2],
    ]
    assert {title: [(row[0].text, row[0].marks) for row in rows] for title, rows in layout.sections.items()} == {
        "Inductive": [("sae", ""), ("eszsl", "(3)")],
        "Transductive": [("refine", "")],
    }
    rows = [row for rows in layout.sections.values() for row in rows]
    (best,) = [row for row in rows if row[4].best]
    assert float(best[4].text) == max(float(row[4].text) for row in rows)
    assert [row[0].text for row in rows if row[1].marks == "†"] == [result.best[DATASETS[0]]["method"]]


def test_a_row_with_fewer_splits_is_not_best_merely_because_its_splits_are_easy(result):
    figures = {"refine": [90, 90, 90, 10], "sae": [50, 50, 50, 5], "eszsl": [80, 80, 80]}
    rows = [row | {"harmonic_mean": figures[row["method"]][row["class_split"]]} for row in result.rows]
    layout = of_sweep(zslcore.Sweep(rows, result.varied, result.total, result.specs, result.plan))
    assert [row[4].text for rows in layout.sections.values() for row in rows if row[4].best] == ["70.0"]


def test_every_form_of_the_table_says_what_it_is(result, tmp_path):
    for suffix in ("tex", "md", "csv"):
        result.save(tmp_path / f"table.{suffix}")
    for text in (str(result), result._repr_html_(), *(path.read_text() for path in tmp_path.iterdir())):
        text = " ".join(text.replace("\\", "").split())
        for fact in (
            "over 4 random class splits",
            "95% t-interval",
            "encoder_weight=0.5",
            "generalized=true",
            "chosen",
        ):
            assert fact in text
        assert result.command in text


def test_a_pivot_keeps_its_index_and_its_levels():
    frame = pd.DataFrame({"method": list("aabb"), "k": [1, 2] * 2, "x": [10.04, 20, -30, np.nan], "y": 0.00123})
    lines = to_latex(frame.pivot(index="method", columns="k", values=["x", "y"])).splitlines()
    assert lines[2] == r"\multicolumn{1}{c}{} & \multicolumn{2}{c}{x} & \multicolumn{2}{c}{y} \\"
    assert lines[4] == r"method & 1 & 2 & 1 & 2 \\"
    assert lines[6:8] == [r"a & 10.0 & 20.0 & 0.00123 & 0.00123 \\", r"b & $-$30.0 & -- & 0.00123 & 0.00123 \\"]


def test_tex_compiles_the_tables_within_the_page(result, tmp_path):
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("TeX is not installed")
    points = result.points
    frames = [
        result.table[["method", "dataset", "harmonic_mean", "harmonic_mean_std", "split"]],
        points.pivot_table("unseen_accuracy", ["dataset", "method"], "class_split"),
        points.groupby("method")[["seen_accuracy"]].agg(["mean", "count"]),
        pd.DataFrame([[HOSTILE, [1], None, pd.NaT]], [HOSTILE], [HOSTILE, 2, "same", "same"]),
        pd.DataFrame({"a": []}),
        pd.DataFrame(),
    ]
    zslcore.plots.save_figure(zslcore.plots.sweep_figure(result), tmp_path / "figure.pdf")
    tables = [result.to_latex(), *map(to_latex, frames), r"\includegraphics{figure}"]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\parindent0pt\begin{document}"
    (tmp_path / "page.tex").write_text("\n\n".join([start, *tables, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert done.stdout.count(r"Overfull \hbox") <= 1  # the hostile name is wider than a page


def test_the_published_tables_set_like_beside_like():
    table = zslcore.EXPERIMENTS["methods"].published()
    chen = table.query("source == 'Chen et al., Table II' and dataset == 'AwA'").set_index("row")["published"]
    assert chen["scct-struct"] - chen["sync-struct"] == pytest.approx(1.7) and chen["sync (SynC-ovo)"] == 69.7
    assert 96.2 in table.query("source == 'Wan et al., Table 1' and row == 'wdvsc'")["published"].tolist()
    measures = {measure for preset in zslcore.EXPERIMENTS.values() for measure in preset.published()["measure"]}
    assert measures == {"unseen accuracy", "H", "best R_n/R"}


def test_compare_gives_the_paired_interval_of_its_difference():
    first, second = (zslcore.run(DATASETS[1], method) for method in ("eszsl", "refine"))
    both = zslcore.compare(first, second)
    accuracies = [run.per_class().query("role == 'unseen'")["accuracy"] for run in (second, first)]
    low, high = stats.ttest_rel(*accuracies).confidence_interval()
    assert both.difference().mean == pytest.approx(second.unseen_accuracy - first.unseen_accuracy)
    assert both.difference().interval == pytest.approx((low, high))
    assert f"{low:+.1f} to {high:+.1f}" in str(both) and both.difference("seen") is None


def test_a_latex_table_escapes_names_and_sets_the_spread_beside_the_mean():
    table = pd.DataFrame({"a_name": [r"\input{x} 5% & $y_1$", "[z]"], "beta": [0.001, 1], "h": [71.26, np.nan]})
    latex = to_latex(table.assign(h_std=[0.5, np.nan]), exact=("beta",))
    assert [line for line in latex.splitlines() if line.endswith(r"\\")] == [
        r"a name & beta & h \\",
        r"\textbackslash{}input\{x\} 5\% \& \$y\_1\$ & 0.001 & 71.3{\scriptsize\,$\pm$\,0.5} \\",
        r"{[}z{]} & 1 & -- \\",
    ]
    assert r"$\pm$ is the standard deviation." in latex
