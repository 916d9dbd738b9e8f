"""Quantising, rounding and overflow against APyTypes, and the widths and formats that are derived."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from apytypes import APyFixed, OverflowMode, QuantizationMode
from hypothesis import given
from hypothesis import strategies as st

from fixtron.model import Dataset, FixtronError, Format, configure, load, prepare, train
from fixtron.model.numbers.quantising import choose_input_format, quantise
from fixtron.model.numbers.rounding import round_scaled

MODES = {
    "half-even": QuantizationMode.RND_CONV,
    "half-up": QuantizationMode.RND,
    "half-away": QuantizationMode.RND_INF,
    "floor": QuantizationMode.TRN,
    "toward-zero": QuantizationMode.TRN_ZERO,
}


def cast(value, to, mode=QuantizationMode.RND_CONV, overflow=OverflowMode.SAT):
    """The code that APyTypes gives a float."""
    exact = APyFixed.from_float(value, int_bits=128, frac_bits=256)
    # In two steps, so that rounding up out of the range is seen as overflow.
    rounded = exact.cast(int_bits=128, frac_bits=to.fraction_bits, quantization=mode)
    bits = rounded.cast(int_bits=to.integer_bits, frac_bits=to.fraction_bits, overflow=overflow).to_bits()
    return bits - (bits >> (to.width - 1) << to.width)


@pytest.mark.parametrize("name", ["Q1.0", "Q3.2", "Q1.15", "Q9.8", "Q2.52", "Q64.0", "Q1.63"])
@pytest.mark.parametrize("repeats", [1, 40], ids=["python", "compiled"])
def test_quantising(name, repeats):
    inputs = Format.parse(name)
    near = (0, inputs.min_code, inputs.max_code, inputs.max_code // 3)
    for code, quarters in itertools.product(near, range(-8, 9)):
        value = inputs.value(code + quarters / 4)
        codes, clipped = quantise(np.full((repeats, 1), value), inputs)
        assert codes.tolist() == [[cast(value, inputs)]] * repeats
        assert clipped == repeats * (cast(value, inputs) != cast(value, Format(100, inputs.fraction_bits)))


@pytest.mark.parametrize("rounding", MODES)
@pytest.mark.parametrize("scale", ["1/2", "1/8", "3/4", "5/16", "3"])
def test_rounding(rounding, scale):
    codes, scale = np.arange(-64, 64), Fraction(scale)
    expected = [cast(code * float(scale), Format(16, 0), MODES[rounding]) for code in codes.tolist()]
    assert round_scaled(codes, scale, rounding).tolist() == expected
    assert [round_scaled(code, scale, rounding) for code in codes.tolist()] == expected


@pytest.mark.parametrize(("overflow", "mode"), [("saturate", OverflowMode.SAT), ("wrap", OverflowMode.WRAP)])
def test_overflow(overflow, mode):
    for x, y in itertools.product(range(-16, 16), (-1, 1)):
        result = train(Dataset([[x]], [y]), weight_format="Q3.0", overflow=overflow, max_epochs=1)
        assert result.raw_weights == (cast(float(x * y), Format(3, 0), overflow=mode),)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("inputs", [None, "Q4.4"])
@pytest.mark.parametrize("rows", [3, 100])
def test_values_without_a_code(value, inputs, rows):
    x = np.ones((rows, 2))
    x[2, 1] = value
    with pytest.raises(FixtronError, match="row 3, feature 2"):
        prepare(Dataset(x, np.ones(rows)), input_format=inputs)


@pytest.mark.parametrize("features", [1, 2, 3, 4, 5])
def test_score_format_is_sufficient_and_necessary(features):
    tiny = [Format(m, n) for m in (1, 2, 3) for n in (0, 1, 2)]
    for x, w in itertools.product(tiny, tiny):
        xs, ws = range(x.min_code, x.max_code + 1), range(w.min_code, w.max_code + 1)
        products, biases = [a * b for a in xs for b in ws], [b * 2**x.fraction_bits for b in ws]
        low, high = features * min(products) + min(biases) - 1, features * max(products) + max(biases)
        score = configure(features, 1, x, weight_format=w).score_format
        assert score.fraction_bits == x.fraction_bits + w.fraction_bits
        assert score.min_code <= low and high <= score.max_code
        assert low < score.min_code // 2 or high > score.max_code // 2


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_dual_widths_hold_the_worst_run(degree):
    # Under a margin that no score passes, every check adds the largest kernel value in the same direction.
    options = {"input_format": "Q2.1", "rate": 0.75, "max_epochs": 64, "update_margin": 1e30}
    result = train(Dataset([[-2, -2]], [1]), form="dual", degree=degree, **options)
    config = result.problem.config
    assert result.updates == config.max_checks
    assert config.max_kernel == (32 if degree == 1 else 36**degree)
    reached = {
        config.alpha_format: max(result.raw_alpha),
        config.score_format: int(result.model.raw_scores(result.problem.codes)[0]),
    }
    assert all(held.max_code // 2 < code <= held.max_code for held, code in reached.items())
    assert max(map(abs, result.raw_values)) <= config.weight_format.max_code


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ([3, 4, 1], "Q4.0"),
        ([-4, 3], "Q3.0"),
        ([0, 0], "Q1.0"),
        ([-1, 0.375], "Q1.3"),
        ([0.1, 0.7], "Q1.15"),
        ([0.1, 0.999999], "Q2.14"),
        ([0.1, 100], "Q8.8"),
        ([0, 100_000], "Q18.0"),
        ([-1e-30, 0.5], "Q1.15"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 40], ids=["python", "compiled"])
def test_default_input_format(values, name, repeats):
    assert str(choose_input_format(np.array(values * repeats, float)[:, None])) == name


def test_default_input_format_keeps_a_small_column_beside_a_large_one():
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], 200)
    problem = prepare(Dataset(np.c_[y * rng.uniform(1e-4, 2e-4, 200), rng.uniform(0, 1e4, 200)], y))
    assert problem.clipped == 0
    assert np.sign(problem.codes[:, 0]).tolist() == y.tolist()


@given(
    x=st.lists(
        st.lists(st.floats(-1e4, 1e4, width=16) | st.just(-4096.0), min_size=2, max_size=2), min_size=2
    ),
    rate=st.sampled_from([1, 3, 0.75, 2**-6]),
    bias_rate=st.sampled_from([None, 2**-4, 1000]),
    init=st.sampled_from([None, "-1000.5,0,3", "0,0,-100000"]),
    margin=st.sampled_from([0, "auto", 1e12]),
)
def test_default_formats_do_no_harm(x, rate, bias_rate, init, margin):
    data = Dataset(x, [(-1) ** row for row in range(len(x))])
    result = train(data, rate=rate, bias_rate=bias_rate, init=init, update_margin=margin, max_epochs=30)
    config = result.problem.config
    assert (result.problem.clipped, result.overflows) == (0, 0)
    assert config.step_scale.denominator == config.bias_scale.denominator == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0.1}, "such as 0.09375 or 0.125"),
        ({"rate": 0}, "must be positive"),
        ({"bias_rate": "1e999999999"}, "finite numbers"),
        ({"input_format": "Q999.0"}, "at most 64"),
        ({"input_format": "Q0.8"}, "write Q1.8"),
        ({"weight_format": "8"}, "write Qm.n"),
        ({"init": "1,2"}, "needs 3 numbers"),
        ({"init": "8,0,0", "weight_format": "Q4.0"}, "outside Q4.0"),
        ({"degree": 2}, "add --form dual"),
        ({"form": "dual", "degree": 4}, "from 1 to 3"),
        ({"form": "dual", "weight_format": "Q8.0"}, "leave out --weight-format"),
        ({"form": "dual", "init": "0,0,0"}, "leave out --init"),
        ({"form": "dual", "pocket": True}, "--pocket"),
        ({"order": "random"}, "cyclic, restart, sweep-restart"),
        ({"max_epochs": 0}, "--max-epochs"),
        ({"max_epochs": 1.5}, "--max-epochs"),
        ({"shuffle": -1}, "--shuffle"),
        ({"shuffle": True}, "takes a seed"),
        ({"rounding": "nearest"}, "half-even, half-up"),
        ({"update_margin": -1}, "0 or more"),
        ({"update_margin": "automatic"}, "--update-margin"),
        ({"pocket": "no"}, "True or False"),
        ({"init": 0}, "--init takes"),
        ({"init": [True, 0, 0]}, "--init takes"),
        ({"max_epoch": 5}, "no option max_epoch: did you mean max_epochs"),
    ],
)
def test_refusal(options, message):
    with pytest.raises(FixtronError, match=message):
        prepare(load("textbook"), **options)


@pytest.mark.parametrize("flag", [True, False, np.True_])
@pytest.mark.parametrize("name", ["degree", "rate", "bias_rate", "update_margin", "max_epochs", "capacity"])
def test_a_boolean_is_no_number(name, flag):
    with pytest.raises(FixtronError, match=name.replace("_", "-")):
        prepare(Dataset([[1]], [1]), **{name: flag})


@pytest.mark.parametrize(
    ("form", "change", "message"),
    [
        ("primal", {"rate": Fraction(1, 3)}, "power of two"),
        ("primal", {"bias_rate": 0}, "must be positive"),
        ("primal", {"features": -1}, "feature count"),
        ("primal", {"classes": 1}, "class count"),
        ("primal", {"capacity": 0}, "--capacity"),
        ("primal", {"max_epochs": 2**32}, "--max-epochs"),
        ("primal", {"input_format": Format(1, 64)}, "at most 64"),
        ("primal", {"weight_format": Format(0, 8)}, "no sign bit"),
        ("primal", {"update_margin": -1}, "0 or more"),
        ("dual", {"rate": Fraction(1, 2)}, "dual form is exact"),
        ("dual", {"update_margin": 10**6}, "dual form is exact"),
    ],
)
def test_a_config_checks_itself(form, change, message):
    with pytest.raises(FixtronError, match=message):
        replace(configure(2, 4, "Q4.0", form=form), **change)


def test_an_unknown_rounding_does_not_floor():
    with pytest.raises(FixtronError, match="--rounding"):
        round_scaled(3, Fraction(1, 2), "nearest")


@pytest.mark.parametrize(("margin", "code"), [("0", 0), ("1.99", 7), ("2", 8), ("1e30", 32)])
def test_margin_code(margin, code):
    # Scores run from -2 * 1.5 - 2 to -2 * -2 + 1.5 in quarters, which takes 6 bits.
    assert configure(1, 1, "Q2.1", weight_format="Q2.1", update_margin=margin).raw_margin == code


@pytest.mark.parametrize(
    "name, text",
    [
        ("Q1.0", "1 bit, -1 to 0"),
        ("Q1.53", "54 bits, -1 to 0.9999999999999999"),
        ("Q1.54", "55 bits, -1 to 1 - 2^-54"),
        ("Q4.60", "64 bits, -8 to 8 - 2^-60"),
        ("Q64.0", f"64 bits, {-(2**63)} to {2**63 - 1}"),
    ],
)
def test_the_top_of_a_range_is_never_rounded_up_to_the_edge(name, text):
    assert Format.parse(name).describe() == f"{name} ({text})"
