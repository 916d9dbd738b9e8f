"""NumPy, MATLAB and libsvm files."""

import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from fixtron.model import FixtronError, load
from fixtron.model.loading import read_rows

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
        ("a.npz", {"data": X, "target": Y}),
        ("a.mat", {"Xtrain": X, "kinds": Y[:, None], "version": 2}),
        ("ascii.mat", " 1.5 0 -2 1\n 0 0.1 0 -1\n -4 0 0 1\n"),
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
        ("a.npz", {"a": X, "b": X, "y": Y}, "has 'a', 'b', 'y': save those two as X and y"),
        ("a.mat", {"X": X, "ids": Y, "kinds": Y}, "one vector of labels"),
        ("a.mat", {"X": X}, "one vector of labels"),
        ("a.mat", {"data": X[:2].T, "kinds": Y[:2]}, "transpose data"),
        ("a.npz", {"X": X, "y": Y.astype(object)}, "pickled objects"),
        ("a.npz", {"X": X[:2], "y": Y}, "2 rows"),
        ("a.npz", {"X": X * 1j, "y": Y}, "complex"),
        ("a.npz", {"X": np.where(X == 0.1, np.nan, X), "y": Y}, "row 2: feature 2 is nan"),
        ("a.mat", {"X": X, "y": [1, 0, np.nan]}, "row 3: no label"),
        ("a.mat", {"X": sparse.csc_array((10**5, 10**5)), "y": np.ones(10**5)}, "pass the limit"),
        ("a.npz", "not an archive", "damaged"),
        ("a.mat", "MATLAB 5.0\0", "damaged"),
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


@pytest.mark.parametrize("index", [4, 2_000_000_000])
def test_an_index_that_training_never_saw_is_left_out(index):
    test = load(write("train", LIBSVM), test=write("test", f"1 1:2 {index}:9\n")).test
    assert test.x.tolist() == [[2, 0, 0]]
    assert "1 value left out past the model's last index, 3" in test.notes


def test_test_file_under_other_names():
    test = write("test.mat", {"Xtest": X[:2], "ytest": Y[:2], "seed": 1})
    test = load(write("train.mat", {"X": X, "y": Y}), test=test).test
    assert (test.x.tolist(), test.y.tolist()) == (X[:2].tolist(), [1, -1])
    assert test.notes == ("MATLAB variables Xtest and ytest", "'seed' left out")


def test_ids_beside_rows_to_be_labelled_are_no_labels():
    rows = read_rows(write("new.npz", {"X": X, "ids": [7, 8, 9]}), load(write("train", LIBSVM)))
    assert rows.labels is None


def test_a_row_knows_its_place():
    assert read_rows(write("train", LIBSVM)).place(2) == "line 4"
    rows = read_rows(write("a.npz", {"X": X, "y": [np.nan, 0, 1]}), drop_missing=True)
    assert rows.place(0) == "row 2"
