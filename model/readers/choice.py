"""Opens a file, and hands it to the reader of its format."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ..data.columns import Request
from ..data.rows import Rows
from ..errors import FixtronError
from .delimited import read_table
from .libsvm import is_libsvm, read_libsvm
from .matrices import read_mat, read_npz

HEAD_BYTES = 512
SAMPLE_CHARACTERS = 1 << 15
SAMPLE_LINES = 8

# These two tables know a file by its first bytes.
COMPRESSED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
UNREAD = {
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|xl/|mimetype)|\xd0\xcf\x11\xe0": (
        "a spreadsheet or another office document: save the sheet as CSV"
    ),
    rb"PK\x03\x04|.{256}\0ustar|7z\xbc\xaf|\x28\xb5\x2f\xfd": "an archive: unpack it",
    rb"MATLAB 7\.3": "in MATLAB's -v7.3 format: save it with save('data.mat', 'X', 'y', '-v7')",
    rb"Octave-1-|(# Created by Octave[^\n]*\n)?# name: \w+\s+# type:": (
        "in Octave's own format: save it with save('-v7', 'data.mat', 'X', 'y')"
    ),
    rb"\x93NUMPY": "a single NumPy array: save it with numpy.savez('data.npz', X=X, y=y)",
    rb"\x89HDF": "an HDF5 file: save the rows as CSV",
    rb"PAR1\x15": "a Parquet file: save the rows as CSV",
}


def read_file(path: Path, request: Request, from_zero: bool) -> Rows:
    """`from_zero` says that a libsvm training file counted its indices from 0."""
    with path.open("rb") as file:
        opener = _by_first_bytes(COMPRESSED, file.read(HEAD_BYTES)) or open
    try:
        with opener(path, "rb") as file:
            head = file.read(HEAD_BYTES)
            file.seek(0)
            suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix
            if suffix == ".npz":
                return read_npz(file, request)
            if unread := _by_first_bytes(UNREAD, head):
                raise FixtronError(f"it is {unread}")
            if suffix == ".mat" and b"\0" in head:  # save -ascii writes a table
                return read_mat(file, request)
        return _read_text(partial(opener, path, "rt"), request, from_zero)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise FixtronError(f"it is damaged or cut short ({error}): copy it again") from None


def _by_first_bytes(table: dict[bytes, Any], head: bytes) -> Any:
    return next((entry for start, entry in table.items() if re.match(start, head, re.DOTALL)), None)


def _read_text(opener: Callable[..., Any], request: Request, from_zero: bool) -> Rows:
    name = request.encoding or "UTF-8"
    remedy = "name its encoding, such as --encoding cp1252 (Western Windows) or --encoding utf-16"
    try:
        "".encode(name)  # refuses what is no text encoding
    except (LookupError, ValueError):
        raise FixtronError(f"--encoding {name!r} is unknown: {remedy}") from None
    open_text = partial(opener, encoding="utf-8-sig" if codecs.lookup(name).name == "utf-8" else name)
    try:
        with open_text() as file:
            sample = _first_lines(file)
        if not any(map(str.strip, sample)):
            raise FixtronError("it is empty: each row needs its features and a label")
        if "\0" in sample[0]:
            raise UnicodeError
        if is_libsvm(sample):
            return read_libsvm(open_text, request, from_zero)
        return read_table(open_text, sample, request)
    except UnicodeError:
        raise FixtronError(f"it is not {name} text: {remedy}") from None


def _first_lines(file: Iterable[str]) -> list[str]:
    """Enough to judge a file by, however long its comments and its ARFF declarations are."""
    sample, lines, characters = [], 0, 0
    for line in file:
        sample.append(line)
        if not re.match(r"\s*$|\s*([%@]|#\s)", line):
            lines, characters = lines + 1, characters + len(line)
        if len(sample) > SAMPLE_CHARACTERS * 4 or (lines >= SAMPLE_LINES and characters >= SAMPLE_CHARACTERS):
            break
    return sample
