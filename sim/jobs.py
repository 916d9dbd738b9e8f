"""What a simulation or a synthesis is about: a core, the rows for it, and the mode that they go through."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..model.data.dataset import Dataset
from ..model.errors import FixtronError
from ..model.learning.problem import Problem
from ..model.learning.runs import start
from ..model.learning.training import Progress, as_problem
from ..model.numbers.config import BLOCK_RAM_DEPTH, require_choice
from ..model.saved import SavedModel
from ..rtl.core import KINDS, MODE_NAMES, MODES, ONLINE, PREDICT, TRAIN, Core, CoreOptions, plan
from .stimulus.commands import Op, Stimulus
from .stimulus.streaming import add_stream, at_start
from .stimulus.training import add_training

LONG_RUN_CYCLES = 1_000_000  # past this a compiled simulator wins, so there is no need to count on
REPLAY_CYCLES, ACCESS_CYCLES = 13, 12
ONE_PASS: dict[str, Any] = {"max_epochs": 1, "order": "cyclic", "pocket": False}  # the rule of a stream


@dataclass(frozen=True)
class Job:
    core: Core
    problem: Problem
    mode: int = TRAIN

    def stimulus(self, progress: Progress | None = None, most_values: int | None = None) -> Stimulus:
        problem, stimulus = self.problem, Stimulus(self.core)
        stimulus.most_values = most_values
        stimulus.add(Op.RESET)
        if self.mode == TRAIN:
            stimulus.send(problem.codes, problem.y)
            add_training(stimulus, problem, progress=progress)
        else:
            stimulus.add(Op.IDLE, data=self.core.row_cycles)  # reset loads the weights, a beat a clock
            add_stream(
                stimulus, self.mode, partial(at_start, problem), problem.codes, problem.y, progress=progress
            )
            stimulus.measure_counter("stalls")
        return stimulus

    def rough_cycles(self, enough: int = LONG_RUN_CYCLES) -> int:
        """About how long the simulation is, from the model's own run, counted until it passes `enough`."""
        core, rows = self.core, len(self.problem.y)
        cycles = ACCESS_CYCLES * (core.weight_count * core.config.planes + rows * (core.kind == "dual"))
        if self.mode != TRAIN:
            return cycles + rows * (core.row_cycles + REPLAY_CYCLES // 4)
        cycles += rows * core.beats
        per_update = (rows + 4) * core.beats + 3 * REPLAY_CYCLES if core.kind == "dual" else REPLAY_CYCLES
        model = start(self.problem, logs=True)
        for updates in model:
            cycles += per_update * len(updates.rows)
            if cycles + model.checks * core.row_cycles > enough:
                break
        return cycles + model.checks * core.row_cycles


def plan_job(
    data: Dataset | Problem, mode: str | None, model: SavedModel | None, options: dict[str, Any]
) -> Job:
    """`options` are those of `plan` and `train`. The mode and the core default to suit each other."""
    hardware: dict[str, Any] = {
        name: options.pop(name) for name in CoreOptions.__annotations__ if name in options
    }
    number, hardware["kind"] = _mode_and_kind(mode, hardware.get("kind"))
    if hardware["kind"] == "dual" and isinstance(data, Dataset):
        options.setdefault("form", "dual")
    capacity = options.pop("capacity", None) if number != TRAIN else None
    problem = _problem(data, number, model, options)
    config = problem.config
    if number != TRAIN:  # the rows pass through, so the row memory need not hold them
        usual = min(config.capacity, BLOCK_RAM_DEPTH)
        config = replace(config, capacity=usual if capacity is None else capacity)
    return Job(plan(config, **hardware), problem, number)


def require_one_pass(options: dict[str, Any]) -> None:
    """Refuse the options that a stream fixes."""
    for name in ONE_PASS:
        if name in options:
            raise FixtronError(f"a stream's rows come once, in order: leave out --{name.replace('_', '-')}")


def _mode_and_kind(mode: str | None, kind: str | None) -> tuple[int, str | None]:
    if kind is not None:
        require_choice("--core", kind, KINDS)
    if mode is None:
        return MODES[kind or "primal"][0], kind
    require_choice("--mode", mode, MODE_NAMES)
    number = MODE_NAMES.index(mode)
    kind = kind or {ONLINE: "unit", PREDICT: "predict"}.get(number)
    if kind == "dual" and number != TRAIN:
        raise FixtronError(
            "a dual core cannot be loaded with a model, so it only trains here: leave out --core"
        )
    if kind and number not in MODES[kind]:
        raise FixtronError(f"a {kind} core has no {mode} mode: leave out --mode or --core")
    return number, kind


def _problem(
    data: Dataset | Problem, mode: int, model: SavedModel | None, options: dict[str, Any]
) -> Problem:
    if model is not None and not isinstance(data, Dataset):
        raise FixtronError("a Problem already has its starting weights: give a Dataset with the model")
    if mode != TRAIN:
        require_one_pass(options)
        if "dual" in (options.get("form"), isinstance(data, Problem) and data.config.form):
            raise FixtronError("only the primal form takes a stream: leave out --form dual")
    once = {} if mode == TRAIN else ONE_PASS
    if isinstance(data, Problem):
        return replace(as_problem(data, options), config=replace(data.config, **once))
    if mode == PREDICT:
        if model is None:
            raise FixtronError("predicting needs weights: give --model MODEL")
        return model.predicting(data, **options)
    return model.resume(data, **options | once) if model else as_problem(data, options | once)
