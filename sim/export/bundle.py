"""The files that an FPGA engineer takes away: a core, its testbench, and their descriptions."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...model.data.dataset import Dataset
from ...model.errors import FixtronError
from ...model.files import require_writable, staged
from ...model.learning.problem import Problem
from ...model.learning.training import as_problem, train
from ...model.numbers.config import BLOCK_RAM_DEPTH, Config
from ...model.numbers.defaults import configure
from ...model.saved import SavedModel
from ...model.wording import counted
from ...rtl.core import Core, plan
from ...rtl.flow.verilog import core_verilog
from ..stimulus.commands import to_hex
from ..stimulus.exercise import exercise
from ..templating import render
from .datasheet import description
from .sampling import seeded_problem, shortened

DEFAULT_INPUT_FORMAT = "Q8.8"

Source = Dataset | Problem | Config | SavedModel | None


@dataclass(frozen=True)
class Bundle:
    """`files` says what each is for. `problem` is the user's data, if any, and `sample` the testbench's."""

    core: Core
    files: dict[Path, str]
    problem: Problem | None
    sample: Problem

    def __repr__(self) -> str:
        return (
            f"<Bundle of {counted(len(self.files), 'file')} for the {self.core.kind} core {self.core.name!r}>"
        )


def write_bundle(
    source: Source,
    out: str | Path,
    *,
    name: str = "fixtron",
    kind: str | None = None,
    lanes: int | None = None,
    lookahead: bool | None = None,
    line_rate: bool = False,
    stream_bits: int | None = None,
    resume: SavedModel | None = None,
    seed: int = 0,
    command: str = "fixtron.sim.write_bundle",
    **options: Any,
) -> Bundle:
    """Write a core and all that goes with it into the folder `out`: every file, or none.

    A core starts with the weights of a `SavedModel`: the source, or `resume` beside a `Dataset`. With no
    source, `features` and `rows` give the size. The other `options` are those of `train`, and `capacity`.
    Where the source has no rows, the testbench draws some from `seed`. The files cite `command`.
    """
    require_writable(Path(out, "expected.hex"))
    if kind == "dual" and not isinstance(source, Problem | Config):
        options.setdefault("form", "dual")
    subject = _settle(source, resume, kind == "predict", options)
    problem = subject if isinstance(subject, Problem) else None
    config = subject.config if isinstance(subject, Problem) else subject
    core = plan(
        config,
        kind=kind,
        lanes=lanes,
        lookahead=lookahead,
        line_rate=line_rate,
        stream_bits=stream_bits,
        name=name,
    )

    sample = shortened(
        core, replace(problem, config=core.config) if problem else seeded_problem(core.config, seed)
    )
    stimulus = exercise(core, sample)
    values = description(core) | {
        "version": version("fixtron"),
        "command": command,
        "names": problem.data if problem else source if isinstance(source, SavedModel) else None,
        "problem": problem,
        "run": train(sample),
        "seed": seed,
    }

    def text(template: str) -> bytes:
        return render(template, core, **values).encode()

    contents = {
        f"{name}.v": ("the core, in Verilog-2005", text("banner.v") + core_verilog(core).encode()),
        f"{name}.md": ("its datasheet", text("datasheet.md")),
        f"{name}.h": ("its registers and packing, for C", text("registers.h")),
        f"{name}_driver.h": ("a driver for a processor", text("driver.h")),
        f"{name}_driver.c": ("the driver's code, in C99", text("driver.c")),
        f"{name}.core": ("a FuseSoC core, with the target sim", text("fusesoc.core")),
        f"{name}_tb.v": ("a self-checking testbench", text("testbench.v")),
        "stimulus.hex": ("what the testbench sends", b"".join(map(to_hex, stimulus.commands()))),
        "expected.hex": ("the golden model's answers", b"".join(map(to_hex, stimulus.expected()))),
    }
    with staged(out) as scratch:
        for file, (_, content) in contents.items():
            (scratch / file).write_bytes(content)
    files = {Path(out, file): purpose for file, (purpose, _) in contents.items()}
    return Bundle(core, files, problem, sample)


def _settle(
    source: Source, resume: SavedModel | None, predicts: bool, options: dict[str, Any]
) -> Problem | Config:
    if not isinstance(source, Source):
        raise FixtronError(
            f"a core is made from a Dataset, Problem, Config or SavedModel, not a {type(source).__name__}: "
            "give a fitted FixedPointPerceptron's model_, or use from_linear for another linear classifier"
        )
    if resume is not None:
        if not isinstance(source, Dataset):
            raise TypeError("only a Dataset can resume a model")
        return (resume.predicting if predicts else resume.resume)(source, **options)
    if isinstance(source, Dataset | Problem):
        return as_problem(source, options)
    if isinstance(source, Config):
        if options:
            raise TypeError(f"a Config already has its options, so it cannot take {', '.join(options)}")
        return source
    features, rows = options.pop("features", None), options.pop("rows", None)
    if source is not None:
        if features not in (None, source.perceptron.config.features):
            raise FixtronError(
                f"the model has {counted(source.perceptron.config.features, 'feature')}: leave out --features"
            )
        configured = source.predicting_config if predicts else source.starting_config
        return configured(**({} if rows is None else {"capacity": rows}) | options)
    if features is None:
        raise FixtronError("the core needs a size: give DATA, --model MODEL, or --features and --rows")
    if rows is None:
        rows = 1 if "capacity" in options else BLOCK_RAM_DEPTH
    options.setdefault("input_format", DEFAULT_INPUT_FORMAT)
    return configure(features, rows, **options)
