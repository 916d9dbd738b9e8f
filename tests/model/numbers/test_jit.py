"""Numba needs a folder for its cache."""

import runpy

import numba
import pytest

from fixtron.model import FixtronError
from fixtron.model.numbers.jit import compiled


def test_with_nowhere_to_cache_the_remedy_is_named_and_works(tmp_path, monkeypatch):
    (tmp_path / "loop.py").write_text("def double(x): return 2 * x")
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    double = runpy.run_path(str(tmp_path / "loop.py"))["double"]
    with pytest.raises(FixtronError, match="set NUMBA_CACHE_DIR"):
        compiled(double)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "elsewhere"))
    assert compiled(double)(21) == 42
