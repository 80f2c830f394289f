"""The five benchmarks of Xian et al., by name: downloading them once, and their splits."""

import shutil
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from zslcore.datasets import limits
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.files import AnyPath, existing, hidden, reading
from zslcore.datasets.readers import matlab
from zslcore.datasets.readers.archives import check_zip
from zslcore.datasets.splits import with_fold
from zslcore.errors import ZslError
from zslcore.paths import home
from zslcore.progress import Progress, reporting

ADDRESS = "https://datasets.d2.mpi-inf.mpg.de/xian/"
FEATURES_FILE = "res101.mat"
_MAIN, _STANDARD = "xlsa17.zip", "standard_split.zip"
_PATIENCE = 30  # seconds of silence after which a download is given up


@dataclass(frozen=True)
class Benchmark:
    """A benchmark's title, its source, where its attributes are named, and the number of Chen et al.'s class splits."""

    title: str
    about: str
    names_in: str
    folds: int = 0


BENCHMARKS = {
    "awa1": Benchmark("AwA1", "Animals with Attributes (Lampert et al.)", "predicates.txt of its own release"),
    "awa2": Benchmark("AwA2", "Animals with Attributes 2 (Xian et al.)", "predicates.txt of AwA2-base.zip"),
    "cub": Benchmark("CUB", "Caltech-UCSD Birds-200-2011 (Wah et al.)", "attributes.txt of CUB_200_2011.tgz", folds=4),
    "sun": Benchmark(
        "SUN", "SUN Attribute (Patterson and Hays)", "the names in attributes.mat of its own release", folds=10
    ),
    "apy": Benchmark("aPY", "Attribute Pascal and Yahoo (Farhadi et al.)", "attribute_names.txt of its own release"),
}


def downloads() -> Path:
    """Return the folder in which archives fetched by hand are looked for."""
    return home() / "downloads"


def location(name: str) -> Path:
    """Return the folder of a benchmark, fetched or not."""
    return home() / "benchmarks" / name


def fetched() -> list[str]:
    """List the benchmarks that are ready."""
    return [name for name in BENCHMARKS if (location(name) / "proposed.mat").is_file()]


def split_names(name: str) -> list[str]:
    """List what ``splits`` may be for a fetched benchmark; the first is the default."""
    stored = [split for split in ("proposed", "standard") if (location(name) / f"{split}.mat").is_file()]
    folds = [f"fold{number + 1}" for number in range(BENCHMARKS[name].folds)]
    return [*stored, "sun10", *folds] if name == "sun" else [*stored, *folds]


def named(dataset: Dataset, name: str, split: str) -> Dataset:
    """Give a benchmark its name and, if ``split`` is one of the seeded ones, that split."""
    benchmark = BENCHMARKS[name]
    notes = dataset.notes
    if dataset.attribute_names[0] == "attribute 1":
        notes += (
            f"The archive has no attribute names, which Diagnose shows; save {benchmark.names_in} "
            f"as attributes.txt, one name a line, in benchmarks/{name} under ZSL_HOME (usually ~/.zslcore).",
        )
    dataset = replace(dataset, name=name, description=f"{benchmark.about}, ResNet-101 features.", notes=notes)
    if split == "sun10":
        return replace(dataset.with_random_split(0, 10), split_name="SUN10 (ours, seeded; not the published classes)")
    if split.startswith("fold"):
        label = f"class fold {split[4:]} of {benchmark.folds} (ours, seeded; not the published classes)"
        return with_fold(dataset, int(split[4:]), benchmark.folds, label)
    return dataset


def fetch(
    name: str = "all", *, archive: AnyPath | None = None, address: str = ADDRESS, progress: Progress | None = None
) -> list[str]:
    """Install the benchmarks, which share their archives, and return sentences that say what is ready.

    Parameters
    ----------
    name
        A benchmark that must be among them, or ``all``.
    archive
        ``xlsa17.zip`` or ``standard_split.zip``, fetched by hand. Nothing is downloaded then.
    address
        Where the two archives are served.
    """
    name = name.lower()
    if name not in (*BENCHMARKS, "all", "xlsa17"):
        raise ZslError(f"There is no benchmark {name!r}; choose all or one of {', '.join(BENCHMARKS)}.")
    remarks = []
    with reporting(progress) as report:
        if archive:
            given = existing(archive)
            _install(given, report)
            if given.name != _STANDARD and (beside := given.with_name(_STANDARD)).is_file():
                _install(beside, report)
        else:
            if not fetched() or (name in BENCHMARKS and name not in fetched()):
                _obtain(_MAIN, address, report)
            if not any("standard" in split_names(ready) for ready in fetched()):
                try:
                    _obtain(_STANDARD, address, report)
                except ZslError as error:
                    remarks.append(f"The standard splits are missing. {error}")
    if name in BENCHMARKS and name not in fetched():
        raise ZslError(f"The archive holds no {BENCHMARKS[name].title}; get {_MAIN} from {address}.")
    return [f"{ready} is ready; its splits are {', '.join(split_names(ready))}." for ready in fetched()] + remarks


def _obtain(file: str, address: str, progress: Progress) -> None:
    """Install an archive from the downloads folder, or else from the network."""
    if (downloads() / file).is_file():
        _install(downloads() / file, progress)
        return
    import pooch

    pooch.get_logger().setLevel("WARNING")
    url = f"{address.rstrip('/')}/{file}"
    downloader = pooch.HTTPDownloader(
        progressbar=_Bar(f"Downloading {file}", progress), chunk_size=2**20, timeout=_PATIENCE
    )
    try:
        downloads().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=downloads(), prefix=".partial-") as scratch:
            _install(Path(pooch.retrieve(url, None, file, scratch, downloader=downloader)), progress)
    except (OSError, ZslError) as error:  # the errors of requests are OSErrors
        reason = "it arrived damaged" if isinstance(error, ZslError) else type(error).__name__
        raise ZslError(
            f"{file} could not be downloaded ({reason}); get {url} by hand, put it in {downloads()} and fetch again."
        ) from error


class _Bar:
    """The part of a tqdm bar that pooch uses."""

    def __init__(self, stage: str, progress: Progress) -> None:
        self.stage, self.progress, self.total, self.done = stage, progress, 0, 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress(self.stage, min(self.done / self.total, 1.0) if self.total else 0.0)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.progress(self.stage, 1.0)


def _install(path: Path, progress: Progress) -> None:
    """Unpack the files that are needed, check them, and only then move them into place."""
    check_zip(path, limits.ARCHIVE_BYTES)
    with reading(path, "the benchmarks' archive"), zipfile.ZipFile(path) as archive:
        members = _members(archive, path.name)
        home().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home(), prefix=".partial-") as scratch:
            for count, ((name, file), member) in enumerate(members.items()):
                progress(f"Unpacking {path.name}", count / len(members))
                unpacked = Path(scratch, f"{name}-{file}")
                with archive.open(member) as source, unpacked.open("wb") as target:
                    shutil.copyfileobj(source, target)
                if ("features" if file == FEATURES_FILE else "test_unseen_loc") not in matlab.shapes(unpacked):
                    raise ZslError(f"{member} in {path.name} is not in the xlsa17 layout; download it again.")
            for name, file in sorted(members, key=lambda member: member[1] != FEATURES_FILE):  # ready only when whole
                location(name).mkdir(parents=True, exist_ok=True)
                Path(scratch, f"{name}-{file}").replace(location(name) / file)


def _members(archive: zipfile.ZipFile, title: str) -> dict[tuple[str, str], str]:
    """Map each benchmark and installed file name to its member. Splits beside the features are the proposed ones."""
    found = {}
    for member in archive.namelist():
        path = PureWindowsPath(member)
        if path.parent.name.lower() in BENCHMARKS and not any(map(hidden, path.parts)):
            found[path.parent.name.lower(), path.name] = member
    standard = all("standard" in member.lower() for member in found.values())
    complete = {name for name, file in found if file == FEATURES_FILE and not standard}
    members = {}
    for (name, file), member in found.items():
        if file == FEATURES_FILE and complete:
            members[name, file] = member
        elif file == "att_splits.mat" and (name in complete or not complete):
            members[name, "proposed.mat" if complete else "standard.mat"] = member
    if not members:
        raise ZslError(f"{title} holds none of the benchmarks; get {_MAIN} or {_STANDARD} from {ADDRESS}.")
    if not complete and not fetched():
        raise ZslError(f"{title} holds splits but no features; fetch {_MAIN} first.")
    return members
