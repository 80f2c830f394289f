"""The sidebar's choice of a dataset, with its split or its knobs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from zslcore.datasets.builtin.playground import KNOBS
from zslcore.settings import assignments, literal, resolve
from zslcore.ui import access, current, links, state
from zslcore.ui.text import escape


def dataset_box() -> None:
    """Draw the choice. A dataset that is chosen again comes back as the visitor left it."""
    entries, source = access.datasets(), current.source()
    given = access.dataset_name(source["source"])
    name = "playground" if given.startswith("playground:") else given
    options = {option: value for option, value in source.items() if option != "source"}
    left = st.session_state.setdefault("left", {})
    left[name] = options

    titles = {key: entry.title + "+" * (len(key) - len(key.rstrip("+"))) for key, entry in entries.items()}
    st.selectbox(
        "Dataset",
        dict.fromkeys([*entries, name]),
        format_func=lambda key: titles.get(key, Path(key).name or key),
        help="Add your own, or the standard benchmarks, on the Data page.",
        **state.linked(
            "dataset",
            name,
            links.DEFAULT_DATASET,
            lambda new: current.dataset_choices({"source": new, **left.get(new, {})}),
        ),
    )
    named_splits = entries[name].splits if name in entries else ()
    if named_splits:
        _split_box(named_splits, options)
    _undo_button(given, options, named_splits)
    if name == "playground":
        _knobs(given)


def _split_box(named: tuple[str, ...], options: Mapping[str, Any]) -> None:
    """Draw a benchmark's splits. The box is empty, and says why, while the classes are split in another way."""
    shown, instead = options.get("splits", named[0]), None
    if "unseen" in options:
        instead = "drawn at random" if str(options["unseen"]).startswith("random:") else "your unseen classes"
    elif shown not in named:
        instead = "your split file"
    linked = state.linked("splits", None if instead else shown, named[0], lambda _: {"unseen": None})
    index = None if instead else 0
    st.selectbox("Split", named, index, placeholder=instead, help="Which classes are unseen.", **linked)


def _undo_button(dataset: str, options: Mapping[str, Any], named_splits: tuple[str, ...]) -> None:
    staying = {"splits": options["splits"]} if options.get("splits") in named_splits else {}
    changed = dict.fromkeys(links.OPTIONS[option] for option in options if option not in staying)
    if changed:
        original = current.dataset_choices({"source": dataset, **staying})
        label, about = f"Undo the choice of {' and '.join(changed)}", "Go back to the dataset as its files have it."
        st.button(label, type="tertiary", icon=":material/undo:", help=about, on_click=state.put, kwargs=original)


def _knobs(source: str) -> None:
    """Draw the synthetic dataset's knobs, which are part of its name."""
    values = resolve(KNOBS, assignments(source.partition(":")[2].split(",")), "playground")

    def turn(name: str) -> None:
        new = values | {name: st.session_state[f"knob-{name}"]}
        changed = ",".join(f"{k.name}={literal(new[k.name])}" for k in KNOBS if new[k.name] != k.default)
        state.put(dataset=f"playground:{changed}".rstrip(":"))

    with st.expander("Synthetic data", expanded=True):
        for knob in KNOBS:
            st.session_state[f"knob-{knob.name}"] = values[knob.name]
            stops = sorted({knob.kind(step) for step in (*knob.steps, values[knob.name])})
            more: dict[str, Any] = {"key": f"knob-{knob.name}", "on_change": turn, "args": (knob.name,)}
            st.select_slider(knob.label, stops, format_func=literal, help=escape(knob.help), **more)
