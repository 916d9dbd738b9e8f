"""Train in simulated hardware, and check it update for update against the golden model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model.data.dataset import Dataset
from ..model.files import staged
from ..model.learning.problem import Problem
from ..model.learning.result import Result
from ..model.learning.runs import start
from ..model.learning.training import Progress, as_problem
from ..rtl.core import Core, plan
from .checker import Difference, Observer, first_difference
from .simulators.runners import quickest, require_simulator, run
from .stimulus.commands import Op, Stimulus
from .stimulus.training import add_training, hardware_result

LONG_RUN_CYCLES = 1_000_000  # past this a compiled simulator wins, so there is no need to count on
REPLAY_CYCLES, ACCESS_CYCLES = 12, 12


@dataclass(frozen=True)
class Simulation:
    """`result` and `cycles`, from start to done, were read from the hardware. A hang leaves them None."""

    core: Core
    simulator: str
    result: Result | None
    cycles: int | None
    difference: Difference | None

    @property
    def match(self) -> bool:
        return self.difference is None


def simulate(
    data: Dataset | Problem,
    *,
    simulator: str | None = None,
    lanes: int | None = None,
    lookahead: bool | None = None,
    vcd: str | Path | None = None,
    trace: bool = False,
    progress: Progress | None = None,
    verilog: str | None = None,
    **options: Any,
) -> Simulation:
    """Load the rows through the core's ports, train, and compare every update and the final state.

    `simulator` is `amaranth`, `cxxrtl`, `verilator` or `icarus`; by default, the quickest one present.
    `verilog` stands in for the exported core, as a netlist would. `options` are those of `train`.
    """
    problem = as_problem(data, options)
    core = plan(problem.config, lanes=lanes, lookahead=lookahead)
    simulator = simulator or quickest(core, rough_cycles(core, problem), vcd is not None, verilog)
    stimulus = Stimulus(core)
    stimulus.add(Op.RESET)
    stimulus.send(problem.codes, problem.y)
    add_training(stimulus, problem, progress=progress)

    with observe(stimulus, simulator, vcd=vcd, verilog=verilog, keep_results=trace) as observer:
        difference = first_difference(stimulus, observer)
        observer.drain(problem.limit + sum(count for _, count in stimulus.reads))
    result = hardware_result(stimulus, observer, problem, trace)
    return Simulation(core, simulator, result, next(iter(observer.cycles), None), difference)


def check(stimulus: Stimulus, simulator: str, verilog: str | None = None) -> Difference | None:
    """Play any stimulus, and return the first difference from what it expects."""
    with observe(stimulus, simulator, verilog=verilog) as observer:
        return first_difference(stimulus, observer)


@contextmanager
def observe(
    stimulus: Stimulus,
    simulator: str,
    *,
    vcd: str | Path | None = None,
    verilog: str | None = None,
    keep_results: bool = False,
) -> Iterator[Observer]:
    require_simulator(simulator)
    core = stimulus.core
    with (
        _staged_file(vcd) as waves,
        closing(run(simulator, core, stimulus.commands(), waves, verilog)) as chunks,
    ):
        yield Observer(chunks, core.result_words, keep_results)


@contextmanager
def _staged_file(path: str | Path | None) -> Iterator[Path | None]:
    if path is None:
        yield None
    else:
        with staged(Path(path).absolute().parent) as scratch:
            yield scratch / Path(path).name


def rough_cycles(core: Core, problem: Problem, enough: int = LONG_RUN_CYCLES) -> int:
    """About how long the simulation is, from the model's own run, counted until it passes `enough`."""
    rows, is_dual = len(problem.y), core.kind == "dual"
    cycles = rows * core.beats + ACCESS_CYCLES * (core.weight_count + rows * is_dual)
    per_update = rows * core.beats + 3 * REPLAY_CYCLES if is_dual else REPLAY_CYCLES
    model = start(problem, logs=True)
    for updates in model:
        cycles += per_update * len(updates.rows)
        if cycles + model.checks * core.beats > enough:
            break
    return cycles + model.checks * core.beats
