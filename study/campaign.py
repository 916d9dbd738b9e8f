"""Random configurations on troublesome data, hardware against the model."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from ..model.config import MAX_EPOCHS, require_count
from ..model.training import Progress
from .parallel import map_jobs

if TYPE_CHECKING:
    from ..sim import Difference

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Verdict:
    """One run. `checks` is the sum of the hardware's own counter. A run that differs reaches no corner."""

    number: int
    settings: str
    simulator: str
    checks: int
    corners: dict[str, bool]
    difference: "Difference | None"


@dataclass(frozen=True)
class Campaign:
    seed: int
    long_checks: int
    verdicts: list[Verdict]

    @property
    def checks(self) -> int:
        return sum(verdict.checks for verdict in self.verdicts)

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.difference]

    @property
    def simulators(self) -> dict[str, int]:
        """The runs on each simulator."""
        names = [verdict.simulator for verdict in self.verdicts]
        return {name: names.count(name) for name in sorted(set(names))}

    @property
    def corners(self) -> dict[str, int]:
        """The runs that reached each corner and matched there."""
        matches = [verdict.corners for verdict in self.verdicts if not verdict.difference]
        return {name: sum(corners[name] for corners in matches) for name in self.verdicts[0].corners}

    def command(self, verdict: Verdict) -> str:
        """The command that plays this run alone."""
        return (
            f"fixtron verify --seed {self.seed} --first {verdict.number} --runs 1 "
            f"--checks {self.long_checks} --simulator {verdict.simulator}"
        )

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "runs": len(self.verdicts),
            "checks": self.checks,
            "mismatches": len(self.failures),
            "seed": self.seed,
            "simulators": self.simulators,
            "corners": self.corners,
            "failures": [
                {
                    "run": verdict.number,
                    "settings": verdict.settings,
                    "difference": asdict(verdict.difference),
                    "command": self.command(verdict),
                }
                for verdict in self.verdicts
                if verdict.difference
            ],
        }


def verify(
    runs: int = 20,
    seed: int = 0,
    *,
    first: int = 0,
    checks: int = 5000,
    simulator: str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Campaign:
    """Play the runs numbered from `first`. Each follows from the seed, its number and `checks` alone.

    Most runs are short, since a new core finds more than a longer run of an old one does. One in ten is
    long: it trains for up to `checks` checks. Each gets the quickest simulator present for its length.
    """
    runs, first = require_count("--runs", runs, MAX_RUNS), require_count("--first", first, MAX_RUNS, least=0)
    seed = require_count("--seed", seed, 2**64 - 1, least=0)
    checks = require_count("--checks", checks, MAX_EPOCHS)

    from ..sim.runners import require_simulator
    from .campaign_runs import play

    if simulator:
        require_simulator(simulator)
    job = partial(play, seed, long_checks=checks, simulator=simulator)
    numbers = range(first, first + runs)
    # A lone run stays in this process, where a debugger can follow it.
    verdicts = map_jobs(job, numbers, scheduler=scheduler, threads=runs == 1, progress=progress)
    return Campaign(seed, checks, verdicts)
