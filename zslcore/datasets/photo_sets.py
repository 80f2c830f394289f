"""``from_images``: from an album of photographs to a dataset that stands alone."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zslcore.datasets.assemble import assemble
from zslcore.datasets.choices import Reading
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import IMAGE_MODEL, JOINT_MODEL
from zslcore.datasets.descriptions import checked_templates, with_text_vectors
from zslcore.datasets.encoded import EncoderRecord, located
from zslcore.datasets.files import AnyPath, Folder, existing, new_folder
from zslcore.datasets.loading import load
from zslcore.datasets.names import Names, listed
from zslcore.datasets.readers.albums import Album, Layout, open_album, read_layout
from zslcore.datasets.readers.archives import unpacked
from zslcore.datasets.readers.class_lists import ClassList, listed_classes, named_classes
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.folder import class_file, write_files
from zslcore.datasets.readers.label_lists import with_lists
from zslcore.datasets.readers.photographs import encode_photographs
from zslcore.datasets.readers.samples import from_lists
from zslcore.datasets.splits import Unseen, choose_unseen
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting


def from_images(
    source: AnyPath,
    out: AnyPath,
    *,
    classes: ClassList | None = None,
    unseen: Unseen | None = None,
    encoder: AnyPath | EncoderRecord | None = None,
    text_encoder: AnyPath | None = None,
    templates: str | Sequence[str] = (),
    class_folders: str | None = None,
    device: str = "auto",
    progress: Progress | None = None,
    confine: bool = False,
    **reading: Any,
) -> Dataset:
    """Encode photographs, write them as a dataset in the new folder ``out``, and return it.

    Parameters
    ----------
    source
        A folder or zip file with one folder a class, or with a list of labels. Folders such as ``train`` and ``test``,
        or ``seen`` and ``unseen``, give the split. Loose photographs, and those in ``unlabelled``, have no label.
    classes
        A table of classes, or their names; by default the ``classes.csv`` in ``source``, or else the folders' names.
        Classes without attributes get their vectors from their names and descriptions.
    unseen
        As for ``load``. Without a table of classes, it defaults to the empty folders. If nothing says which classes
        are unseen, ``ChoiceNeeded`` is raised before anything is encoded.
    encoder
        A model's name on Hugging Face, or its folder; by default ResNet-50 for classes with attributes, else SigLIP.
    text_encoder, templates
        The ``model`` and ``templates`` of ``with_text_vectors``.
    class_folders
        ``outer`` or ``inner``, where folders lie in folders and either could be the classes.
    **reading
        ``encoding``, ``ignore``, ``columns`` and ``sheet``, as for ``load``, for the table of classes.

    The dataset's ``notes`` list the files that could not be read.
    """
    options, templates = Reading.of(**reading), checked_templates(templates)
    with new_folder(out) as written, unpacked(existing(source)) as top, reporting(progress) as report:
        if not top.is_dir():
            raise ZslError(
                f"{top.name} is neither a folder nor a zip file; name the folder that holds the photographs."
            )
        album = open_album(Folder(top, confine))
        table = _own_table(album, confine) if classes is None else None
        given = table or classes
        described = None if given is None else listed_classes(given, options)
        layout = read_layout(album, described.names if described else (), class_folders)
        layout = with_lists(layout, album, options.encoding)
        if described is None:
            described = _from_folders(album, layout)
            if unseen is None and layout.empty_classes and not layout.roles and "train" not in layout.splits:
                unseen = layout.empty_classes
        described = _with_roles(described, layout, album)
        layout = _with_plain_splits(layout, described)

        def gather(rows: Sequence[int], features: np.ndarray) -> Dataset:
            dataset = with_photographs(album, layout, described, rows, features, will_choose=unseen is not None)
            return dataset if unseen is None else choose_unseen(dataset, unseen)

        if encoder is None:
            encoder = IMAGE_MODEL if described.attributes else JOINT_MODEL
        naming = {"model": text_encoder, "templates": templates}
        dataset = encode_album(album, described, gather, encoder, naming, written, device, report)
    return stored(dataset, out, confine)


def with_photographs(
    album: Album, layout: Layout, classes: Classes, rows: Sequence[int], features: np.ndarray, will_choose: bool = False
) -> Dataset:
    """Return the dataset of the photographs at these rows of an album."""
    names, labels, splits = ([cells[row] for row in rows] for cells in (album.names, layout.labels, layout.splits))
    samples = from_lists(album.top.name, features, labels=labels, names=names, split=splits)
    samples.table.places = names
    dataset = assemble(album.top.name, classes, samples, will_choose=will_choose)
    return replace(dataset, images=[album.paths[row] for row in rows], notes=(*layout.notes, *dataset.notes))


def encode_album(
    album: Album,
    classes: Classes,
    gather: Callable[[Sequence[int], np.ndarray], Dataset],
    encoder: AnyPath | EncoderRecord,
    naming: dict[str, Any],
    out: Path | None,
    device: str,
    progress: Progress,
) -> Dataset:
    """Encode an album and, unless they have attributes, its classes. If ``out`` is a folder, write the dataset in it.

    ``gather`` makes the dataset from the rows that could be read and their features. ``naming`` holds arguments of
    ``with_text_vectors``. Every step is first tried without features, so that a mistake shows before the slow part.
    """
    trial = gather(range(len(album.paths)), np.zeros((len(album.paths), 1)))

    from zslcore.features.encoders import ImageEncoder

    progress("Opening the model", 0.0)
    model = ImageEncoder(encoder if isinstance(encoder, Mapping) else located(encoder), device)

    def with_class_vectors(dataset: Dataset) -> Dataset:
        dataset = replace(dataset, encoder=model.record)
        if classes.attributes:
            return dataset
        return with_text_vectors(dataset, classes.describing(dataset), **naming, device=device, progress=progress)

    with_class_vectors(trial)
    encoded = encode_photographs(album, model, progress, out)
    dataset = with_class_vectors(gather(encoded.kept, encoded.features))
    if out:
        write_files(dataset, out, encoded.thumbnails, classes.describing(dataset))
    return replace(dataset, notes=(*dataset.notes, *encoded.unreadable))


def stored(dataset: Dataset, folder: AnyPath, confine: bool) -> Dataset:
    """Return a dataset as it opens from the folder that it was written to, with the notes on its making."""
    opened = load(Path(folder), confine=confine)
    return replace(opened, notes=dataset.notes).opened_from(opened.source)


def _own_table(album: Album, confine: bool) -> Path | None:
    """Return the table of classes at the album's top, or in a folder on the way down to its photographs."""
    deepest = Path(os.path.commonpath([path.parent for path in album.paths]))
    folders = [folder for folder in (*reversed(deepest.parents), deepest) if folder.is_relative_to(album.top)]
    return next(filter(None, (class_file(Folder(folder, confine)) for folder in folders)), None)


def _from_folders(album: Album, layout: Layout) -> Classes:
    names = sorted({*layout.labels, *layout.empty_classes} - {""})
    if len(names) < 2:
        raise ZslError(
            f"{album.top.name} does not name two classes; give it one folder a class or a labels.csv, "
            "or list the names with --classes."
        )
    return named_classes(names, "the folders")


def _with_roles(classes: Classes, layout: Layout, album: Album) -> Classes:
    """Give the classes the roles that their folders have. If no photograph has a class, none is seen."""
    if not any(layout.labels):
        if classes.attributes:
            raise ZslError(f"Attributes need labelled photographs; give {album.top.name} one folder a class.")
        roles = np.full(len(classes.names), "unseen") if classes.roles is None else classes.roles
        return replace(classes, roles=np.where(roles == "seen", "unseen", roles))
    if not layout.roles:
        return classes
    lookup = Names(classes.names, classes.owner)
    positions = {name: lookup.find(name, album.top.name) for name in sorted(set(layout.labels) - {""})}
    # Beside a folder of unseen classes the other classes are seen, and the other way round.
    others = "unseen" if "seen" in layout.roles.values() else "seen"
    trained = {label for label, split in zip(layout.labels, layout.splits, strict=True) if split == "train"}
    roles = np.full(len(classes.names), "unseen", dtype=object)
    for name, position in positions.items():
        listed_as = None if classes.roles is None else classes.roles[position]
        roles[position] = layout.roles.get(name) or listed_as or ("seen" if name in trained else others)
        if listed_as not in (None, roles[position]):
            raise ZslError(
                f"Class {name!r} is {roles[position]} by its folder but {listed_as} in {classes.owner}; "
                "make them agree."
            )
    return classes if classes.roles is not None else replace(classes, roles=roles.astype(str))


def _with_plain_splits(layout: Layout, classes: Classes) -> Layout:
    """Reduce the splits to ``train`` and ``test``. Only labelled photographs of seen classes are for training."""
    pairs, notes = set(zip(layout.labels, layout.splits, strict=True)), list(layout.notes)
    trained = {label for label, split in pairs if label and split == "train"}
    tested = {label for label, split in pairs if label and split == "test"}
    if not trained:  # one part alone is no split
        return replace(layout, splits=[""] * len(layout.splits))
    lookup = Names(classes.names, classes.owner)
    held_out = set()
    if classes.roles is not None:
        held_out = {name for name in trained if classes.roles[lookup.find(name, "The photographs")] != "seen"}
    if held_out:
        notes.append(f"Classes that are not seen have all their photographs tested: {listed(sorted(held_out))}.")
    if "val" in layout.splits:
        use = (
            "training, where their class has training photographs" if tested else "testing, since there is no test set"
        )
        notes.append(f"The validation photographs are used for {use}.")

    def plain(label: str, split: str) -> str:
        if not label or label not in trained - held_out:
            return "test"
        if split == "val":
            return "train" if tested else "test"
        return split

    settled = {pair: plain(*pair) for pair in pairs}
    splits = [settled[pair] for pair in zip(layout.labels, layout.splits, strict=True)]
    return replace(layout, splits=splits, notes=tuple(notes))
