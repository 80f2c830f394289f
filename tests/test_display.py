from dataclasses import replace

import zslcore


def test_datasets_runs_and_sweeps_show_names_as_text_in_a_notebook():
    dataset = replace(zslcore.load("playground"), name="<script>")
    for shown in (dataset, zslcore.run(dataset, "sae"), zslcore.sweep(dataset, "sae", {"encoder_weight": [1, 2]})):
        html = shown._repr_html_()
        assert "&lt;script&gt;" in html and "<script>" not in html
