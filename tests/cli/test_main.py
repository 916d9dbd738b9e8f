"""Whatever the surroundings, a command prints plain text and ends in one true line."""

import io
import sys

import pytest

from fixtron.cli.main import main
from fixtron.model.data.generators import GENERATORS


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "train textbook --save loop",
        "train textbook --save loop/model.json",
        "simulate textbook --vcd loop",
        "verilog textbook --out loop",
        "compare textbook --out loop/below",
        "experiment gates --out loop",
    ],
)
def test_a_loop_of_links_is_named(fixtron, tmp_path, command):
    (tmp_path / "loop").symlink_to("loop")
    status, _, message = fixtron(*command.split())
    assert status == 2 and "loop of symbolic links" in message and message.count("\n") == 1


def test_control_characters_are_printed_as_escapes(fixtron, tmp_path):
    (tmp_path / "a\nb.csv").write_text("x,y\n1,n\bo\n2,n\bo\n-1,y\x1b[2Jes\n-2,y\x1b[2Jes\n")
    for command in (["train", "--save", "m"], ["predict", "m"], ["size"], ["compare", "--input-format=Q4.0"]):
        status, out, _ = fixtron(*command, "a\nb.csv")
        assert status == 0 and r"y\x1b[2Jes" in out and r"a\nb.csv" in out
        assert out.replace("\n", "").isprintable()
    assert fixtron("train", "no\nsuch\a.csv").err[:-1].isprintable()
    assert fixtron("predict", "m", "a\nb.csv", "--json").json["predictions"][0] == "n\bo"


def test_a_character_that_the_terminal_lacks_is_printed_as_an_escape(tmp_path, monkeypatch):
    (tmp_path / "pets.csv").write_text("x,y\n1,猫\n2,猫\n-1,é\n-2,é\n", encoding="utf-8")
    terminal = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(terminal, "latin-1"))
    with pytest.raises(SystemExit, match="0"):
        main(["train", "pets.csv"])
    assert rb"\u732b is +1" in terminal.getvalue() and b"\xe9 is -1" in terminal.getvalue()


def test_help_names_every_generator(fixtron):
    listed = fixtron("--help").out.partition("one of:")[2].partition(".")[0]
    assert [name.strip() for name in listed.split(",")] == list(GENERATORS)
