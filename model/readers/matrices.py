"""Files that hold a matrix X and labels y: NumPy .npz, MATLAB .mat and libsvm."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ..data.cells import is_missing, listing, quoted
from ..data.columns import Columns, Request, numbered_names
from ..data.labels import Labels, label_text
from ..data.rows import DROP_HINT, Rows, dropped_note, require_size
from ..errors import FixtronError
from .delimited import ENCODING

LIBSVM_ROW = re.compile(r"\s*[-+.\deE]+\s+(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*$|\s*#)")
LIBSVM_BLOCK_LINES = 2000

Shapes = dict[str, tuple[int, ...]]


def read_npz(path: Path, request: Request) -> Rows:
    def fetch(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as member:
            return npy.read_array(member, allow_pickle=False)

    # The headers come first, so that an array past the limits is never loaded.
    with path.open("rb") as file, _reading("NumPy .npz"), zipfile.ZipFile(file) as archive:
        shapes = {}
        for name in (member.removesuffix(".npy") for member in archive.namelist()):
            with archive.open(f"{name}.npy") as member:
                is_first_version = npy.read_magic(member) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
                shapes[name], _, dtype = read_header(member)
            if dtype.hasobject and name.lower() in ("x", "y"):
                raise FixtronError(
                    f"{name} holds pickled objects, which are never loaded: save {name}.astype(float) or "
                    f"{name}.astype(str)"
                )
        return _from_variables(shapes, fetch, request, "NumPy")


def read_mat(path: Path, request: Request) -> Rows:
    from scipy import io as matlab

    def fetch(name: str) -> Any:
        value = matlab.loadmat(file, variable_names=[name])[name]
        if value.dtype == object:  # a cell array of labels
            return np.array([label_text(cell.item()) if cell.size else "" for cell in value.flat])
        return value.toarray() if hasattr(value, "toarray") else value

    with path.open("rb") as file, _reading("MATLAB .mat (save -v7)"):
        shapes = {name: shape for name, shape, _ in matlab.whosmat(file)}
        return _from_variables(shapes, fetch, request, "MATLAB")


def is_libsvm(sample: list[str]) -> bool:
    return any(LIBSVM_ROW.match(line) for line in sample)


def read_libsvm(path: Path, request: Request, from_zero: bool = False) -> Rows:
    """Indices count from 1, unless a training file uses index 0; `from_zero` says that one did."""
    blocks, lines, width = [], [], 1
    with path.open(encoding=ENCODING) as file:
        numbered = ((n, line) for n, line in enumerate(file, 1) if line.partition("#")[0].strip())
        while block := list(islice(numbered, LIBSVM_BLOCK_LINES)):
            blocks.append(_parse_libsvm(block))
            lines += [n for n, _ in block]
            width = max(width, blocks[-1][0].shape[1])
            require_size(len(lines), width - 1)

    uses_zero = any((x.indices == 0).any() for x, _ in blocks)
    if request.trained and uses_zero and not from_zero:
        raise FixtronError("it has index 0, and the model's features count from 1: renumber them")
    first = 0 if uses_zero or from_zero else 1
    if request.trained:
        width = max(width, first + len(request.trained.roles) - 1)
    require_size(len(lines), width - first)
    x, row = np.zeros((len(lines), width - first)), 0
    for part, labels in blocks:
        x[row : row + len(labels), : part.shape[1] - first] = part[:, first:].toarray()
        row += len(labels)
    y = np.concatenate([labels for _, labels in blocks])
    return _from_arrays(x, y, request, f"libsvm, indices from {first}", first, lines)


def _parse_libsvm(block: list[tuple[int, str]]) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO("".join(line for _, line in block).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(block) > 1:
            for line in block:
                _parse_libsvm([line])
        if isinstance(error, OverflowError):
            require_size(1, max(map(int, re.findall(r"(\d{1,99}):", block[0][1]))))
        raise FixtronError(
            f"line {block[0][0]} is not a libsvm row ({quoted(block[0][1].strip())}): "
            "write a numeric label, then index:value pairs with rising indices"
        ) from None


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (FixtronError, MemoryError):
        raise
    except Exception:  # on a damaged file these libraries raise errors of a dozen kinds
        raise FixtronError(f"it is damaged, or not a {kind} file: save it again") from None


def _from_variables(shapes: Shapes, fetch: Callable[[str], Any], request: Request, kind: str) -> Rows:
    x_name, y_name = (next((name for name in pair if name in shapes), None) for pair in ("Xx", "yY"))
    if x_name is None or (y_name is None and not request.trained):
        raise FixtronError(
            f"it needs the variables X and y, and has {listing(shapes) or 'none'}: rename them"
        )
    if len(shapes[x_name]) not in (1, 2) or 0 in shapes[x_name]:
        raise FixtronError(f"{x_name} has the shape {shapes[x_name]}: it must be rows by features")
    rows, features = (*shapes[x_name], 1)[:2]
    if y_name and [size for size in shapes[y_name] if size != 1] != [size for size in [rows] if size != 1]:
        raise FixtronError(
            f"{x_name} has {rows:,} rows and {y_name} has the shape {shapes[y_name]}: "
            f"give one label a row, or transpose {x_name}"
        )
    require_size(rows, features)
    x, y = fetch(x_name), fetch(y_name).reshape(-1) if y_name else None
    if x.dtype.kind not in "biuf":
        raise FixtronError(f"{x_name} holds {x.dtype.name} values: save it as real numbers")
    note = f"{kind} variables {x_name} and {y_name}" if y_name else f"{kind} variable {x_name}"
    return _from_arrays(x.reshape(rows, features).astype(np.float64, copy=False), y, request, note)


def _from_arrays(
    x: np.ndarray, y: Any, request: Request, note: str, first: int = 1, lines: list[int] | None = None
) -> Rows:
    """`first` is the number of the first feature, and `lines` the line of each row in a text file."""
    if request.label_column is not None or request.header is not None:
        raise FixtronError("--label-column and --header apply to delimited text: leave them out")
    width = x.shape[1]
    kept = request.kept_features(width)
    x = x if len(kept) == width else x[:, kept]

    unit, places = ("row", np.arange(1, len(x) + 1)) if lines is None else ("line", np.array(lines))
    gaps = np.isnan(x).any(axis=1)
    if y is not None:
        gaps |= np.isin(y, [v for v in np.unique(y) if is_missing(label_text(v))]) | (y != y)
    bad = np.isinf(x).any(axis=1) | (gaps & (not request.drop_missing))
    if bad.any():
        row = int(bad.argmax())
        faults = np.flatnonzero(np.isinf(x[row]) if request.drop_missing else ~np.isfinite(x[row]))
        fault = f"feature {kept[faults[0]] + first} is {x[row, faults[0]]}" if len(faults) else "no label"
        raise FixtronError(f"{unit} {places[row]}: {fault}: {'correct it' if 'inf' in fault else DROP_HINT}")
    notes = (note, *dropped_note(places[gaps].tolist(), unit, int((~gaps).sum())))
    if gaps.any():
        x, y = x[~gaps], None if y is None else y[~gaps]
    labels = None if y is None else Labels.of_array(y)
    names = numbered_names(len(kept), first)
    return Rows(x, labels, names, Columns.plain(width, kept), notes, places[~gaps], unit)
