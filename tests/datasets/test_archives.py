import stat
import zipfile

import pytest

from zslcore.datasets import limits, load, template_zip, unzip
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
