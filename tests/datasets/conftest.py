import numpy as np
import pytest
from scipy.io import savemat

CLASSES = "class,role,stripes,size\nhorse,seen,0,1.5\nGrüner Löwe,seen,0.25,1\nzebra,unseen,1,1.25\n"
SAMPLES = (
    "class,split,f1,f2\nhorse,train,0.5,-1\nhorse,test,0.75,-2\nGrüner Löwe,train,3,4.5\n"
    + "zebra,test,5,6\n,test,7,8.125\n"
)


@pytest.fixture
def tables(tmp_path):
    """Return a function that writes a folder of two tables; its attributes are the clean texts."""

    def write(classes=CLASSES, samples=SAMPLES, encoding="utf-8"):
        folder = tmp_path / "animals"
        folder.mkdir(exist_ok=True)
        for name, text in (("classes.csv", classes), ("samples.csv", samples)):
            if text is not None:
                (folder / name).write_bytes(text.encode(encoding))
        return folder

    write.classes, write.samples = CLASSES, SAMPLES
    return write


@pytest.fixture
def xlsa(tmp_path):
    """Return a function that writes six samples of three classes in the xlsa17 layout; None removes a variable."""

    def write(save=savemat, **changes):
        features = {"features": np.arange(12.0).reshape(2, 6), "labels": np.array([[1, 1, 2, 2, 3, 3]]).T}
        split = {
            "att": np.array([[1.0, 0, 1], [0, 1, 1]]),
            "allclasses_names": np.array([["002.Big_cat"], ["grizzly+bear"], ["zebra"]], dtype=object),
            "trainval_loc": np.array([[1.0, 3, 4]]).T,
            "test_seen_loc": np.array([[2]], dtype=np.uint16),
            "test_unseen_loc": np.array([[5, 6]]).T,
        }
        for name, value in changes.items():
            (features if name in ("features", "labels", "image_files") else split)[name] = value
        folder = tmp_path / "xlsa"
        folder.mkdir(exist_ok=True)
        for file, variables in (("res101.mat", features), ("att_splits.mat", split)):
            save(folder / file, {name: value for name, value in variables.items() if value is not None})
        return folder

    return write


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
