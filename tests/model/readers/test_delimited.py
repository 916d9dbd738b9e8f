"""Delimited text as people save it: the same rows give the same bits, and a fault names its place."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from fixtron.model import FixtronError, SavedModel, load, load_model, train
from fixtron.model.loading import read_rows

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
    "comments among rows": "1.5,-2,1\n# a, b, c\n0.25,3,0\n#todo\n%9,9,1\n-4,0.1,1\n%\n",
    "arff": "% by hand\n@RELATION t\n@ATTRIBUTE a REAL\n@attribute 'b c' real\n@attribute y {0,1}\n\n@DATA\n"
    "%\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n%\n%\n",
    "long comments": "# one of 2000 lines, about the data\n" * 2000 + "1.5,-2,1\n0.25,3,0\n-4,0.1,1\n",
    "write.table": '"a" "b" "y"\n"7" 1.5 -2 1\n"3" 0.25 3 0\n"12" -4 0.1 1\n',
    "write.table, commas": '"a","b","y"\n"3",1.5,-2,1\n"7",0.25,3,0\n"12",-4,0.1,1\n',
    "write.table, unquoted": "a b y\n1 1.5 -2 1\n2 0.25 3 0\n3 -4 0.1 1\n",
    "write.table, named rows": "a\tb\ty\nAl\t1.5\t-2\t1\nBo\t0.25\t3\t0\nCy\t-4\t0.1\t1\n",
    "write.csv": '"","a","b","y"\n"1",1.5,-2,1\n"2",0.25,3,0\n"3",-4,0.1,1\n',
    "pandas": ",a,b,y\n9,1.5,-2,1\n4,0.25,3,0\n9,-4,0.1,1\n",
    "pandas, no names": ",0,1,2\n0,1.5,-2,1\n1,0.25,3,0\n2,-4,0.1,1\n",
    "pandas, one name": ",0,1,label\n8,1.5,-2,1\n1,0.25,3,0\n5,-4,0.1,1\n",
    "pandas, saved twice": ",Unnamed: 0,a,b,y\n0,0,1.5,-2,1\n1,1,0.25,3,0\n2,2,-4,0.1,1\n",
    "headed empty columns": "a,note,b,y,Unnamed: 4\n1.5,NA,-2,1,\n0.25,NA,3,0,\n-4,NA,0.1,1,\n",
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
    "0,1,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n": "line 1 .* add --header",
    "a,y\n1,0\n#N/A,1\n2,1\n": "line 3, column 1 .* missing",
    "a,y\nTrue,0\nmaybe,1\nFalse,1\n": "line 3, column 1 .* not a finite number",
    '"a,b,y\n1,2,0\n3,4,1\n': "line 1 .* quote",
    "1,234\t0\n999\t1\n": "decimals or thousands",
    "1,5;0\n1.234;1\n": "one decimal mark",
    "1,2,a\n3,4, A\n": "every row has the label 'a'",
    "1,0.5\n2,0.7\n3,0.9\n": "look continuous",
    "1\n2\n": "no column is left",
    "a,b,y\n": "no rows",
    " \n": "empty",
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


def test_names_the_columns_and_comments_that_it_leaves_out(read):
    text = "Unnamed: 0,id,a,label,note,\n0,7,1,x,,\n# checked\n1,8,2,y,,\n"
    assert read(text, drop_columns="id").notes[2:] == (
        "column 1 ('Unnamed: 0') left out as row names",
        "columns 5 ('note'), 6 left out as empty",
        "column 2 ('id') left out",
        "1 comment skipped, the first at line 3",
    )


@pytest.mark.parametrize("name", [name for name in SAME_ROWS if name.startswith(("write.", "pandas"))])
def test_row_names_may_still_be_dropped_by_hand(read, name):
    assert read(SAME_ROWS[name], drop_columns="1").x.tolist() == X


@pytest.mark.parametrize(
    "text", ["a,b,y\nTrue,False,1\nFALSE,true ,0\n", "a,b,y\nTRUE,FALSE,yes\nFALSE,TRUE,no\n"]
)
def test_booleans(read, text):
    data = read(text)
    assert (data.x.tolist(), data.y.tolist(), data.feature_names) == ([[1, 0], [0, 1]], [1, -1], ("a", "b"))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("label,a,b\n1,1.5,-2\n0,0.25,3\n1,-4,0.1\n", "--label-column label"),
        ("a,Class,b\n1.5,1,-2\n0.25,0,3\n-4,1,0.1\n", "--label-column Class"),
        ("class,b,ok\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n", "--label-column 3"),
        ("a,b,ok,note\n1.5,-2,1,\n0.25,3,0,\n-4,0.1,1,\n", "--label-column 3"),
        ("a,b,y,note\n1.5,-2,1,\n0.25,3,0,odd\n-4,0.1,1,\n", "--drop-columns 4"),
        ("id,a,b,y\nr1,1.5,-2,1\nr2,0.25,3,0\nr3,-4,0.1,1\n", "--drop-columns"),
        (",a,b,y\n0.5,1.5,-2,1\n1.0,0.25,3,0\n1.5,-4,0.1,1\n", "--drop-columns 1"),
        ("a,b,y\n1.5,-2,1\n0.25,3,0\n?,1,0\n-4,0.1,1\n", "--drop-missing"),
        ("a b y\n3 1.5 -2 1\n7 0.25 3 0\n12 -4 0.1 1\n", "--header"),
        (",0,1,2\n0,1.5,-2,1\n1,0.25,3,0\n0,-4,0.1,1\n", "--header"),
        ("0,1,2\n1.5,-2,1\n0.25,3,0\n-4,0.1,1\n0.25,3,0\n", "--header"),
    ],
)
def test_a_remedy_works_when_followed(read, text, remedy):
    with pytest.raises(FixtronError, match=re.escape(remedy)):
        read(text)
    flag, *value = remedy.split()
    value = value[0] if value else "id" if flag == "--drop-columns" else True
    data = read(text, **{flag[2:].replace("-", "_"): value})
    assert (data.x.tolist()[:3], data.y.tolist()[:3]) == (X, Y)


@pytest.mark.parametrize("training", ["commas", "header", "pandas", "write.table"])
@pytest.mark.parametrize("text", [",a,b\n0,1,1\n1,3,0\n", '"a" "b"\n"4" 1 1\n"2" 3 0\n'])
def test_row_names_of_a_later_file_are_no_feature(read, tmp_path, training, text):
    SavedModel.of(train(read(SAME_ROWS[training]), max_epochs=1)).save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text(text)
    rows = read_rows(tmp_path / "new.csv", load_model(tmp_path / "model.json"))
    assert (rows.x.tolist(), rows.labels) == ([[1, 1], [3, 0]], None)


@pytest.mark.parametrize(
    ("headings", "text"),
    [
        (["", "", ""], '"a" "y"\n"3" 5 "ripe"\n"7" 6 "green"\n'),
        (["", "", ""], ",0,1\n3,5,1\n7,6,0\n"),
        (["Unnamed: 0", "a", "y"], "Unnamed: 0,a,y\n3,5,ripe\n7,6,green\n"),
        (["label", "a", "y"], "label,a,y\n3,5,ripe\n7,6,green\n"),
    ],
)
def test_a_version_1_model_keeps_the_columns_that_it_learned(tmp_path, headings, text):
    fields = json.loads((Path(__file__).parents[1] / "version-1.json").read_text())
    fields["columns"] = {"roles": ["feature", "feature", "label"], "headings": headings}
    (tmp_path / "model.json").write_text(json.dumps(fields))
    (tmp_path / "rows.csv").write_text(text)
    assert read_rows(tmp_path / "rows.csv", load_model(tmp_path / "model.json")).x.tolist() == [
        [3, 5],
        [7, 6],
    ]


def test_a_row_knows_its_line(tmp_path):
    (tmp_path / "rows.csv").write_text('a,y\n\n1,"two\nlines"\n?,b\n% note\n2,b\n')
    rows = read_rows(tmp_path / "rows.csv", drop_missing=True)
    assert [rows.place(0), rows.place(1)] == ["line 3", "line 7"]


class TestLongTable:
    """Rows past the first lines, from which the layout is judged, and past the first block."""

    x = np.random.default_rng(0).standard_normal((4000, 3)) * [1, 1e-9, 1e12]

    def lines(self, delimiter=","):
        return [delimiter.join([*map(repr, row), "ab"[i % 2]]) for i, row in enumerate(self.x.tolist())]

    @pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (", ", "."), (";", ","), (" \t ", ".")])
    def test_same_bits(self, read, delimiter, mark):
        data = read("\n".join(self.lines(delimiter)).replace(".", mark))
        assert (data.x.tolist(), data.y.tolist()) == (self.x.tolist(), [-1, 1] * 2000)

    @pytest.mark.parametrize("row", ["1,?,3,a", "1,nan,3,a", "1,inf,3,a", "1,2,3,", "1,2,a", '1,"2,5",3,a'])
    def test_late_fault(self, read, row):
        lines = self.lines()
        lines[3000:3000] = ["", row]
        with pytest.raises(FixtronError, match="line 3002"):
            read("\n".join(lines))

    def test_late_gap_and_late_class(self, read):
        lines = self.lines()
        lines[2000], lines[3000:3002] = "1,?,3,a", ["1,2,3,c"] * 2
        data = read("\n".join(lines), drop_missing=True, positive="c")
        assert (data.rows, np.flatnonzero(data.y > 0).tolist()) == (3999, [2999, 3000])

    def test_a_column_that_fills_late_is_not_empty(self, read):
        lines = ["late,a,b,c,y", *(f",{line}" for line in self.lines()), "5,1,2,3,a", "6,1,2,3,b"]
        assert read("\n".join(lines), drop_missing=True).x.tolist() == [[5, 1, 2, 3], [6, 1, 2, 3]]
