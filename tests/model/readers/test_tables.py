"""Delimited text as people save it: the same rows give the same bits, and a fault names its place."""

import numpy as np
import pytest

from fixtron.model import FixtronError, load
from fixtron.model.readers import delimited as tables

X = [[1.5, -2.0], [0.25, 3.0], [-4.0, 0.1]]
Y = [1, -1, 1]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


SAME_ROWS = {
    "commas": "1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "header": "a,b,y\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "bom, crlf, no last newline": "\ufeff1.5,-2,1\r\n0.25,3,0\r\n-4,0.1,1",
    "old mac": "1.5,-2,1\r0.25,3,0\r-4,0.1,1\r",
    "decimal commas": "a;b;y\n1,5;-2;1\n0,25;3;0\n-4;0,1;1\n",
    "semicolons and points": "1.5;-2;1\n0.25;3;0\n-4;0.1;1\n",
    "quoted decimal commas": '"1,5",-2,1\n"0,25",3,0\n-4,"0,1",1\n',
    "tabs": "1.5\t-2\tclass 2\n0.25\t3\tclass 1\n-4\t0.1\tclass 2\n",
    "runs of spaces": "   1.5  -2    1\n  0.25   3    0\n  -4     0.1  1  \n",
    "spaces and tabs": "1.5 -2\t1\n0.25\t\t3 0\n-4 \t0.1\t1\n",
    "spaces, then a tab": "1.5 -2\tb\n0.25 3\ta\n-4 0.1\tb\n",
    "padded cells": '1.5 , -2 , "b" \n0.25 , 3 , "a" \n-4 , 0.1 , "b" \n',
    "quotes": '"a,\nfirst","b","y"\n"1.5","-2","yes, sir"\n"0.25","3","no"\n"-4","0.1","yes, sir"\n',
    "blank rows": "\n1.5,-2,1\n\n,,\n0.25,3,0\n  \n-4,0.1,1\n\n",
    "title": "Trial 7, second try\n\na,b,y\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "padded title": "Trial 7,,\n,,\na,b,y\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "title without header": "Trial 7\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "title with a number": "Trial 7 results\na b y\n1.5 -2 1\n0.25 3 0\n-4 0.1 1\n",
    "comments": "% trial 7\n# a b y\n1.5 -2 1\n0.25 3 0\n-4 0.1 1\n",
    "empty columns": ",a,b,y,\n,1.5,-2,1,\n,0.25,3,0,\n,-4,0.1,1,\n",
    "spellings of numbers": "+1.50,\N{MINUS SIGN}2.,+1\n.25,3e0,-1\n-4,1E-1,1.0\n",
    "spellings of words": "1.5,-2,Z\u00e9 \n0.25,3,a\n-4,0.1, ze\u0301\n",
    "labels 9 and 10": "1.5,-2,10\n0.25,3,9\n-4,0.1,10\n",
}


@pytest.mark.parametrize("text", SAME_ROWS.values(), ids=SAME_ROWS)
def test_same_rows(read, text):
    data = read(text)
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)


def test_says_what_it_skipped(read):
    data = read("Trial 7\n\nwidth;mass;kind\n1;2;a\n3;?;b\n5;6;b\n", drop_missing=True)
    assert data.feature_names == ("width", "mass")
    assert data.notes == (
        "split at semicolons, line 1 skipped as a title, header on line 3",
        "labels in column 3 ('kind')",
        "1 row dropped for missing values, the first at line 5",
    )


FAULTS = {
    "a,b,y\n\n1,2,0\n3,?,1\n": r"line 4, column 2 \('b'\): '\?' is a missing value",
    "?,?,a\n1,2,b\n3,4,a\n": "line 1, column 1: .* missing",
    "1,2,0\n,4,1\n": "line 2, column 1: the cell is empty",
    "1,2,0\n3,4,\n5,6,1\n": "line 2, column 3: the cell is empty",
    "1\t2\t0\n3\t\t1\n5\t6\t1\n": "line 2, column 2: the cell is empty",
    "nan,2,0\n3,4,1\n": "line 1, column 1: 'nan'",
    "1,2,0\n3,-inf,1\n": "line 2, column 2: '-inf' is not a finite number",
    "1,2,0\n3,1e999,1\n": "line 2, column 2: '1e999' is not a finite number",
    "1,2,0\n3,1_0,1\n": "line 2, column 2: '1_0' is not a finite number",
    "1,2x,a\n3,4,b\n5,6,a\n": "line 1, column 2: '2x'",
    "oops,a\n1,b\n2,a\n": "line 1, column 1: 'oops'",
    ",,a\n1,2,b\n2,3,a\n": "line 1, column 1: the cell is empty",
    "1,2,0\n3,1\n5,6,1\n": "line 2 has 2 cells",
    "3,1\n1,2,0\n5,6,1\n": "line 1 has 2 cells",
    "1,2,0\n3,4,5,1\n5,6,1\n": "line 2 has 4 cells",
    "1,2,0\nsecond batch\n5,6,1\n": "line 2 has 1 cell .* 'second batch'",
    "a,b,y\n1,2,0\na,b,y\n5,6,1\n": "line 3, column 1",
    "a,b,c,y\n1,2,0\n5,6,1\n": "header on line 1 has 4 cells",
    '1,2,a\n3,4,b\n3,4,"b\n5,6,a\n': "line 3 .* quote",
    "1,2,0\n3,4,1\n5,6,l\n7,8,1\n": "line 3, column 3: 'l' stands among numeric labels",
    "0,1,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n": "line 1 .* --header or --no-header",
    ",a,y\n0,5,0\n1,6,1\n": "row numbers .* --drop-columns 1",
    '"a" "y"\n"1" 5 0\n"2" 6 1\n': "row numbers .* --drop-columns 1",
    "1,234\t0\n999\t1\n": "decimals or thousands",
    "1,5;0\n1.234;1\n": "one decimal mark",
    "1,2,a\n3,4, A\n": "every row has the label 'a'",
    "1,0.5\n2,0.7\n3,0.9\n": "look continuous",
    "1,a\n2,b\n3,c\n": "3 classes .* --positive",
    "1\n2\n": "no column is left",
    "a,b,y\n": "no rows",
    " \n": "empty",
    b"1,2,caf\xe9\n": "not UTF-8",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items())
def test_fault(read, text, message):
    with pytest.raises(FixtronError, match=f"table.csv.*{message}") as error:
        read(text)
    assert "\n" not in str(error.value)


def test_header_of_numbers(read):
    text = "2023,2024,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n"
    assert read(text, header=True).feature_names == ("2023", "2024")
    assert read(text, header=False, positive="a").rows == 5


@pytest.mark.parametrize(("label", "drops"), [("Kind", "id,note"), ("2", "1, 5"), (2, [1, "note"])])
def test_choosing_columns(read, label, drops):
    text = 'id,kind,a,b,note\nr1,1,1.5,-2,\nr2,0,0.25,3,"two\nlines"\nr3,1,-4,0.1,?\n'
    data = read(text, label_column=label, drop_columns=drops)
    assert (data.x.tolist(), data.y.tolist(), data.feature_names) == (X, Y, ("a", "b"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "z"}, "from 1 to 3, or one of 'a', 'a', 'y'"),
        ({"label_column": 0}, "from 1 to 3"),
        ({"label_column": "a"}, "column 1 or 2"),
        ({"label_column": "y", "drop_columns": "3"}, "names the label column"),
        ({"positive": "2"}, "choose from '0', '1'"),
        ({"rows": 5}, "applies to generators"),
    ],
)
def test_bad_option(read, options, message):
    with pytest.raises(FixtronError, match=message):
        read("a,a,y\n1,2,0\n3,4,1\n", **options)


def test_positive_against_the_rest(read):
    data = read("1,a\n2,B\n3,c\n4,b\n5,a\n", positive=" b")
    assert (data.classes, data.y.tolist()) == (("not B", "B"), [-1, 1, -1, 1, -1])


class TestLongTable:
    """Past its first block a clean table is parsed in bulk, which must change nothing."""

    x = np.random.default_rng(0).standard_normal((4000, 3)) * [1, 1e-9, 1e12]

    @pytest.fixture(autouse=True)
    def bulk_blocks(self, monkeypatch):
        monkeypatch.setattr(tables, "FIRST_BLOCK_CHARACTERS", 1000)
        monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 20_000)
        parse, self.parsed = tables.parse_clean_block, []
        monkeypatch.setattr(
            tables, "parse_clean_block", lambda *a: self.parsed.append(parse(*a)) or self.parsed[-1]
        )

    def lines(self, delimiter=","):
        return [delimiter.join([*map(repr, row), "ab"[i % 2]]) for i, row in enumerate(self.x.tolist())]

    @pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (", ", "."), (";", ","), (" \t ", ".")])
    def test_same_bits(self, read, delimiter, mark):
        data = read("\n".join(self.lines(delimiter)).replace(".", mark))
        assert self.parsed and None not in self.parsed
        assert (data.x.tolist(), data.y.tolist()) == (self.x.tolist(), [-1, 1] * 2000)

    @pytest.mark.parametrize("row", ["1,?,3,a", "1,nan,3,a", "1,inf,3,a", "1,2,3,", "1,2,a", '1,"2,5",3,a'])
    def test_late_fault(self, read, row):
        lines = self.lines()
        lines[3000:3000] = ["", row]
        with pytest.raises(FixtronError, match="line 3002"):
            read("\n".join(lines))

    def test_late_gap_and_late_class(self, read):
        lines = self.lines()
        lines[2000], lines[3000] = "1,?,3,a", "1,2,3,c"
        data = read("\n".join(lines), drop_missing=True, positive="c")
        assert (data.rows, np.flatnonzero(data.y > 0).tolist()) == (3999, [2999])
