import subprocess
import sys

import pytest

from fixtron.model import Dataset, FixtronError, load, prepare, train, train_float
from fixtron.model.numbers.config import ROUNDINGS
from fixtron.model.numbers.rounding import round_scaled
from fixtron.study import diagnose
from fixtron.study.step_sizes import lost_steps

TEXTBOOK, XOR = load("textbook"), load("xor")
CLOSE = Dataset([[0.26], [0.3], [1]], [-1, 1, 1])
CLOSE_AND_FAR = Dataset([[0.26], [0.3], [100]], [-1, 1, 1])
FAR = Dataset([[10], [20]], [-1, 1])
ALTERNATING = Dataset([[0], [1], [2], [3]], [1, -1, 1, -1])
THREE = Dataset([[0], [1], [2], [3], [4], [5]], [0, 0, 1, 1, 2, 2], ("low", "middle", "high"))

CASES = {
    "xor": ("inseparable", XOR, {}),
    "xor in the dual form": ("inseparable", XOR, {"form": "dual"}),
    "xor with bad formats too": ("inseparable", XOR, {"input_format": "Q1.0", "weight_format": "Q1.0"}),
    "too many turns for a parabola": ("inseparable", ALTERNATING, {"form": "dual", "degree": 2}),
    "clipped": ("input-range", FAR, {"input_format": "Q3.2"}),
    "clipped under a kernel": ("input-range", XOR, {"input_format": "Q1.0", "form": "dual", "degree": 2}),
    "rounded": ("input-precision", CLOSE, {"input_format": "Q2.2"}),
    "rounded, and clipped harmlessly": ("input-precision", CLOSE_AND_FAR, {"input_format": "Q2.2"}),
    "every step lost": ("step-underflow", TEXTBOOK, {"weight_format": "Q8.0", "rate": "1/16"}),
    "the bias step lost": ("step-underflow", TEXTBOOK, {"weight_format": "Q8.0", "bias_rate": "1/4"}),
    "saturated": ("weight-overflow", TEXTBOOK, {"weight_format": "Q2.0"}),
    "wrapped": ("weight-overflow", TEXTBOOK, {"weight_format": "Q1.0", "overflow": "wrap"}),
    "one class between two others": ("inseparable", THREE, {}),
    "three classes, rounded": (
        "input-precision",
        Dataset([[0, 0], [0.1, 0], [0, 1]], [0, 1, 2]),
        {"input_format": "Q2.2"},
    ),
    "three classes, short": ("needs-more-epochs", THREE, {"form": "dual", "degree": 2, "max_epochs": 1}),
    "a margin that the weights cannot reach": (
        "weight-overflow",
        TEXTBOOK,
        {"weight_format": "Q4.0", "update_margin": 64},
    ),
    "short": ("needs-more-epochs", TEXTBOOK, {"max_epochs": 2}),
    "short under a kernel": ("needs-more-epochs", XOR, {"form": "dual", "degree": 2, "max_epochs": 1}),
    "short under a cubic": ("needs-more-epochs", ALTERNATING, {"form": "dual", "degree": 3, "max_epochs": 1}),
}


@pytest.mark.parametrize("cause, data, options", CASES.values(), ids=CASES)
def test_each_cause_is_named(cause, data, options):
    assert diagnose(train(data, **options)).cause == cause


def test_a_harmless_overflow_is_not_blamed_and_the_epochs_named_are_the_fewest():
    data = Dataset([[6], [-1], [1]], [1, -1, -1])
    options = {"weight_format": "Q3.0"}
    result = train(data, max_epochs=1, **options)
    found = diagnose(result)
    assert result.overflows and found.cause == "needs-more-epochs"
    epochs = int(found.message.split("--max-epochs ")[1])
    assert [train(data, max_epochs=n, **options).stop for n in (epochs - 1, epochs)] == ["limit", "converged"]


def test_float_is_judged_on_the_unrounded_rows():
    assert diagnose(train_float(CLOSE, input_format="Q2.2", max_epochs=1)).cause == "needs-more-epochs"
    assert diagnose(train_float(XOR)).cause == "inseparable"


def test_the_cause_is_unknown_when_time_runs_out():
    assert diagnose(train(XOR), seconds=0).cause == "unknown"


def test_the_pocket_is_suggested_only_where_it_can_be_added():
    suggested = [
        "with --pocket" in diagnose(train(XOR, **each)).message
        for each in ({}, {"pocket": True}, {"form": "dual"})
    ]
    assert suggested == [True, False, False]


@pytest.mark.parametrize("order", ["restart", "sweep-restart"])
def test_a_restart_is_told_to_change_order_for_the_pocket(order):
    assert "--order cyclic --pocket" in diagnose(train(XOR, order=order)).message


def test_a_converged_run_has_no_diagnosis():
    with pytest.raises(FixtronError, match="converged"):
        diagnose(train(TEXTBOOK))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("rate", ["1", "1/2", "3/8", "1/64", "4"])
def test_lost_steps_are_those_that_the_model_rounds_to_zero(rounding, rate):
    codes = range(-16, 16)
    data = Dataset([[code / 4] for code in codes], [1] * 32)
    problem = prepare(data, input_format="Q3.2", weight_format="Q8.0", rate=rate, rounding=rounding)
    bias_lost = round_scaled(1, problem.config.bias_scale, rounding) == 0
    lost = [code != 0 and round_scaled(code, problem.config.step_scale, rounding) == 0 for code in codes]
    assert lost_steps(problem).tolist() == [each + bias_lost for each in lost]


def test_importing_it_loads_no_heavy_library():
    script = "import sys, fixtron.study.diagnosis; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "joblib", "amaranth", "sklearn", "scipy"} & set(loaded)


def test_of_several_classes_the_inseparable_one_is_named():
    assert "class middle from the rest" in diagnose(train(THREE, max_epochs=3)).message


def test_a_run_with_every_row_right_is_not_called_a_failure():
    result = train(TEXTBOOK, update_margin=1024, max_epochs=2000)
    found = diagnose(result)
    assert (result.accuracy, found.cause) == (1, "needs-more-epochs")
    assert found.message.startswith("every training row is right") and "margin of 1024" in found.message
    assert train(TEXTBOOK, update_margin=1024, max_epochs=20_000).stop == "converged"
    assert "is right" not in diagnose(train(TEXTBOOK, update_margin=1024, max_epochs=2)).message
