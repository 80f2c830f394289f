import json
import shutil

import h5py
import numpy as np
import pytest
from scipy.io import loadmat, savemat

from zslcore.datasets import ChoiceNeeded, limits, load
from zslcore.datasets.readers import store
from zslcore.datasets.readers import xlsa as reader
from zslcore.errors import ZslError


def save_73(path, variables):
    """Write as MATLAB's -v7.3 does: HDF5 after a header, axes reversed, cells as references to UTF-16 text."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if value.dtype != object:
                file[name] = value.T
                continue
            cells = file.create_dataset(name, value.T.shape, h5py.ref_dtype)
            for number, text in enumerate(value.ravel()):
                cell = file.create_dataset(f"#refs#/{name}{number}", data=np.array([list(map(ord, text))], "u2").T)
                cell.attrs["MATLAB_class"] = np.bytes_("char")
                cells[0, number] = cell.ref
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("save", [savemat, save_73])
def test_six_samples_come_out_as_written(xlsa, save):
    files = np.array([[f"/far/away/c{n // 2}/{n}.jpg"] for n in range(6)], dtype=object)
    data = load(xlsa(save, image_files=files))
    assert data.features.tolist() == [[n, n + 6] for n in range(6)]
    assert data.features.dtype == np.float32 and data.features.flags.c_contiguous
    assert data.labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert data.classes == ("002.Big_cat", "grizzly+bear", "zebra")
    assert data.roles.tolist() == ["seen", "seen", "unseen"]
    assert data.class_vectors.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert np.flatnonzero(data.train).tolist() == [0, 2, 3] and np.flatnonzero(data.test).tolist() == [1, 4, 5]
    assert data.sample_names[3] == "c1/3.jpg"


@pytest.mark.parametrize(
    "changes",
    [
        {"features": np.arange(12).reshape(2, 6).T},
        {"att": np.array([[1, 0], [0, 1], [1, 1]])},
        {"att": None, "att_original": np.array([[1, 0], [0, 1], [1, 1]])},
        {"allclasses_names": np.array(["002.Big_cat", "grizzly+bear", "zebra"])},
        {"train_loc": np.array([[2]]), "val_loc": np.array([[5]])},
    ],
)
def test_the_forms_that_copies_take_give_the_same_dataset(xlsa, changes):
    expected = load(xlsa()).fingerprint
    assert load(xlsa(**changes)).fingerprint == expected


def test_names_and_seen_test_samples_are_optional(xlsa):
    data = load(xlsa(allclasses_names=None, test_seen_loc=None))
    assert data.classes == ("class 1", "class 2", "class 3")
    assert np.flatnonzero(data.test).tolist() == [4, 5]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test_seen_loc": np.array([1])}, "sample 1 is in both"),
        ({"test_seen_loc": None, "test_unseen_loc": np.array([2, 5])}, "'002.Big_cat' both seen and unseen"),
        ({"trainval_loc": np.array([0, 2])}, "trainval_loc must hold whole numbers that start at 1"),
        ({"test_unseen_loc": np.array([7])}, "names sample 7 of 6"),
        ({"labels": np.array([1, 1, 2, 2, 3, 4])}, "3 classes, but labels reach 4"),
        ({"labels": np.array([1, 2, 3])}, "3 labels but features of shape"),
        ({"labels": None}, "res101.mat has no 'labels'"),
        ({"att": None}, "has no 'att'"),
        ({"features": np.where(np.arange(12).reshape(2, 6) == 9, np.nan, 1)}, "NaN or infinity for sample 4"),
    ],
)
def test_a_wrong_variable_is_named(xlsa, changes, message):
    with pytest.raises(ZslError, match=message):
        load(xlsa(**changes))


def test_a_truncated_file_is_named(xlsa):
    path = xlsa() / "res101.mat"
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ZslError, match=r"res101\.mat cannot be read"):
        load(path.parent)


def test_a_matrix_past_the_limit_is_refused_before_it_is_read(xlsa):
    folder = xlsa(save_73)
    with h5py.File(folder / "res101.mat", "r+") as file:
        del file["features"]
        file.create_dataset("features", (10**6, 10**6), float, chunks=(8, 8))
    with pytest.raises(ZslError, match=f"the limit is {limits.NUMBERS:,}"):
        load(folder)


def test_a_matlab_file_cannot_read_from_another_file(xlsa, tmp_path):
    folder = xlsa(save_73)
    (tmp_path / "private").write_bytes(bytes(12))
    with h5py.File(folder / "res101.mat", "r+") as file:
        del file["features"]
        file.create_dataset("features", (6, 2), "u1", external=[(str(tmp_path / "private"), 0, 12)])
    with pytest.raises(ZslError, match="in another file"):
        load(folder)


@pytest.mark.parametrize("text", ["     1\tblack\n     2\t4 legs\n", "1 black\r\n2 4 legs\r\n\r\n", "black\n4 legs"])
def test_attribute_names_may_be_numbered(xlsa, text):
    folder = xlsa()
    (folder / "attributes.txt").write_text(text)
    assert load(folder).attribute_names == ("black", "4 legs")


@pytest.mark.parametrize(("file", "argument"), [("res101.mat", "features_file"), ("att_splits.mat", "splits")])
def test_several_files_raise_a_question_whose_answer_is_remembered(xlsa, file, argument):
    folder = xlsa()
    shutil.copy(folder / file, folder / "other.mat")
    with pytest.raises(ChoiceNeeded) as asked:
        load(folder)
    assert asked.value.argument == argument and set(asked.value.choices) == {file, "other.mat"}
    data = load(folder, **{argument: "other.mat"})
    assert data.source[argument] == str(folder / "other.mat")
    assert load(**json.loads(json.dumps(data.source))).fingerprint == data.fingerprint


def test_other_class_vectors_are_matched_by_name(xlsa, tmp_path):
    table = tmp_path / "words.csv"
    table.write_text("class,w\nZebra,3\nspare,9\nbig cat,1\nGrizzly Bear,2\n")
    data = load(xlsa(), class_vectors=table)
    assert data.class_vectors.tolist() == [[1], [2], [3]] and data.vectors_name == "words"
    table.write_text("class,w\nzebbra,3\nbig cat,1\nGrizzly Bear,2\n")
    with pytest.raises(ZslError, match=r"'zebra' has no row in words\.csv \(did you mean 'zebbra'"):
        load(xlsa(), class_vectors=table)


def test_converted_features_are_reused_until_the_file_changes(xlsa, home, monkeypatch):
    monkeypatch.setattr(store, "LARGE_BYTES", 0)
    reads, read = [], reader.read_features
    monkeypatch.setattr(reader, "read_features", lambda path: reads.append(path) or read(path))
    folder = xlsa()
    assert load(folder).fingerprint == load(folder).fingerprint and len(reads) == 1
    next(home.rglob("*.arrays")).write_bytes(b"damaged")
    assert load(folder).features[0].tolist() == [0, 6] and len(reads) == 2
    assert load(xlsa(features=np.ones((2, 6)))).features[0].tolist() == [1, 1]


def test_the_store_keeps_to_its_budget(xlsa, home, monkeypatch):
    monkeypatch.setattr(store, "LARGE_BYTES", 0)
    monkeypatch.setattr(store, "BUDGET_BYTES", 2000)
    for scale in range(8):
        load(xlsa(features=np.full((2, 6), scale)))
    assert 0 < sum(path.stat().st_size for path in home.rglob("*.arrays")) <= 2000


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("cub-vgg", (150, 50, 7057, 1764, 2967)),
        ("flowers-resnet50", (82, 20, 5567, 1467, 1155)),
        ("awa1-classic", (40, 10, 19442, 4853, 6180)),
    ],
)
def test_real_datasets_have_their_published_sizes(real_data, name, counts):
    data = load(real_data / name)
    tested = data.sample_roles[data.test].tolist()
    roles = data.roles.tolist()
    found = roles.count("seen"), roles.count("unseen"), data.train.sum(), tested.count("seen"), tested.count("unseen")
    assert found == counts


@pytest.mark.real_data
def test_cub_takes_its_standard_split_and_word_vectors(real_data):
    formats = real_data / "formats"
    data = load(
        real_data / "cub-vgg", splits=formats / "splits/cub_standard.mat", class_vectors=formats / "cub_glove.csv"
    )
    assert (data.train.sum(), data.test.sum(), data.split_name) == (8855, 2933, "cub_standard")
    for line in (formats / "cub_glove.csv").read_text().splitlines()[1:]:
        name, *values = line.split(",")
        np.testing.assert_allclose(data.class_vectors[data.classes.index(name)], list(map(float, values)), rtol=1e-6)


@pytest.mark.real_data
@pytest.mark.parametrize(
    "name",
    ["apy_proposed", "awa2_proposed", "awa2_standard", "cub_standard", "flo_proposed", "sun_proposed", "sun_standard"],
)
def test_every_real_split_file_loads(real_data, tmp_path, name):
    path = real_data / "formats" / "splits" / f"{name}.mat"
    split = loadmat(path)
    train, unseen = (split[rows].ravel().astype(int) - 1 for rows in ("trainval_loc", "test_unseen_loc"))
    labels = np.ones(sum(len(split.get(f"{rows}_loc", ())) for rows in ("trainval", "test_seen", "test_unseen")))
    labels[unseen] = split["att"].shape[1]
    savemat(tmp_path / "features.mat", {"features": np.ones((3, len(labels))), "labels": labels})
    data = load(tmp_path, splits=path)
    assert np.flatnonzero(data.train).tolist() == sorted(train)
    np.testing.assert_allclose(data.class_vectors, split["att"].T, rtol=1e-6)
