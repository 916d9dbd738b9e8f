"""A core that cannot be built is refused by `plan`, before any logic is made."""

import pytest

from fixtron.model import FixtronError, configure
from fixtron.rtl.core import MAX_FEATURES, MAX_LANES, MAX_ROWS, plan


@pytest.mark.parametrize(
    ("features", "rows", "options", "hardware", "message"),
    [
        (MAX_FEATURES + 1, 4, {}, {}, "at most 4,096 features"),
        (2, MAX_ROWS + 1, {}, {}, "at most 1,048,576 rows"),
        (MAX_FEATURES, MAX_ROWS, {}, {}, "fewer rows or a narrower --input-format"),
        (2, 4, {}, {"lanes": 0}, "--lanes"),
        (2, 4, {}, {"lanes": MAX_LANES + 1}, "--lanes"),
        (2, 4, {}, {"kind": "dual"}, "cannot run the primal form"),
        (2, 4, {"form": "dual"}, {"lookahead": True}, "leave out --lookahead"),
        (2, 4, {"pocket": True}, {"kind": "unit"}, "leave out --pocket"),
        (2, 4, {}, {"name": "my core"}, "not a module name"),
        (2, 4, {}, {"name": "module"}, "keyword"),
    ],
)
def test_refusals(features, rows, options, hardware, message):
    config = configure(features, rows, "Q8.0", **options)
    with pytest.raises(FixtronError, match=message):
        plan(config, **hardware)


def test_default_lanes_waste_no_multiplier():
    cores = [plan(configure(features, 4, "Q8.0")) for features in (1, 16, 17, 60)]
    assert [(core.lanes, core.beats) for core in cores] == [(1, 1), (16, 1), (9, 2), (15, 4)]
