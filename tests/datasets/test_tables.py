import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from zslcore.datasets import ChoiceNeeded, check, from_arrays, limits, load, to_csv, write_folder, write_table
from zslcore.datasets.readers.tables import read_table
from zslcore.errors import ZslError

FEATURES = [[0.5, -1], [0.75, -2], [3, 4.5], [5, 6], [7, 8.125]]


def assert_is_the_clean_dataset(data):
    assert data.classes == ("horse", "Grüner Löwe", "zebra")
    assert data.roles.tolist() == ["seen", "seen", "unseen"]
    assert data.class_vectors.tolist() == [[0, 1.5], [0.25, 1], [1, 1.25]]
    assert data.features.tolist() == FEATURES
    assert data.labels.tolist() == [0, 0, 1, 2, -1]
    assert data.train.tolist() == [True, False, True, False, False] == (~data.test).tolist()


HABITS = {
    "clean": lambda text: text,
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " , "),
    "title": lambda text: "My animals, 2024\n\n" + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n", "\r\n,,,\r\n\r\n"),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "capitals": lambda text: text.replace("class", "Class").replace("seen", "SEEN").replace("train", "Train"),
    "pandas index": lambda text: pd.read_csv(io.StringIO(text)).to_csv(),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("habit", HABITS)
def test_tables_as_people_save_them_read_as_clean_ones(tables, habit, encoding):
    folder = tables(HABITS[habit](tables.classes), HABITS[habit](tables.samples), encoding)
    assert_is_the_clean_dataset(load(folder, encoding="cp1252" if encoding != "utf-8" else None))  # a mark overrules it


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".parquet"])
def test_every_kind_of_table_reads_alike(tables, suffix):
    folder = tables(None, None)
    for name, text in (("Classes", tables.classes), ("samples", tables.samples)):
        frame, path = pd.read_csv(io.StringIO(text)), folder / f"{name}{suffix}"
        {
            ".tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
            ".xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
            ".parquet": lambda frame, path: frame.to_parquet(path),
        }[suffix](frame, path)
    assert_is_the_clean_dataset(load(folder))


def test_parquet_may_hold_whole_vectors_in_one_column(tables):
    folder = tables(samples=None)
    frame = pd.read_csv(io.StringIO(tables.samples))[["class", "split"]]
    frame.assign(embedding=FEATURES).to_parquet(folder / "samples.parquet")
    assert_is_the_clean_dataset(load(folder))


def test_npz_is_read_but_never_unpickled(tables):
    folder = tables(samples=None)
    labels, split = ["horse", "HORSE", "grüner_löwe", "zebra", ""], ["train", "test", "train", "test", "test"]
    np.savez(folder / "samples.npz", features=FEATURES, labels=labels, split=split)
    assert_is_the_clean_dataset(load(folder))
    np.savez(folder / "samples.npz", features=FEATURES, labels=np.array(labels, dtype=object))
    with pytest.raises(ZslError, match=r"'labels' in samples\.npz holds pickled"):
        load(folder)


def test_names_stay_as_typed(tables):
    names = ["NA", "001", "1", "1e3", "None", "a", "A"]
    classes = "class,role,x\n" + "".join(f"{name},{'un' * (name == 'a')}seen,0.5\n" for name in names)
    data = load(tables(classes, "class,f\n" + "".join(f"{name},2\n" for name in reversed(names))))
    assert list(data.classes) == names and data.labels.tolist() == [6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("title", ["", "id", "Unnamed: 0", "image_id", "classId", "label", "laufende Zahl"])
def test_an_identifier_never_becomes_a_feature(tables, title):
    rows = "".join(f"{number + 1},horse,{number % 3}\n" for number in range(12))
    data = load(tables(samples=f"{title},class,humid\n{rows}"))
    assert data.features.tolist() == [[number % 3] for number in range(12)]
    assert data.sample_names or "not used" in data.notes[-1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "−2"], [1234.5, -2]),
        (["50%", "1E-2"], [0.5, 0.01]),
        (["TRUE", "no"], [1, 0]),
    ],
)
def test_numbers_are_read_however_they_are_written(tables, cells, values):
    data = load(tables(samples="class;f\n" + "".join(f"horse;{cell}\n" for cell in cells)))
    np.testing.assert_allclose(data.features[:, 0], values, rtol=1e-6)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("samples", "3,4.5", "3,", "samples.csv, row 4, column 'f2' is empty"),
        ("samples", "3,4.5", "3,n/a", "row 4, column 'f2' holds 'n/a'"),
        ("samples", "3,4.5", "nan,4.5", "row 4, column 'f1' holds 'nan'"),
        ("samples", "3,4.5", "1e99,4.5", "row 4, column 'f1' holds '1e99'"),
        ("samples", "3,4.5", "3,4,5", "row 4 has more cells"),
        ("samples", "3,4.5", '3,"4,5"', "other cells mark decimals"),
        ("samples", "zebra,test", "zebr,test", r"row 5: class 'zebr' is not in classes.csv \(did you mean 'zebra'"),
        ("samples", "\n,test", "\n,train", "row 6 is for training but has no class"),
        ("samples", "horse,test", "horse,", "row 3 is of a seen class but has no split"),
        ("samples", "horse,test", "horse,maybe", "row 3: the split is 'maybe'"),
        ("samples", "class,", "animal,", "'animal' holds class names.*--columns animal=class"),
        ("classes", "zebra,unseen", "horse,unseen", "row 4: class 'horse' is both seen and unseen"),
        ("classes", "zebra,unseen", "zebra,", "row 4: class 'zebra' has no role"),
        ("classes", "zebra,unseen", ",unseen", "row 4 has no class name"),
    ],
)
def test_a_mistake_is_named_with_its_place(tables, file, old, new, message):
    with pytest.raises(ZslError, match=message):
        load(tables(**{file: getattr(tables, file).replace(old, new)}))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ("class;f\nhorse;1,234\nzebra;2,500\n", "may mark decimals or thousands"),
        ("", "is empty"),
        ("class,f\n", "no rows"),
        ("class,colour\nhorse,brown\n", "no numeric columns"),
    ],
)
def test_an_unusable_table_says_why(tables, samples, message):
    with pytest.raises(ZslError, match=message):
        load(tables(samples=samples))


def test_a_name_that_fits_two_classes_is_not_guessed(tables):
    with pytest.raises(ZslError, match="could be 'horse' or 'Horse'"):
        load(tables(tables.classes + "Horse,seen,1,1\n", tables.samples + "HORSE,train,1,1\n"))


def test_a_seen_class_without_samples_and_an_empty_column_are_left_out_with_notes(tables):
    data = load(tables(tables.classes.replace("size\n", "size,notes\nokapi,seen,2,2\n")))
    assert_is_the_clean_dataset(data)
    assert "notes" in data.notes[0] and "okapi" in data.notes[1]


def test_unrelated_classes_need_no_vector(tables):
    data = load(tables(tables.classes + "car,unrelated,,\n", tables.samples + "car,,1,1\n"))
    assert data.sample_roles[-1] == "unrelated" and data.test[-1]


def test_without_roles_the_split_decides_and_without_either_the_user_does(tables):
    classes = "class,stripes,size\nhorse,0,1.5\nGrüner Löwe,0.25,1\nzebra,1,1.25\n"
    assert_is_the_clean_dataset(load(tables(classes)))
    folder = tables(classes, "class,f\nhorse,1\nGrüner Löwe,2\nzebra,4\n")
    with pytest.raises(ChoiceNeeded) as asked:
        load(folder)
    assert (asked.value.argument, asked.value.choices) == ("unseen", ("horse", "Grüner Löwe", "zebra"))
    assert load(folder, unseen="Horse").train.tolist() == [False, True, True]
    drawn = [load(folder, unseen=f"random:1:{seed}") for seed in range(12)]
    assert {data.roles.tolist().index("unseen") for data in drawn} == {0, 1, 2}
    assert all(load(**json.loads(json.dumps(data.source))).fingerprint == data.fingerprint for data in drawn)


def test_a_table_of_roles_is_a_split(tables, tmp_path):
    (tmp_path / "other.csv").write_text("class,role\nzebra,seen\nhorse,unseen\ngrüner löwe,seen\n", encoding="utf-8")
    data = load(tables(), splits=tmp_path / "other.csv")
    assert data.train.tolist() == [False, False, True, True, False] and data.split_name == "other"


def test_a_confined_dataset_reads_nothing_outside_its_folder(tables, tmp_path):
    (tmp_path / "private.csv").write_text(tables.samples, encoding="utf-8")
    for path in ("../private.csv", tmp_path / "private.csv"):
        with pytest.raises(ZslError, match="outside the folder"):
            load(tables(samples=f"class,image,f\nhorse,{path},1\n"), confine=True)
    link = tables() / "samples.csv"
    link.unlink()
    link.symlink_to(tmp_path / "private.csv")
    assert_is_the_clean_dataset(load(link.parent))
    with pytest.raises(ZslError, match="outside the folder"):
        load(link.parent, confine=True)


@pytest.mark.parametrize("limit", ["TABLE_BYTES", "TABLE_CELLS", "TABLE_COLUMNS", "CLASSES"])
def test_a_table_past_a_limit_is_refused(tables, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ZslError, match="the limit is 2"):
        load(tables())


NAMES = ["=1+1", "+x", "-1", "@SUM(A1)", "'=quoted", "'tis", "<b>bold</b>", 'a, "b"; c', "$x^2$"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_exported_names_stay_text_and_read_back(tmp_path, suffix):
    write_table(pd.DataFrame({"class": NAMES, "=score": -1.5}), tmp_path / f"out{suffix}")
    table = read_table(tmp_path / f"out{suffix}")
    assert table.require("class") == NAMES and table.header[1] == "=score"
    if suffix == ".xlsx":
        assert all(
            cell.data_type != "f" for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row
        )


def test_no_exported_text_starts_as_a_formula_and_numbers_are_untouched():
    rows = list(csv.reader(io.StringIO(to_csv(pd.DataFrame({"class": pd.Categorical(NAMES), "score": -1.5})))))
    assert not any(name.startswith(tuple("=+-@")) for name, _ in rows)
    assert {score for _, score in rows[1:]} == {"-1.5"}


@pytest.mark.parametrize("seed", range(25))
def test_any_dataset_written_as_a_folder_reads_back_the_same(tmp_path, seed):
    random = np.random.default_rng(seed)
    letters = list("aB1 _,;\t|\"'=-é猫")
    names = sorted({"".join(random.choice(letters, random.integers(1, 7))).strip() for _ in range(12)} - {""})
    labels = [*names, *random.choice([*names, ""], 20)]
    vectors = random.normal(size=(len(names), random.integers(1, 5))) * 10.0 ** random.integers(-8, 8)
    split = ["train"] * len(names) + [random.choice(["test", "unused"]) for _ in range(20)]
    features = random.normal(size=(len(labels), 3))
    data = from_arrays(features, labels, vectors, classes=names, split=split, unseen=names[:2])
    again = load(write_folder(data, tmp_path / "copy"))
    assert again.classes == tuple(names) and again.fingerprint == data.fingerprint
    assert check(again).usable


def test_writing_never_replaces_a_folder_that_holds_something(tables):
    folder = tables()
    with pytest.raises(ZslError, match="already exists"):
        write_folder(load(folder), folder)
    assert sorted(path.name for path in folder.iterdir()) == ["classes.csv", "samples.csv"]
