"""Every path through the model against the plain reference, update for update."""

from contextlib import contextmanager
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtron.model import Dataset, Format, learn_online, load, prepare, train, train_float
from fixtron.model.learning import operands, runs
from fixtron.model.learning.result import Updates
from fixtron.model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from support import reference

RATES = st.sampled_from(["1", "2", "3", "1/2", "3/4", "1/16", "5/1024", "1000"])
MARGINS = st.sampled_from([0, 0, "auto", "0.3", 5, 2**20, 2**64, 2**63 - 1, 2**90, 1e300])
ENGINES = pytest.mark.parametrize("is_compiled", [True, False], ids=["compiled", "python"])


@contextmanager
def engine(is_compiled, slice_work=runs.SLICE_WORK):
    """Small test data would otherwise never reach the compiled loops, or a second slice."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operands, "TINY", 0 if is_compiled else 10**9)
        patch.setattr(runs, "SLICE_WORK", slice_work)
        yield


@st.composite
def formats(draw, widths):
    width = draw(st.sampled_from(widths))
    integer_bits = draw(st.integers(1, width))
    return Format(integer_bits, width - integer_bits)


@st.composite
def datasets(draw, inputs):
    """Codes that float64 holds exactly, with the extreme ones and zero made likely."""
    shift = max(0, inputs.width - 53)
    low, high = inputs.min_code >> shift, inputs.max_code >> shift
    code = st.sampled_from([low, high, 0]) | st.integers(low, high)
    features = draw(st.integers(1, 4))
    x = draw(st.lists(st.lists(code, min_size=features, max_size=features), min_size=1, max_size=7))
    y = draw(st.lists(st.sampled_from([-1, 1]), min_size=len(x), max_size=len(x)))
    return Dataset(np.ldexp(np.array(x, float), shift - inputs.fraction_bits), y)


def shared_options(draw):
    return {
        "order": draw(st.sampled_from(ORDERS)),
        "rate": draw(RATES),
        "bias_rate": draw(st.none() | RATES),
        "update_margin": draw(MARGINS),
        "max_epochs": draw(st.integers(1, 8)),
        "shuffle": draw(st.none() | st.integers(0, 3)),
    }


@st.composite
def primal_problems(draw):
    inputs = draw(formats([1, 3, 8, 16, 17, 32, 50, 64]))
    weights = draw(formats([2, 5, 12, 30, 31, 32, 47, 60, 62, 63, 64]))
    data = draw(datasets(inputs))
    code = st.sampled_from([weights.min_code, weights.max_code]) | st.integers(
        weights.min_code, weights.max_code
    )
    start = draw(st.none() | st.lists(code, min_size=data.features + 1, max_size=data.features + 1))
    return prepare(
        data,
        input_format=inputs,
        weight_format=weights,
        init=start and [Fraction(code, 2**weights.fraction_bits) for code in start],
        rounding=draw(st.sampled_from(ROUNDINGS)),
        overflow=draw(st.sampled_from(OVERFLOWS)),
        pocket=draw(st.booleans()),
        **shared_options(draw),
    )


@st.composite
def dual_problems(draw, degrees=(1, 2, 3)):
    inputs = draw(formats([2, 4, 8, 14, 16, 18, 24, 32, 64]))
    degree = draw(st.sampled_from(degrees))
    return prepare(
        draw(datasets(inputs)), input_format=inputs, form="dual", degree=degree, **shared_options(draw)
    )


def exact_rows(problem):
    return [[Fraction(value) for value in row] for row in problem.real_rows.tolist()], problem.y.tolist()


def values(codes, number_format):
    return [Fraction(int(code), 2**number_format.fraction_bits) for code in codes]


def finish(run):
    return run.result(Updates.join(list(run)))


def assert_same_run(result, learner):
    checks, rows, scores, _ = result.trace
    scores = values(scores, result.problem.config.score_format)
    updates = list(zip(checks.tolist(), rows.tolist(), scores, strict=True))
    assert (result.stop, result.checks, updates) == reference.run(learner)
    assert result.updates == len(updates)


def assert_same_scores(result, learner):
    scores = values(result.model.raw_scores(result.problem.codes), result.problem.config.score_format)
    assert scores == [learner.score(row) for row in range(len(scores))]


def assert_same_dual(result):
    config = result.problem.config
    learner = reference.Dual(*exact_rows(result.problem), config)
    assert_same_run(result, learner)
    assert values(result.raw_alpha, config.alpha_format) == learner.alpha
    assert values([result.raw_bias], config.weight_format) == [learner.bias]
    assert result.overflows == 0
    assert_same_scores(result, learner)


@given(problem=primal_problems())
def test_leaving_out_the_range_changes_nothing_else(problem):
    result = train(problem, ranges=False)
    assert result.as_dict() == train(problem).as_dict()
    assert (result.raw_range is None) == (not problem.config.may_overflow)


@ENGINES
@settings(max_examples=300)
@given(problem=primal_problems(), slice_work=st.sampled_from([1, 40, 4000, 1 << 25]))
def test_primal(is_compiled, problem, slice_work):
    with engine(is_compiled, slice_work):
        result = train(problem, trace=True)
    config, (x, y) = problem.config, exact_rows(problem)
    learner = reference.Primal(x, y, config)
    assert_same_run(result, learner)
    assert result.overflows == learner.overflows
    assert values(result.raw_range, config.weight_format) == [min(learner.reached), max(learner.reached)]
    if config.pocket:
        learner.w = reference.pocket(x, y, config)
    assert values([*result.raw_weights, result.raw_bias], config.weight_format) == learner.w
    assert_same_scores(result, learner)


@pytest.mark.parametrize("slice_work", [700, 1 << 25])
@pytest.mark.parametrize(
    ("features", "options", "outgrows_16_bits"),
    [
        (3, {}, False),
        (9, {"pocket": True}, False),
        (9, {"weight_format": "Q2.7", "overflow": "wrap"}, False),
        (9, {"update_margin": 2**20, "pocket": True}, True),
        (9, {"update_margin": 2**20, "weight_format": "Q9.7"}, True),
        (
            600,
            {"init": [215] * 601, "update_margin": 2**20},
            True,
        ),  # here a score would pass 32 bits first
    ],
)
def test_the_loops_for_large_data(monkeypatch, features, options, outgrows_16_bits, slice_work):
    monkeypatch.setattr(operands, "SPECIALISED_VALUES", 0)
    rng = np.random.default_rng(features)
    codes = rng.integers(-128, -120 if outgrows_16_bits else 128, (20, features))
    data = Dataset(codes / 128, np.where(rng.random(20) < 0.9, -1, 1))
    problem = prepare(data, input_format="Q1.7", max_epochs=2 if features > 9 else 25, **options)
    chosen, config = operands.fixed_operands(problem), problem.config
    assert (chosen.columns is not None, chosen.short_reach > 0) == (features == 3, features > 3)
    with engine(True, slice_work):
        result = train(problem, trace=True)
    learner = reference.Primal(*exact_rows(problem), config)
    assert_same_run(result, learner)
    assert result.overflows == learner.overflows
    assert values(result.raw_range, config.weight_format) == [min(learner.reached), max(learner.reached)]
    assert (max(map(abs, result.raw_range)) > 2**15 - 2**12) == outgrows_16_bits
    weights = reference.pocket(*exact_rows(problem), config) if config.pocket else learner.w
    assert values([*result.raw_weights, result.raw_bias], config.weight_format) == weights


@ENGINES
@settings(max_examples=100)
@given(problem=dual_problems(), slice_work=st.sampled_from([1, 100, 1 << 25]))
def test_dual_on_cached_scores(is_compiled, problem, slice_work):
    with engine(is_compiled, slice_work):
        cached = finish(runs.KernelRun(problem))
        usual = train(problem, trace=True)
    assert_same_dual(usual)
    assert (cached.stop, cached.checks, cached.raw_alpha) == (usual.stop, usual.checks, usual.raw_alpha)
    assert [column.tolist() for column in cached.trace] == [column.tolist() for column in usual.trace]


@ENGINES
@settings(max_examples=100)
@given(problem=dual_problems(degrees=(2, 3)))
def test_dual_on_monomials(is_compiled, problem):
    with engine(is_compiled):
        assert_same_dual(finish(runs.LinearRun(problem, operands.monomial_operands(problem))))


@pytest.mark.parametrize(("degree", "bits"), [(2, 14), (3, 11)])
def test_kernel_scores_past_64_bits_stay_compiled(degree, bits):
    data = load("overlap", rows=40)
    on_grid = Dataset(np.rint(data.x * 2**bits) / 2**bits, data.y)
    problem = prepare(on_grid, input_format=Format(5, bits), form="dual", degree=degree, max_epochs=9)
    result = train(problem, trace=True)
    assert operands.monomial_operands(problem).is_wide
    assert max(map(abs, result.trace.scores)) > 2**64
    assert_same_dual(result)


def test_a_wide_score_that_cancels_keeps_its_sign():
    # The products are near 2^100 and differ by the bias alone, far below what float64 can see.
    data = Dataset([[2.0**45, -(2.0**45)]] * 17, [1] * 17)
    for bias, updates in ((1, 0), (0, 1), (-1, 1)):
        options = {"input_format": "Q47.0", "weight_format": "Q60.0", "max_epochs": 1}
        problem = prepare(data, init=[2**55 + 1, 2**55 + 1, bias], **options)
        assert operands.fixed_operands(problem).is_wide
        result = train(problem, trace=True)
        assert (result.updates, result.trace.scores.tolist()) == (updates, [bias] * updates)


@pytest.mark.parametrize("input_bits", [44, 48, 52, 56, 60, 64])
def test_scores_either_side_of_the_compiled_limit(input_bits):
    rng = np.random.default_rng(input_bits)
    data = Dataset(np.rint(rng.uniform(-1, 1, (30, 3)) * 2.0 ** (input_bits - 1)), rng.choice([-1, 1], 30))
    options = {"weight_format": "Q61.0", "init": rng.integers(-(2**60), 2**60, 4).tolist(), "max_epochs": 2}
    problem = prepare(data, input_format=Format(input_bits, 0), **options)
    assert_same_run(train(problem, trace=True), reference.Primal(*exact_rows(problem), problem.config))


@ENGINES
@settings(max_examples=100)
@given(problem=primal_problems(), slice_work=st.sampled_from([1, 1 << 25]))
def test_learning_online_gives_every_score(is_compiled, problem, slice_work):
    with engine(is_compiled, slice_work):
        scores, result = learn_online(problem)
    config = problem.config
    learner, expected = reference.Primal(*exact_rows(problem), config), []
    for row, y in enumerate(learner.y):
        expected.append(learner.score(row))
        if y * expected[-1] <= config.update_margin:
            learner.update(row)
    assert scores.shape == (len(expected), 1)
    assert values(scores[:, 0], config.score_format) == expected
    assert (values(result.raw_values, config.weight_format), result.overflows) == (
        learner.w,
        learner.overflows,
    )


@pytest.mark.parametrize("margin", [0, 24.1])
@pytest.mark.parametrize("options", [{}, {"form": "dual"}, {"form": "dual", "degree": 3}, {"pocket": True}])
def test_float_twin_agrees_where_float_is_exact(options, margin):
    options = options | {"update_margin": margin}
    data = load("overlap", rows=60)
    problem = prepare(Dataset(np.rint(data.x * 2) / 2, data.y), rate=0.5, max_epochs=20, shuffle=1, **options)
    fixed, real = (run(problem, trace=True).as_dict() for run in (train, train_float))
    assert real == {key: fixed[key] for key in real}


@pytest.mark.parametrize("margin", [0, 2**21])
@pytest.mark.parametrize(("degree", "bits"), [(2, 20), (3, 13)])
def test_cached_scores_in_two_words_are_exact(degree, bits, margin):
    data = load("overlap", rows=20, features=5, noise=0.3)
    on_grid = Dataset(np.rint(data.x * 2**bits) / 2**bits, data.y)
    options = {"form": "dual", "degree": degree, "rate": 3, "update_margin": margin, "max_epochs": 6}
    run = runs.KernelRun(prepare(on_grid, input_format=Format(5, bits), **options))
    assert run._is_compiled and run._is_wide
    assert_same_dual(finish(run))
