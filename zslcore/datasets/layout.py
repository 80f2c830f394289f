"""Which of a folder's files hold the classes and the samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from zslcore.datasets.choices import ChoiceNeeded, Reading
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.files import AnyPath, Folder
from zslcore.datasets.names import key, listed
from zslcore.datasets.readers import bundles, delimited, matlab, releases, tables, titles, workbooks, xlsa
from zslcore.datasets.readers.arrays import read_npy
from zslcore.datasets.readers.classes import Classes, read_classes
from zslcore.datasets.readers.folder import ABOUT, class_file, read_folder
from zslcore.datasets.readers.samples import from_table, sample_table
from zslcore.datasets.readers.tables import Table
from zslcore.errors import ZslError
from zslcore.progress import Progress

SAMPLE_SUFFIXES = (*tables.SUFFIXES, *bundles.SUFFIXES, ".txt")


@dataclass(frozen=True)
class Wanted:
    """What the caller has said about a folder's files. ``will_choose`` means that it names the unseen classes."""

    reading: Reading
    features_file: AnyPath | None = None
    classes_file: AnyPath | None = None
    classes_sheet: str | None = None
    splits: AnyPath | None = None
    will_choose: bool = False


def is_matlab(path: AnyPath | None) -> bool:
    """Say whether a path names a MATLAB file."""
    return path is not None and Path(path).suffix.lower() == ".mat"


def sample_files(folder: Folder) -> list[Path]:
    """List the files that are named as samples are: ``samples.csv`` or else ``train.csv``, ``features.npy``, ..."""
    if found := folder.files(*tables.SUFFIXES, ".npz", stem="samples"):
        return found
    return [
        path
        for path in folder.files(*SAMPLE_SUFFIXES)
        if releases.is_features_name(path)
        or key(path.stem) == "texts"
        or (path.suffix.lower() != ".txt" and _is_part(path))
    ]


def _is_part(path: Path) -> bool:
    split, rest = titles.split_in(path.stem)
    return bool(split) and rest in ("", "data")


def holds_dataset(folder: Folder) -> bool:
    """Say whether a folder looks like a dataset, without reading it."""
    try:
        return bool(sample_files(folder) or folder.optional(ABOUT) or xlsa.sort_files(folder)[0])
    except ZslError:
        return False


def read_layout(folder: Folder, wanted: Wanted, progress: Progress | None) -> tuple[Dataset, Classes | None]:
    """Read a folder in whichever layout it has. The xlsa17 layout has no table of classes."""
    paths = [folder.file(wanted.features_file)] if wanted.features_file else _find_samples(folder, wanted)
    if is_matlab(paths[0]):
        return _read_matlab(folder, paths[0], wanted), None
    if is_matlab(wanted.splits):
        raise ZslError(
            f"A .mat split file does not fit {paths[0].name}; give a table of class and role, or use --unseen."
        )
    class_path = folder.file(wanted.classes_file) if wanted.classes_file else _find_classes(folder, paths)
    classes, reading = _read_classes(class_path, folder, wanted, shared=class_path in paths)
    parts = [(titles.split_in(path.stem)[0], _sample_table(path, folder, reading)) for path in paths]
    table = parts[0][1] if len(parts) == 1 else tables.stacked(parts, " and ".join(path.name for path in paths))
    if unread := [path.name for path in folder.files(*tables.SUFFIXES) if _is_part(path) and path not in paths]:
        table.notes += (f"The samples are those of {table.name}; {listed(unread)} is not read.",)
    return read_folder(folder, classes, from_table(table, classes), wanted.will_choose, progress), classes


def _ask(folder: Folder, problem: str, question: str, argument: str, found: Sequence[Path]) -> ChoiceNeeded:
    names = [path.relative_to(folder.path).as_posix() for path in found]
    message = f"{folder.path.name} {problem}; choose from {listed(names)} with --{argument.replace('_', '-')}."
    return ChoiceNeeded(message, question, argument, names)


def _find_samples(folder: Folder, wanted: Wanted) -> list[Path]:
    """Return the one file of samples, or one file for each split."""
    found = sample_files(folder)
    if not (found and (class_file(folder) or _class_list(folder) or wanted.classes_file)):
        found = xlsa.sort_files(folder)[0] or found
    if not found and _class_list(folder):
        found = [path for below in folder.below() for path in sample_files(below) if releases.is_features_name(path)]
    if not found and len(books := folder.files(*SAMPLE_SUFFIXES)) == 1 and books[0].suffix.lower() == ".xlsx":
        return books  # it has a sheet of samples and a sheet of classes
    if not found:
        raise _no_samples(folder, wanted)
    if len(found) == 1:
        return found
    splits, kinds = zip(*(titles.split_in(path.name) for path in found), strict=True)
    if all(splits) and len(set(kinds)) == 1:
        return sorted(found, key=lambda path: ("train", "val", "test", "unused").index(titles.split_in(path.stem)[0]))
    raise _ask(folder, "has several features files", "Which features file?", "features_file", found)


def _no_samples(folder: Folder, wanted: Wanted) -> ZslError:
    """Return the most helpful error for a folder in which no file is named as samples are."""
    title = folder.path.name
    if nested := [path for below in folder.below() for path in xlsa.sort_files(below)[0]]:
        names = listed(dict.fromkeys(path.parent.name for path in nested))
        return _ask(folder, f"holds the benchmarks {names}", "Which benchmark?", "features_file", nested)
    split_files = xlsa.sort_files(folder)[1]
    if others := [path for path in folder.files(".mat") if path not in split_files]:
        return xlsa.lacking(others[0], ("features", "labels"), "features", matlab.shapes(others[0]))
    if split_files:
        return ZslError(
            f"{title} has the split file {split_files[0].name} but no features; the benchmarks' res101.mat comes with "
            "zsl data fetch, or add a .mat file with 'features' and 'labels'."
        )
    if pickles := folder.files(*bundles.PICKLES):
        return bundles.pickled(pickles[0])
    known = folder.file(wanted.classes_file) if wanted.classes_file else class_file(folder)
    suffixes = [suffix for suffix in SAMPLE_SUFFIXES if suffix != ".txt" or not _class_list(folder)]
    candidates = [path for path in folder.files(*suffixes) if path != known or path.suffix.lower() == ".xlsx"]
    if candidates:
        return _ask(folder, "has no samples.csv", "Which file holds the samples?", "features_file", candidates)
    return ZslError(
        f"{title} has no samples.csv (or .tsv, .xlsx, .parquet, .npz) and no .mat file with 'features'; "
        "add one, or run zsl data from-images if it holds photographs."
    )


def _class_list(folder: Folder) -> Path | None:
    return folder.optional("classes.txt")


def _find_classes(folder: Folder, samples: list[Path]) -> Path:
    if found := class_file(folder) or _class_list(folder):
        return found
    candidates = [path for path in folder.files(*tables.SUFFIXES, ".txt") if path not in samples]
    if not candidates and samples[0].suffix.lower() == ".xlsx":
        return samples[0]  # it may have a sheet of classes
    if candidates:
        candidates += [path for path in folder.files(".xlsx") if path in samples]
        raise _ask(folder, "has no classes.csv", "Which file holds the classes?", "classes_file", candidates)
    raise ZslError(f"{folder.path.name} has no classes.csv (or .tsv, .xlsx); add the table of classes.")


def _read_classes(path: Path, folder: Folder, wanted: Wanted, *, shared: bool) -> tuple[Classes, Reading]:
    """Return the classes, and how to read the samples, which may have ``shared`` this file."""
    reading, suffix = wanted.reading, path.suffix.lower()
    if shared and suffix != ".xlsx":
        raise ZslError(f"{path.name} cannot hold both the classes and the samples; choose another file for one.")
    if suffix == ".txt" and not delimited.holds_table(path, reading):
        return releases.read_class_list(path, folder, reading), reading
    if suffix != ".xlsx":
        return read_classes(tables.read_table(path, reading)), reading
    sheet = wanted.classes_sheet or workbooks.choose_sheet(path, reading, "classes", "classes_sheet", shared=shared)
    classes = read_classes(tables.read_table(path, replace(reading, sheet=sheet)))
    if shared and not reading.sheet:
        other = workbooks.choose_sheet(path, reading, "samples", "sheet", shared=True, taken=sheet)
        reading = replace(reading, sheet=other)
    return classes, reading


def _sample_table(path: Path, folder: Folder, reading: Reading) -> Table:
    """Read a file of samples. Bare features take their labels, split and names from the lists beside them."""
    table = sample_table(path, reading)
    if not releases.is_features_name(path) or any(key(title) in titles.CLASS for title in table.header):
        return table
    home = Folder(path.parent, folder.confined) if path.is_relative_to(folder.path) else folder
    lists = releases.lists_beside(path, home, len(table.rows), reading)
    lists = {title: cells for title, cells in lists.items() if title not in map(key, table.header)}
    marks = {file.stem: read_npy(file) for file in home.files(".npy") if bundles.marks_rows(file.stem)}
    if marks and "split" not in (*lists, *map(key, table.header)) and not titles.split_in(path.stem)[0]:
        lists["split"] = bundles.split_from(marks, table)
    columns = [tables.as_column(cells, title) for title, cells in lists.items()]
    return replace(table, header=[*table.header, *lists], columns=[*table.columns, *columns])


def _read_matlab(folder: Folder, features: Path, wanted: Wanted) -> Dataset:
    home, split_files = folder, xlsa.sort_files(folder)[1]
    if not split_files and features.parent != folder.path and features.is_relative_to(folder.path):
        home = Folder(features.parent, folder.confined)  # one of the benchmarks in an unpacked archive
        split_files = xlsa.sort_files(home)[1]
    if wanted.splits and is_matlab(wanted.splits):
        split_files = [folder.file(wanted.splits)]
    if not split_files:
        raise ZslError(f"{folder.path.name} has no split file; add att_splits.mat or name one with --splits.")
    if len(split_files) > 1:
        raise _ask(folder, "has several split files", "Which split file?", "splits", split_files)
    return xlsa.read_xlsa(home, features, split_files[0], wanted.reading.encoding)
