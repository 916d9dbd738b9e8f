"""Waveform files. Compiled simulators ignore a failed write, or hang on it, so Python does the writing."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ...model.errors import FixtronError


@contextmanager
def writing_waves() -> Iterator[None]:
    """Around the code that writes the file, to say what a failure was about."""
    try:
        yield
    except OSError as error:
        raise FixtronError(
            f"the waveforms could not be written ({error.strerror}): "
            "give --vcd a place with more room, or lower --max-epochs"
        ) from None


@contextmanager
def piped_to(vcd: Path | None, folder: Path) -> Iterator[list[str]]:
    """A pipe in `folder` that fills `vcd`: its name, or no name without a `vcd`.

    If the file cannot be written the pipe closes, which ends the simulator.
    """
    if vcd is None:
        yield []
        return
    pipe = folder / "waves.vcd"
    os.mkfifo(pipe)

    def copy(target: BinaryIO) -> None:
        with writing_waves(), target, pipe.open("rb") as source:
            shutil.copyfileobj(source, target)

    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(copy, vcd.open("wb"))
        try:
            with pipe.open("wb"):  # a spare writer, so that the copy ends even if the simulator never starts
                yield [pipe.name]
        finally:
            copying.result()
