from dataclasses import replace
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
        "update_margin": draw(st.sampled_from([0, 0, 0.3, 40, "auto"])),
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


@pytest.mark.parametrize("margin, updates, bound", [(0, 2, 2), (7, 8, 16), (99, 100, 200)])
def test_the_bound_grows_with_the_update_margin(margin, updates, bound):
    # An update adds 2 to its own row's score and nothing to the other's. The bound is R^2 + 2M, with R^2 = 2.
    sizing = size(Dataset([[1], [-1]], [1, -1]), update_margin=margin)
    assert (sizing.result.updates, sizing.guarantee.updates) == (updates, bound)


def test_several_classes_need_what_the_most_demanding_one_does():
    data = Dataset([[5, 0], [6, 1], [0, 2], [1, 3], [-1, -1], [0, -1]], [0, 0, 1, 1, 2, 2])
    whole, each = size(data), [size(data.of_class(number)) for number in range(3)]
    assert whole.guarantee.updates == sum(one.guarantee.updates for one in each)
    assert whole.as_dict()["separator"] == [one.as_dict()["separator"] for one in each]
    for name in ("weight_format", "guaranteed_weight_format"):
        assert getattr(whole, name).width == max(getattr(one, name).width for one in each)
    assert outcome(rerun(whole, {}, whole.weight_format)) == outcome(rerun(whole, {}, None))


def test_one_inseparable_class_leaves_no_guarantee():
    sizing = size(Dataset([[0], [1], [2], [3], [4], [5]], [0, 0, 1, 1, 2, 2]), max_epochs=20)
    assert sizing.guarantee is None and "inseparable" in sizing.input_reason


def test_the_input_format_clips_no_test_row():
    data = load("textbook")
    assert size(replace(data, test=Dataset([[100, 3]], [1]))).input_format == Format(8, 0)


def test_a_sizing_is_brief_and_plots_in_a_notebook():
    sizing = size(replace(load("textbook"), name="<b>"))
    assert repr(sizing) == "<Sizing of '<b>': inputs Q4.0, weights Q3.0, guaranteed Q7.0>"
    assert "&lt;b&gt;" in sizing._repr_html_() and "117 in any row order" in sizing._repr_html_()
    bars = sizing.plot().axes[0].patches
    assert [(bar.get_x(), bar.get_width()) for bar in bars] == [(-8, 15), (-4, 7), (-64, 127)]
