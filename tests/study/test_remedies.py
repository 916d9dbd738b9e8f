"""Each remedy is followed as it is printed."""

import re
import shlex

import numpy as np
import pytest

from fixtron.model import load

IDS = "id,a,b,y\n900001,3,3,1\n900002,4,3,1\n900003,1,1,0\n900004,3,4,1\n"


@pytest.fixture
def run(fixtron, tmp_path):
    """Trains on the text of a file."""

    def train(text, options=""):
        (tmp_path / "rows.csv").write_text(text)
        return fixtron("train", tmp_path / "rows.csv", *shlex.split(options), "--json").json

    return train


def noisy_rows(is_sorted):
    data = load("overlap", rows=300, scale="standard")
    rows = np.argsort(data.y, kind="stable") if is_sorted else range(data.rows)
    return "".join(f"{data.x[n, 0]},{data.x[n, 1]},{data.y[n]}\n" for n in rows)


@pytest.mark.parametrize(
    "is_sorted, options, advice",
    [
        (False, "", "--update-margin auto"),
        (False, "--order restart", "--order cyclic --update-margin auto"),
        (True, "", "--update-margin auto --shuffle 1"),
        (True, "--shuffle 2", "--update-margin auto"),
        (True, "--update-margin auto", "--shuffle 1"),
    ],
)
def test_inseparable_rows_are_told_of_the_margin_and_the_shuffle(run, is_sorted, options, advice):
    before = run(noisy_rows(is_sorted), options)
    assert re.search(r"better weights add (.*?)(,| \()", before["diagnosis_message"])[1] == advice
    after = run(noisy_rows(is_sorted), f"{options} {advice}")
    assert before["accuracy"] <= after["accuracy"] > 0.88  # a tenth of the labels are wrong
    assert "better weights" not in after["diagnosis_message"]


def test_the_kernel_is_offered_without_what_it_refuses(fixtron):
    options = ["--pocket", "--weight-format", "Q8.0"]
    message = fixtron("train", "xor", *options, "--json").json["diagnosis_message"]
    assert message.endswith("try --form dual --degree 2 without --pocket and --weight-format")


@pytest.mark.parametrize(
    "text, options, names, drop",
    [
        (IDS, "", ["id (up to 900,004)"], "id"),
        (IDS.partition("\n")[2], "", ["x1 "], "1"),
        (IDS.replace("id", "part no"), "", ["part no "], "1"),
        ("t," + IDS.replace("\n9", "\n-70000,9"), "", ["id ", "t "], "t,id"),
        ("name," + IDS.replace("\n9", "\nbolt,9"), "--drop-columns name", ["id "], "name,id"),
    ],
)
def test_a_column_that_swamps_the_others_is_named(run, text, options, names, drop):
    message = run(text, options)["diagnosis_message"]
    assert all(name in message for name in names) and "--max-epochs" not in message
    for remedy in ("--scale standard", f"--drop-columns {drop}"):
        assert remedy in message and run(text, f"{options} {remedy}")["stop"] == "converged"


def test_a_resumed_run_is_told_to_train_afresh_since_it_cannot_be_scaled(run, tmp_path):
    run(IDS, f"--save {tmp_path}/model.json")
    message = run(IDS, f"--resume {tmp_path}/model.json")["diagnosis_message"]
    assert "train afresh with --scale standard" in message


def test_columns_that_all_swamp_the_bias_are_told_to_scale(run):
    text = "900001,0\n900002,0\n900003,1\n900004,1\n"
    assert run(text)["diagnosis_message"].endswith("add --scale standard")
    assert run(text, "--scale standard")["stop"] == "converged"


def test_even_columns_are_not_blamed(fixtron):
    message = fixtron("train", "textbook", "--max-epochs", 2, "--json").json["diagnosis_message"]
    assert message.endswith("raise --max-epochs")
