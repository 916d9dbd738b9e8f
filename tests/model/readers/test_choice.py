"""Compressed files, encodings, and formats that are only named."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from fixtron.model import FixtronError, load

X, Y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
TABLE = "Größe;Masse;Klasse\r\n3;3;süß\r\n4;3;süß\r\n1;1;herb\r\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).write_bytes(content)
    return name


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(member):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(member, TABLE)

    return saved(save)


FILES = {
    "a.csv": TABLE.encode(),
    "a.svm": b"1 1:3 2:3\n1 1:4 2:3\n-1 1:1 2:1\n",
    "a.mat": saved(lambda buffer: savemat(buffer, {"X": X, "y": Y})),
    "a.npz": saved(lambda buffer: np.savez(buffer, X=X, y=Y)),
}


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
@pytest.mark.parametrize("name", FILES)
def test_compressed(name, suffix, library):
    packed = library.compress(FILES[name])
    data = load(write(name + suffix, packed))
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)
    with pytest.raises(FixtronError, match="damaged"):
        load(write(name + suffix, packed[: len(packed) // 2]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding_is_asked_for_and_reaches_every_file(fixtron, encoding):
    name, option = write("a.csv", TABLE.encode(encoding)), f"--encoding={encoding}"
    refusal = fixtron("train", name)
    assert refusal.status == 2 and "--encoding" in refusal.err
    run = fixtron("train", name, option, "--test", name, "--save=m.json", "--json").json
    assert (run["weights"], run["bias"], run["test_accuracy"]) == ([1, 1], -3, 1)
    assert fixtron("predict", "m.json", name, option, "--json").json["predictions"] == ["süß", "süß", "herb"]
    assert fixtron("train", name, option, "--resume=m.json", "--json").json["updates"] == 0


def test_naming_utf_8_still_skips_the_byte_order_mark():
    assert load(write("a.csv", TABLE.encode("utf-8-sig")), encoding="UTF8").feature_names[0] == "Größe"


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(encoding):
    with pytest.raises(FixtronError, match=f"--encoding '{encoding}' is unknown"):
        load(write("a.csv", FILES["a.csv"]), encoding=encoding)


UNREAD = {
    "a.xlsx": (zipped("[Content_Types].xml"), "spreadsheet .* CSV"),
    "a.zip": (zipped("a.csv"), "archive: unpack it"),
    "a.tar.gz": (gzip.compress(tarfile.TarInfo("a.csv").tobuf()), "archive: unpack it"),
    "a.npy": (saved(lambda buffer: np.save(buffer, X)), "numpy.savez"),
    "new.mat": (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "-v7.3 format: .*'-v7'"),
    "octave.mat": (b"# Created by Octave 9.2.0\n# name: X\n# type: matrix\n 3 3\n", "Octave.*'-v7'"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named(name):
    content, message = UNREAD[name]
    with pytest.raises(FixtronError, match=message):
        load(write(name, content))
