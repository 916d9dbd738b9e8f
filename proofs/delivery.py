"""Each row that a stream accepts gets one result, under any sender, receiver, commands and resets."""

from itertools import pairwise

from amaranth import Cat, Mux, Signal, Value

from fixtron.rtl.blocks.streams import queue_depth
from fixtron.rtl.core import Core
from fixtron.rtl.schedule import FETCH_CYCLES, Schedule

from .harness import Harness

# The states of the engine's `run` machine and of the trainer's, numbered as their source first names them.
IDLE, DELIVER, WORK, DRAIN = 0, 2, 3, 3
WRITE_CYCLES = 4  # at least this many lie between a write and its response, and fewer than twice as many


def delivery(core: Core) -> Harness:
    """For a core that stores no rows, and takes a row in one beat."""
    h = Harness(core)
    rows, results = h.rows, h.results
    # To a proof these choices are as free as any. They are skewed so that random runs fill the queues.
    h.m.d.comb += [h.reset.eq(h.any(8).all()), results.ready.eq(_in_bursts(h))]
    h.offer(rows, h.any(2).any(), h.any(len(rows.payload)))
    _command_at_will(h)

    owed = _balance(h, rows.moves, results.moves)
    h.claim("none_answered_twice", owed != 0, when=results.valid)
    h.claim("none_lost", owed == 0, when=h.irq)
    h.cover("sender_is_held", rows.waits & (owed > Schedule(core).queue_rows))
    h.cover("run_ends", h.irq & h.has_been(results.moves))
    _control_lemmas(h, owed)
    _queue_lemmas(h, owed)
    return h


def _in_bursts(h: Harness) -> Value:
    level = Signal()
    h.m.d.sync += level.eq(level ^ h.any(5).all())
    return level ^ h.any(5).all()


def _command_at_will(h: Harness) -> None:
    """Any write to CONTROL or SETUP at any time, except that results are never sent to a register."""
    control, setup = h.map["control"], h.map["setup"]
    wants, is_setup, word = h.any(4).all(), h.any(), h.any(setup.shifts["poll"])
    address = Mux(is_setup, setup.offset, control.offset)
    held = h.past(h.aw.waits)
    h.m.d.comb += [
        h.aw.valid.eq(held | wants),
        h.w.valid.eq(h.aw.valid),
        h.w.strb.eq(0b1111),
        h.b.ready.eq(1),
    ]
    for port, value in ((h.aw.addr, address), (h.w.data, word)):
        h.m.d.comb += port.eq(Mux(held, h.past(port), value))


def _balance(h: Harness, gains: Value, loses: Value) -> Signal:
    count = Signal(6)
    h.m.d.sync += count.eq(count + gains - loses)
    return count


def _control_lemmas(h: Harness, owed: Value) -> None:
    """The state machines and their flags agree, and the referee never ends a stream."""
    run, trainer, busy = h.probe("run_state", 2), h.probe("trainer_state", 3), h.probe("host__busy")
    queueing, halt = h.probe("store.queueing"), h.probe("store.halt")
    live, after_jump, replay_due = h.probe("live"), h.probe("store.after_jump"), h.probe("replay_due")
    h.lemma("states_agree", queueing == (trainer != IDLE))
    h.lemma("states_agree", busy, when=run != IDLE)
    h.lemma("states_agree", halt == (trainer >= DRAIN))
    h.lemma("states_agree", run == WORK, when=queueing)
    h.lemma("states_agree", ~h.irq, when=busy)
    writes = _balance(h, h.aw.moves, h.b.moves)
    h.lemma("writes_one_at_a_time", writes <= ~h.aw.ready)
    h.lemma("writes_one_at_a_time", (writes == 1) & h.streak(writes == 1, WRITE_CYCLES), when=h.b.valid)
    h.lemma("writes_one_at_a_time", ~h.streak(writes != 0, 2 * WRITE_CYCLES))
    h.lemma("runs_start_empty", owed == 0, when=run < DELIVER)
    h.lemma("moves_only_in_a_run", queueing & ~halt, when=h.probe("streams") | replay_due)
    h.lemma("replays_one_at_a_time", ~live & ~after_jump, when=replay_due)
    endings = Cat(h.probe(f"referee.{name}") for name in ("last_epoch", "restarts", "converged", "limit"))
    h.lemma("is_endless", h.probe("referee.dirty"), when=queueing)
    h.lemma("is_endless", ~endings.any())


def _queue_lemmas(h: Harness, owed: Value) -> None:
    """Where each owed row is, and that the rows in flight are those of the queue, in order."""
    schedule = Schedule(h.core)
    size, outlet_size = schedule.queue_rows, queue_depth(schedule.results_in_flight)
    bits = size.bit_length() - 1
    queueing, live, after_jump = h.probe("store.queueing"), h.probe("live"), h.probe("store.after_jump")
    cursor, judged = h.probe("store.cursor", bits + 1), h.probe("referee.cursor", bits + 1)
    newest, oldest = h.probe("store.newest", bits), judged[:bits]
    last_whole = h.probe("store.last_whole", bits)
    queued = Mux(queueing, (newest - oldest)[:bits], 0)
    level = h.probe("outlet.level", outlet_size.bit_length() - 1)

    h.lemma("all_rows_are_somewhere", owed == queued + h.probe("outlet.i__valid") + level + h.results.valid)
    h.lemma("outlet_has_room", h.probe("outlet.waiting") == (level != 0))
    h.lemma("outlet_has_room", level <= outlet_size - 3, when=live | after_jump)
    h.lemma("queue_has_room", queued + h.rows.ready < size)
    h.lemma("queue_is_spent_at_the_end", queued == 0, when=h.probe("store.halt"))
    h.lemma("cursors_know_the_last", last_whole == (newest - 1)[:bits], when=queued != 0)
    h.lemma("cursors_know_the_last", judged[bits] == oldest.all(), when=queueing)

    jumps, has_jumped = h.probe("store.jump"), Signal()
    h.m.d.sync += has_jumped.eq(queueing & (has_jumped | jumps))
    h.lemma("cursors_know_the_last", cursor[bits] == cursor[:bits].all(), when=queueing & has_jumped)
    h.lemma("fetches_only_in_a_run", queueing & has_jumped, when=h.probe("store.running"))

    # What the store did in each cycle, back to the fetch of the row that is at the verdict.
    history = [(cursor[:bits], h.probe("store.row_ends"), jumps, after_jump, has_jumped & queueing)]
    for _ in range(FETCH_CYCLES + schedule.lead + schedule.mac.verdict):
        *earlier, in_run = map(h.past, history[-1])
        history.append((*earlier, in_run & queueing))
    for row, fetches, _, lands, in_run in history:
        h.lemma("fetches_stay_in_the_queue", (row - oldest)[:bits] + fetches <= queued, when=in_run)
        h.lemma("jumps_land_on_the_oldest", row == oldest, when=in_run & lands)
    h.lemma("the_oldest_is_judged", row == oldest, when=in_run & live)
    for (next_row, *_), (row, fetches, jumped, _, in_run) in pairwise(history):
        h.lemma("fetches_are_in_order", next_row == (row + fetches)[:bits], when=in_run & ~jumped)
