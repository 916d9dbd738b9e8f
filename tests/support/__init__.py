"""What several test files share."""

import json
from pathlib import Path

import pytest

from fixtron.model import Dataset, prepare

KNOWN_ANSWERS = json.loads((Path(__file__).parent / "known-answers.json").read_text())
MARGIN_AND_CLASSES = json.loads((Path(__file__).parent / "margin-and-classes.json").read_text())
each_known_answer = pytest.mark.parametrize("case", KNOWN_ANSWERS, ids=lambda case: case["name"])
each_margin_and_classes_answer = pytest.mark.parametrize(
    "case", MARGIN_AND_CLASSES, ids=lambda case: case["name"]
)


def known_problem(case):
    return prepare(Dataset(case["x"], case["y"]), **case["options"])


def assert_known_answer(summary, case):
    assert {key: summary[key] for key in case["expect"]} == case["expect"]
