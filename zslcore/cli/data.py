"""``zsl data``, and the options with which every command names a dataset."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zslcore.cli.commands import add_command, add_device, print_note
from zslcore.errors import ZslError

if TYPE_CHECKING:
    from zslcore.datasets import Dataset

_UNSEEN_HELP = "the unseen classes, or random:COUNT or random:COUNT:SEED to draw them"
_READING = ("encoding", "ignore", "columns", "sheet")
_FILES = ("splits", "class_vectors", "features_file", "classes_file", "classes_sheet", "unseen", "labels")


def add_dataset_arguments(parser: ArgumentParser) -> None:
    """Add DATASET and the options that ``load_dataset`` reads."""
    parser.add_argument("dataset", metavar="DATASET", help="alphabets, playground, a fetched benchmark or a folder")
    group = parser.add_argument_group("data")
    group.add_argument("--splits", metavar="FILE", help="another split file, or a benchmark's split by name")
    group.add_argument("--class-vectors", metavar="FILE", help="a file of other class vectors, or 'names' to encode")
    group.add_argument("--features-file", metavar="FILE", help="which file holds the samples, if it is not clear")
    group.add_argument("--classes-file", metavar="FILE", help="which file holds the classes, if it is not classes.csv")
    group.add_argument("--classes-sheet", metavar="NAME", help="which sheet of a workbook holds the classes")
    group.add_argument("--unseen", metavar="NAME,...", help=f"{_UNSEEN_HELP}; also all, or a .txt file of names")
    group.add_argument("--labels", metavar="FILE", help="a table of sample and class: test samples to learn from")
    add_reading_arguments(parser)


def add_reading_arguments(parser: ArgumentParser) -> None:
    """Add the options that ``reading_options`` reads."""
    group = parser.add_argument_group("reading tables")
    add_list = partial(group.add_argument, action="append")
    group.add_argument("--encoding", metavar="NAME", help="of text that is not UTF-8, such as windows-1252 or gbk")
    add_list("--ignore", metavar="COLUMN,...", help="columns to leave out; * stands for anything")
    add_list("--columns", metavar="COLUMN=ROLE,...", help="what columns are: feature, class, split, sample, text, ...")
    group.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook holds the samples")


def reading_options(args: Namespace) -> dict[str, Any]:
    """Return the arguments of ``load`` and ``new_samples`` that say how to read tables."""
    given = _given(args, *_READING)
    return {name: ",".join(value) if isinstance(value, list) else value for name, value in given.items()}


def load_dataset(args: Namespace) -> "Dataset":
    """Open the dataset that the arguments name, and print its notes on standard error."""
    return _noted(_load(args))


def _load(args: Namespace) -> "Dataset":
    from zslcore.datasets import load

    return load(args.dataset, **_given(args, *_FILES), **reading_options(args))


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _noted(dataset: "Dataset") -> "Dataset":
    for note in dataset.notes:
        print_note(note)
    return dataset


def register(subparsers: Any) -> None:
    """Add ``zsl data`` and its commands."""
    parser = subparsers.add_parser("data", help="check, fetch or build a dataset")
    commands = parser.add_subparsers(dest="data_command", metavar="COMMAND", required=True)

    command = partial(add_command, commands)

    check = command("check", _check)
    add_dataset_arguments(check)
    check.add_argument("--remember", action="store_true", help="keep these options in the folder's dataset.json")

    fetch = command("fetch", _fetch)
    fetch.add_argument("name", metavar="NAME", help="awa1, awa2, cub, sun, apy or all; they share one 879 MB download")
    fetch.add_argument("--archive", metavar="FILE", help="xlsa17.zip or standard_split.zip, fetched by hand")
    fetch.add_argument("--address", metavar="URL", help="a mirror that serves the two archives")

    images = command("from-images", _from_images)
    images.add_argument("folder", metavar="FOLDER", help="a folder or zip file with one folder a class")
    images.add_argument("--out", metavar="FOLDER", required=True, help="the new dataset's folder")
    images.add_argument("--classes", metavar="FILE", help="a table of classes, or names (default: classes.csv)")
    images.add_argument("--unseen", metavar="NAME,...", help=_UNSEEN_HELP)
    images.add_argument("--class-folders", metavar="outer|inner", help="which folders are the classes, if in doubt")
    images.add_argument("--encoder", metavar="MODEL", help="a name or folder (default: ResNet-50; for names SigLIP)")
    images.add_argument("--text-encoder", metavar="MODEL", help="encodes the class names if there are no attributes")
    images.add_argument("--template", metavar="TEXT", dest="templates", action="append", help="with {} for the name")
    add_device(images)
    add_reading_arguments(images)

    command("template", _template).add_argument("folder", metavar="FOLDER", help="a new folder")


def _check(args: Namespace) -> None:
    """Show a dataset's classes, counts and problems."""
    from zslcore.datasets import check
    from zslcore.datasets.readers.folder import keep_answers

    dataset = _load(args)
    report = check(dataset)
    print(report)
    if args.remember:
        folder = Path(dataset.source["source"])
        if not folder.is_absolute():
            raise ZslError(f"{args.dataset} has no folder of its own in which to remember options.")
        kept = ", ".join(f"--{name.replace('_', '-')}" for name in keep_answers(folder, dataset.source))
        print(f"Remembered in dataset.json: {kept or 'nothing'}.")
    if not report.usable:
        raise ZslError(next(problem.message for problem in report.problems if problem.level == "error"))


def _fetch(args: Namespace) -> None:
    """Download the standard benchmarks."""
    from zslcore.datasets import fetch

    print(*fetch(args.name, **_given(args, "archive", "address")), sep="\n")


def _from_images(args: Namespace) -> None:
    """Encode photographs as a dataset."""
    from zslcore.datasets import from_images

    options = _given(args, "classes", "unseen", "class_folders", "encoder", "text_encoder", "templates", "device")
    options |= reading_options(args)
    dataset = _noted(from_images(args.folder, args.out, **options))
    print(f"Wrote {len(dataset.labels):,} photographs of {len(dataset.classes):,} classes to {args.out}.")


def _template(args: Namespace) -> None:
    """Write a small example dataset to fill in."""
    from zslcore.datasets import template_files
    from zslcore.datasets.files import new_folder

    with new_folder(args.folder) as folder:
        for name, content in template_files().items():
            (folder / name).write_text(content, encoding="utf-8")
    print(f"Wrote classes.csv and samples.csv to {args.folder}.")
