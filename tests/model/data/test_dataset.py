"""Scaling, held-out rows and the generators."""

import numpy as np
import pytest
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from fixtron.model import Dataset, FixtronError, load, train
from fixtron.model.data.generators import GENERATORS


@pytest.mark.parametrize(("kind", "scaler"), [("maxabs", MaxAbsScaler), ("standard", StandardScaler)])
def test_scaling_is_fitted_on_the_training_rows_alone(kind, scaler):
    x = np.array([[1.0, -8, 0], [3, 0, 0], [1, 0, 0], [3, -8, 0]])
    test = Dataset([[100, 100, 100]], [1])
    data = Dataset(x, [1, -1, 1, -1], test=test).scaled(kind)
    oracle = scaler().fit(x)
    assert data.x.tolist() == oracle.transform(x).tolist()
    assert data.test.x.tolist() == oracle.transform(test.x).tolist()
    assert data.take([1]).unscaled.x.tolist() == [[3, 0, 0]]
    assert data.scaled(kind).scaling == data.scaling


def test_standard_scaling_survives_constant_and_huge_columns():
    data = Dataset([[0.1, 1e300], [0.1, -1e300]] * 3, [1, -1] * 3).scaled("standard")
    assert data.x.tolist() == [[0, 1], [0, -1]] * 3


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("id,a,b,y\n7,5,6,YES\n", [[5, 6]]),
        ("y,B,a\nyes,6,5\n", [[5, 6]]),
        ("7,5,6,yes\n", [[5, 6]]),
        ("a,c,y\n5,6,yes\n", "one column named 'b'"),
        ("a,b\n5,6\n", "no labels"),
        ("a,b,y\n5,6,maybe\n", "'maybe' is not one of the model's classes"),
        ("5,6,yes\n", "not clear which"),
    ],
)
def test_held_out_rows_follow_the_training_file(tmp_path, text, outcome):
    (tmp_path / "train").write_text("id,a,b,y\n1,1,2,no\n2,3,4,yes\n")
    (tmp_path / "test").write_text(text)
    options = {"drop_columns": "id", "test": tmp_path / "test"}
    if isinstance(outcome, str):
        with pytest.raises(FixtronError, match=outcome):
            load(tmp_path / "train", **options)
    else:
        test = load(tmp_path / "train", **options).test
        assert (test.x.tolist(), test.y.tolist()) == (outcome, [1])


@pytest.mark.parametrize("name", GENERATORS)
def test_which_generators_are_inseparable(name):
    assert (train(load(name), max_epochs=5000).stop == "limit") == (name in ("xor", "overlap", "drift"))


@pytest.mark.parametrize("name", ["gaussians", "separable", "overlap", "drift"])
def test_seed_fixes_the_rows(name):
    first, again, other = (load(name, rows=30, features=5, seed=seed).x for seed in (1, 1, 2))
    assert first.shape == (30, 5)
    assert first.tolist() == again.tolist() != other.tolist()


def test_gaussians():
    data = load("gaussians", rows=11_000, positives=1000)
    assert (data.y > 0).sum() == 1000
    for label, centre in ((-1, 0), (1, 5)):
        cloud = data.x[data.y == label]
        assert cloud.mean(axis=0) == pytest.approx([centre, centre], abs=0.1)
        assert np.cov(cloud.T) == pytest.approx(np.eye(2), abs=0.15)


def test_overlap_flips_the_share_asked_for():
    assert (load("overlap", noise=0.25).y != load("gaussians").y).sum() == 500


@pytest.mark.parametrize("margin", [0.01, 0.5])
def test_separable_keeps_its_margin(margin):
    data = load("separable", rows=500, features=1, margin=margin)
    assert len(set(np.sign(data.x[:, 0]) * data.y)) == 1
    assert margin <= np.abs(data.x).min() and np.abs(data.x).max() <= 127 / 128


def test_the_plane_of_drift_turns_once_in_a_period():
    data = load("drift", rows=40_000, features=5, period=32_000)
    signed = data.x * data.y[:, None]
    normals = [signed[first : first + 1000].mean(axis=0) for first in range(0, 40_000, 8000)]
    cosines = [
        normals[0] @ normal / np.linalg.norm(normals[0]) / np.linalg.norm(normal) for normal in normals
    ]
    assert cosines == pytest.approx([1, 0, -1, 0, 1], abs=0.15)
    assert np.abs(data.x).max() <= 127 / 128


@pytest.mark.parametrize("features", [1, 40])
def test_drift_is_one_stream_whatever_its_length_and_noise(features):
    clean = load("drift", rows=5000, features=features)
    short, noisy = (load("drift", rows=rows, features=features, noise=0.2) for rows in (2000, 5000))
    assert np.array_equal(short.x, clean.x[:2000]) and np.array_equal(short.y, noisy.y[:2000])
    assert np.mean(noisy.y != clean.y) == pytest.approx(0.2, abs=0.02)
