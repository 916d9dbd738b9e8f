import base64
import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from fixtron.model import Dataset, FixtronError, load
from fixtron.study import compare, write_report

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def figure_texts(page):
    """The pieces of text in each figure."""
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return [set(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]


def test_the_report_stands_alone_and_users_text_stays_text(tmp_path):
    names = {"name": "</script>&.csv", "classes": ("=1+1", r"$\x$"), "feature_names": ("$x$", "<b>長さ")}
    data = replace(load("overlap", rows=40), **names)
    comparison = compare(
        data,
        input_format="Q5.0,Q5.4",
        overflow="saturate,wrap",
        weight_format="Q3.2",
        repeats=2,
        max_epochs=9,
    )
    table, report = write_report(comparison, tmp_path)

    page = report.read_text(encoding="utf-8")
    assert "&lt;/script&gt;&amp;.csv" in page and "script>" not in page
    assert not re.search(r'href=|src="(?!data:)|url\(', page)
    assert page.index("within a point of float") < page.index("<dl>")
    view = comparison._repr_html_()
    assert "&lt;/script&gt;&amp;.csv" in view and "script>" not in view and view.count("<tr>") == 6
    figures = figure_texts(page)
    assert len(figures) == 5
    assert {"$x$", "<b>長さ", "class =1+1", r"class $\x$"} <= figures[-1]

    rows = list(csv.DictReader(table.read_text().splitlines()))
    trials = [trial for point in (comparison.reference, *comparison.fixed) for trial in point.trials]
    assert [float(row["accuracy"]) for row in rows] == [trial.measures["accuracy"] for trial in trials]
    assert [row["overflow"] for row in rows[::2]] == ["", "saturate", "wrap", "saturate", "wrap"]


@pytest.mark.parametrize(
    "data, options, figures",
    [
        (load("xor"), {"form": "dual", "degree": 2}, 4),
        (load("not"), {"rounding": "floor"}, 4),
        (Dataset([[0, 0], [0, 0]], [1, -1]), {"weight_format": "Q1.0", "max_epochs": 1}, 5),
    ],
    ids=["kernel", "one feature", "nothing to learn"],
)
def test_only_the_figures_that_apply_are_drawn(data, options, figures, tmp_path):
    _, report = write_report(compare(data, **options), tmp_path)
    assert len(figure_texts(report.read_text(encoding="utf-8"))) == figures


@pytest.mark.parametrize("options", [{}, {"form": "dual", "degree": 2}], ids=["primal", "kernel"])
def test_several_classes_get_a_confusion_matrix(options, tmp_path):
    corners = [[4, 0]] * 7 + [[0, 4]] * 8 + [[-4, -4]] * 9
    data = Dataset(corners, [0] * 7 + [1] * 8 + [2] * 9, (r"$\a$", "<b>", "c"))
    _, report = write_report(compare(data, input_format="Q4.0", **options), tmp_path)
    assert {r"$\a$", "<b>", "predicted", "7", "8", "9"} <= figure_texts(report.read_text(encoding="utf-8"))[2]


def test_a_comparison_is_brief_and_plots_in_a_notebook():
    comparison = compare(load("textbook"), input_format="Q4.0,Q4.4", weight_format="Q4.4")
    assert repr(comparison) == (
        "<Comparison of 2 settings on 'textbook': Q4.0 Q4.4 is the narrowest within a point of float>"
    )
    assert comparison.plot()._repr_png_().startswith(b"\x89PNG")
    assert comparison.plot("epochs").axes[0].get_xlabel() == "epoch"
    with pytest.raises(FixtronError, match="heat-map, epochs"):
        comparison.plot("confusion")
