"""Boards' top levels in the emulator, driven at their serial pins. Three builds serve every test."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from fixtron.board import Device, checking, emulated, link
from fixtron.board.building import design_files
from fixtron.model import FixtronError, SavedModel, load, train
from fixtron.rtl.bus.framing import framed
from fixtron.sim.jobs import plan_job
from support.hardware import needs, random_rows

pytestmark = needs("verilator")

ROWS = ["overlap", "--rows", 24, "--features", 3]
DATA = load("overlap", rows=24, features=3)
RULE = {
    "input_format": "Q4.4",
    "weight_format": "Q5.3",
    "rate": 0.75,
    "bias_rate": 2,
    "rounding": "floor",
    "update_margin": 1.5,
    "max_epochs": 7,
    "init": "1,-2,0.5,3",
}
FLAGS = [word for name, value in RULE.items() for word in (f"--{name.replace('_', '-')}", value)]
ONCE = RULE | {"max_epochs": 1}
DUAL = {"form": "dual", "degree": 2, "order": "sweep-restart", "max_epochs": 5}
WIDE = random_rows(12, 70, classes=3)  # a row takes more than a frame
CLASSES = {"input_format": "Q18.0", "weight_format": "Q34.0", "max_epochs": 2}
DESIGNS = {
    "primal": (DATA, RULE | {"lanes": 2}, "icebreaker", 30),
    "dual": (load("xor"), DUAL, "icebreaker", 12),
    "classes": (WIDE, CLASSES | {"lanes": 1}, "ulx3s-25f", 25),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    @cache
    def of(name):
        data, options, board, mhz = DESIGNS[name]
        made = tmp_path_factory.mktemp(name)
        for file, text in design_files(plan_job(data, None, None, dict(options)).core, board, mhz).items():
            (made / file).write_text(text)
        return made

    return of


@pytest.fixture(scope="module")
def ports(folder):
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(emulated(folder(name))).port)


@pytest.fixture
def port(ports):
    return ports("primal")


def outcome(result):
    return result.stop, result.checks, result.updates, result.overflows, result.raw_values, result.raw_alpha


def test_a_run_takes_its_rule_from_the_core_and_leaves_nothing_for_the_next(fixtron, port):
    changes = [
        "--max-epochs",
        2,
        "--order",
        "restart",
        "--update-margin",
        0,
        "--shuffle",
        3,
        "--init",
        "0,0,1,0",
    ]
    for ours, flags in ((changes, changes), ([], []), (FLAGS, [])):
        got = fixtron("run", *ROWS, "--port", port, *ours, "--trace", "--json").json
        expected = fixtron("train", *ROWS, *FLAGS, *flags, "--trace", "--json").json
        assert got["match"] is True and got["updates"] > 10
        for key in (
            "stop",
            "checks",
            "updates",
            "overflows",
            "raw_weights",
            "raw_bias",
            "mistakes",
            "accuracy",
        ):
            assert got[key] == expected[key]


def test_a_model_is_learnt_online_saved_and_used(fixtron, port, tmp_path):
    saved, longer = tmp_path / "model.json", ["overlap", "--rows", 100, "--features", 3]
    got = fixtron("run", *longer, "--port", port, "--mode", "online", "--save", saved, "--json").json
    assert (
        got["raw_weights"]
        == fixtron("train", *longer, *FLAGS, "--max-epochs", 1, "--json").json["raw_weights"]
    )
    labelled = fixtron("run", *ROWS, "--port", port, "--mode", "predict", "--model", saved, "--json").json
    assert labelled["predictions"] == fixtron("predict", saved, *ROWS, "--json").json["predictions"]
    assert "yes: the final state" in fixtron("run", *ROWS, "--port", port, "--model", saved).out


def test_a_device_fits_goes_on_and_predicts_in_the_users_labels(port):
    labels = np.where(DATA.y > 0, "yes", "no")
    with Device(port) as device:
        with pytest.raises(FixtronError, match="learnt nothing yet"):
            device.predict(DATA.x)
        for row in range(DATA.rows):
            result = device.partial_fit(DATA.x[[row]], labels[[row]], classes=["no", "yes"])
        assert result.raw_values == train(DATA, **ONCE).raw_values
        expected = train(DATA, **RULE)
        assert outcome(device.fit(DATA.x, labels)) == outcome(expected)
        assert device.predict(DATA.x) == np.where(expected.model.predict(DATA.x) > 0, "yes", "no").tolist()
        assert (
            device.partial_fit(DATA.x, labels).raw_values
            == train(DATA, **RULE | {"max_epochs": 8}).raw_values
        )


def test_a_dual_core_trains_and_predicts(ports):
    data = load("xor")
    with Device(ports("dual")) as device:
        run = device.run(data, trace=True)
        assert run.match and outcome(run.result) == outcome(train(data, **DUAL))
        assert device.predict(data.x) == SavedModel.of(train(data, **DUAL)).predict(data.x)
        assert outcome(device.run(data).result) == outcome(run.result)
        with pytest.raises(FixtronError, match="widths for 5 epochs"):
            device.fit(data, max_epochs=6)


def test_several_classes_with_wide_rows_and_weights(ports):
    expected = train(WIDE, **CLASSES)
    with Device(ports("classes")) as device:
        run = device.run(WIDE, trace=True)
        assert run.match and outcome(run.result) == outcome(expected)
        assert device.run(WIDE, "predict").predictions == SavedModel.of(expected).predict(WIDE.x)
        assert device.run(WIDE, "online").match


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["textbook"], "has 2 features and the board's core takes 3"),
        (["overlap", "--features", 3, "--rows", 33], "stores 32: use --mode online"),
        ([*ROWS, "--update-margin", 2], "margin of up to 1.5"),
        ([*ROWS, "--input-format", "Q8.8"], "built into the board's core, as Q4.4"),
        ([*ROWS, "--mode", "predict"], "give --model"),
        ([*ROWS, "--mode", "online", "--max-epochs", 2], "leave out --max-epochs"),
    ],
)
def test_what_does_not_fit_the_core_is_refused(fixtron, port, arguments, message):
    refused = fixtron("run", *arguments, "--port", port)
    assert refused.status == 2 and message in refused.err


def test_a_value_outside_the_format_is_refused_unless_told_to_clip(fixtron, port, tmp_path):
    (table := tmp_path / "far.csv").write_text("a,b,c,kind\n1,2,3,x\n1,90,0,y\n0,-1,2,x\n")
    refused = fixtron("run", table, "--port", port)
    assert refused.status == 2 and "90 for 'b' in line 3" in refused.err
    assert fixtron("run", table, "--port", port, "--clip", "--json").json["clipped"] == 1


def test_weights_that_the_core_would_round_are_refused(port):
    fine = SavedModel.of(train(DATA, input_format="Q4.12", max_epochs=2))
    with Device(port, fine) as device, pytest.raises(FixtronError, match="weights do not fit"):
        device.predict(DATA.x)


@pytest.mark.parametrize("flags", [[], ["--trace"], ["--mode", "online"]])
def test_a_board_that_differs_from_the_model_exits_1(fixtron, port, monkeypatch, flags):
    def other(problem):
        return replace(problem, config=replace(problem.config, rounding="half-up"))

    at_start = checking.at_start
    monkeypatch.setattr(checking, "train", lambda problem, **options: train(other(problem), **options))
    monkeypatch.setattr(checking, "at_start", lambda problem: at_start(other(problem)))
    run = fixtron("run", *ROWS, "--port", port, *flags)
    assert run.status == 1 and "hardware and model differ at" in run.err


FAULTS = {"drop": lambda byte: [], "flip": lambda byte: [byte ^ 0x04], "repeat": lambda byte: [byte, byte]}


class BadLine:
    """Spoils the bytes that go one way, by their number from 0."""

    def __init__(self, line, way, fault, is_spoilt):
        self.line, self.way, self.fault, self.is_spoilt = line, way, fault, is_spoilt
        self.count = self.spoilt = 0

    def __getattr__(self, name):
        return getattr(self.line, name)

    def passed(self, way, data):
        out = []
        for byte in data:
            spoils = way == self.way and self.is_spoilt(self.count)
            self.count, self.spoilt = self.count + (way == self.way), self.spoilt + spoils
            out += self.fault(byte) if spoils else [byte]
        return bytes(out)

    def write(self, data):
        return self.line.write(self.passed("out", data))

    def read(self, size):
        return self.passed("in", self.line.read(size))


@pytest.mark.parametrize("way, size", [("out", 23), ("in", 16)])
@pytest.mark.parametrize("fault", FAULTS)
def test_any_one_byte_of_a_rows_frame_may_be_spoilt(port, way, size, fault):
    """Each frame pushes one row and pops one result, so a frame done twice or never would show."""
    problem = plan_job(DATA, "online", None, {k: v for k, v in RULE.items() if k != "max_epochs"}).problem
    with Device(port, timeout=0.01) as device:
        driver, line = device._driver, device.link._line
        device.link.do(chain(driver._write("setup", mode=1, poll=1), driver._write("control", start=1)))
        words = []
        for at, row in enumerate(driver.codec.pack_words(problem.codes, problem.y)):
            device.link._line = bad = BadLine(line, way, FAULTS[fault], lambda n, at=at: n == at % size)
            words.append(device.link.do(chain(driver._give(row), driver._take())))
            assert bad.spoilt == 1
        device.link._line = line
        device.link.do(driver._write("control", stop=1))
        driver._await_end()
        result = driver.outcome(problem, 1)
        assert device.link.retries > size // 2
    assert outcome(result) == outcome(train(DATA, **ONCE))
    assert checking.stream_difference(driver.codec, 1, np.array(words), result) is None


@pytest.mark.parametrize("way", ["out", "in"])
def test_training_survives_a_noisy_line(port, way):
    rng = random.Random(1)

    def fault(byte):
        return rng.choice([[], [byte, byte], [rng.randrange(256)], [0x7E], [0x7D]])

    with Device(port, timeout=0.01) as device:
        device.link._line = bad = BadLine(device.link._line, way, fault, lambda n: rng.random() < 1 / 200)
        run = device.run(DATA, trace=True)
    assert bad.spoilt > 1 and run.match and outcome(run.result) == outcome(train(DATA, **RULE))


HOST = """
import os, signal, sys
port = os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY)
os.write(port, bytes.fromhex(sys.argv[2]))
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("cut", [1, 9, -1])
def test_a_host_is_killed_in_mid_frame_and_mid_row_and_the_next_run_works(fixtron, port, cut):
    with Device(port) as device:
        driver, row = device._driver, device._driver.map["row"].offset
        device.link.do(chain(driver._write("setup", mode=1, poll=1), driver._write("control", start=1)))
        device.link.do(link.write(row, [0x7D7D7D7D]))
    (step,) = link.write(row, [0x7D7D7D7D] * 2)
    part = framed(b"\x01" + step.request + b"\x00")[:cut]
    assert subprocess.run([sys.executable, "-c", HOST, port, part.hex()]).returncode == -signal.SIGKILL
    got = fixtron("run", *ROWS, "--port", port, "--json").json
    assert got["match"] and got["raw_weights"] == list(train(DATA, **RULE).raw_weights)


def test_a_wait_ends_and_an_overlong_frame_is_ignored(port):
    with Device(port) as device:
        status = device._driver.map["status"]
        with pytest.raises(link.Refused):
            device.link.do(link.wait(status.offset, status.pack(converged=1)))
        (step,) = link.write(device._driver.map["max_epochs"].offset, [99])
        device.link._line.write(framed(b"\xee" + step.request * 40 + b"\x00"))
        assert device._driver._read("max_epochs") == {"value": 7}


def test_a_board_that_was_reset_says_so_and_does_nothing(folder):
    with emulated(folder("primal")) as fresh:
        line = link.Link(fresh.port)
        with pytest.raises(FixtronError, match="was reset while in use"):
            line.do(link.read(0))
        line.greet()
        assert line.do(link.read(0)).tolist() == [0x46585431]
        with pytest.raises(FixtronError, match="in use by another program"):
            link.Link(fresh.port)
    with pytest.raises(FixtronError, match="has gone"):
        line.do(link.read(0))
    line.close()


def test_a_silent_or_missing_port_is_named(fixtron, monkeypatch, tmp_path):
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 0.2)
    ends = os.openpty()
    assert "no Fixtron board answers" in fixtron("run", "textbook", "--port", os.ttyname(ends[1])).err
    for end in ends:
        os.close(end)
    assert "cannot be opened" in fixtron("run", "textbook", "--port", tmp_path / "none").err
    assert "name the --out folder" in fixtron("emulate", tmp_path).err


def test_the_emulator_sleeps_when_its_host_has_left_it_busy(folder):
    with emulated(folder("primal")) as emulator, Device(emulator.port) as device:
        driver = device._driver
        device.link.do(chain(driver._write("setup", mode=1), driver._write("control", start=1)))
        for _ in range(600):
            if Path(f"/proc/{emulator.process.pid}/stat").read_text().split()[2] == "S":
                break
            time.sleep(0.05)
        else:
            pytest.fail("it never slept")
        assert driver._read("status")["busy"]


def test_the_command_prints_its_port_first_and_ends_cleanly(folder, port):
    command = [Path(sys.executable).with_name("fixtron"), "emulate", folder("primal")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            name = process.stdout.readline().strip()
            with Device(name) as device:
                assert device.core.lanes == 2
        finally:
            process.terminate()
        _, errors = process.communicate()  # which also waits for the simulator, since it shares the pipes
    assert process.returncode == 0 and "Traceback" not in errors
