"""Independent jobs on every core, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from ..model import FixtronError
from ..model.learning.training import Progress

CONNECT_SECONDS = 5

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def map_jobs(
    function: Callable[[Job], Answer],
    jobs: Iterable[Job],
    *,
    scheduler: str | None = None,
    threads: bool = False,
    progress: Progress | None = None,
) -> list[Answer]:
    """`[function(job) for job in jobs]`, on all cores or on the Dask cluster at the address `scheduler`.

    Local jobs run in processes. `threads` spares their start-up and their copies of the data, and suits
    jobs that spend their time in the golden model, whose loops release the interpreter lock.
    """
    from joblib import Parallel, delayed

    jobs, answers = list(jobs), []
    with nullcontext() if scheduler is None else _cluster(scheduler):
        # Copy-on-write, because Numba would compile each loop again for read-only arrays.
        pool = Parallel(-1, prefer="threads" if threads else None, return_as="generator", mmap_mode="c")
        for answer in pool(delayed(function)(job) for job in jobs):
            answers.append(answer)
            if progress:
                progress(len(answers), len(jobs))
    return answers


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise FixtronError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError):
        raise FixtronError(
            f"no Dask scheduler answers at {address!r}: give the address that `dask scheduler` prints"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise FixtronError(f"the Dask cluster has no workers: run `dask worker {address}`") from None
        with parallel_config(backend="dask"):
            yield
