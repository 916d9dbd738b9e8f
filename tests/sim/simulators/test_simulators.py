"""The four simulators play one stimulus alike."""

import tracemalloc

from fixtron.model import configure
from fixtron.rtl.core import PREDICT, plan
from fixtron.sim.jobs import Job
from fixtron.sim.simulation import check
from fixtron.sim.simulators.runners import quickest
from fixtron.sim.stimulus.commands import Op, Stimulus
from fixtron.sim.stimulus.exercise import exercise
from support.hardware import (
    cycles_if_matching,
    each_simulator,
    needs,
    opposed_rows,
    problem_for,
    random_rows,
    train_each,
)

# Its beats and its results are wider than 64 bits, where the compiled simulators change to arrays.
CORE = plan(configure(3, 8, "Q17.0", weight_format="Q26.0"), lanes=2, lookahead=True)


@needs("icarus")
@needs("verilator")
@needs("cxxrtl")
def test_the_exercise_passes_in_the_same_cycles_in_all_four():
    problem = problem_for(CORE, random_rows(7, 3), max_epochs=5)
    names = ("amaranth", "icarus", "verilator", "cxxrtl")
    first, *others = (cycles_if_matching(exercise(CORE, problem), name) for name in names)
    assert len(first) > 5
    assert others == [first] * 3


@needs("icarus")
@needs("verilator")
def test_each_harness_gathers_a_padded_result_from_its_beats():
    core = plan(configure(2, 4, "Q17.0", weight_format="Q26.0"), kind="predict", stream_bits=64)
    stimulus = Job(core, problem_for(core, random_rows(7, 2)), PREDICT).stimulus()
    assert (stimulus.codec.result_words, stimulus.codec.result_beats) == (3, 2)
    first, *others = (cycles_if_matching(stimulus, name) for name in ("amaranth", "icarus", "verilator"))
    assert others == [first] * 2


@each_simulator
def test_a_hang_is_reported_when_patience_runs_out(simulator):
    stimulus = Stimulus(CORE)
    stimulus.add(Op.PATIENCE, data=100)
    stimulus.add(Op.RESET)
    stimulus.add(Op.WAIT)
    assert check(stimulus, simulator).got == "a hang at cycle 102"


@needs("verilator")
def test_memory_does_not_grow_with_the_cycles():
    def peak(epochs):
        tracemalloc.start()
        ((result, _),) = train_each(
            CORE, [problem_for(CORE, opposed_rows(8, 3), max_epochs=epochs)], "verilator"
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert result.updates == 8 * epochs
        return most

    peak(2000)  # builds the core, and is long enough that the model loads Numba
    assert peak(200_000) < 1.2 * peak(25_000)


@needs("verilator")
def test_a_long_job_gets_the_compiled_simulator():
    assert quickest(CORE, 10**8) == "verilator"


def test_with_nothing_installed_amaranth_is_chosen(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    assert quickest(CORE, 10**8) == "amaranth"
