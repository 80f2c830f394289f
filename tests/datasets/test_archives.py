import io
import stat
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from zslcore.datasets import limits, load, template_zip, unzip
from zslcore.datasets.readers.compressed import check_unpacked_size
from zslcore.errors import ZslError


def pack(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return path


def link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_the_template_unpacks_to_a_dataset(tmp_path):
    (tmp_path / "template.zip").write_bytes(template_zip())
    data = load(unzip(tmp_path / "template.zip", tmp_path / "out"), confine=True)
    assert set(data.sample_roles) == {"seen", "unseen", "unlabelled"} and not data.notes


def test_wrapping_folders_and_system_files_are_passed_over(tmp_path):
    entries = [("a\\b\\one.csv", "1"), ("a/b/two.csv", "2"), ("__MACOSX/a/._b", ""), ("a/.DS_Store", "")]
    top = unzip(pack(tmp_path / "in.zip", entries), tmp_path / "out")
    assert top == tmp_path / "out/a/b" and {path.read_text() for path in top.iterdir()} == {"1", "2"}


@pytest.mark.parametrize(
    "name", ["../escaped", "a/../../escaped", "..\\escaped", "{tmp}/escaped", "C:/escaped", link()]
)
def test_a_path_that_leaves_the_archive_is_refused_and_nothing_is_written(tmp_path, name):
    path = pack(
        tmp_path / "in.zip", [("fine", "1"), (name.format(tmp=tmp_path) if isinstance(name, str) else name, "2")]
    )
    with pytest.raises(ZslError, match="leads out of the archive"):
        unzip(path, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("limit", "message"),
    [("ARCHIVE_SMALL_BYTES", "times its size"), ("ARCHIVE_BYTES", "bytes when unpacked"), ("ARCHIVE_FILES", "2 files")],
)
def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(ZslError, match=message):
        unzip(pack(tmp_path / "in.zip", [("a", bytes(10**6)), ("b", "")]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_damaged_archive_leaves_nothing(tmp_path):
    path = pack(tmp_path / "in.zip", [("a", "first"), ("b", bytes(range(256)) * 4)])
    content = bytearray(path.read_bytes())
    content[150] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(ZslError, match=r"in\.zip cannot be read"):
        unzip(path, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("he\u0301ron.csv".encode(), "héron.csv"),  # macOS
        ("鷺 héron.csv".encode(), "鷺 héron.csv"),  # Info-ZIP
        ("héron.csv".encode("cp437"), "héron.csv"),  # the format's own code page
    ],
)
def test_names_that_are_not_marked_as_utf8_come_out_as_typed(tmp_path, stored, name):
    stand_in = "x" * len(stored)
    path = pack(tmp_path / "in.zip", [(stand_in, "1")])
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), stored))
    assert [file.name for file in unzip(path, tmp_path / "out").iterdir()] == [name]


def zeros_in(kind, path):
    """Write 4 MB of zeros as a file of under 100 kB."""
    zeros = np.zeros((1000, 1000), np.float32)
    if kind == "npz":
        np.savez_compressed(path, features=zeros)
    elif kind == "mat":
        savemat(path, {"features": zeros}, do_compression=True)
    elif kind == "cell.mat":
        savemat(path, {"names": {"inner": zeros}}, do_compression=True)
    elif kind == "sparse.mat":
        savemat(path, {"features": csc_array(zeros)})
    elif kind == "h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("group/features", zeros.shape, zeros.dtype)
    elif kind == "parquet":
        pd.DataFrame({"x": zeros.ravel()}).to_parquet(path)
    elif kind == "zip":
        np.savez_compressed(inner := io.BytesIO(), features=zeros)
        pack(path, [("samples.npz", inner.getvalue())])
    else:
        pack(path, [("part", zeros.tobytes())])


@pytest.mark.parametrize("kind", ["npz", "mat", "cell.mat", "sparse.mat", "h5", "parquet", "xlsx", "zsl", "zip"])
def test_a_compressed_file_counts_as_what_it_unpacks_to(tmp_path, kind):
    zeros_in(kind, path := tmp_path / f"samples.{kind}")
    assert path.stat().st_size < 100_000
    check_unpacked_size(tmp_path, 4_100_000)
    with pytest.raises(ZslError, match="when unpacked, and the limit is 3,900,000"):
        check_unpacked_size(tmp_path, 3_900_000)
