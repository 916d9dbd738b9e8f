"""Random configurations on troublesome data, hardware against the model."""

from functools import partial

from ...model.learning.training import Progress
from ...model.numbers.config import MAX_EPOCHS, require_count
from ..parallel import map_jobs
from .verdicts import Campaign

MAX_RUNS = 1_000_000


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

    from ...sim.simulators.runners import require_simulator
    from .playing import play

    if simulator:
        require_simulator(simulator)
    job = partial(play, seed, long_checks=checks, simulator=simulator)
    numbers = range(first, first + runs)
    # A lone run stays in this process, where a debugger can follow it.
    verdicts = map_jobs(job, numbers, scheduler=scheduler, threads=runs == 1, progress=progress)
    return Campaign(seed, checks, verdicts)
