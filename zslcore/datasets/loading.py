"""``load``: from a name or a folder to a ``Dataset``."""

from dataclasses import replace

from zslcore.datasets.alphabets import alphabets
from zslcore.datasets.classes import read_classes, with_vectors
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.files import AnyPath, Folder, existing
from zslcore.datasets.tables import read_table
from zslcore.datasets.xlsa import read_xlsa, sort_files


def load(
    source: AnyPath,
    *,
    splits: AnyPath | None = None,
    class_vectors: AnyPath | None = None,
    features_file: AnyPath | None = None,
) -> Dataset:
    """Open a built-in dataset or a folder."""
    if source == "alphabets":
        return alphabets()
    if source == "playground":
        from zslcore.datasets.playground import playground

        return replace(playground(), source={"source": source})
    folder = Folder(existing(source))
    features, split_files = sort_files(folder)
    paths = {
        "features_file": folder.file(features_file or features[0]),
        "splits": folder.file(splits or split_files[0]),
    }
    dataset = read_xlsa(folder, *paths.values())
    if class_vectors:
        path = paths["class_vectors"] = folder.file(class_vectors)
        dataset = with_vectors(dataset, read_classes(read_table(path)), path.stem)
    return replace(dataset, source={name: str(path) for name, path in {"source": folder.path, **paths}.items()})
