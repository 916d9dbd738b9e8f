"""Run a core in a simulator, and check it result for result against the golden model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.data.dataset import Dataset
from ..model.errors import FixtronError
from ..model.files import staged
from ..model.learning.problem import Problem
from ..model.learning.result import Result, Updates
from ..model.learning.training import Progress
from ..model.saved import SavedModel
from ..model.views.facts import describe_core
from ..model.views.pages import notebook_view
from ..model.views.results import notebook_facts
from ..model.wording import counted
from ..rtl.core import MODE_NAMES, PREDICT, TRAIN, Core
from .checker import Difference, Observer, first_difference
from .jobs import Job, plan_job
from .records import predicted_labels, stop_of
from .simulators.runners import quickest, require_simulator, run
from .stimulus.commands import Stimulus
from .stimulus.training import COUNTERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Simulation:
    """All that follows `simulator` was read from the hardware. After a `difference` it is None.

    `cycles` run from start to done, or in a stream from the first beat offered to the last result. `stalls`
    are those in which the core held a stream up. `predictions` are the labels that it gave in that mode.
    """

    core: Core
    simulator: str
    result: Result | None
    cycles: int | None
    difference: Difference | None
    mode: str = "train"
    stalls: int | None = None
    predictions: list[str] | None = None

    @property
    def match(self) -> bool:
        return self.difference is None

    def facts(self) -> dict[str, Any]:
        facts = {"core": describe_core(self.core), "simulator": self.simulator}
        unit, compared = ("check", "update") if self.mode == "train" else ("row", "result")
        if self.result and self.cycles:
            facts["cycles"] = f"{self.cycles:,} ({self.cycles / self.result.checks:.3f} a {unit})"
        if self.stalls is not None:
            facts["cycles"] += f", {self.stalls:,} with the stream held up"
        return facts | {
            "match": f"yes: every {compared}, the final state and the counters" if self.match else "NO"
        }

    def plot(self, chart: str | None = None) -> "Figure":
        """`boundary` or `confusion`, of the weights that were read from the hardware."""
        if self.result is None:
            raise FixtronError(f"there is no result to draw: hardware and model differ at {self.difference}")
        return self.result.plot(chart)

    @property
    def _verdict(self) -> str:
        if self.difference:
            return f"differs from the model at {self.difference}"
        return f"matches the model over {counted(self.cycles or 0, 'cycle')}"

    def __repr__(self) -> str:
        return f"<Simulation of the {self.core.kind} core on {self.simulator}: {self._verdict}>"

    def _repr_html_(self) -> str:
        learnt = notebook_facts(self.result) if self.result and self.predictions is None else {}
        labelled = {} if self.predictions is None else {"predictions": counted(len(self.predictions), "row")}
        return notebook_view(f"The hardware {self._verdict}", learnt | labelled | self.facts())


def simulate(
    data: Dataset | Problem,
    *,
    mode: str | None = None,
    model: SavedModel | None = None,
    simulator: str | None = None,
    vcd: str | Path | None = None,
    trace: bool = False,
    progress: Progress | None = None,
    verilog: str | None = None,
    **options: Any,
) -> Simulation:
    """Send the rows through the core's ports, and compare every result and the final state.

    `mode` is `train`, `online` or `predict`, and the core starts with the weights of `model`.
    `simulator` is `amaranth`, `cxxrtl`, `verilator` or `icarus`; by default, the quickest one present.
    `verilog` stands in for the exported core, as a netlist would.
    `options` are those of `train`, and `kind`, `lanes`, `lookahead`, `line_rate` and `stream_bits`.
    """
    job = plan_job(data, mode, model, options)
    return simulate_job(job, simulator=simulator, vcd=vcd, trace=trace, progress=progress, verilog=verilog)


def simulate_job(
    job: Job,
    *,
    simulator: str | None = None,
    vcd: str | Path | None = None,
    trace: bool = False,
    progress: Progress | None = None,
    verilog: str | None = None,
) -> Simulation:
    core, mode = job.core, MODE_NAMES[job.mode]
    if trace and job.mode != TRAIN and (job.mode == PREDICT or core.config.planes > 1):
        raise FixtronError("these results do not tell each update, so there is no trace: leave out --trace")
    simulator = simulator or quickest(core, job.rough_cycles(), vcd is not None, verilog)
    stimulus = job.stimulus(progress)
    with observe(
        stimulus, simulator, vcd=vcd, verilog=verilog, keep_results=trace or job.mode == PREDICT
    ) as seen:
        difference = first_difference(stimulus, seen)
    if difference:
        return Simulation(core, simulator, None, None, difference, mode)

    result = _hardware_result(job, stimulus, seen, trace)
    if job.mode == TRAIN:
        return Simulation(core, simulator, result, seen.measures[0], None)
    _, cycles, _, stalls_low, stalls_high = seen.measures
    predictions = None
    if job.mode == PREDICT:
        predictions = predicted_labels(stimulus.codec, job.problem, np.concatenate(seen.results))
    return Simulation(
        core, simulator, result, cycles, None, mode, stalls_high << 32 | stalls_low, predictions
    )


def _hardware_result(job: Job, stimulus: Stimulus, seen: Observer, trace: bool) -> Result:
    status = stimulus.map["status"].unpack(stimulus.answers("status", seen.reads)[0])
    checks, updates, overflows = (stimulus.answers(name, seen.reads, 2)[0] for name in COUNTERS)
    values = {
        name: tuple(stimulus.answers(f"{name}[{{}}]", seen.reads, window.words))
        for name, window in stimulus.map.windows.items()
    }
    stop = stop_of(status, job.mode, updates)
    traced = None
    if trace:
        results = stimulus.codec.unpack_results(np.concatenate(seen.results))
        updated = np.flatnonzero(results.updated)
        rows = results.rows if job.mode == TRAIN else updated
        traced = Updates(np.empty(0, np.int64), rows, results.scores[updated], results.classes[updated])
    counts = checks, updates, overflows
    return Result.of_values(
        job.problem, stop, *counts, values["weights"], raw_alpha=values.get("alphas", ()), trace=traced
    )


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
        yield Observer(chunks, stimulus.codec.result_words, keep_results)


@contextmanager
def _staged_file(path: str | Path | None) -> Iterator[Path | None]:
    if path is None:
        yield None
    else:
        with staged(Path(path).absolute().parent) as scratch:
            yield scratch / Path(path).name
