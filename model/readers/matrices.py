"""Files that hold a matrix of features and a vector of labels: NumPy .npz and MATLAB .mat."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from ..data.cells import is_missing, listing
from ..data.columns import Columns, Request, left_out_note, numbered_names
from ..data.labels import Labels, label_text
from ..data.rows import DROP_HINT, Rows, dropped_note, require_size
from ..errors import FixtronError

LABELS_NAME = re.compile(r"^y|_y$|label|class|target", re.IGNORECASE)

Shapes = dict[str, tuple[int, ...]]


def read_npz(file: IO[bytes], request: Request) -> Rows:
    def fetch(name: str) -> np.ndarray:
        if dtypes[name].hasobject:
            raise FixtronError(
                f"{name} holds pickled objects, which are never loaded: save {name}.astype(float) or "
                f"{name}.astype(str)"
            )
        with archive.open(f"{name}.npy") as member:
            return npy.read_array(member, allow_pickle=False)

    # The headers come first, so that an array past the limits is never loaded.
    with _reading("NumPy .npz"), zipfile.ZipFile(file) as archive:
        shapes, dtypes = {}, {}
        for name in (member.removesuffix(".npy") for member in archive.namelist()):
            with archive.open(f"{name}.npy") as member:
                is_first_version = npy.read_magic(member) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
                shapes[name], _, dtypes[name] = read_header(member)
        return _from_variables(shapes, fetch, request, "NumPy")


def read_mat(file: IO[bytes], request: Request) -> Rows:
    from scipy import io as matlab

    def fetch(name: str) -> Any:
        value = matlab.loadmat(file, variable_names=[name])[name]
        if value.dtype == object:  # a cell array of labels
            return np.array([label_text(cell.item()) if cell.size else "" for cell in value.flat])
        return value.toarray() if hasattr(value, "toarray") else value

    with _reading("MATLAB .mat (save -v7)"):
        shapes = {name: shape for name, shape, _ in matlab.whosmat(file)}
        return _from_variables(shapes, fetch, request, "MATLAB")


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (FixtronError, MemoryError):
        raise
    except Exception:  # on a damaged file these libraries raise errors of a dozen kinds
        raise FixtronError(f"it is damaged, or not a {kind} file: save it again") from None


def _sides(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _choose_variables(shapes: Shapes, needs_labels: bool) -> tuple[str, str | None]:
    """X and y, or else the only matrix and the only vector that is as long as one of its sides."""
    matrices = [name for name in "Xx" if name in shapes][:1]
    may_be_any = needs_labels or not matrices  # beside an X to be labelled, a vector may well be IDs
    matrices = matrices or [name for name in shapes if len(_sides(shapes[name])) == 2 or len(shapes) == 1]
    if len(matrices) == 1:
        others = {name: _sides(shape) for name, shape in shapes.items() if name not in matrices}
        vectors = [name for name in "yY" if name in others][:1]
        for side in shapes[matrices[0]]:
            fitting = [name for name in others if others[name] == [side]]
            vectors = vectors or [name for name in fitting if may_be_any or LABELS_NAME.search(name)]
            if not needs_labels:
                break
        if len(vectors) == 1 or not needs_labels:
            return matrices[0], vectors[0] if len(vectors) == 1 else None
    raise FixtronError(
        f"it needs one matrix and one vector of labels, and has {listing(shapes) or 'no variable'}: "
        "save those two as X and y"
    )


def _from_variables(shapes: Shapes, fetch: Callable[[str], Any], request: Request, kind: str) -> Rows:
    x_name, y_name = _choose_variables(shapes, needs_labels=not request.trained)
    if len(shapes[x_name]) not in (1, 2) or 0 in shapes[x_name]:
        raise FixtronError(f"{x_name} has the shape {shapes[x_name]}: it must be rows by features")
    rows, features = (*shapes[x_name], 1)[:2]
    if y_name and _sides(shapes[y_name]) != _sides((rows,)):
        raise FixtronError(
            f"{x_name} has {rows:,} rows and {y_name} has the shape {shapes[y_name]}: "
            f"give one label a row, or transpose {x_name}"
        )
    require_size(rows, features)
    x, y = fetch(x_name), fetch(y_name).reshape(-1) if y_name else None
    if x.dtype.kind not in "biuf":
        raise FixtronError(f"{x_name} holds {x.dtype.name} values: save it as real numbers")
    notes = [f"{kind} variables {x_name} and {y_name}" if y_name else f"{kind} variable {x_name}"]
    if others := [name for name in shapes if name not in (x_name, y_name)]:
        notes.append(f"{listing(others)} left out")
    return rows_of_matrix(x.reshape(rows, features).astype(np.float64, copy=False), y, request, notes)


def rows_of_matrix(
    x: np.ndarray, y: Any, request: Request, notes: list[str], first: int = 1, lines: list[int] | None = None
) -> Rows:
    """`first` is the number of the first feature, and `lines` the line of each row in a text file."""
    if request.label_column is not None or (request.header is not None and not request.trained):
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
        remedy = "correct it" if "inf" in fault or gaps.all() else DROP_HINT
        raise FixtronError(f"{unit} {places[row]}: {fault}: {remedy}")
    notes += left_out_note(sorted(set(range(width)).difference(kept)), {})
    notes += dropped_note(places[gaps].tolist(), unit, int((~gaps).sum()))
    if gaps.any():
        x, y = x[~gaps], None if y is None else y[~gaps]
    labels = None if y is None else Labels.of_array(y)
    names = numbered_names(len(kept), first)
    return Rows(x, labels, names, Columns.plain(width, kept), tuple(notes), places[~gaps], unit)
