"""``load``: from a name or a folder to a ``Dataset``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zslcore.datasets.assemble import require_vectors
from zslcore.datasets.builtin import benchmarks
from zslcore.datasets.builtin.alphabets import alphabets
from zslcore.datasets.builtin.playground import playground
from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.descriptions import with_text_vectors
from zslcore.datasets.files import AnyPath, Folder, existing, hidden
from zslcore.datasets.names import listed, suggestion
from zslcore.datasets.readers.classes import Classes, read_classes, with_vectors
from zslcore.datasets.readers.folder import class_file, read_folder, sample_files
from zslcore.datasets.readers.tables import read_table
from zslcore.datasets.readers.xlsa import read_xlsa, sort_files
from zslcore.datasets.splits import Unseen, choose_unseen, storable, with_roles
from zslcore.errors import ZslError
from zslcore.settings import assignments

BUILT_IN = {"alphabets": "Alphabets", "playground": "Playground"}


def load(
    source: AnyPath = "alphabets",
    *,
    splits: AnyPath | None = None,
    class_vectors: AnyPath | None = None,
    features_file: AnyPath | None = None,
    unseen: Unseen | None = None,
    confine: bool = False,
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
        A table of other class vectors, matched by name; or ``names`` or ``names:MODEL`` to encode the class names.
    features_file
        Which features or samples file to read, where the folder has several.
    unseen
        Class names, or how many classes to draw: 8, ``"random:8"`` or ``"random:8:SEED"``.
    confine
        Refuse links and image paths that lead out of the folder. Paths that the caller gives are trusted.

    Raises
    ------
    ChoiceNeeded
        If the folder has several features or split files, or nothing says which classes are unseen.

    Examples
    --------
    >>> load("alphabets", unseen=["Capital A", "Γ Gamma"]).roles.tolist().count("unseen")
    2
    """
    name = source.lower() if isinstance(source, str) else ""
    if name in benchmarks.BENCHMARKS and name not in benchmarks.fetched() and Path(source).is_dir():
        name = ""
    arguments: dict[str, Any] = {"source": name, "confine": confine}
    seeded, classes = "", None
    if name in BUILT_IN or name.startswith("playground:"):
        if features_file or _is_matlab(splits):
            raise ZslError(f"{name} is built in, so it takes no features file and no .mat split file; leave it out.")
        folder, dataset = Folder(Path.cwd()), _built_in(name)
    elif name in benchmarks.BENCHMARKS:
        if name not in benchmarks.fetched():
            raise ZslError(f"{name} has not been downloaded yet; run zsl data fetch {name}.")
        folder, offered = Folder(benchmarks.location(name)), benchmarks.split_names(name)
        if splits and not Path(splits).suffix:
            seeded = arguments["splits"] = str(splits).lower()
            if seeded not in offered:
                raise ZslError(f"{name} has no split {seeded!r}; choose a file or one of {', '.join(offered)}.")
            splits = "standard.mat" if seeded == "standard" else None
        split_file = folder.file(splits if splits and _is_matlab(splits) else "proposed.mat")
        dataset = read_xlsa(folder, folder.file(features_file or benchmarks.FEATURES_FILE), split_file)
        dataset = benchmarks.named(dataset, name, seeded)
    else:
        folder = Folder(_folder(source), confine)
        arguments["source"] = str(folder.path)
        dataset, classes = _read(folder, features_file, splits, will_choose=unseen is not None or bool(splits))

    for argument, given in (("features_file", features_file), ("splits", None if seeded else splits)):
        arguments.setdefault(argument, given and str(folder.file(given)))
    if splits and not _is_matlab(splits):
        dataset = with_roles(dataset, read_classes(read_table(folder.file(splits))), Path(splits).stem)
    if unseen is not None:
        dataset, arguments["unseen"] = choose_unseen(dataset, unseen), storable(unseen)
    if isinstance(class_vectors, str) and class_vectors.partition(":")[0] == "names":
        model = class_vectors.partition(":")[2] or None
        dataset = with_text_vectors(dataset, classes.describing(dataset) if classes else None, model)
        arguments["class_vectors"] = class_vectors
    elif class_vectors:
        path = folder.file(class_vectors)
        dataset, arguments["class_vectors"] = (
            with_vectors(dataset, read_classes(read_table(path)), path.stem),
            str(path),
        )
    require_vectors(dataset, classes.owner if classes else dataset.name)
    return dataset.opened_from({argument: value for argument, value in arguments.items() if value})


def _is_matlab(path: AnyPath | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".mat"


def _built_in(name: str) -> Dataset:
    return alphabets() if name == "alphabets" else playground(**assignments(name.partition(":")[2].split(",")))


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


def _read(
    folder: Folder, features_file: AnyPath | None, splits: AnyPath | None, *, will_choose: bool
) -> tuple[Dataset, Classes | None]:
    """Read a folder in whichever of the two layouts it has."""
    table = class_file(folder)
    tabular = sample_files(folder)
    features, split_files = ([], []) if table and tabular else sort_files(folder)
    title = folder.path.name
    if not (features_file or features or tabular):
        raise ZslError(
            f"{title} has no samples.csv (or .tsv, .xlsx, .parquet, .npz) and no .mat file with 'features'; "
            "add one, or run zsl data from-images if it holds photographs."
        )
    path = _one(folder, features_file, features or tabular, "features_file", "features file")
    if _is_matlab(path):
        if not (split_files or _is_matlab(splits)):
            raise ZslError(f"{title} has no split file; add att_splits.mat or name one with --splits.")
        split_file = _one(folder, splits if _is_matlab(splits) else None, split_files, "splits", "split file")
        return read_xlsa(folder, path, split_file), None
    if not table:
        raise ZslError(f"{title} has no classes.csv (or .tsv, .xlsx); add the table of classes.")
    if _is_matlab(splits):
        raise ZslError(f"A .mat split file does not fit {path.name}; give a table of class and role, or use --unseen.")
    classes = read_classes(read_table(table))
    return read_folder(folder, classes, path, will_choose=will_choose), classes


def _one(folder: Folder, given: AnyPath | None, found: list[Path], argument: str, kind: str) -> Path:
    if given:
        return folder.file(given)
    if len(found) > 1:
        names = [path.name for path in found]
        message = (
            f"{folder.path.name} has several {kind}s ({listed(names)}); choose with --{argument.replace('_', '-')}."
        )
        raise ChoiceNeeded(message, f"Which {kind}?", argument, names)
    return found[0]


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
        entries += [Entry(path.name, str(path), "folder") for path in (top, *inside) if _holds_dataset(Folder(path))]
    return entries


def _holds_dataset(folder: Folder) -> bool:
    try:
        return bool(sample_files(folder) or sort_files(folder)[0])
    except ZslError:
        return False
