import json
from typing import NamedTuple

import pytest
from hypothesis import settings

from fixtron.cli.main import main

pytest.register_assert_rewrite("support")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """Tests neither read the user's builds nor add to them."""
    folder = tmp_path_factory.mktemp("builds")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIXTRON_CACHE", str(folder))
        yield folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def fixtron(capsys):
    """Runs the command line in this process: `fixtron("train", "textbook", "--json").json`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
