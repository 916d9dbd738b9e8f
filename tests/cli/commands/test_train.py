"""`fixtron train` and `fixtron predict`, as a user meets them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import KNOWN_ANSWERS, MARGIN_AND_CLASSES, assert_known_answer

FRUIT = "id,width,mass,kind\n1,4,8,ripe\n2,1,4,green\n3,3,6,Ripe\n4,2,2,green\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fruit.csv").write_text(FRUIT)


@pytest.fixture
def saved(fixtron):
    return fixtron(
        "train", "fruit.csv", "--drop-columns=id", "--scale=standard", "--save=m.json", "--json"
    ).json


@pytest.mark.parametrize("case", KNOWN_ANSWERS + MARGIN_AND_CLASSES, ids=lambda case: case["name"])
def test_known_answer(fixtron, case):
    rows = [",".join(map(str, [*x, y])) for x, y in zip(case["x"], case["y"], strict=True)]
    Path("case.csv").write_text("\n".join(rows))
    flags = [
        f"--{name.replace('_', '-')}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in case["options"].items()
    ]
    assert_known_answer(fixtron("train", "case.csv", "--trace", "--json", *flags).json, case)


def test_says_what_it_read(fixtron):
    out = fixtron("train", "fruit.csv", "--drop-columns", "1", "--test", "fruit.csv").out
    for fact in (
        "4 rows, 2 features",
        "header on line 1; labels in column 4 ('kind')",
        "ripe is +1 (2 rows), green is -1 (2 rows)",
        "Q5.0 (5 bits, -16 to 15)",
        "100.00% of the test rows",
    ):
        assert fact in out


def test_limit_comes_with_a_diagnosis(fixtron):
    assert fixtron("train", "xor", "--json").json["diagnosis"] == "inseparable"
    assert "needs-more-epochs: " in fixtron("train", "textbook", "--max-epochs", 1).out
    assert "diagnosis" not in fixtron("train", "textbook", "--json").json


@pytest.mark.parametrize(
    ("text", "flags", "accuracy"),
    [
        ("id,width,mass,kind\n8,4,8,green\n9,1,4,green\n", [], 0.5),
        ("mass,width\n8,4\n4,1\n", [], None),
        ("4,8\n1,4\n", [], None),
        ("8,4,8\n9,1,4\n", ["--drop-columns=1"], None),
        ("RIPE,4,8\ngreen,1,4\n", ["--label-column=1"], 1.0),
    ],
)
def test_predict(fixtron, saved, text, flags, accuracy):
    Path("new.csv").write_text(text)
    found = fixtron("predict", "m.json", "new.csv", "--json", *flags).json
    assert (found["predictions"], found["accuracy"]) == (["ripe", "green"], accuracy)
    assert fixtron("predict", "m.json", "new.csv", *flags).out.startswith("ripe\ngreen\n")


def test_predict_with_a_kernel(fixtron):
    fixtron("train", "xor", "--form=dual", "--degree=2", "--save=xor.json")
    assert fixtron("predict", "xor.json", "xor", "--json").json["predictions"] == ["-1", "+1", "+1", "-1"]


def test_a_feature_is_not_taken_for_the_rest(fixtron):
    Path("three.csv").write_text("1,a\n2,b\n3,c\n")
    Path("numbered.csv").write_text("1,3\n2,1\n")
    fixtron("train", "three.csv", "--positive=c", "--save=m.json")
    assert "not one of the model's classes" in fixtron("predict", "m.json", "numbered.csv").err


def test_resume_reads_new_rows_as_the_model_did(fixtron, saved):
    Path("more.csv").write_text("id,width,mass,kind\n5,9,9,ripe\n")
    resumed = fixtron("train", "more.csv", "--resume=m.json", "--save=m.json", "--json").json
    assert resumed["updates"] == 0
    for key in ("raw_weights", "raw_bias", "scaling", "classes"):
        assert resumed[key] == saved[key]
    assert (saved["input_format"], resumed["input_format"]) == (
        "Q2.14",
        "Q4.14",
    )  # a width of 9 scales to 5.8


def test_several_classes(fixtron):
    Path("ways.csv").write_text("3,0,east\n0,3,north\n-3,-3,west\n4,1,east\n1,4,north\n-2,-4,west\n")
    Path("new.csv").write_text("9,0,east\n0,9,East\n-9,-9,west\n")
    out = fixtron("train", "ways.csv", "--test=new.csv", "--save=m.json", "--trace").out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    for line in (
        "classes 3, each against the rest: east (2 rows), north (2 rows), west (2 rows)",
        "w (7, -4), (-4, 5), (-3, 0)",
        "of east 100.00% of the training rows, 50.00% of the test rows",
        "of north 100.00% of the training rows",
        "2 0 north 0 -3 0 -1",
    ):
        assert line in lines
    found = fixtron("predict", "m.json", "new.csv", "--json").json
    assert (found["predictions"], found["accuracy"]) == (["east", "north", "west"], 2 / 3)
    assert "leave out --positive" in fixtron("train", "ways.csv", "--resume=m.json", "--positive=east").err

    fixtron("train", "ways.csv", "--max-epochs=1", "--save=m.json")
    resumed = fixtron("train", "ways.csv", "--resume=m.json", "--max-epochs=9", "--json").json
    assert (resumed["classes"], resumed["raw_bias"]) == (["east", "north", "west"], [-6, -2, -1])


def test_the_diagnosis_names_a_class_that_did_not_converge(fixtron):
    Path("line.csv").write_text("-4,low\n0,mid\n4,top\n-5,low\n1,mid\n5,top\n")
    found = fixtron("train", "line.csv", "--json").json
    assert found["diagnosis"] == "inseparable" and "mid" in found["diagnosis_message"]


def test_a_label_that_only_one_row_has(fixtron):
    Path("slip.csv").write_text(FRUIT + "\n5,4,7,rpie\n")
    assert "only line 7 has the label 'rpie'" in fixtron("train", "slip.csv").err
    assert fixtron("train", "slip.csv", "--positive=ripe").status == 0


def test_every_row_right_inside_the_margin(fixtron):
    out = fixtron("train", "textbook", "--update-margin=auto", "--max-epochs=400").out
    assert "update margin 128" in out and "every row is right" in out


def test_names_stay_text(fixtron):
    Path("odd.csv").write_text("</script>,=1+1,[bold]\n1,2,[red]\n3,4,[\\n1]\n")
    assert "[red] is +1" in fixtron("train", "odd.csv", "--save=m.json").out
    fields = json.loads(Path("m.json").read_text())
    assert (fields["feature_names"], fields["classes"]) == (["</script>", "=1+1"], ["[\\n1]", "[red]"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nothing.csv", "does not exist"),
        ("train .", "not a regular file"),
        ("train textbook --rate 0.1", "0.125"),
        ("train textbook --rate 3000000000.5", "more than 32 bits"),
        ("train textbook --rows 5", "does not apply"),
        ("train gaussians --rows 99999999 --features 99999", "pass the limit"),
        ("train fruit.csv --save fruit.csv", "already in use"),
        ("train fruit.csv --save models/", "is a folder"),
        ("simulate fruit.csv --vcd fruit.csv", "already in use"),
        ("simulate xor --test fruit.csv --vcd fruit.csv", "already in use"),
        ("simulate fruit.csv --resume m.json --vcd m.json", "already in use"),
        ("simulate fruit.csv --save both --vcd both", "already in use"),
        ("train textbook --init 1e400,0,0", "--init has a number"),
        ("train textbook --init 100.1,0,0 --weight-format Q4.4", "100.1 is outside"),
        ("train fruit.csv --save .", "is a folder"),
        ("train fruit.csv --save fruit.csv/m.json", "not a folder"),
        ("train fruit.csv --resume m.json --init 0,0,0", "leave out --init"),
        ("train fruit.csv --resume m.json --positive green", "positive class is 'ripe'"),
        ("train fruit.csv --resume m.json --scale maxabs", "not trained with --scale maxabs"),
        ("predict fruit.csv fruit.csv", "not a Fixtron model"),
        ("predict nothing.json fruit.csv", "nothing.json"),
        ("predict m.json not", "1 feature and the model has 2"),
    ],
)
def test_bad_input_gets_one_line(fixtron, saved, arguments, message):
    outcome = fixtron(*arguments.split(), "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert Path("fruit.csv").read_text() == FRUIT


def test_one_of_a_thing_is_singular(fixtron):
    Path("two.csv").write_text("1,1\n-1,0\n")
    out = fixtron("simulate", "two.csv", "--input-format", "Q1.0", "--simulator", "amaranth").out
    assert all(text in out for text in ("1 feature\n", "(1 row)", "(1 bit,", "1 value clipped", "1 lane "))


def test_a_closed_pipe_is_not_reported_as_a_hardware_difference():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from fixtron.cli.main import main; main(['train', 'textbook'])"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_textbook_example_needs_no_heavy_import():
    script = (
        "import sys; from fixtron.cli.main import fixtron;"
        "fixtron(['train', 'textbook'], standalone_mode=False);"
        "print({'numba', 'scipy', 'sklearn', 'amaranth'} & sys.modules.keys())"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.endswith("set()\n")


def test_help_does_not_wait_for_numpy():
    script = "import sys, fixtron.cli.main; print('numpy' in sys.modules, 'amaranth' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False False\n"


def test_the_trace_is_the_textbooks_table(fixtron):
    lines = [" ".join(line.split()) for line in fixtron("train", "textbook", "--trace").out.splitlines()]
    assert lines[-10] == "update row score w1 w2 b"
    states = ["3 3 1", "2 2 0", "1 1 -1", "0 0 -2", "3 3 -1", "2 2 -2", "1 1 -3"]
    assert [line.split(" ", 3)[3] for line in lines[-8:-1]] == states
