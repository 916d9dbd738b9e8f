"""Every proof: a small core, and the harness that makes claims of it."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from pathlib import Path

from fixtron.model.numbers.config import OVERFLOWS, ROUNDINGS, Config
from fixtron.rtl.core import Core, plan

from .counters import counters
from .delivery import delivery
from .harness import Harness
from .protocol import axi_rules
from .runs import near_overflow, one_step, online, training
from .solver import Solver, Undecided


@dataclass(frozen=True)
class Proof:
    core: Core
    surround: Callable[[Core], Harness]

    def harness(self) -> Harness:
        return self.surround(self.core)

    def holds(self, verilog: str, seconds: int = 60) -> bool | None:
        """For any Verilog with this core's name and ports. None if there is neither proof nor refutation.

        False always means that the ports break a claim, and never only that a lemma does not fit.
        """
        with tempfile.TemporaryDirectory(prefix="fixtron-") as folder, suppress(Undecided):
            solver, harness = Solver(verilog, Path(folder), seconds), self.harness()
            with suppress(Undecided):
                return solver.prove(harness) is None
            if harness.lemmas:
                solver.refute(self.harness(), harness.claims)
                return False
        return None


def _step_core(rounding: str, overflow: str) -> Core:
    """A step is 3/4 of an input code, so every remainder occurs, and ties of both signs and parities.

    No score reaches the margin, so every row makes a step.
    """
    rule = {"rate": Fraction(3, 2), "bias_rate": Fraction(5, 4), "update_margin": 100}
    config = Config(1, 1, "Q2.2", "Q4.1", rounding=rounding, overflow=overflow, max_epochs=1, **rule)
    return plan(config, lookahead=False)


TINY = Config(1, 2, "Q1.0", "Q2.0")
THREE_ROWS = Config(1, 3, "Q2.0", "Q6.0", max_epochs=3)
TWO_FEATURES = Config(2, 2, "Q2.0", "Q6.0", max_epochs=3)
NEAR_THE_END = Config(1, 3, "Q2.0", "Q6.0", max_epochs=5, init=(6, 0), update_margin=80)
STREAMED = Config(1, 3, "Q2.0", "Q6.0", max_epochs=6)

PROOFS = {
    "axi-unit": Proof(plan(TINY, kind="unit"), axi_rules),
    "axi-primal": Proof(plan(TINY, lookahead=False), partial(axi_rules, timed=False)),
    "delivery": Proof(plan(TINY, kind="unit"), delivery),
    "counters": Proof(plan(TINY, lookahead=False), counters),
    **{
        f"step-{rounding}-{overflow}": Proof(_step_core(rounding, overflow), partial(one_step, depth=145))
        for rounding, overflow in product(ROUNDINGS, OVERFLOWS)
    },
    "stored-band": Proof(plan(THREE_ROWS, lookahead=True), partial(training, depth=205)),
    "stored-band-overflow": Proof(plan(NEAR_THE_END, lookahead=True), partial(near_overflow, depth=275)),
    "computed-band": Proof(plan(TWO_FEATURES, line_rate=True), partial(training, depth=165)),
    "computed-band-stream": Proof(
        plan(STREAMED, kind="unit", line_rate=True), partial(online, depth=195, stalled_until=70)
    ),
}
