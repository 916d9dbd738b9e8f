"""The drivers and the manual's C examples on a PicoRV32. An access that gets SLVERR ends the simulation."""

import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Perceptron

from fixtron.model import Dataset, load, train
from fixtron.sim import write_bundle
from support.hardware import needs
from support.processor import (
    EPOCHS,
    FORMATS,
    GCC,
    ONLINE_ROWS,
    TRAINING_ROWS,
    DigitsRun,
    digits,
    run,
    write_digits,
)

pytestmark = [needs("verilator"), pytest.mark.skipif(not shutil.which(GCC), reason=f"needs {GCC}")]

HERE = Path(__file__).parent
END = -(2**31)
OK, WRONG_CORE, TIMED_OUT, OUT_OF_RANGE, NOT_FINITE, FULL, NO_ROWS = range(7)
KERNEL = {"form": "dual", "degree": 2, "input_format": "Q2.6", "max_epochs": 50}


def test_the_drivers_match_the_model_on_a_processor(tmp_path, capsys):
    """One test, because the system takes long to build."""
    (tmp_path / "parts.csv").write_text("length,width,grade\n3,3,pass\n4,3,pass\n1,1,fail\n")
    write_bundle(load(tmp_path / "parts.csv"), tmp_path, name="grader", input_format="Q4.4", capacity=512)
    xor = load("xor", scale="standard")
    write_bundle(xor, tmp_path, name="kernel", **KERNEL)
    for page in ("fpga", "processor"):
        text = (HERE.parents[2] / "docs" / f"{page}.md").read_text()
        (tmp_path / f"{page}_example.c").write_text(re.search(r"```c\n(.*?)```", text, re.DOTALL)[1])

    sources = [HERE / "processor_main.c", write_digits(tmp_path)]
    words = run(tmp_path, ["digits", "grader", "kernel"], sources)
    assert words.count(END) == 5 and words[-1] == END, f"error and line: {words[-2:]}"
    ends = [-1, *(place for place, word in enumerate(words) if word == END)]
    on_digits, grade, biases, mistakes, kernel = (words[a + 1 : b] for a, b in pairwise(ends))

    check_digits(found := DigitsRun.of(on_digits))
    with capsys.disabled():
        print(f"\n{found}")
    assert found.cycles_alone.min() > 640 and found.cycles.min() > 17  # products to make, and words to write
    assert bytes(grade) == b"pass"
    assert biases == [-48, -48]
    score = -7 * 16 + 5 * 16 + 3 * 16
    assert mistakes == [WRONG_CORE, OK, *[OUT_OF_RANGE] * 5, score, 1, NO_ROWS, 512, FULL, TIMED_OUT, 0, 0]

    result = train(xor, **KERNEL)
    scores = result.model.raw_scores(result.problem.codes).tolist()
    halves = [(score >> 32, (score + 2**31) % 2**32 - 2**31 >> 1) for score in scores]
    assert kernel[:2] == [NO_ROWS, OUT_OF_RANGE]
    assert kernel[2::3] == [0, 1, 1, 0]
    assert list(zip(kernel[3::3], kernel[4::3], strict=True)) == halves


def check_digits(found):
    """The counts are the model's. The weights and the predictions are scikit-learn's."""
    x, y = digits()
    stored, timed = slice(TRAINING_ROWS), slice(TRAINING_ROWS + ONLINE_ROWS, None)
    result = train(Dataset(x[stored], y[stored], tuple("0123456789")), max_epochs=EPOCHS, **FORMATS)
    assert found.outcome == [result.stop == "converged", result.checks, result.updates]

    rival = Perceptron(shuffle=False, tol=None, max_iter=EPOCHS).fit(x[stored], y[stored])
    rival.partial_fit(x[stored.stop : timed.start], y[stored.stop : timed.start])
    assert found.weights.tolist() == np.column_stack([rival.coef_, rival.intercept_]).tolist()
    assert found.predictions.tolist() == found.predictions_alone.tolist() == rival.predict(x[timed]).tolist()
    assert found.scores.tolist() == rival.decision_function(x[timed]).max(axis=1).tolist()
