"""What came of a campaign, and of each of its runs."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...sim import Difference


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
