"""The software's speed beside its rivals, whose answers must be the same.

`python bench/speed.py` prints every table, or those named: fit, margin, classes, small, dual, simulation.
Run it on a machine that is otherwise idle.
"""

import sys

from model_speed import ONE_OF_EACH_WIDTH, cubic_rows, dual_rows, fit_rows, small_fit_rows
from simulation_speed import simulation_rows
from tables import print_table

TIMES = ["Fixtron, ms", "Rival, ms", "Speed-up"]
FIT = ["Features", "Rows", "Bits", "Flipped", "Epochs", "Updates", *TIMES]
PLAIN = "the quicker of scikit-learn's float32 and float64 `Perceptron`"
HINGE = "the quicker of its float32 and float64 hinge-loss `SGDClassifier`"


def fit():
    print_table(f"`fit` beside {PLAIN}", FIT, fit_rows())


def margin():
    rows = fit_rows(sizes=[(5000, 8)], has_margin=True)
    print_table(f"With the margin that `auto` gives, beside {HINGE}", FIT, rows)


def classes():
    for title, has_margin in (
        (f"Ten classes, beside {PLAIN}", False),
        (f"With a margin, beside {HINGE}", True),
    ):
        print_table(title, FIT, fit_rows(ONE_OF_EACH_WIDTH, [(5000, 8)], classes=10, has_margin=has_margin))


def small():
    print_table(
        "`fit` on 200 rows. Fixtron skips scikit-learn's input checks for plain arrays; to match them, the "
        "last two columns call `validate_data` and `unique_labels` before our `fit`, as the rival does",
        ["Features", "Epochs", *TIMES, "With the checks, ms", "Speed-up with them"],
        small_fit_rows(),
    )


def dual():
    print_table(
        "The dual form on 2,000 rows, beside NumPy on cached scores. At degree 1 Fixtron runs the primal "
        "loop, and above it the same loop on the rows' monomials where they are few",
        ["Degree", "Features", "Updates", *TIMES, "Peak memory, MB"],
        dual_rows(),
    )
    print_table(
        "Degree 3 on 50 features of 16 bits for 2 epochs, beside a float64 BLAS kernel row for each update",
        ["Rows", "Updates", *TIMES],
        cubic_rows(),
    )


def simulation():
    def rows():
        for mistakes, checked, bare, amaranth in simulation_rows():
            rates = [f"{rate:,.0f}" for rate in (checked, amaranth, bare)]
            yield f"{mistakes:.0%}", *rates, f"{checked / amaranth:,.0f}x", f"{checked / bare:.0%}"

    header = ["Mistakes", "`simulate`", "Amaranth", "Bare Verilator", "Over Amaranth", "Of bare"]
    print_table("Cycles a second", header, rows())


if __name__ == "__main__":
    tables = {table.__name__: table for table in (fit, margin, classes, small, dual, simulation)}
    if not set(sys.argv[1:]) <= set(tables):
        sys.exit(__doc__)
    for name in sys.argv[1:] or tables:
        tables[name]()
