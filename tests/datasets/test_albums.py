"""Folders of photographs as people arrange them."""

import shutil

import pytest
from PIL import Image

from tests import tiny_models as tiny
from zslcore.datasets import ChoiceNeeded, from_images
from zslcore.errors import ZslError


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    tiny.siglip(folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture
def read(tmp_path, model):
    """Return a function that makes an album and gives each photograph's class and split, and the unseen classes."""

    def read(photographs, files=None, zipped=False, **options):
        top = tmp_path / "photos"
        for number, name in enumerate(photographs.split()):
            (top / name if name.endswith("/") else (top / name).parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                Image.new("RGB", (8, 8), (number * 9, 0, 0)).save(top / name)
        for name, text in (files or {}).items():
            (top / name).write_text(text)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        source = shutil.make_archive(top, "zip", top) if zipped else top
        read.dataset = data = from_images(source, tmp_path / "out", encoder=model, **options)
        classes = [*data.classes, "?"]
        samples = [
            f"{classes[label]}{'+' if train else ''}" for label, train in zip(data.labels, data.train, strict=True)
        ]
        unseen = [name for name, role in zip(data.classes, data.roles, strict=True) if role == "unseen"]
        return " ".join(samples), " ".join(unseen)

    return read


# In the results a + marks a training photograph, and ? one without a class.
@pytest.mark.parametrize(
    ("photographs", "samples", "unseen"),
    [
        ("test/a/1.png test/c/1.png train/a/1.png train/b/1.png", "a c a+ b+", "c"),
        ("Testing/a/1.png Training/a/1.png Training/b/1.png c/", "a a+ b+", "c"),
        ("x/seg_test/seg_test/c/1.png x/seg_train/seg_train/a/1.png x/seg_train/seg_train/b/1.png", "c a+ b+", "c"),
        ("holdout/a/1.png holdout/c/1.png trn/a/1.png trn/b/1.png", "a c a+ b+", "c"),
        ("a/test/1.png a/train/1.png b/train/1.png c/test/1.png", "a a+ b+ c", "c"),
        ("train2017/a/1.png train2017/b/1.png val2017/a/1.png val2017/c/1.png", "a+ b+ a c", "c"),
        ("test/c/1.png train/a/1.png train/b/1.png valid/a/1.png valid/c/1.png", "c a+ b+ a+ c", "c"),
        ("test/1.png test/2.png train/a/1.png train/b/1.png train/c/", "? ? a+ b+", "c"),
        ("seen/a/1.png seen/b/1.png unseen/c/1.png unseen/d/", "a+ b+ c", "c d"),
        ("a/1.png b/1.png Unseen/c/1.png", "c a+ b+", "c"),
        ("test_seen/a/1.png test_unseen/c/1.png trainval/a/1.png trainval/b/1.png", "a c a+ b+", "c"),
        ("seen/train/a/1.png seen/train/b/1.png unseen/train/c/1.png", "a+ b+ c", "c"),
        ("bus/1.png car/ train/1.png unlabelled/1.png", "bus+ train+ ?", "car"),
        ("a/alley/1.png a/attic/1.png b/barn/1.png b/beach/", "alley+ attic+ barn+", "beach"),
        ("a/2019/1.png a/2020/1.png b/2020/1.png c/", "a+ a+ b+", "c"),
        ("ant/images/1.png bee/images/1.png c/", "ant+ bee+", "c"),
    ],
)
def test_folders_give_the_classes_the_split_and_the_roles(read, photographs, samples, unseen):
    assert read(photographs) == (samples, unseen)


def test_an_empty_folder_in_a_zip_file_names_an_unseen_class(read):
    assert read("a/1.png b/1.png c/", zipped=True) == ("a+ b+", "c")


def test_folders_in_folders_are_asked_about_unless_the_classes_are_listed(read):
    photographs = "birds/finch/1.png birds/heron/1.png mammals/fox/1.png"
    with pytest.raises(ChoiceNeeded, match="--class-folders") as asked:
        read(photographs, unseen="fox")
    assert asked.value.argument == "class_folders"
    assert read(photographs, unseen="fox", class_folders="inner") == ("finch+ heron+ fox", "fox")
    assert read(photographs, unseen="fox", classes="Finch,Heron,Fox") == ("Finch+ Heron+ Fox", "Fox")
    assert read(photographs, unseen="birds", class_folders="outer") == ("birds birds mammals+", "birds")


@pytest.mark.parametrize(
    ("files", "samples"),
    [
        ({"labels.csv": "filename,label\n3.png,c\n1.png,a\n2.png,b\n"}, "a+ b+ c ?"),
        ({"train.csv": "id;breed\n1;a\n2;b\n3;c\n"}, "a+ b+ c ?"),
        ({"labels.txt": "images/1.png a\nimages/2.png b\nimages/3.png c\n"}, "a+ b+ c ?"),
        ({"x.csv": ",Path,Class\n1,D:\\images\\3.PNG,c\n2,D:\\images\\1.PNG,a\n3,D:\\images\\2.PNG,b\n"}, "a+ b+ c ?"),
        ({"x.csv": "file,class,set\n1.png,a,Train\n2.png,b,Train\n3.png,c,Test\n4.png,a,Test\n"}, "a+ b+ c a"),
        ({"x.csv": "file,class,is_test\n1.png,a,0\n2.png,b,0\n3.png,c,1\n4.png,a,1\n"}, "a+ b+ c a"),
        ({"train.csv": "file,kind\n1.png,a\n2.png,b\n", "test.csv": "file,kind\n3.png,c\n4.png,a\n"}, "a+ b+ c a"),
    ],
)
def test_a_list_gives_the_classes_and_the_split(read, files, samples):
    files = files | {"readme.txt": "Photographs of three kinds.\n"}
    assert read("images/1.png images/2.png images/3.png images/4.png", files, unseen="c") == (samples, "c")


def test_lists_of_files_split_class_folders_and_other_tables_change_nothing(read):
    files = {"train.txt": "a/1\nb/1\n", "test.txt": "a/2\nc/1\n", "credits.csv": "file,author\na/1.png,Jo\n"}
    assert read("a/1.png a/2.png b/1.png c/1.png", files) == ("a+ a b+ c", "c")
    assert any(note.startswith("credits.csv is left out") for note in read.dataset.notes)


def test_the_answers_of_a_run_beside_the_photographs_are_not_labels(read):
    files = {
        "test.csv": "sample,row,class,predicted\na/1.png,1,a,b\nb/1.png,2,b,b\n",
        "labels.csv": "sample,class\na/1.png,\n",
    }
    assert read("a/1.png b/1.png c/", files) == ("a+ b+", "c")


@pytest.mark.parametrize(
    ("photographs", "files", "message"),
    [
        ("seen/a/1.png seen/b/1.png unseen/a/2.png", {}, "'a' has a folder under both seen and unseen"),
        ("seen/a/1.png unseen/b/1.png", {"classes.csv": "class,role\na,unseen\nb,seen\n"}, "make them agree"),
        ("x/1.png y/1.png", {"labels.csv": "file,class\n1.png,a\n"}, "fits 2 photographs"),
        ("1.png 2.png", {"labels.csv": "file,class\n1.png,a\n1.png,b\n"}, "also listed as 'a'"),
        ("1.png 2.png", {"labels.csv": "file,size,kind\n1.png,big,a\n"}, "which of 'size', 'kind' is the class"),
        ("1.png 2.png", {}, "list the names with --classes"),
    ],
)
def test_an_album_that_contradicts_itself_is_refused(read, photographs, files, message):
    with pytest.raises(ZslError, match=message):
        read(photographs, files)
