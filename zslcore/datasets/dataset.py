"""Everything that is known about a problem, test labels included."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from zslcore.cache import cached_property, fingerprint
from zslcore.datasets.choices import Column
from zslcore.display import card
from zslcore.errors import ZslError, first_true

if TYPE_CHECKING:
    import pandas as pd

    from zslcore.datasets.labels import Labels

ROLES = ("seen", "unseen", "unrelated")
UNLABELLED = -1
#: The answer, or the label, of a sample that belongs to no listed class.
NONE_OF_THESE = "none of these"
#: Ends the name of class vectors that were changed by someone who could see the test accuracy.
EDITED = "edited with the test labels in view"


def hash_rows(features: np.ndarray) -> np.ndarray:
    """(N,) A hash of each row."""
    hashes = (xxhash.xxh3_64_intdigest(np.ascontiguousarray(row).data) for row in features)
    return np.fromiter(hashes, np.uint64, len(features))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples, classes and a split. Its arrays are read-only: ``dataclasses.replace`` makes a changed, checked copy.

    Parameters
    ----------
    features : (N, D) float32
    labels : (N,) int64
        Positions in ``classes``; -1 for an unlabelled sample.
    classes : C names
    roles : (C,) str
        ``seen``, ``unseen`` or ``unrelated``.
    class_vectors : (C, A) float32
        Attributes or embeddings. The rows of unrelated classes are never read.
    train, test : (N,) bool
        A training sample belongs to a seen class, or is a labelled sample of an unseen one. A sample in neither is
        left out.
    sample_names : N names, optional
        They may repeat.
    images : (N, height, width[, 3]) uint8, or N paths (None where a sample has no image), optional
    split_name, vectors_name
        What results call the split and the class vectors.
    source
        The arguments with which ``load`` opens this dataset again. A changed copy has none, since it has no file.
    encoder
        The models that made ``features`` from photographs or texts, and ``class_vectors`` from names, as JSON values.
    feature_names
        The titles of the feature columns, if the samples came as a table.
    notes
        What reading the files left out or assumed, one sentence each.
    same_space
        Whether one encoder made both the features and the class vectors.
    texts : N texts, optional
        The samples themselves, if they are texts.
    file_rows : N numbers, optional
        Each sample's row in its file, as a spreadsheet counts them.
    columns
        What each column of the files was taken for.
    """

    name: str
    features: np.ndarray
    labels: np.ndarray
    classes: tuple[str, ...]
    roles: np.ndarray
    class_vectors: np.ndarray
    attribute_names: tuple[str, ...]
    train: np.ndarray
    test: np.ndarray
    sample_names: Sequence[str] | None = None
    images: np.ndarray | Sequence[Path | None] | None = None
    split_name: str = "given"
    vectors_name: str = "attributes"
    description: str = ""
    source: Mapping[str, Any] = field(default_factory=dict, init=False)
    encoder: Mapping[str, Any] | None = None
    feature_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    same_space: bool = False
    texts: Sequence[str] | None = None
    file_rows: Sequence[int] | None = None
    columns: tuple[Column, ...] = ()

    def __post_init__(self) -> None:
        if self.features.ndim != 2 or not self.features.size:
            raise ZslError(
                f"The features must be a table of samples by dimensions, not of shape {self.features.shape}."
            )
        if not len(self.features) == len(self.labels) == len(self.train) == len(self.test):
            raise ZslError(f"There are {len(self.features)} samples but {len(self.labels)} labels.")
        if self.class_vectors.shape != (len(self.classes), len(self.attribute_names)):
            raise ZslError(
                f"The class vectors have shape {self.class_vectors.shape}, but there are "
                f"{len(self.classes)} classes and {len(self.attribute_names)} attributes."
            )
        if (row := first_true(~np.isfinite(self.features.sum(1)))) is not None:
            raise ZslError(f"The features of sample {row + 1} hold NaN or infinity; fill in or remove that sample.")
        if (row := first_true(~np.isfinite(self.class_vectors).all(1) & (self.roles != "unrelated"))) is not None:
            raise ZslError(f"The vector of class {self.classes[row]!r} holds NaN or infinity; fill it in.")
        if (row := first_true(self.train & self.test)) is not None:
            raise ZslError(f"Sample {row + 1} is in both the training and the test set; keep it in one.")
        if (row := first_true(self.train & ~np.isin(self.sample_roles, ("seen", "unseen")))) is not None:
            raise ZslError(f"Sample {row + 1} is a training sample but is {self.sample_roles[row]}; mark it as test.")
        if self.same_space and self.features.shape[1] != self.class_vectors.shape[1]:
            raise ZslError(
                f"Samples of {self.features.shape[1]:,} numbers and class vectors of {self.class_vectors.shape[1]:,} "
                "cannot lie in the same space; make both with one encoder."
            )
        for array in (self.features, self.labels, self.roles, self.class_vectors, self.train, self.test):
            array.flags.writeable = False  # cached work is found by their hashes

    def opened_from(self, source: Mapping[str, Any]) -> "Dataset":
        """Return the dataset with the arguments of ``load`` that open exactly this."""
        known = copy.copy(self)
        vars(known)["source"] = source
        return known

    @cached_property
    def sample_roles(self) -> np.ndarray:
        """(N,) The role of each sample's class, or ``unlabelled``."""
        return np.append(self.roles, "unlabelled")[self.labels]

    def classes_of(self, *roles: str) -> list[str]:
        """List the classes that have one of these roles."""
        return [name for name, role in zip(self.classes, self.roles, strict=True) if role in roles]

    @cached_property
    def row_hashes(self) -> np.ndarray:
        """(N,) A hash of each sample's features. Sorting by it shuffles rows the same way whatever their order."""
        return hash_rows(self.features)

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the features, labels, classes and split."""
        described = self.class_vectors[self.roles != "unrelated"]
        roles = self.roles.tolist()
        parts = (self.row_hashes, self.labels, self.classes, roles, described, self.train, self.test)
        return fingerprint(*parts, "same space") if self.same_space else fingerprint(*parts)

    def identify(self, positions: np.ndarray) -> dict[str, np.ndarray]:
        """Return the columns ``sample`` and ``row``, which together tell these samples from all others.

        A sample without a name has its number, counted from 1. ``row`` is its row in the file.
        """
        numbers = np.asarray(positions, dtype=np.int64) + 1
        names = numbers if self.sample_names is None else np.array([self.sample_names[n - 1] for n in numbers], str)
        return {"sample": names, "row": numbers if self.file_rows is None else np.asarray(self.file_rows)[numbers - 1]}

    def with_labels(self, labels: "Labels") -> "Dataset":
        """Return a copy in which some test samples are training samples, of the classes that ``labels`` gives them.

        ``labels`` is a file or a data frame with the columns ``sample`` and ``class``, and ``row`` where names repeat;
        or a mapping from a sample, or a pair of sample and row, to its class. An empty class is passed over.
        """
        from zslcore.datasets.labels import with_labels

        return with_labels(self, labels)

    def with_unseen(self, unseen: Sequence[int] | np.ndarray, split_name: str, keep_labels: bool = True) -> "Dataset":
        """Return a copy in which the classes at these positions are unseen and the other described ones are seen.

        A class that stays seen keeps its split. So does one that stays unseen, with ``keep_labels``. All the samples
        of a class that becomes seen are for training, and those of a class that becomes unseen for testing.
        """
        roles = np.where(self.roles == "unrelated", "unrelated", "seen")
        roles[np.asarray(unseen, dtype=int)] = "unseen"
        used = self.train | self.test
        seen_now = np.append(roles, "unlabelled")[self.labels] == "seen"
        train = used & seen_now & (self.train | (self.sample_roles != "seen"))
        if keep_labels:
            train |= self.train & (self.sample_roles == "unseen")
        notes = self.notes
        had_split = (self.test & (self.labels != UNLABELLED)).any()
        if had_split and (moved := int((self.train & ~train).sum())):
            notes += (f"{moved:,} training samples of classes that are now unseen were moved to the test set.",)
        return replace(self, roles=roles, train=train, test=used & ~train, split_name=split_name, notes=notes)

    def with_random_split(self, seed: int, n_unseen: int | None = None) -> "Dataset":
        """Return a copy whose unseen classes are drawn at random, by default as many as now."""
        labelled = np.isin(np.arange(len(self.classes)), self.labels[self.train | self.test])
        described = self.roles != "unrelated"
        fixed = np.flatnonzero(described & ~labelled)  # without labelled samples a class cannot be seen
        candidates = np.flatnonzero(described & labelled)
        count = (int((self.roles == "unseen").sum()) if n_unseen is None else n_unseen) - len(fixed)
        if not 0 < count <= len(candidates) - 2:
            raise ZslError(
                f"Cannot draw {count} unseen classes from the {len(candidates)} that have labelled samples: "
                "at least one must be drawn and two must stay seen."
            )
        drawn = np.random.default_rng(seed).choice(candidates, count, replace=False)
        split = self.with_unseen(np.concatenate([fixed, drawn]), f"random class split {seed}", keep_labels=False)
        if not self.source or "unseen" in self.source or "labels" in self.source:  # load draws once, and before labels
            return split
        return split.opened_from({**self.source, "unseen": f"random:{count}:{seed}"})

    def with_unrelated(self, share: float, seed: int) -> "Dataset":
        """Return a copy in which a random share of the unseen classes is dropped from the class list, as unrelated."""
        unseen = np.flatnonzero(self.roles == "unseen")
        dropped = np.random.default_rng(seed).choice(unseen, round(share * len(unseen)), replace=False)
        name = f"{self.split_name} with {len(dropped)} unseen classes as unrelated (draw {seed})"
        return self.unlisting(dropped, name)

    def unlisting(self, classes: np.ndarray, split_name: str) -> "Dataset":
        """Return a copy in which the classes at these positions are unrelated, and so have no training samples."""
        roles = np.where(np.isin(np.arange(len(self.roles)), classes), "unrelated", self.roles)
        moved = self.train & np.isin(self.labels, classes)
        return replace(self, roles=roles, train=self.train & ~moved, test=self.test | moved, split_name=split_name)

    def class_table(self) -> "pd.DataFrame":
        """Return each class's role and its numbers of training and test samples."""
        import pandas as pd

        train, test = (
            np.bincount(self.labels[rows] + 1, minlength=len(self.classes) + 1)[1:] for rows in (self.train, self.test)
        )
        return pd.DataFrame({"class": self.classes, "role": self.roles, "train": train, "test": test})

    def _repr_html_(self) -> str:
        table = self.class_table().groupby("role", sort=False)
        roles = table.agg(classes=("class", "size"), train=("train", "sum"), test=("test", "sum"))
        roles["such as"] = table["class"].agg(lambda names: ", ".join(names.iloc[:5]))
        sizes = (
            f"{len(self.labels):,} samples, {self.features.shape[1]:,} features, {len(self.attribute_names)} attributes"
        )
        return card([self.name, self.description, f"{sizes}; split {self.split_name}"], roles.reset_index())

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {role}" for role in ROLES if (count := (self.roles == role).sum()))
        samples, dimensions = self.features.shape
        return f"Dataset({self.name!r}: {samples:,} samples x {dimensions:,} dimensions; classes: {counts})"
