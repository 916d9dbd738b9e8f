"""Which reader a file goes to."""

from pathlib import Path

from ..data.columns import Request
from ..data.rows import Rows
from ..errors import FixtronError
from .delimited import ENCODING, read_table
from .layout import read_block
from .matrices import is_libsvm, read_libsvm, read_mat, read_npz

SAMPLE_CHARACTERS = 1 << 15
SAMPLE_LINES = 8


def read_file(path: Path, request: Request, from_zero: bool) -> Rows:
    try:
        return _read_file(path, request, from_zero)
    except UnicodeDecodeError:
        raise FixtronError("it is not UTF-8 text: save it as CSV in UTF-8, .npz or .mat") from None


def _read_file(path: Path, request: Request, from_zero: bool) -> Rows:
    if path.suffix.lower() == ".npz":
        return read_npz(path, request)
    if path.suffix.lower() == ".mat":
        return read_mat(path, request)
    with path.open(encoding=ENCODING) as file:
        sample = read_block(file, SAMPLE_CHARACTERS, SAMPLE_LINES)
    if not any(map(str.strip, sample)):
        raise FixtronError("it is empty: each row needs its features and a label")
    return read_libsvm(path, request, from_zero) if is_libsvm(sample) else read_table(path, sample, request)
