import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtron.model import Dataset, load, train
from fixtron.study import separability
from fixtron.study.separability import Undecided, find_separator


def separable(x, y, degree=1):
    return find_separator(np.array(x), np.array(y), degree, math.inf) is not None


def test_fourteen_of_the_sixteen_two_input_gates_are_separable():
    rows = load("xor").x
    labels = [[1 if table >> row & 1 else -1 for row in range(4)] for table in range(16)]
    assert [y for y in labels if not separable(rows, y)] == [[-1, 1, 1, -1], [1, -1, -1, 1]]


@given(st.lists(st.sampled_from([-1, 1]), min_size=2, max_size=9), st.integers(1, 3))
def test_a_polynomial_splits_points_on_a_line_up_to_its_degree_in_sign_changes(y, degree):
    changes = np.count_nonzero(np.diff(y))
    assert separable(np.arange(len(y))[:, None], y, degree) == (changes <= degree)


@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 2, st.sampled_from([-1, 1])), min_size=2, max_size=8))
def test_agrees_with_a_long_run_of_the_perceptron(rows):
    x, y = np.array(rows)[:, :2], np.array(rows)[:, 2]
    assert separable(x, y) == (train(Dataset(x, y), max_epochs=50_000).stop == "converged")


def test_one_bad_row_among_many_is_found():
    data = load("separable", rows=200_000, features=8)
    assert separable(data.x, data.y)
    x = data.x.copy()
    x[123_457] = x[data.y != data.y[123_457]].mean(axis=0)
    assert not separable(x, data.y)


def test_columns_of_any_size_and_offset_are_seen():
    assert separable([[1e9, 5e12], [1e9 + 1, 5e12], [1e9 + 2, 7e12]], [-1, 1, 1])


def test_a_gap_below_the_solver_tolerance_is_not_called_inseparable():
    with pytest.raises(Undecided):
        separable([[0], [2.0**-40], [1]], [-1, 1, 1])


def test_a_wrong_plane_from_the_solver_is_not_believed(monkeypatch):
    monkeypatch.setattr(separability, "_linear_programme", lambda *_: (np.array([1.0, 1, -2]), None))
    with pytest.raises(Undecided):  # the plane passes through the negative row
        separable([[3, 3], [1, 1]], [1, -1])
