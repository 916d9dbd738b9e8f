"""NumPy, MATLAB and libsvm files."""

import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from fixtron.model import FixtronError, load

X = np.array([[1.5, 0.0, -2.0], [0.0, 0.1, 0.0], [-4.0, 0.0, 0.0]])
Y = np.array([1, -1, 1])
LIBSVM = "+1 1:1.5 3:-2\n-1 2:0.1 # a comment\n\n1.0 1:-4\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    if isinstance(content, str):
        with open(name, "w", encoding="utf-8") as file:
            file.write(content)
    elif name.endswith(".npz"):
        np.savez(name, **content)
    else:
        savemat(name, content)
    return name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npz", {"X": X, "y": Y}),
        (
            "a.npz",
            {"x": np.asfortranarray(X), "Y": (Y > 0).astype(np.uint8)[:, None], "other": np.array([{}])},
        ),
        ("a.npz", {"X": X, "y": Y > 0}),
        ("a.npz", {"X": X, "y": ["Rock", "mine", " rock"]}),
        ("a.mat", {"X": X, "y": Y}),
        ("a.mat", {"x": sparse.csc_array(X), "Y": (Y + 3).astype(np.uint8)[:, None]}),
        ("a.mat", {"X": X, "y": np.array(["rock", "mine", "rock"], object)}),
        ("a.mat", {"X": X, "y": ["rocks", "mine", "rocks"]}),
        ("no-extension", LIBSVM),
        ("a.txt", "\ufeff" + LIBSVM.replace("\n", " \r\n")),
        ("from-zero.svm", "1 0:1.5 2:-2\n-1 1:0.1\n1 0:-4\n"),
    ],
)
def test_same_rows(name, content):
    data = load(write(name, content))
    assert (data.x.tolist(), data.y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npz", {"data": X, "target": Y}, "X and y, and has 'data', 'target'"),
        ("a.mat", {"data": X, "y": Y}, "X and y, and has 'data', 'y'"),
        ("a.npz", {"X": X, "y": Y.astype(object)}, "pickled objects"),
        ("a.npz", {"X": X[:2], "y": Y}, "2 rows"),
        ("a.npz", {"X": X * 1j, "y": Y}, "complex"),
        ("a.npz", {"X": np.where(X == 0.1, np.nan, X), "y": Y}, "row 2: feature 2 is nan"),
        ("a.mat", {"X": X, "y": [1, 0, np.nan]}, "row 3: no label"),
        ("a.mat", {"X": sparse.csc_array((10**5, 10**5)), "y": np.ones(10**5)}, "pass the limit"),
        ("a.npz", "not an archive", "damaged"),
        ("a.mat", "", "damaged"),
        ("a.svm", LIBSVM + "1 2:inf\n", "line 5: feature 2 is inf"),
        ("a.svm", LIBSVM + "1 2:?\n", "line 5 is not a libsvm row"),
        ("a.svm", LIBSVM + "the end\n", "line 5 is not a libsvm row"),
        ("a.svm", LIBSVM + "1 2000000000:1\n", "2,000,000,000 features pass the limit"),
        ("a.svm", LIBSVM + "1 9000000000:1\n", "9,000,000,000 features pass the limit"),
    ],
)
def test_fault(name, content, message):
    with pytest.raises(FixtronError, match=f"{name}: .*{message}"):
        load(write(name, content))


def test_size_is_refused_before_the_array_is_read():
    with zipfile.ZipFile("huge.npz", "w") as archive:
        for name, shape in (("X", (10**9, 1000)), ("y", (10**9,))):
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array_header_1_0(
                    member, {"descr": "<f8", "fortran_order": False, "shape": shape}
                )
    with pytest.raises(FixtronError, match="1,000,000,000 rows pass the limit"):
        load("huge.npz")


def test_dropping_rows_and_columns():
    x = np.vstack([X, [[np.nan, 0, 0], [7, np.nan, 8]]])
    data = load(write("a.npz", {"X": x, "y": [1, 0, 1, 1, 0]}), drop_columns="2", drop_missing=True)
    assert data.x.tolist() == [[1.5, -2], [0, 0], [-4, 0], [7, 8]]
    assert "1 row dropped for missing values, the first at row 4" in data.notes


def test_libsvm_test_file_keeps_the_training_columns():
    test = write("test", "1 1:9\n")
    assert load(write("train", LIBSVM), test=test).test.x.tolist() == [[9, 0, 0]]
    assert load(write("train", "1 0:1\n-1 2:1\n"), test=test).test.x.tolist() == [[0, 9, 0]]
    with pytest.raises(FixtronError, match="4 columns and the model has 3 features"):
        load(write("train", LIBSVM), test=write("test", "1 4:9\n"))
