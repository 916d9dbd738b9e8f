"""`--help` lists each option once, under the heading of its group."""

import re

import click
import pytest

from fixtron.cli.main import fixtron as group


@pytest.mark.parametrize("name", group.commands)
def test_help_lists_every_option_once_in_short_sections(fixtron, name):
    sections = re.split(r"^\S.*:$", fixtron(name, "--help").out, flags=re.M)[1:]
    listed = [re.findall(r"^  (?:-h, )?(--[\w-]+)", section, re.M) for section in sections]
    flags = [each.opts[0] for each in group.commands[name].params if isinstance(each, click.Option)]
    assert sorted(flag for section in listed for flag in section) == sorted([*flags, "--help"])
    assert all(1 <= len(section) <= 12 for section in listed)


def test_an_option_keeps_the_heading_of_its_own_group(fixtron):
    out = fixtron("train", "--help").out
    assert "Generating rows:\n  --rows" in out and "Fixed-point numbers:\n  --input-format" in out
    assert "DATA" not in out.split("Options:")[1].split("\n\n")[0]
