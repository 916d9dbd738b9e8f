"""The software's speed beside its rivals, in one run. Answers are compared before anything is timed.

`python bench/speed.py` prints the tables. Run it on a machine that is otherwise idle.
"""

from model_speed import dual_rows, fit_rows, startup_rows
from simulation_speed import simulation_rows
from tables import print_table, verdict


def beside_rival(rows):
    for row in rows:
        times = [f"{seconds * 1e3:,.2f}" for seconds in (row.seconds, row.rival_seconds)]
        yield row.work, *times, f"{row.speedup:.1f}x", verdict(row.met)


def simulations():
    for mistakes, checked, bare, amaranth in simulation_rows():
        rates = [f"{rate:,.0f}" for rate in (checked, amaranth, bare)]
        is_met = checked >= 300 * amaranth and checked >= 0.7 * bare
        yield (
            f"{mistakes:.0%}",
            *rates,
            f"{checked / amaranth:,.0f}x",
            f"{checked / bare:.0%}",
            verdict(is_met),
        )


if __name__ == "__main__":
    header = ["Work", "Fixtron, ms", "Rival, ms", "Speed-up", ""]
    print_table("`fit` beside scikit-learn (target 5x)", header, beside_rival(fit_rows()))
    print_table("The dual form beside NumPy on a Gram matrix (target 10x)", header, beside_rival(dual_rows()))
    print_table(
        "Cycles a second (targets 300x and 70%)",
        ["Mistakes", "`simulate`", "Amaranth", "Bare Verilator", "Over Amaranth", "Of bare", ""],
        simulations(),
    )
    starts = ([row.work, f"{row.seconds:.2f}", verdict(row.met)] for row in startup_rows())
    print_table("Whole process (target 1.5 s)", ["Command", "Seconds", ""], starts)
