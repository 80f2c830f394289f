"""``zsl data``, and the options with which every command names a dataset."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zslcore.datasets import Dataset

_LOAD_OPTIONS = ("splits", "class_vectors", "features_file", "unseen")
_UNSEEN_HELP = "the unseen classes, or random:COUNT or random:COUNT:SEED to draw them"


def add_dataset_arguments(parser: ArgumentParser) -> None:
    """Add DATASET and the options that ``load_dataset`` reads."""
    parser.add_argument("dataset", metavar="DATASET", help="alphabets, playground, a fetched benchmark or a folder")
    group = parser.add_argument_group("data")
    group.add_argument("--splits", metavar="FILE", help="another split file, or a benchmark's split by name")
    group.add_argument("--class-vectors", metavar="FILE", help="a table of other class vectors, or 'names' to encode")
    group.add_argument("--features-file", metavar="FILE", help="which features or samples file, if there are several")
    group.add_argument("--unseen", metavar="NAME,...", help=_UNSEEN_HELP)


def load_dataset(args: Namespace) -> "Dataset":
    """Open the dataset that the arguments name, and print its notes on standard error."""
    dataset = _load(args)
    for note in dataset.notes:
        print(f"Note: {note}", file=sys.stderr)
    return dataset


def _load(args: Namespace) -> "Dataset":
    from zslcore.datasets import load

    given: dict[str, Any] = {name: value for name in _LOAD_OPTIONS if (value := getattr(args, name)) is not None}
    return load(args.dataset, **given)
