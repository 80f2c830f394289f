"""From a folder of photographs to features, and to a dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from zslcore.cache import fingerprint
from zslcore.datasets import limits
from zslcore.datasets.assemble import assemble
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import IMAGE_MODEL, TEXT_MODEL
from zslcore.datasets.descriptions import with_text_vectors
from zslcore.datasets.files import AnyPath, Folder, existing, hidden, new_folder, reading
from zslcore.datasets.loading import load
from zslcore.datasets.names import key
from zslcore.datasets.readers import store, tables
from zslcore.datasets.readers.archives import unpacked
from zslcore.datasets.readers.classes import Classes, read_classes
from zslcore.datasets.readers.folder import class_file, write_files
from zslcore.datasets.readers.images import open_image, save_thumbnail
from zslcore.datasets.readers.samples import from_lists
from zslcore.datasets.splits import Unseen, choose_unseen
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting

if TYPE_CHECKING:
    from zslcore.features.encoders import ImageEncoder

BATCH = 16
_UNLABELLED_FOLDERS = {"unlabelled", "unlabeled"}
_NOT_PHOTOGRAPHS = (*tables.SUFFIXES, ".txt", ".md", ".json")


@dataclass(frozen=True)
class Encoded:
    """The positions of the photographs that could be read, their features, and a sentence for each other one."""

    kept: list[int]
    features: np.ndarray
    thumbnails: list[str]
    unreadable: list[str]


def find_photographs(folder: Folder) -> list[Path]:
    """List every file under a folder that could be a photograph, in a fixed order."""
    found: list[Path] = []
    visited = set()
    for parent, children, names in os.walk(folder.path, followlinks=True):
        place = folder.allowed(Path(parent))
        encoded = "samples.npz" in names and place != folder.path  # an earlier result, with its thumbnails
        if encoded or place.resolve() in visited:  # or a link back to a folder above
            children.clear()
            continue
        visited.add(place.resolve())
        children[:] = sorted(name for name in children if not hidden(name))
        wanted = (name for name in sorted(names) if not hidden(name) and not name.lower().endswith(_NOT_PHOTOGRAPHS))
        found += [folder.allowed(place / name) for name in wanted]
        limits.within(len(found), limits.PHOTOGRAPHS, folder.path.name, "files or more")
    if not found:
        raise ZslError(f"{folder.path.name} holds no photographs; put JPEG or PNG files in it.")
    return found


def encode_photographs(
    paths: Sequence[Path], root: Path, encoder: "ImageEncoder", progress: Progress, out: Path | None = None
) -> Encoded:
    """Encode photographs in batches. Each batch is kept on disk, so that work that was interrupted resumes.

    If ``out`` is given, thumbnails are saved in that folder.
    """
    kept, features, thumbnails, unreadable = [], [], [], []
    model = Path(encoder.record["model"])
    weights = [store.stamp(path) for path in sorted(model.glob("*.safetensors"))] if model.is_absolute() else []
    for start in range(0, len(paths), BATCH):
        progress("Encoding photographs", start / len(paths))
        prepared, contents = [], []
        for position, path in enumerate(paths[start : start + BATCH], start):
            try:
                image = open_image(path)
                with reading(path, "a photograph"):
                    prepared.append(encoder.prepare(image))
            except ZslError as error:
                unreadable.append(str(error).replace(path.name, path.relative_to(root).as_posix(), 1))
                continue
            kept.append(position)
            contents.append(xxhash.xxh3_64_hexdigest(prepared[-1].contiguous().numpy().data))
            if out:
                thumbnails.append(save_thumbnail(image, out, position))
        if prepared:
            batch = fingerprint(encoder.record, weights, contents)
            if (arrays := store.read("photographs", batch)) is None:
                arrays = {"features": encoder(prepared)}
                store.write("photographs", batch, arrays)
            features.append(arrays["features"])
    if not kept:
        raise ZslError(unreadable[0] if len(paths) == 1 else f"No photograph could be read: {unreadable[0]}")
    return Encoded(kept, np.concatenate(features), thumbnails, unreadable)


def from_images(
    source: AnyPath,
    out: AnyPath,
    *,
    classes: AnyPath | None = None,
    unseen: Unseen | None = None,
    encoder: str | Mapping[str, Any] = IMAGE_MODEL,
    text_encoder: str = TEXT_MODEL,
    device: str = "auto",
    progress: Progress | None = None,
    confine: bool = False,
) -> Dataset:
    """Encode photographs, write them as a dataset in the new folder ``out``, and return it.

    Parameters
    ----------
    source
        A folder or zip file with one folder a class. Loose photographs, and those in ``unlabelled``, have no label.
    classes
        A table of classes; by default the ``classes.csv`` in ``source``. Without one, or without attributes in it,
        ``text_encoder`` makes the class vectors from names and descriptions.
    unseen
        As for ``load``. Without a table of classes, it defaults to the empty folders. If nothing says which classes
        are unseen, ``ChoiceNeeded`` is raised before anything is encoded.
    encoder
        A vision model's name on Hugging Face, or its folder.

    The dataset's ``notes`` list the files that could not be read.
    """
    with new_folder(out) as written, unpacked(existing(source)) as top, reporting(progress) as report:
        if not top.is_dir():
            raise ZslError(
                f"{top.name} is neither a folder nor a zip file; name the folder that holds the photographs."
            )
        folder = Folder(top, confine)
        paths = find_photographs(folder)
        root, labels = _label(top, paths)
        table = existing(classes) if classes else class_file(folder) or class_file(Folder(root, confine))
        new = [] if table else _empty_folders(root)
        described = read_classes(tables.read_table(table)) if table else _from_folder_names([*labels, *new])
        unseen = (new or None) if unseen is None else unseen

        def gather(rows: Sequence[int], features: np.ndarray) -> Dataset:
            names = [paths[row].relative_to(top).as_posix() for row in rows]
            samples = from_lists(top.name, features, labels=[labels[row] for row in rows], names=names)
            samples.table.places = names
            dataset = assemble(top.name, described, samples, will_choose=unseen is not None)
            return dataset if unseen is None else choose_unseen(dataset, unseen)

        gather(range(len(paths)), np.zeros((len(paths), 1)))  # so that a mistake shows before the slow part

        from zslcore.features.encoders import ImageEncoder

        report("Opening the model", 0.0)
        model = ImageEncoder(encoder, device)
        encoded = encode_photographs(paths, top, model, report, written)
        dataset = replace(gather(encoded.kept, encoded.features), encoder=model.record)
        descriptions = described.describing(dataset)
        if not described.attributes:
            dataset = with_text_vectors(dataset, descriptions, text_encoder, device=device, progress=report)
        write_files(dataset, written, encoded.thumbnails, descriptions)
    stored = load(Path(out), confine=confine)
    return replace(stored, notes=(*dataset.notes, *encoded.unreadable)).opened_from(stored.source)


def _label(top: Path, paths: list[Path]) -> tuple[Path, list[str]]:
    """Return the folder whose subfolders are the classes, and each photograph's class."""
    parents = [path.relative_to(top).parent.parts for path in paths]
    parents = [() if _UNLABELLED_FOLDERS & set(map(key, parts)) else parts for parts in parents]
    root, depth = top, 0
    while len(level := {parts[depth] for parts in parents if len(parts) > depth}) == 1:  # such as images/
        root, depth = root / level.pop(), depth + 1
    labels = [parts[depth] if len(parts) > depth else "" for parts in parents]
    if len(set(labels) - {""}) < 2:
        raise ZslError(f"{top.name} needs one folder a class, side by side, for at least two classes.")
    if {key(label) for label in labels} <= {"", "train", "test", "val", "valid", "validation"}:
        raise ZslError(f"{top.name} has one folder a split, not one a class; merge them, or name the training folder.")
    return root, labels


def _empty_folders(root: Path) -> list[str]:
    """Return the names of the classes that have a folder but no photographs."""
    folders = [path for path in root.iterdir() if path.is_dir() and not path.is_symlink() and not hidden(path.name)]
    names = [path.name for path in folders if all(hidden(entry.name) for entry in path.iterdir())]
    return sorted(name.strip() for name in names if key(name) not in _UNLABELLED_FOLDERS)


def _from_folder_names(labels: list[str]) -> Classes:
    names = tuple(sorted({label.strip() for label in labels} - {""}))
    return Classes("the folders", names, np.empty((len(names), 0), dtype=np.float32), ())
