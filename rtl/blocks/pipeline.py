"""Pipeline pieces. Each register here holds data in flight, so only valid flags are reset."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.hdl._ast import Slice
from amaranth.utils import ceil_log2

DSP_WIDTH = 18  # the signed operand of one ECP5 multiplier; 7-series ones are no narrower


def delay(m: Module, value: Any, cycles: int = 1, name: str = "", reset: bool = False) -> Any:
    """`value` as it was `cycles` ago. Call it outside any `m.If`, which would gate the registers.

    With no `name`, the registers are named after the signal: `x` gives `last_x`, or `last_x_1`, `last_x_2`...
    """
    name = name or f"last_{getattr(Value.cast(value), 'name', 'value')}"
    shape = value.shape()
    for cycle in range(1, cycles + 1):
        # Plain bits: a structure's register would bring an alias for every lane in it.
        register = Signal(Shape.cast(shape), name=name + f"_{cycle}" * (cycles > 1), reset_less=not reset)
        m.d.sync += register.eq(value)
        value = register if isinstance(shape, Shape) else shape(register)
    return value


def delay_flag(m: Module, flag: Value, cycles: int = 1, name: str = "") -> Value:
    """Like `delay`, for a flag that reset must clear."""
    return delay(m, flag, cycles, name, reset=True)


def fields(value: Any, count: int, width: int, pitch: int = 0) -> list[Value]:
    """`count` signed pieces of `value`, `pitch` bits apart or side by side.

    Each is cut straight from the signal below: Amaranth would copy a wide slice again for every piece of it.
    """
    value, start, pitch = Value.cast(value), 0, pitch or width
    while isinstance(value, Slice):
        value, start = value.value, start + value.start
    return [value[low : low + width].as_signed() for low in range(start, start + count * pitch, pitch)]


def wrap(value: Value, width: int) -> Value:
    """`value` modulo 2**width. Sums may wrap on the way as long as their total fits."""
    return value if len(value) <= width else value[:width].as_signed()


def tree(
    m: Module, join: Callable[[Value, Value], Value], leaves: Sequence[Value], cycles: int, name: str
) -> Value:
    """The leaves joined in pairs, a level a clock. Takes `cycles`, at least `ceil_log2(len(leaves))`."""
    for level in range(cycles):
        pairs = [leaves[i : i + 2] for i in range(0, len(leaves), 2)]
        joined = [join(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
        leaves = [delay(m, value, name=f"{name}_level{level}_{i}") for i, value in enumerate(joined)]
    (root,) = leaves
    return root


def select(m: Module, choices: Sequence[Value], index: Value, name: str) -> tuple[Value, int]:
    """`choices[index]` through four-way multiplexers, and its latency. `index` must hold still."""
    cycles = 0
    while len(choices) > 1:
        low, high = (index >> 2 * cycles)[0], (index >> 2 * cycles + 1)[0]
        fours = [([*choices[i : i + 4]] * 4)[:4] for i in range(0, len(choices), 4)]
        chosen = [Mux(high, Mux(low, d, c), Mux(low, b, a)) for a, b, c, d in fours]
        choices = [delay(m, value, name=f"{name}_level{cycles}_{i}") for i, value in enumerate(chosen)]
        cycles += 1
    return choices[0], cycles


def times(value: Value, constant: int) -> Value:
    """A product by shifts and adds, so that a constant never takes a multiplier."""
    terms = [value.shift_left(bit) for bit in range(constant.bit_length()) if constant >> bit & 1]
    return sum(terms[1:], terms[0])


def divide(m: Module, value: Value, divisor: int, most: int, name: str) -> tuple[Value, Value, int]:
    """Long division: a quotient below `most`, the remainder, and their latency. `value` must hold still."""
    quotient: list[Value] = []
    for bit in reversed(range(ceil_log2(most))):
        difference = value - (divisor << bit)
        quotient.insert(0, delay(m, ~difference[-1], name=f"{name}_quotient{bit}"))
        rest = Mux(difference[-1], value, difference)[: (divisor << bit).bit_length()]
        value = delay(m, rest, name=f"{name}_rest{bit}")
    return Cat(quotient), value, len(quotient)


def limb_count(width: int) -> int:
    return max(1, -(-(width - 1) // (DSP_WIDTH - 1)))


def limb_widths(width: int) -> list[int]:
    """The pieces that a multiplier's operand is cut into, from the low end. Only the last has a sign."""
    low = [DSP_WIDTH - 1] * (limb_count(width) - 1)
    return [*low, width - sum(low)]


def product_latency(a_width: int, b_width: int, count: int = 1) -> int:
    """The cycles that `sum_of_products` needs for `count` pairs of these widths."""
    return 1 + ceil_log2(count * limb_count(a_width) * limb_count(b_width))


def sum_of_products(
    m: Module, pairs: Sequence[tuple[Value, Value]], width: int, cycles: int, name: str = "sum"
) -> Value:
    """The sum of a * b over signed pairs. Wide operands are cut up so that each cycle has one multiplier."""
    terms = [
        (
            a_shift + b_shift,
            delay(
                m,
                a_limb * b_limb,
                name=f"{name}_product{i}" + f"_{a_shift}_{b_shift}" * (a_shift + b_shift > 0),
            ),
        )
        for i, (a, b) in enumerate(pairs)
        for a_shift, a_limb in _limbs(a)
        for b_shift, b_limb in _limbs(b)
    ]
    terms.sort(key=lambda term: term[0])  # adders are narrowest between terms of one weight
    for _, product in terms:
        product.attrs["keep"] = 1  # for `KEEP_PRODUCTS`, which finds it by name in the exported Verilog
    leaves = [wrap(product.shift_left(shift), width) for shift, product in terms]
    total = Signal(signed(width), name=name)
    m.d.comb += total.eq(tree(m, lambda a, b: wrap(a + b, width), leaves, cycles - 1, name))
    return total


def _limbs(value: Value) -> list[tuple[int, Value]]:
    *lows, top = accumulate(limb_widths(len(value))[:-1], initial=0)
    return [(low, value[low : low + DSP_WIDTH - 1]) for low in lows] + [(top, value[top:].as_signed())]


def count(m: Module, event: Value, clear: Value, width: int, name: str = "count") -> Value:
    """How often `event` was high, two cycles on. The carry between its halves is foreseen, not rippled."""
    low = Signal(width // 2, name=f"{name}_low")
    high = Signal(width - width // 2, name=f"{name}_high")
    counts = delay_flag(m, event, name=f"{name}_event")
    # The upper bits last changed three counts before the lowest two are both set.
    carries = low[:2].all() & delay(m, low[2:].all(), name=f"{name}_nearly_full")
    with m.If(clear):
        m.d.sync += Cat(low, high).eq(0)
    with m.Elif(counts):
        m.d.sync += low.eq(low + 1)
        with m.If(carries):
            m.d.sync += high.eq(high + 1)
    return Cat(low, high)


def quiet(m: Module, active: Value, cycles: int, name: str = "active") -> Value:
    """Low for `cycles` cycles after each in which `active` is high.

    A block's `idle` is this, over its own latency. So it rises only as the next block's falls, and a chain
    of blocks is empty when all are idle.
    """
    was_active = delay_flag(m, active, name=name)  # keeps the counter off the path of `active`
    remaining = Signal(range(cycles), name=f"{name}_remaining")
    lingers = Signal(name=f"{name}_lingers")
    m.d.sync += lingers.eq(was_active & (cycles > 1) | remaining[1:].any())
    with m.If(was_active):
        m.d.sync += remaining.eq(cycles - 1)
    with m.Elif(remaining.any()):
        m.d.sync += remaining.eq(remaining - 1)
    return ~(was_active | lingers)


def exceeds(value: Value, limit: int) -> Value:
    """Unsigned `value > limit`, with a carry chain no longer than the limit needs."""
    bits = limit.bit_length()
    return value[bits:].any() | (value[:bits] > limit if limit & limit + 1 else 0)


def ring(m: Module, size: int, advance: Value, name: str) -> tuple[Value, Value]:
    """A counter from 0 to `size - 1` and round again, and whether it stands at the end."""
    if size == 1:
        return Const(0, 0), Const(1)
    place, is_last = Signal(range(size), name=name), Signal(name=f"last_{name}")
    with m.If(advance):
        m.d.sync += [place.eq(Mux(is_last, 0, place + 1)), is_last.eq(place == size - 2)]
    return place, is_last
