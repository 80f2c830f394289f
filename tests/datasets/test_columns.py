"""Each column's role is known, or asked about."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from zslcore.cli import main
from zslcore.datasets import ChoiceNeeded, from_arrays, load, new_samples, write_folder
from zslcore.datasets.readers import delimited
from zslcore.errors import ZslError

CLEAN = Path(__file__).parent / "cases" / "clean"
SAMPLES, CLASSES = (pd.read_csv(CLEAN / f"{name}.csv") for name in ("samples", "classes"))
NUMBERS, TRAIN = SAMPLES["class"].factorize()[0], SAMPLES["split"] == "train"
FEATURES = SAMPLES.iloc[:, 2:]
NAMES = tuple(FEATURES)
SHUFFLED = np.random.default_rng(0).permutation(48)


@pytest.fixture
def saved(tmp_path):
    def save(samples=SAMPLES, classes=CLASSES):
        samples.to_csv(tmp_path / "samples.csv", index=False)
        classes.to_csv(tmp_path / "classes.csv", index=False)
        return tmp_path

    return save


def is_clean(data):
    return data.fingerprint == load(CLEAN).fingerprint


@pytest.mark.parametrize(
    "columns",
    [
        {"specimen": np.arange(1001, 1049)},
        {"class_code": NUMBERS * 10},
        {f"class_{name}": SAMPLES["class"] == name for name in CLASSES["class"]},
        {"taken": pd.date_range("2024-01-01", periods=48)},
        {"colour": "brown"},
    ],
)
def test_a_column_that_is_surely_no_feature_is_left_out(saved, columns):
    assert is_clean(load(saved(SAMPLES.assign(**columns))))


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (SHUFFLED + 1001, "numbers the rows"),
        (np.arange(48) * 3 + 7, "numbers the rows"),
        (1.7e9 + np.arange(48) * 60.5, "numbers the rows"),
        ((NUMBERS * 1000 + np.arange(48) % 6)[SHUFFLED], "numbers the rows"),
        (np.arange(48) / 2 + 0.25, "numbers the rows"),
        (np.where(TRAIN, NUMBERS, -1), "gives the class away"),
        ([str(dict(enumerate(row))) for row in FEATURES.to_numpy().tolist()], "seems to hold vectors"),
        (np.arange(48) % 6, "numbers the rows of each class"),
        (NUMBERS, "gives the class away"),
        (np.sqrt(NUMBERS), "gives the class away"),
        (np.where(np.arange(48) % 20 == 7, 0, NUMBERS), "gives the class away"),
        (TRAIN * 5, "gives the split away"),
        (np.where(SHUFFLED % 3, "unknown", SHUFFLED), "both words and numbers"),
    ],
)
def test_a_column_that_may_be_no_feature_is_asked_about(saved, cells, reason):
    folder = saved(SAMPLES.assign(extra=cells))
    with pytest.raises(ChoiceNeeded, match=f"'extra' .*{reason}.*--ignore extra") as asked:
        load(folder)
    assert [column.title for column in asked.value.columns if column.in_doubt] == ["extra"]
    assert is_clean(load(folder, ignore=["Extra"])) and is_clean(load(folder, ignore="ex*"))


@pytest.mark.parametrize("seed", range(10))
def test_measurements_are_not_asked_about(saved, seed):
    random = np.random.default_rng(seed)
    more = {
        "grams": random.integers(10, 9000, 48),
        "eggs": random.poisson(2 + NUMBERS),
        "ringed": random.random(48) < 0.5,
    }
    assert load(saved(SAMPLES.assign(**more))).feature_names == (*NAMES, *more)


@pytest.mark.parametrize(
    "columns",
    [
        {"Usage": np.where(TRAIN, "Training", "Testing")},
        {"isTest": ~TRAIN},
        {"train": np.where(TRAIN, "yes", "no")},
        {"part": np.where(TRAIN, "trainval", np.where(NUMBERS < 6, "test_seen", "test_unseen"))},
    ],
)
def test_a_split_is_found_whatever_it_is_called(saved, columns):
    assert is_clean(load(saved(SAMPLES.drop(columns="split").assign(**columns))))


@pytest.mark.parametrize(("title", "role"), [("fold", "train"), ("split", "train"), ("q", "train"), ("test", "train")])
def test_numbers_that_may_mark_the_split_are_asked_about(saved, title, role):
    folder = saved(SAMPLES.drop(columns="split").assign(**{title: TRAIN * 1}))
    with pytest.raises(ChoiceNeeded) as asked:
        load(folder)
    assert asked.value.choices == (title,) and is_clean(load(folder, columns={title: role}))


def test_a_split_is_noticed_in_paths_and_without_roles(saved):
    unsplit = SAMPLES.drop(columns="split")
    folder = saved(unsplit.assign(path=SAMPLES["split"] + "/" + SAMPLES.index.astype(str)))
    with pytest.raises(ChoiceNeeded, match="--columns path=split"):
        load(folder)
    assert is_clean(load(folder, columns="path=split"))
    with pytest.raises(ChoiceNeeded, match="'q' may mark the split"):
        load(saved(unsplit.assign(q=TRAIN * 1), CLASSES.drop(columns="role")), unseen="stork,plover")


def test_bare_features_take_the_split_beside_them_and_may_not_end_in_their_labels(saved):
    folder = saved()
    (folder / "samples.csv").unlink()
    for name, array in {"features": FEATURES, "labels": NUMBERS, "train_idx": np.flatnonzero(TRAIN)}.items():
        np.save(folder / f"{name}.npy", array)
    assert is_clean(load(folder))
    np.save(folder / "features.npy", np.c_[FEATURES, NUMBERS])
    with pytest.raises(ChoiceNeeded, match="last number that gives the class away"):
        load(folder)


def test_words_that_follow_the_split_are_not_dropped(saved):
    with pytest.raises(ChoiceNeeded, match="'Teil' may mark the split"):
        load(saved(SAMPLES.drop(columns="split").assign(Teil=np.where(TRAIN, "A", "B"))))


@pytest.mark.parametrize(
    "columns",
    [{"is_seen": CLASSES["role"] == "seen"}, {"split": CLASSES["role"].map({"seen": "train", "unseen": "test"})}],
)
def test_roles_are_found_whatever_they_are_called(saved, columns):
    assert is_clean(load(saved(SAMPLES, CLASSES.drop(columns="role").assign(**columns))))


@pytest.mark.parametrize("columns", [{"code": np.arange(101, 109)}, {"n_images": 6}, {"unseen": [0] * 6 + [1] * 2}])
def test_a_column_about_the_class_table_is_no_attribute(saved, columns):
    folder = saved(SAMPLES, CLASSES.assign(**columns))
    with pytest.raises(ChoiceNeeded):
        load(folder)
    assert is_clean(load(folder, ignore=list(columns)))


def test_whole_number_labels_follow_the_class_tables_own_numbers(saved):
    numbers = np.array([3, 1, 2, 8, 7, 6, 5, 4])
    assert is_clean(load(saved(SAMPLES.assign(**{"class": numbers[NUMBERS]}), CLASSES.assign(id=numbers))))
    assert is_clean(load(saved(SAMPLES.assign(**{"class": NUMBERS + 1}))))
    with pytest.raises(ZslError, match=r"could be rows of classes\.csv, from 0 or rows"):
        load(saved(SAMPLES.assign(**{"class": NUMBERS})[NUMBERS > 0], CLASSES.drop(columns="role")), unseen="stork")


@pytest.mark.parametrize("name", ["Mean", "Összesen", ""])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_row_that_sums_up_the_others_is_no_sample(saved, name, summary):
    row = FEATURES.agg([summary]).round(3).assign(**{"class": name})
    assert is_clean(load(saved(pd.concat([SAMPLES, row]))))


@pytest.mark.parametrize(
    "spell", [str, lambda v: str(np.array(v)), lambda v: " ".join(map(str, v)), lambda v: str(list(np.float32(v)))]
)
def test_vectors_are_read_however_they_were_printed(saved, spell):
    assert is_clean(load(saved(SAMPLES.iloc[:, :2].assign(v=list(map(spell, FEATURES.to_numpy().tolist()))))))


def test_a_vector_that_was_cut_short_is_refused(saved):
    with pytest.raises(ZslError, match="cut short"):
        load(saved(SAMPLES.iloc[:, :2].assign(v=str(np.arange(2000.0)))))


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": FEATURES, "y": NUMBERS, "is_train": TRAIN},
        {"X": FEATURES[TRAIN], "y": NUMBERS[TRAIN], "test_X": FEATURES[~TRAIN], "test_y": NUMBERS[~TRAIN]},
        {
            "features": FEATURES,
            "labels": NUMBERS,
            "train_idx": np.flatnonzero(TRAIN),
            "test_idx": np.flatnonzero(~TRAIN),
        },
        {"features": FEATURES, "labels": 7 - NUMBERS, "classes": CLASSES["class"].tolist()[::-1], "test_mask": ~TRAIN},
        {"X_train": FEATURES[TRAIN], "y_train": NUMBERS[TRAIN], "X_test": FEATURES[~TRAIN], "y_test": NUMBERS[~TRAIN]},
    ],
)
def test_a_split_in_a_file_of_arrays_is_kept(saved, arrays):
    folder = saved()
    (folder / "samples.csv").unlink()
    np.savez(folder / "samples.npz", **arrays)
    data = load(folder)
    assert data.features[data.train].tolist() == FEATURES[TRAIN].to_numpy(np.float32).tolist()
    assert data.labels[data.test].tolist() == NUMBERS[~TRAIN].tolist()


def test_cubs_text_release_is_read_with_features_in_the_order_of_its_images(tmp_path):
    (tmp_path / "attributes").mkdir()
    lists = {
        "classes": CLASSES["class"],
        "attributes": CLASSES.columns[2:],
        "images": [f"bird/{row}.jpg" for row in range(48)],
        "image_class_labels": NUMBERS + 1,
        "train_test_split": TRAIN * 1,
    }
    for name, entries in lists.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"{n} {entry}\n" for n, entry in enumerate(entries, 1)))
    np.savetxt(tmp_path / "attributes" / "class_attribute_labels_continuous.txt", CLASSES.iloc[:, 2:], "%.2f")
    np.save(tmp_path / "features.npy", FEATURES)
    data = load(tmp_path)
    assert is_clean(data) and data.attribute_names[0] == "wades" and data.sample_names[3] == "bird/3.jpg"


def test_a_name_of_several_words_gets_the_mean_of_their_vectors(saved, tmp_path):
    folder = saved(SAMPLES.replace("heron", "Grey_Heron"), CLASSES.replace("heron", "Grey_Heron"))
    lines = [f"{name} {place}.0 1.0" for place, name in enumerate([*CLASSES["class"], "class", "grey"])]
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    assert load(folder, class_vectors="glove.txt").class_vectors[:2].tolist() == [[4.5, 1], [1, 1]]


def test_files_and_sheets_with_other_names_are_asked_about(tmp_path):
    with pd.ExcelWriter(tmp_path / "birds.xlsx") as book:
        SAMPLES.to_excel(book, sheet_name="Messungen", index=False)
        CLASSES.to_excel(book, sheet_name="Arten", index=False)
        SAMPLES.to_excel(book, sheet_name="Alt")
    CLASSES.to_csv(tmp_path / "old.csv")
    answers = {
        "features_file": "birds.xlsx",
        "classes_file": "birds.xlsx",
        "classes_sheet": "Arten",
        "sheet": "Messungen",
    }
    given = {}
    for argument, answer in answers.items():
        with pytest.raises(ChoiceNeeded, match=f"--{argument.replace('_', '-')}") as asked:
            load(tmp_path, **given)
        assert asked.value.argument == argument and answer in asked.value.choices
        given[argument] = answer
    assert is_clean(load(tmp_path, **given))


def test_an_unpacked_archive_asks_which_benchmark(xlsa, tmp_path):
    (tmp_path / "xlsa17" / "data").mkdir(parents=True)
    for name in ("AWA2", "CUB"):
        xlsa().rename(tmp_path / "xlsa17" / "data" / name)
    with pytest.raises(ChoiceNeeded, match="the benchmarks AWA2, CUB") as asked:
        load(tmp_path / "xlsa17")
    assert load(tmp_path / "xlsa17", features_file=asked.value.choices[1]).name == "CUB"


def test_answers_are_repeated_by_a_runs_command_and_can_be_kept_with_the_dataset(saved, capsys):
    import zslcore

    folder = saved(SAMPLES.assign(**{"ring, left": NUMBERS}))
    data = load(folder, ignore=["ring, left"])
    assert main([*shlex.split(zslcore.run(data, "eszsl").record.command())[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["unseen_accuracy"] is not None
    assert main(["data", "check", str(folder), "--ignore", '"ring, left"', "--remember"]) == 0
    assert is_clean(load(folder))
    assert load(folder, columns={"ring, left": "feature"}).features.shape == (48, 6)


def test_a_mistyped_column_is_named():
    with pytest.raises(ZslError, match=r"no column 'wadse' \(did you mean 'wades'"):
        load(CLEAN, ignore="wadse")


def test_a_written_folder_is_not_asked_about_again(tmp_path):
    classes = CLASSES.assign(id=np.arange(8), code=np.arange(8))
    data = from_arrays(SAMPLES, class_vectors=classes, columns={"id": "attribute", "code": "attribute"})
    again = load(write_folder(data, tmp_path / "copy"))
    assert again.fingerprint == data.fingerprint and again.feature_names == NAMES


def test_every_bad_cell_is_counted(saved):
    samples = SAMPLES.astype(object)
    samples.loc[[1, 5], "f1"], samples.loc[3, "f4"] = "n/a", ""
    with pytest.raises(ZslError, match=r"row 3, column 'f1'.* 3 cells in all .*row 5 of 'f4', row 7 of 'f1'"):
        load(saved(samples))


@pytest.mark.parametrize(
    "habit",
    [
        lambda text: text,
        lambda text: "\ufeffBirds, 2024\r\n\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\nstork", "\n\n,,,,,,\nstork").replace("plover", '"plover"'),
        lambda text: text.replace(",", ";").replace("1.399", "1.399 "),
        lambda text: text.replace(",", ";").replace(".", ","),
    ],
)
def test_the_quick_parser_agrees_with_the_careful_one(saved, monkeypatch, habit):
    path = saved() / "samples.csv"
    path.write_bytes(habit(path.read_text()).encode())
    careful = load(path.parent)
    monkeypatch.setattr(delimited, "QUICK_BYTES", 0)
    quick = load(path.parent)
    assert is_clean(quick) and list(quick.file_rows) == list(careful.file_rows)


def test_files_and_frames_of_new_samples_are_matched_alike(tmp_path):
    frame = SAMPLES[["f4", "f2", "f0", "class", "f1", "f3"]].assign(weight=3.5, name=[f"n{n}" for n in range(48)])
    (tmp_path / "new.csv").write_text("Survey\n\n" + frame.to_csv(index=False))
    for given, first_row in ((frame, 1), (tmp_path / "new.csv", 4)):
        notes = []
        found = new_samples(given, feature_names=NAMES, note=notes.append)
        assert found.features.tolist() == FEATURES.to_numpy(np.float32).tolist()
        assert (found.names[0], found.rows[0]) == ("n0", first_row) and "'weight'" in notes[0]


@pytest.mark.parametrize("first", ["0.5,2,1", "3,1,2", "a,b,0.5,2,1", "0.5,2,1,heron", "5%,1e3,-.5"])
def test_a_row_of_data_is_never_a_header(tmp_path, first):
    (tmp_path / "new.csv").write_text(f"{first}\n{first.replace('2', '2.5')}\n")
    assert list(new_samples(tmp_path / "new.csv", feature_names=("p", "q", "r"), note=print).rows) == [1, 2]


def test_a_first_row_that_counts_up_is_asked_about(tmp_path):
    (tmp_path / "new.csv").write_text("1,2,3\n4,0,1\n")
    with pytest.raises(ChoiceNeeded, match="--header"):
        new_samples(tmp_path / "new.csv")
    assert [len(new_samples(tmp_path / "new.csv", header=header).rows) for header in (True, False)] == [1, 2]
