"""What test_axi.py runs inside the simulator. Every channel stalls at random until a case holds it."""

import functools
import os
import pickle
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
from axi_host import Host
from cocotb.triggers import RisingEdge
from cocotbext.axi import AxiResp

from fixtron.model import train
from fixtron.model.numbers.config import ORDERS
from fixtron.rtl.core import ONLINE, PREDICT, TRAIN
from fixtron.sim.stimulus.streaming import at_start, starting_at, streamed

CORE, PROBLEM = pickle.loads(Path(os.environ["AXI_SUBJECT"]).read_bytes())
ROWS = len(PROBLEM.y)
TRAINS, IS_DUAL, IS_FOLDED = CORE.kind != "unit", CORE.kind == "dual", CORE.beats > 1
STREAM_MODE = PREDICT if IS_DUAL else ONLINE
REFUSED = AxiResp.SLVERR


def case(applies=True):
    """A test on a core fresh from reset. It must leave no error unread and no result unclaimed."""

    def register(body):
        @functools.wraps(body)
        async def run(dut):
            host = Host(dut, CORE)
            await host.power_up()
            await body(host)
            assert await host.flags("errors") == set()
            assert host.sink.empty() and host.sink.idle()

        return cocotb.test(run, timeout_time=400, timeout_unit="us") if applies else None

    return register


def varied(rows=slice(None), **changes):
    return replace(
        PROBLEM, config=replace(PROBLEM.config, **changes), codes=PROBLEM.codes[rows], y=PROBLEM.y[rows]
    )


def weights_of(state):
    return [*state.raw_weights, state.raw_bias][-CORE.weight_count :]


def traced(result):
    updates = zip(result.trace.scores.tolist(), result.trace.rows.tolist(), strict=True)
    return [(score, 1, score >= 0, 1, row, True) for score, row in updates]


def random_rows(rows):
    inputs, rng = CORE.config.input_format, np.random.default_rng(rows)
    codes = rng.integers(inputs.min_code, inputs.max_code, (rows, CORE.config.features), endpoint=True)
    return codes.astype(PROBLEM.codes.dtype), rng.choice([-1, 1], rows).astype(np.int8)


async def assert_state(host, state):
    assert await host.counters() == [state.checks, state.updates, state.overflows]
    assert await host.window("weights") == weights_of(state)


async def assert_trains(host, problem):
    """On the stored rows, which should be those of the problem."""
    expected = train(problem, trace=True)
    await host.write("max_epochs", value=problem.config.max_epochs)
    await host.start(TRAIN, order=ORDERS.index(problem.config.order), trace=1)
    await host.done()
    assert await host.results() == traced(expected)
    assert await host.flags("status") == {expected.stop, *["overflow"] * bool(expected.overflows)}
    await assert_state(host, expected)
    if IS_DUAL:
        assert await host.window("alphas", len(problem.y)) == list(expected.raw_alpha)
    return expected


async def some_state(host):
    """Gives the core something to predict with, and returns the model's copy of it."""
    if not IS_DUAL:
        return at_start(PROBLEM)
    await host.store(PROBLEM)
    return await assert_trains(host, varied(max_epochs=1))


def stream(state, mode, codes, y, rows_a_frame=1):
    """The model's results for these rows, and its state after them."""
    state, results = replace(state, checks=len(y), updates=0, overflows=0), []
    for row in range(len(y)):
        score = int(state.model.raw_scores(codes[row : row + 1])[0])
        mistake = int(y[row]) * score <= 0
        results.append(
            (score, mistake, score >= 0, mistake and mode == ONLINE, 0, (row + 1) % rows_a_frame == 0)
        )
        if mode == ONLINE:
            state = replace(streamed(state, mode, codes[row : row + 1], y[row : row + 1])[1], checks=len(y))
    return results, state


async def assert_streams(host, state, mode, frames, rows_a_frame=1):
    codes, y = random_rows(frames * rows_a_frame)
    expected, state = stream(state, mode, codes, y, rows_a_frame)
    await host.start(mode)
    host.send(codes, y, rows_a_frame)
    assert await host.results(frames) == expected
    assert "busy" in await host.flags("status") and not host.dut.irq.value
    await host.stop()
    await assert_state(host, state)
    return state


async def assert_fresh(host):
    for name, register in host.map.registers.items():
        if name != "result":  # which has nothing to give
            assert await host.read(name) == register.unpack(register.reset), name
    assert await host.window("weights") == weights_of(at_start(PROBLEM))
    assert not host.dut.irq.value


@case(TRAINS)
async def trains_in_every_order(host):
    for order, rows_a_frame in zip(ORDERS, (1, ROWS, 5), strict=True):
        await host.write("control", clear_rows=1, clear_weights=1)
        await host.store(PROBLEM, rows_a_frame)
        assert await host.value("rows") == ROWS
        await assert_trains(host, varied(order=order, max_epochs=3))
    await host.write("interrupt", done=1)
    assert await host.flags("interrupt") == set() and not host.dut.irq.value


@case(TRAINS)
async def start_zeroes_the_counters_and_keeps_only_primal_weights(host):
    await host.store(PROBLEM)
    problem = varied(max_epochs=1)
    first = await assert_trains(host, problem)
    if not IS_DUAL:
        problem = replace(problem, config=starting_at(problem.config, weights_of(first)))
    await assert_trains(host, problem)


@case(TRAINS)
async def rows_sent_during_training_wait_and_are_then_stored(host):
    await host.store(varied(slice(-1)))
    await host.start(TRAIN)
    host.send(PROBLEM.codes[-1:], PROBLEM.y[-1:])
    assert await host.value("rows") == ROWS - 1
    await host.stop()
    await host.source.wait()
    await host.write("control", clear_weights=1)
    await assert_trains(host, varied(max_epochs=1))


@case(TRAINS)
async def predicts_with_what_it_learnt(host):
    await host.store(PROBLEM)
    await assert_streams(host, await assert_trains(host, varied(max_epochs=2)), PREDICT, 5, 4)
    assert await host.value("rows") == ROWS
    await host.write("control", clear_weights=1)
    await assert_trains(host, varied(max_epochs=1))


@case(TRAINS)
async def rows_offered_during_training_wait_for_the_mode_that_was_set_meanwhile(host):
    await host.store(PROBLEM)
    await host.write("max_epochs", value=8)
    await host.start(TRAIN)
    await host.write("setup", mode=PREDICT)
    codes, y = random_rows(5)
    host.send(codes, y)
    assert "busy" in await host.flags("status")
    await host.done()
    await host.idle(50)
    await host.write("control", start=1)
    assert await host.results(5) == stream(train(varied(max_epochs=8)), PREDICT, codes, y)[0]
    assert await host.value("rows") == ROWS


@case(TRAINS)
async def the_manual_s_train_then_predict_loses_no_row_and_can_be_repeated(host):
    await host.store(PROBLEM)
    await host.write("max_epochs", value=1)
    state = at_start(PROBLEM)
    for rows in (4, 5):
        await host.write("setup", mode=TRAIN, hold=1)
        for command in ("stop", "start"):
            await host.write("control", **{command: 1})
            if command == "stop":
                await host.idle(100)
                host.send(*random_rows(rows))
            while "busy" in await host.flags("status"):
                pass
        await host.start(PREDICT)
        start = PROBLEM.config if IS_DUAL else starting_at(PROBLEM.config, weights_of(state))
        state = train(varied(max_epochs=1, init=start.init))
        assert await host.results(rows) == stream(state, PREDICT, *random_rows(rows))[0]


@case(not IS_DUAL)
async def predicts_at_a_beat_a_clock_with_written_weights(host):
    limits = CORE.config.weight_format
    weights = [limits.min_code, limits.max_code, *range(-1, CORE.config.features - 2)]
    await host.write_weights(weights)
    host.hold(host.source, host.sink, paused=False)
    await assert_streams(
        host, at_start(replace(PROBLEM, config=starting_at(CORE.config, weights))), PREDICT, 60
    )
    assert set(np.diff(host.transfers["s_axis_t"])) == {1}
    assert set(np.diff(host.transfers["m_axis_t"])) == {CORE.beats}


@case(not IS_DUAL)
async def learns_from_a_stream_past_its_capacity_and_limit(host):
    await host.write("max_epochs", value=1)
    state = await assert_streams(host, at_start(PROBLEM), ONLINE, 50, 3)
    assert state.updates > 40
    await assert_streams(host, state, PREDICT, 30)


@case()
async def a_stalled_receiver_stalls_the_sender_and_loses_nothing(host):
    state, mode = await some_state(host), STREAM_MODE
    codes, y = random_rows(24 if IS_DUAL else 90)
    host.hold(host.sink, paused=True)
    await host.start(mode)
    host.send(codes, y)
    await host.idle(1200 if IS_DUAL else 600)
    assert not host.source.idle()
    host.hold(host.sink, paused=False)
    assert await host.results(len(y)) == stream(state, mode, codes, y)[0]


@case(TRAINS)
async def stop_in_mid_training_leaves_the_state_of_the_last_check(host):
    await host.store(PROBLEM)
    whole = train(PROBLEM, trace=True)
    for cycles in (20, 67, 150):
        await host.write("control", clear_weights=1)
        await host.start(TRAIN, trace=1)
        await host.idle(cycles)
        await host.stop()
        assert not await host.flags("status") & {"busy", "converged", "limit"}
        checks = await host.value("checks_low")
        rows = whole.trace.rows[whole.trace.checks < checks]
        assert 0 < checks < whole.checks and await host.results() == traced(whole)[: len(rows)]
        if IS_DUAL:
            alphas = np.bincount(rows, minlength=ROWS) * CORE.config.alpha_step
            assert await host.window("alphas", ROWS) == alphas.tolist()
        else:
            _, state = stream(at_start(PROBLEM), ONLINE, PROBLEM.codes[rows], PROBLEM.y[rows])
            await assert_state(host, replace(state, checks=checks))


async def stop_in_mid_row(host):
    """Sends the first beat of a row, and then STOP. Returns the model's result for the whole row."""
    state, (codes, y) = await some_state(host), random_rows(1)
    await host.start(PREDICT)
    host.hold(host.source, paused=False)
    host.send(codes, y)
    await RisingEdge(host.dut.s_axis_tvalid)
    host.hold(host.source, paused=True)
    await host.idle(50)
    await host.write("control", stop=1)
    await host.idle(100)
    assert await host.flags("status") == {"busy"}
    return stream(state, PREDICT, codes, y)[0]


@case(IS_FOLDED)
async def stop_waits_for_the_rest_of_a_row(host):
    expected = await stop_in_mid_row(host)
    host.hold(host.source, paused=False)
    await host.done()
    assert await host.results() == expected


@case(IS_FOLDED)
async def a_second_stop_abandons_the_row(host):
    await stop_in_mid_row(host)
    await host.stop()
    assert await host.take_errors() == {"short_row"}
    assert await host.value("checks_low") == 0


@case()
async def reset_in_mid_run_leaves_a_fresh_core(host):
    for mode in CORE.modes:
        await (host.store(PROBLEM) if mode == TRAIN else some_state(host))
        await host.start(mode, trace=1)
        host.send(*random_rows(20))
        host.bus.init_read(0, 40)
        await host.idle(45)
        await host.reset()
        host.source.clear()
        host.sink.clear()
        await assert_fresh(host)
    await assert_streams(host, await some_state(host), STREAM_MODE, 6)


@case(TRAINS)
async def rows_past_the_capacity_are_dropped_and_reported(host):
    rows = np.arange(CORE.capacity + 2) % ROWS
    await host.store(varied(rows))
    assert await host.take_errors() == {"too_many_rows"}
    assert await host.value("rows") == CORE.capacity
    await assert_trains(host, varied(rows[:-2], max_epochs=1))


@case(IS_FOLDED)
async def a_row_cut_short_is_dropped_and_reported(host):
    def send_short_row():
        host.source.send_nowait(b"".join(host.pack(PROBLEM.codes[0], 1)[:-1]))

    state = at_start(PROBLEM)
    if TRAINS:
        send_short_row()
        await host.store(PROBLEM)
        assert await host.take_errors() == {"short_row"}
        state = await assert_trains(host, varied(max_epochs=1))
    for mode in set(CORE.modes) - {TRAIN}:
        await host.write("setup", mode=mode)
        send_short_row()
        state = await assert_streams(host, state, mode, 4)
        assert await host.take_errors() == {"short_row"}


@case(TRAINS)
async def start_with_no_rows_ends_at_once(host):
    for mode in (TRAIN, PREDICT) if IS_DUAL else (TRAIN,):
        await host.start(mode)
        await host.done()
        assert await host.take_errors() == {"no_rows"}
        assert await host.flags("status") == set()


@case()
async def a_busy_core_refuses_what_would_disturb_it(host):
    state = await some_state(host)
    await host.start(PREDICT)
    for command in ("start", "clear_weights", "clear_rows"):
        await host.write("control", REFUSED, **{command: 1})
    await host.write("setup", mode=CORE.modes[0])  # for the next run
    await host.write("max_epochs", REFUSED, value=2)
    for window in host.map.windows.values():
        assert (await host.bus.read(window.offset, 4))[1:] == (bytes(4), REFUSED)
    if not IS_DUAL:
        await host.write_weights([1], REFUSED)
    assert await host.take_errors() == {"busy"}
    codes, y = random_rows(3)
    host.send(codes, y)
    assert await host.results(3) == stream(state, PREDICT, codes, y)[0]
    assert await host.counters() == [3, 0, 0]


@case()
async def bad_addresses_and_values_are_refused_and_change_nothing(host):
    weights = host.map.windows["weights"]
    for address in (0xA0, 0xFC, weights.address(weights.count) + 4 & ~7, 0xFFC):
        assert (await host.bus.read(address, 4))[1:] == (bytes(4), REFUSED)
        assert (await host.bus.write(address, b"\xff" * 4)).resp == REFUSED
    await host.write("id", REFUSED, value=1)
    if IS_DUAL:
        await host.write_weights([1], REFUSED)
    assert await host.take_errors() == {"unmapped"}

    for mode in {0, 1, 2, 3} - set(CORE.modes):
        await host.write("setup", REFUSED, mode=mode)
    await host.write("max_epochs", REFUSED, value=0)
    assert (await host.bus.write(host.map["max_epochs"].offset, b"\x01")).resp == REFUSED
    if IS_DUAL:
        await host.write("max_epochs", REFUSED, value=CORE.config.max_epochs + 1)
    else:
        await host.write_weights([weights.format.max_code + 1], REFUSED)
    assert await host.take_errors() == {"bad_value"}
    await assert_fresh(host)


@case()
async def an_adapter_from_a_wider_bus_may_touch_the_other_half_of_a_word(host):
    control, epochs = host.map["control"].offset, host.map["built_epochs"].offset
    for address in (control, control + 4, epochs + 4):
        assert await host.write_no_bytes(address) == AxiResp.OKAY
    both_halves = CORE.config.max_epochs.to_bytes(8, "little")
    assert (await host.bus.read(epochs, 8))[1:] == (both_halves, AxiResp.OKAY)
    await assert_fresh(host)


@case()
async def address_and_data_come_in_either_order(host):
    for value, (early, late) in enumerate([(host.aw, host.w), (host.w, host.aw)], 2):
        host.hold(early, paused=False)
        host.hold(late, paused=True)
        write = cocotb.start_soon(host.write("max_epochs", value=value))
        await host.idle(10)
        assert await host.value("max_epochs") != value  # half a write holds up no read
        host.hold(late, paused=False)
        await write
        assert await host.value("max_epochs") == value


@case()
async def reads_and_writes_at_once_take_turns(host):
    host.hold(*host.channels, paused=False)
    writes = [cocotb.start_soon(host.write("max_epochs", value=value)) for value in range(1, 9)]
    reads = [cocotb.start_soon(host.value("id")) for _ in range(8)]
    assert [await read for read in reads] == [int.from_bytes(b"FXT1")] * 8
    for write in writes:
        await write
    turns = sorted(
        (cycle, channel) for channel in ("s_axil_b", "s_axil_r") for cycle in host.transfers[channel]
    )
    assert [channel for _, channel in turns] in (["s_axil_b", "s_axil_r"] * 8, ["s_axil_r", "s_axil_b"] * 8)
    assert await host.value("max_epochs") == 8
