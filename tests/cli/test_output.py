"""Printed tables."""

from fixtron.cli.output import print_table


def test_columns_line_up_whatever_the_cells_hold(capsys):
    print_table(["class", "n"], [("猫", [1, "0 to 2"]), ("a\x1b", 10)])
    assert capsys.readouterr().out.splitlines() == [
        "",
        "class        n",
        "--------------",
        "   猫        1",
        "        0 to 2",
        "a\\x1b       10",
        "",
    ]
