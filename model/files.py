"""Writing files so that a failure leaves the earlier ones whole."""

import errno
import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FixtronError


def real_path(path: str | Path) -> Path:
    """Where `path` leads, once its links are followed. It need not exist yet."""
    try:
        os.stat(path)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise FixtronError(f"{path} leads into a loop of symbolic links: name another path") from None
    return Path(os.path.realpath(path))


def require_writable(path: str | Path, sparing: Iterable[str | Path | None] = ()) -> None:
    """Refuse now, and not after a long run, a file that cannot be written or that the run also uses."""
    target = real_path(path)
    if str(path).endswith(os.sep) or (target.exists() and not target.is_file()):
        raise FixtronError(f"{str(path)!r} is a folder or a device: name a file")
    if any(source and real_path(source) == target for source in sparing):
        raise FixtronError(f"{path} is already in use in this run: write to another file")
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise FixtronError(f"{folder} is not a folder that you can write to: write {target.name} elsewhere")


@contextmanager
def staged(folder: str | Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder`, all together, if the block succeeds."""
    folder = Path(folder)
    if real_path(folder).exists() and not folder.is_dir():
        raise FixtronError(f"{folder} is a file: name a folder")
    real_path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fixtron-", dir=folder) as scratch:
        yield Path(scratch)
        moves = [(file, folder / file.name) for file in sorted(Path(scratch).iterdir())]
        for _, target in moves:
            if target.is_dir():
                raise FixtronError(f"{target} is a folder: move it away, or write elsewhere")
        with _uninterrupted():
            for file, target in moves:
                os.replace(file, target)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only the main thread hears Ctrl-C
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
