import json
import shlex

import pytest

from fixtron.rtl.blocks import arithmetic
from fixtron.rtl.blocks.arithmetic import falls_short
from fixtron.study.campaign.corners import corners
from fixtron.study.campaign.draws import draw


def test_a_short_campaign_matches_and_leaves_no_builds(fixtron, build_cache):
    before = set(build_cache.iterdir())
    summary = fixtron("verify", "--first", 6, "--runs", 4, "--seed", 1, "--json").json
    assert (summary["runs"], summary["mismatches"]) == (4, 0)
    assert summary["checks"] > 1000
    assert sum(summary["corners"][f"{kind} core"] for kind in ("primal", "dual", "unit", "predict")) == 4
    assert set(build_cache.iterdir()) == before


def test_a_mismatch_prints_a_command_that_finds_it_again(fixtron, monkeypatch):
    monkeypatch.setattr(arithmetic, "falls_short", lambda tilted, positive: ~falls_short(tilted, positive))
    found = fixtron("verify", "--first", 3, "--runs", 1, "--seed", 1, "--simulator", "amaranth", "--json")
    summary = json.loads(found.out)
    assert (found.status, summary["mismatches"]) == (1, 1)
    assert not any(summary["corners"].values())

    again = fixtron(*shlex.split(found.err.splitlines()[-1])[1:])
    assert (again.status, again.err) == (1, found.err)


def test_the_draws_reach_every_corner():
    reached = [corners(draw(0, number, 1)) for number in range(240)]
    assert [name for name in reached[0] if not any(each[name] for each in reached)] == []


@pytest.mark.parametrize("option", ["--runs=0", "--seed=-1", "--first=-1", "--checks=0"])
def test_a_bad_count_is_refused(fixtron, option):
    run = fixtron("verify", option)
    assert (run.status, run.out) == (2, "")
    assert f"{option.split('=')[0]} must be a whole number" in run.err
