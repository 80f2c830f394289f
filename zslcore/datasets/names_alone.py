"""``from_names``: a dataset from photographs or texts and the names of their classes, with no labelled sample."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from zslcore.datasets.assemble import assemble
from zslcore.datasets.choices import Reading
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import JOINT_MODEL, TEXT_MODEL
from zslcore.datasets.descriptions import checked_templates, with_text_vectors
from zslcore.datasets.encoded import located
from zslcore.datasets.files import AnyPath, existing, new_folder
from zslcore.datasets.names import Names, listed, suggestion
from zslcore.datasets.photo_sets import encode_album, stored, with_photographs
from zslcore.datasets.readers import tables
from zslcore.datasets.readers.albums import Album, Layout, read_layout
from zslcore.datasets.readers.archives import unpacked
from zslcore.datasets.readers.class_lists import ClassList, listed_classes, named_classes
from zslcore.datasets.readers.classes import Classes
from zslcore.datasets.readers.folder import write_files
from zslcore.datasets.readers.label_lists import with_lists
from zslcore.datasets.readers.photographs import album_at
from zslcore.datasets.readers.samples import gathered, sample_table, survey_samples
from zslcore.datasets.readers.texts import encode_texts
from zslcore.errors import ZslError
from zslcore.progress import Progress, reporting


def from_names(
    source: Any,
    classes: ClassList,
    *,
    encoder: AnyPath | None = None,
    templates: str | Sequence[str] = (),
    out: AnyPath | None = None,
    device: str = "auto",
    progress: Progress | None = None,
    confine: bool = False,
    **reading: Any,
) -> Dataset:
    """Encode samples and class names with one model, as a dataset in which no class is seen.

    Parameters
    ----------
    source
        A folder or zip file of photographs, a table with a ``text`` column, a text file with one sample a line,
        or a list or data frame of texts. Class folders or a ``class`` column serve only to score the answers.
    classes
        The names: a list, a text with commas between them, a mapping to their descriptions, a file with one a line,
        or a table of classes, whose descriptions are used.
    encoder
        A model's name on Hugging Face, or its folder; by default SigLIP for photographs and MiniLM for texts.
    templates
        Sentences with ``{}`` for the name, whose vectors are averaged.
    out
        A new folder in which to keep the dataset, for ``load`` and the app.
    **reading
        ``encoding``, ``ignore``, ``columns`` and ``sheet``, as for ``load``.
    """
    options, templates = Reading.of(**reading), checked_templates(templates)
    candidates = _candidates(listed_classes(classes, Reading(options.encoding, {"*": "ignore"})))
    with new_folder(out) if out else nullcontext() as written, reporting(progress) as report:
        table = _table_of_texts(source, options)
        if table is not None:
            dataset = _of_texts(table, candidates, encoder or TEXT_MODEL, templates, device, report)
            if written:
                write_files(dataset, written, None, candidates.describing(dataset))
        else:
            with unpacked(existing(source)) as top:
                album = album_at(top, confine)
                gather = partial(with_photographs, album, _for_scoring(album, candidates, options.encoding), candidates)
                model = _joint(encoder or JOINT_MODEL)
                dataset = encode_album(
                    album, candidates, gather, model, {"templates": templates}, written, device, report
                )
                dataset = replace(dataset, name=Path(source).resolve().name)
    return stored(dataset, out, confine) if out else dataset


def _candidates(classes: Classes) -> Classes:
    """Return the classes that can be answers, all unseen and without any attributes that their table has."""
    names = [
        name for row, name in enumerate(classes.names) if classes.roles is None or classes.roles[row] != "unrelated"
    ]
    if len(names) < 2:
        raise ZslError(
            f"There is nothing to choose between in {listed(map(repr, names)) or classes.owner}; "
            "give at least two classes, with commas between them or in a file that exists."
        )
    return replace(named_classes(names, classes.owner, classes.descriptions), roles=np.full(len(names), "unseen"))


def _joint(encoder: AnyPath) -> str:
    """Return the model, if it can compare photographs with names."""
    from zslcore.features.encoders import is_joint_model

    if not is_joint_model(model := located(encoder)):
        raise ZslError(
            f"{model!r} does not put photographs and names in one space; name an image-and-text model such as "
            f"{JOINT_MODEL}."
        )
    return model


def _table_of_texts(source: Any, reading: Reading) -> tables.Table | None:
    """Return the table that holds the texts; None if the source is photographs."""
    if isinstance(source, str | PathLike):
        path = existing(source)
        suffix = path.suffix.lower()
        if path.is_dir() or suffix in (".zip", *Image.registered_extensions()):
            return None
        if suffix not in (*tables.SUFFIXES, ".txt"):
            raise ZslError(
                f"{path.name} holds neither photographs nor texts in a known form; give a folder or zip file of "
                f"photographs, a table ({', '.join(tables.SUFFIXES)}) or a .txt file with one sample a line."
            )
        return sample_table(path, reading, prose=True)

    import pandas as pd

    frame = source if hasattr(source, "columns") else pd.DataFrame({"text": list(source)})
    return tables.from_frame(frame, "the texts", reading)


def _of_texts(
    table: tables.Table, classes: Classes, encoder: AnyPath, templates: list[str], device: str, progress: Progress
) -> Dataset:
    survey = survey_samples(table, classes)
    table.reading.require_met()
    if survey.find("text") is None:
        raise survey.lacking("text")
    samples = gathered(survey, np.empty((len(survey.table.rows), 0), dtype=np.float32))
    labels, notes = _listed_only(samples.labels or [""] * len(samples.features), classes)
    features, record = encode_texts(samples.texts or (), encoder, device=device, progress=progress)
    samples = replace(samples, features=features, labels=labels, notes=(*samples.notes, *notes))
    dataset = replace(assemble(table.name, classes, samples), encoder=record)
    return with_text_vectors(
        dataset, classes.describing(dataset), templates=templates, device=device, progress=progress
    )


def _for_scoring(album: Album, classes: Classes, encoding: str | None) -> Layout:
    """Return the photographs' true classes, as far as their folders or lists give them. Neither can stop the work."""
    nothing = [""] * len(album.paths)
    try:
        layout = with_lists(read_layout(album, classes.names), album, encoding)
    except ZslError as error:
        return Layout(nothing, nothing, {}, [], (f"The answers are not scored: {error}",))
    labels, notes = _listed_only(layout.labels, classes)
    return Layout(labels, nothing, {}, [], (*layout.notes, *notes))


def _listed_only(labels: list[str], classes: Classes) -> tuple[list[str], tuple[str, ...]]:
    """Blank the labels that name no listed class, with a note."""
    lookup = Names(classes.names, classes.owner)
    found = {}
    for label in set(labels) - {""}:
        with suppress(ZslError):
            found[label] = classes.names[lookup.find(label, "")]
    kept = [found.get(label, "") for label in labels]
    strays = sorted(set(labels) - set(found) - {""})
    if not strays:
        return kept, ()
    hint = suggestion(strays[0], set(classes.names) - set(found.values()))
    return kept, (f"Samples filed under {listed(map(repr, strays), 3)}{hint} are classified, but not scored.",)
