from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fixtron.model import Dataset, FixtronError, Format, load, train
from fixtron.model.numbers.config import ORDERS
from fixtron.study import diagnose, size
from fixtron.study.folds import held_out_accuracy

RATES = st.sampled_from([1, 2, 3, 0.5, 0.75])


@st.composite
def runs(draw):
    """Separable rows, and options to train them with."""
    features = draw(st.integers(1, 4))
    data = load("separable", rows=draw(st.integers(2, 30)), features=features, seed=draw(st.integers(0, 999)))
    start = st.lists(st.integers(-40, 40).map(lambda n: n / 4), min_size=features + 1, max_size=features + 1)
    options = {
        "rate": draw(RATES),
        "bias_rate": draw(RATES),
        "order": draw(st.sampled_from(ORDERS)),
        "init": draw(st.none() | start),
        "input_format": draw(st.sampled_from([None, "Q8.6", "Q8.20"])),
    }
    return Dataset(data.x * draw(st.sampled_from([1, 7])) + draw(st.integers(0, 1)), data.y), options


def rerun(sizing, options, weight_format, **more):
    formats = {"input_format": sizing.input_format, "weight_format": weight_format}
    return train(sizing.result.problem.data, trace=True, **options | formats | more)


def outcome(result):
    return result.mistakes, result.weights, result.bias, result.overflows


def test_the_textbook_example():
    sizing = size(load("textbook"))
    assert (sizing.input_format, sizing.weight_format) == (Format(4, 0), Format(3, 0))
    assert (sizing.guarantee.separator, sizing.guarantee.updates) == ((1, 1, -4), 117)
    assert sizing.result.updates == 7
    assert sizing.guaranteed_weight_format == Format(7, 0)  # sqrt(117 * 26) is 55


@given(runs())
def test_the_weight_format_reproduces_the_run_and_no_narrower_one_does(run):
    data, options = run
    sizing = size(data, **options)
    weights = sizing.weight_format
    assert outcome(rerun(sizing, options, weights)) == outcome(rerun(sizing, options, None))
    if weights.integer_bits > 1:
        try:
            assert rerun(sizing, options, Format(weights.integer_bits - 1, weights.fraction_bits)).overflows
        except FixtronError as error:
            assert "starting weight" in str(error)


def test_fraction_bits_that_no_step_uses_are_dropped():
    data = Dataset([[1], [-1], [2.125]], [1, -1, 1])  # the last row is never a mistake
    sizing = size(data, input_format="Q4.8")
    assert (sizing.weight_format.fraction_bits, sizing.guaranteed_weight_format.fraction_bits) == (0, 3)


@given(runs())
def test_the_guarantee_holds_over_shuffles(run):
    data, options = run
    sizing = size(data, **options)
    bound = sizing.guarantee.updates
    assume(bound < 10**7)
    for seed in range(5):
        more = {"shuffle": seed, "max_epochs": bound + 2}
        result = rerun(sizing, options, sizing.guaranteed_weight_format, **more)
        assert result.stop == "converged" and result.updates <= bound
        assert outcome(result) == outcome(rerun(sizing, options, None, **more))


@given(runs())
def test_the_separator_has_the_stated_margin(run):
    sizing = size(run[0], **run[1])
    *weights, bias = sizing.guarantee.separator
    problem, one = sizing.result.problem, 1 << sizing.input_format.fraction_bits
    scores = [Fraction(np.dot(row, weights), one) + bias for row in problem.codes.astype(object)]
    assert (
        0 < sizing.guarantee.margin == min(int(y) * score for y, score in zip(problem.y, scores, strict=True))
    )


def test_the_bound_is_met_with_equality_where_the_theorem_is_tight():
    data = Dataset([[1], [-1]], [1, -1])  # the signed rows (1, 1) and (1, -1) are at right angles
    taken = {train(data.take(list(order))).updates for order in permutations(range(2))}
    assert taken == {size(data).guarantee.updates} == {2}


def test_the_input_format_is_the_first_that_keeps_the_rows_separable():
    # These round apart with no fraction bits, and together with one, two or three.
    assert size(Dataset([[0.48], [0.52]], [-1, 1])).input_format == Format(2, 0)
    data = load("separable", margin=0.01)
    inputs = size(data).input_format
    assert train(data, input_format=inputs).problem.clipped == 0 < inputs.fraction_bits
    for bits in range(inputs.fraction_bits):
        assert diagnose(train(data, input_format=Format(2, bits))).cause == "input-precision"


def test_inseparable_rows_keep_float_accuracy_and_have_no_guarantee():
    noisy = load("overlap", rows=300, noise=0.02)
    data, options = Dataset(noisy.x / 64, noisy.y), {"pocket": True, "max_epochs": 20}

    def accuracy(is_float, **more):
        seeds = (None, 1, 2, 3, 4)
        return np.mean([held_out_accuracy(data, is_float, options | more | {"shuffle": n}) for n in seeds])

    sizing = size(data, tolerance=0.05, **options)
    bits, goal = sizing.input_format.fraction_bits, accuracy(True) - 0.05
    assert (
        accuracy(False, input_format=Format(1, bits - 1))
        < goal
        <= accuracy(False, input_format=Format(1, bits))
    )
    assert sizing.guarantee is sizing.guaranteed_weight_format is None


def test_the_dual_form_has_a_bound_but_no_weight_format():
    summary = size(load("textbook"), form="dual").as_dict()
    assert (summary["weight_format"], summary["update_bound"]) == (None, 117)


@pytest.mark.parametrize(
    "options", [{"tolerance": float("nan")}, {"tolerance": 1}, {"weight_format": "Q8.8"}]
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(FixtronError, match=f"--{next(iter(options))}".replace("_", "-")):
        size(load("textbook"), **options)
