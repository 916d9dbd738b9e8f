"""Runs SymbiYosys, with ABC as its engine, on a harness and the Verilog of its core."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from fixtron.model.errors import FixtronError
from fixtron.rtl.flow.verilog import JUNK_MACRO

from .harness import Harness

TOOLS = Path(sys.executable).parent
ABC_NAMES = ("berkeley-abc", "yosys-abc")
INDUCTION_CYCLES, SEARCH_CYCLES = 24, 60

# Undefined bits become the solver's choices before any `opt`, which would be free to choose them itself.
# The clock becomes implicit, or SymbiYosys would assume a value for it, which no random run keeps to.
# The engine quits before SymbiYosys's own `pdr`, which it calls with a flag that Debian's ABC lacks.
JOB = """\
[options]
mode prove
timeout {seconds}
aigsmt none

[engines]
abc scleanup; {engine}; quit; pdr

[script]
read_verilog -D{junk} core.v
read_rtlil harness.il
hierarchy -top harness
proc -norom
memory_collect
flatten
delete t:$scopeinfo
{probes}
memory_map
setundef -undriven -anyseq
opt_clean -purge
formalff -clk2ff
setattr -unset replaced_by_gclk

[files]
core.v
harness.il
"""


class Undecided(Exception):
    """Neither a proof nor a run that breaks a claim was found."""


class Solver:
    """For one Verilog text. Each question leaves its job and logs in `folder`, and spends its harness."""

    def __init__(self, verilog: str, folder: Path, seconds: int) -> None:
        self._verilog, self._folder, self._seconds = verilog, folder, seconds

    def prove(self, harness: Harness) -> str | None:
        """None if every claim holds, and otherwise one that does not."""
        if harness.depth:
            return self._run(harness, harness.claims, _unrolled(harness))
        if not harness.lemmas:
            return self._run(harness, harness.claims, "lcorr; dc2; pdr")
        # `bmc3` is the base of the induction. SymbiYosys reads its verdict, but not that of the step, `ind`.
        engine = f"lcorr; bmc3 -F {INDUCTION_CYCLES}; orpos; dc2; ind -F {INDUCTION_CYCLES}"
        broken = self._run(harness, harness.claims | harness.lemmas, engine)
        if broken in harness.lemmas:
            raise Undecided(f"the lemma {broken} is false")
        if not broken and "Networks are equivalent" not in self._log:
            raise Undecided("the lemmas do not close the induction")
        return broken

    def refute(self, harness: Harness, claims: Collection[str]) -> str:
        """One of these claims that some run breaks. Where it takes lemmas, such runs are too long for SAT."""
        search = "sim3 -F 250 -W 50 -R 8" if harness.lemmas else f"lcorr; bmc3 -g -F {SEARCH_CYCLES}"
        engine = _unrolled(harness) if harness.depth else search
        if broken := self._run(harness, claims, engine):
            return broken
        raise Undecided(f"no run was found that breaks {' or '.join(claims)}")

    def _run(self, harness: Harness, asserted: Collection[str], engine: str) -> str | None:
        job = JOB.format(seconds=self._seconds, engine=engine, probes=self._probes(harness), junk=JUNK_MACRO)
        self._folder.mkdir(parents=True, exist_ok=True)
        files = {"core.v": self._verilog, "harness.il": harness.rtlil(asserted), "job.sby": job}
        for name, text in files.items():
            (self._folder / name).write_text(text)
        tools = os.environ | {"YOSYS": shlex.quote(str(TOOLS / "yowasp-yosys")), "ABC": abc_program()}
        command = [TOOLS / "yowasp-sby", "-f", "job.sby"]
        done = subprocess.run(command, cwd=self._folder, env=tools, capture_output=True, text=True)
        self._log = done.stdout
        if "DONE (PASS" in self._log:
            return None
        if "DONE (FAIL" not in self._log:
            causes = re.findall(r"ERROR: .*|Reached TIMEOUT \(.*\)", self._log)
            raise Undecided(causes[0] if causes else "the solver gave no verdict")
        names = json.loads((self._folder / "job/model/design_aiger.ywa").read_text())["asserts"]
        output = int(re.findall(r"Output (\d+) of miter", self._log)[0])
        return names[output % len(names)][-1].lstrip("\\")  # unrolled, they repeat in each cycle

    def _probes(self, harness: Harness) -> str:
        wrapper = "axi." * (f"module {harness.core.name}__axi" in self._verilog)  # a flat netlist has none
        engine = f"core.{wrapper}peripheral.engine."
        cuts = [
            f"expose -cut w:{engine}{path}; delete -port w:{engine}{path}* w:{seen.name}; "
            f"connect -nounset -set {engine}{path}.i {seen.name}"
            for path, seen in harness.overrides.items()
        ]
        taps = [
            f"delete -input w:{probe.name}; connect -nounset -set {probe.name} {engine}{path}"
            + f"[{len(probe) - 1}:0]" * (len(probe) > 1)
            for path, probe in harness.probes.items()
        ]
        # A reader would get round a cut by another name for the same wire.
        kept = " ".join(f"w:{engine}{path} %d" for path in harness.probes)
        return "\n".join([f"rename -hide w:core.* {kept}; opt_clean"] * bool(cuts) + cuts + taps)


def _unrolled(harness: Harness) -> str:
    """A few bits of data through many cycles are slow for SAT, and quick for the BDDs of `collapse`.

    That takes at most 65,535 inputs, so the unused ones are trimmed.
    """
    method = "&fraig -x; &put" if harness.is_wide else "&put; collapse; strash"
    return f"frames -i -F {harness.depth}; &get; &trim -o; {method}; pdr"


def abc_program() -> str:
    for name in filter(shutil.which, ABC_NAMES):
        return name
    raise FixtronError(f"the proofs need ABC, as {' or '.join(ABC_NAMES)}: apt install berkeley-abc")
