"""``load``: from a name or a folder to a ``Dataset``."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from zslcore.datasets.assemble import require_vectors
from zslcore.datasets.builtin import benchmarks
from zslcore.datasets.builtin.alphabets import alphabets
from zslcore.datasets.builtin.messages import messages
from zslcore.datasets.builtin.playground import playground
from zslcore.datasets.choices import Ignore, Reading, Roles, overruled, parse_roles, spell_roles
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.descriptions import with_text_vectors
from zslcore.datasets.encoded import sample_kind
from zslcore.datasets.files import AnyPath, Folder, existing, hidden
from zslcore.datasets.labels import Labels
from zslcore.datasets.layout import Wanted, holds_dataset, is_matlab, read_layout
from zslcore.datasets.names import join_list, split_list, suggestion
from zslcore.datasets.readers import plain
from zslcore.datasets.readers.classes import Classes, read_classes, with_vectors
from zslcore.datasets.readers.folder import FILE_ANSWERS, kept_answers, settled_roles
from zslcore.datasets.readers.tables import read_table
from zslcore.datasets.readers.vectors import read_class_vectors
from zslcore.datasets.readers.xlsa import read_xlsa
from zslcore.datasets.splits import Unseen, choose_unseen, storable, with_roles
from zslcore.errors import ZslError
from zslcore.progress import Progress
from zslcore.settings import assignments

BUILT_IN = {"alphabets": "Alphabets", "messages": "Messages", "playground": "Playground"}


def load(
    source: AnyPath = "alphabets",
    *,
    splits: AnyPath | None = None,
    class_vectors: AnyPath | None = None,
    features_file: AnyPath | None = None,
    classes_file: AnyPath | None = None,
    unseen: Unseen | Path | None = None,
    labels: "Labels | None" = None,
    encoding: str | None = None,
    ignore: Ignore | None = None,
    columns: Roles | None = None,
    sheet: str | None = None,
    classes_sheet: str | None = None,
    confine: bool = False,
    progress: Progress | None = None,
) -> Dataset:
    """Open a dataset.

    Parameters
    ----------
    source
        A built-in name, a fetched benchmark's name, or a folder. ``./cub`` and a ``Path`` always mean a folder.
        ``playground:shift=1,overlap=0.5`` turns the synthetic dataset's knobs.
    splits
        An xlsa17 split file, a table of ``class`` and ``role``, or the name of a benchmark's split.
    class_vectors
        Other class vectors: a table, word vectors, an array or a split file; or ``names`` or ``names:MODEL`` to encode
        the class names.
    features_file, classes_file
        Which file holds the samples, and which the classes, where their names do not say.
    unseen
        Class names, a ``.txt`` file of them, or ``"all"``; or how many classes to draw: 8, ``"random:8"`` or
        ``"random:8:SEED"``.
    labels
        Labels for some test samples, as ``Dataset.with_labels`` takes them.
    encoding
        The encoding of text files that are not UTF-8 and have no byte-order mark, such as ``"windows-1252"``.
    ignore
        Columns to leave out. ``*`` in a name stands for anything.
    columns
        What some columns are, such as ``{"species": "class", "weight": "feature"}``.
    sheet, classes_sheet
        Which sheet of a workbook holds the samples, and which the classes.
    confine
        Refuse links and image paths that lead out of the folder. Paths that the caller gives are trusted.
    progress
        Is told how the encoding of texts and names is going.

    Raises
    ------
    ChoiceNeeded
        If the files leave one of these arguments open, and the folder's ``dataset.json`` does not hold the answer.

    Examples
    --------
    >>> load("alphabets", unseen=["Capital A", "Γ Gamma"]).roles.tolist().count("unseen")
    2
    """
    name, folder = _locate(source, confine)
    # ``given`` holds JSON values that a command line can spell. It becomes the dataset's source.
    spelled = {
        "splits": splits,
        "class_vectors": class_vectors,
        "features_file": features_file,
        "classes_file": classes_file,
        "unseen": None if unseen is None else storable(str(unseen) if isinstance(unseen, Path) else unseen),
        "encoding": encoding,
        "ignore": join_list(split_list(ignore or ())),
        "columns": spell_roles(parse_roles(columns)),
        "sheet": sheet,
        "classes_sheet": classes_sheet,
    }
    given: dict[str, Any] = {argument: value for argument, value in spelled.items() if value not in (None, "")}
    asked = Reading.of(ignore=ignore, columns=columns)
    reading = _add_kept_answers(given, asked, folder if name == str(folder.path) else None)

    dataset, classes = _open(name, folder, given, reading, progress)
    dataset = _with_split(dataset, name, folder, given, reading)
    dataset = _with_class_vectors(dataset, classes, folder, given, reading, progress)
    asked.require_met()
    dataset = dataset.opened_from({"source": name, **({"confine": True} if confine else {}), **given})
    if labels is None:
        return dataset
    return dataset.with_labels(folder.file(labels) if isinstance(labels, str | os.PathLike) else labels)


def _locate(source: AnyPath, confine: bool) -> tuple[str, Folder]:
    """Return what a dataset's source calls it, and the folder in which its files are sought first."""
    name = source.lower() if isinstance(source, str) else ""
    if _is_built_in(name):
        return name, Folder(Path.cwd(), confine)
    if name in benchmarks.BENCHMARKS and (name in benchmarks.fetched() or not Path(source).is_dir()):
        return name, Folder(benchmarks.location(name), confine)
    folder = Folder(_folder(source), confine)
    return str(folder.path), folder


def _is_built_in(name: str) -> bool:
    return name in BUILT_IN or name.startswith("playground:")


def _add_kept_answers(given: dict[str, Any], asked: Reading, folder: Folder | None) -> Reading:
    """Fill the gaps in ``given`` from the answers that are kept with a dataset, and return how to read its files."""
    kept, settled = (kept_answers(folder), settled_roles(folder)) if folder else ({}, {})
    earlier = Reading.of(ignore=kept.pop("ignore", None), columns=kept.pop("columns", None))
    if "splits" in given:
        kept.pop("unseen", None)
    given.update(kept | given)
    roles = overruled(overruled(settled, earlier.roles), asked.roles)
    return replace(asked, encoding=given.get("encoding"), roles=roles, sheet=given.get("sheet"))


def _open(
    name: str, folder: Folder, given: dict[str, Any], reading: Reading, progress: Progress | None
) -> tuple[Dataset, Classes | None]:
    """Read a dataset's own files, and its table of classes if it has one. Files in ``given`` become absolute."""
    classes = None
    if _is_built_in(name):
        if "features_file" in given or "classes_file" in given or is_matlab(given.get("splits")):
            raise ZslError(f"{name} is built in, so it takes no features file and no .mat split file; leave it out.")
        dataset = _built_in(name)
    elif name in benchmarks.BENCHMARKS:
        dataset = _benchmark(name, folder, given)
    else:
        files = {argument: given.get(argument) for argument in (*FILE_ANSWERS, "classes_sheet")}
        will_choose = "unseen" in given or "splits" in given
        dataset, classes = read_layout(folder, Wanted(reading, **files, will_choose=will_choose), progress)
    for argument in FILE_ANSWERS:
        if argument in given and not (argument == "splits" and _is_split_name(name, given[argument])):
            given[argument] = str(folder.file(given[argument]))
    return dataset, classes


def _is_split_name(name: str, splits: AnyPath) -> bool:
    return name in benchmarks.BENCHMARKS and not Path(splits).suffix


def _benchmark(name: str, folder: Folder, given: dict[str, Any]) -> Dataset:
    if name not in benchmarks.fetched():
        raise ZslError(f"{name} has not been downloaded yet; run zsl data fetch {name}.")
    splits, split_name, offered = given.get("splits"), "", benchmarks.split_names(name)
    if splits and _is_split_name(name, splits):
        split_name = given["splits"] = str(splits).lower()
        if split_name not in offered:
            raise ZslError(f"{name} has no split {split_name!r}; choose a file or one of {', '.join(offered)}.")
        splits = "standard.mat" if split_name == "standard" else None
    split_file = folder.file(splits if splits and is_matlab(splits) else "proposed.mat")
    features_file = folder.file(given.get("features_file", benchmarks.FEATURES_FILE))
    return benchmarks.named(read_xlsa(folder, features_file, split_file, given.get("encoding")), name, split_name)


def _names_file(unseen: Any, dataset: Dataset) -> bool:
    return isinstance(unseen, str) and unseen not in dataset.classes and unseen.lower().endswith((".txt", ".csv"))


def _with_split(dataset: Dataset, name: str, folder: Folder, given: dict[str, Any], reading: Reading) -> Dataset:
    """Apply a table of roles and then ``unseen``, which may name a file."""
    splits, unseen = given.get("splits"), given.get("unseen")
    if splits and not is_matlab(splits) and not _is_split_name(name, splits):
        table = read_table(Path(splits), Reading(reading.encoding, {"*": "ignore"}))
        dataset = with_roles(dataset, read_classes(table), Path(splits).stem)
    if unseen and _names_file(unseen, dataset):
        if folder.confined and _is_built_in(name):
            raise ZslError(f"{name} has no folder that could hold a file of unseen classes; name the classes.")
        path = folder.file(folder.allowed(folder.path / unseen) if folder.confined else unseen)
        unseen, given["unseen"] = plain.read_names(path, reading.encoding), str(path)
        unseen = [entry for entry in unseen if entry.lower() != "class" or entry in dataset.classes]
    return dataset if unseen is None else choose_unseen(dataset, unseen)


def _with_class_vectors(
    dataset: Dataset,
    classes: Classes | None,
    folder: Folder,
    given: dict[str, Any],
    reading: Reading,
    progress: Progress | None,
) -> Dataset:
    """Swap in other class vectors. Texts whose classes have none get their names, encoded as they were."""
    wanted = given.get("class_vectors")
    if not wanted and not dataset.attribute_names and sample_kind(dataset.encoder) == "texts":
        wanted = "names"
    if isinstance(wanted, str) and wanted.partition(":")[0] == "names":
        descriptions = classes.describing(dataset) if classes else None
        dataset = with_text_vectors(dataset, descriptions, wanted.partition(":")[2] or None, progress=progress)
    elif wanted:
        path = folder.file(wanted)
        described = dataset.classes_of("seen", "unseen")
        table = read_class_vectors(path, classes.names if classes else dataset.classes, described, reading)
        dataset, given["class_vectors"] = with_vectors(dataset, table, path.stem), str(path)
    require_vectors(dataset, classes.owner if classes else dataset.name)
    return dataset


def _built_in(name: str) -> Dataset:
    if name == "alphabets":
        return alphabets()
    if name == "messages":
        return messages()
    return playground(**assignments(name.partition(":")[2].split(",")))


def _folder(source: AnyPath) -> Path:
    try:
        path = existing(source)
    except ZslError:
        known = [*BUILT_IN, *benchmarks.BENCHMARKS]
        hint = suggestion(str(source), known)
        raise ZslError(
            f"There is no dataset or folder {str(source)!r}{hint}; name one of {', '.join(known)} or a folder."
        ) from None
    if not path.is_dir():
        remedy = "unpack it and name the folder" if path.suffix.lower() == ".zip" else "name the folder that holds it"
        raise ZslError(f"{path.name} is a file, and a dataset is a folder; {remedy}.")
    return path.resolve()


@dataclass(frozen=True)
class Entry:
    """A dataset that ``load(source)`` opens. ``kind`` is ``built-in``, ``benchmark`` or ``folder``."""

    title: str
    source: str
    kind: str
    splits: tuple[str, ...] = ()


def available(folder: AnyPath | None = None) -> list[Entry]:
    """List the built-in datasets, the fetched benchmarks, and the datasets that ``folder`` is or directly holds."""
    entries = [Entry(title, name, "built-in") for name, title in BUILT_IN.items()]
    for name in benchmarks.fetched():
        entries.append(Entry(benchmarks.BENCHMARKS[name].title, name, "benchmark", tuple(benchmarks.split_names(name))))
    if folder is not None:
        top = _folder(Path(folder))
        inside = [path for path in sorted(top.iterdir()) if path.is_dir() and not hidden(path.name)]
        entries += [Entry(path.name, str(path), "folder") for path in (top, *inside) if holds_dataset(Folder(path))]
    return entries
