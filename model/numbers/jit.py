"""Numba, imported only when a loop is about to run."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..errors import FixtronError

Loop = Callable[..., Any]

# Data of this few values, such as the textbook example, is done sooner than Numba is loaded.
TINY = 32


@cache
def compiled(loop: Loop, *helpers: Loop) -> Loop:
    """`loop` as machine code, cached on disk. `helpers` are the plain functions that it calls."""
    import numba

    for helper in helpers:
        _allow_calls_to(helper)
    try:
        return numba.njit(cache=True, nogil=True)(loop)
    except RuntimeError:  # nothing is compiled yet: Numba has only looked for a cache folder
        raise FixtronError(
            "compiled loops cannot be kept in Fixtron's own folder or in your home: "
            "set NUMBA_CACHE_DIR to a folder that you can write to"
        ) from None


def quickest(loop: Loop, values: int) -> Loop:
    """`loop`, compiled unless it is to make one pass over tiny data."""
    return loop if values <= TINY else compiled(loop)


@cache
def _allow_calls_to(helper: Loop) -> None:
    from numba.extending import register_jitable

    register_jitable(forceinline=True)(helper)
