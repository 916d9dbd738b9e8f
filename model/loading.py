"""DATA, as the command line names it: a generator or a file."""

from pathlib import Path
from typing import Any

import numpy as np

from .dataset import Dataset
from .generators import GENERATORS, generate


def load(source: str | Path, **options: Any) -> Dataset:
    """The generator of that name, or the numeric table at that path with its labels last."""
    if source in GENERATORS:
        return generate(str(source), **options)
    table = np.loadtxt(source, delimiter=",", ndmin=2)
    labels = table[:, -1]
    return Dataset(table[:, :-1], np.where(labels == labels.max(), 1, -1), name=str(source))
