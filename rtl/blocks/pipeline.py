"""Pipeline pieces. Each register here holds data in flight, so only valid flags are reset."""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.utils import ceil_log2

DSP_WIDTH = 18  # the signed operand of one ECP5 multiplier; 7-series ones are no narrower


def delay(m: Module, value: Any, cycles: int = 1, name: str = "stage", reset: bool = False) -> Any:
    """`value` as it was `cycles` ago. Call it outside any `m.If`, which would gate the registers."""
    for _ in range(cycles):
        register = Signal(value.shape(), name=name, reset_less=not reset)
        m.d.sync += register.eq(value)
        value = register
    return value


def delay_flag(m: Module, flag: Value, cycles: int = 1, name: str = "flag") -> Value:
    """Like `delay`, for a flag that reset must clear."""
    return delay(m, flag, cycles, name, reset=True)


def wrap(value: Value, width: int) -> Value:
    """`value` modulo 2**width. Sums may wrap on the way as long as their total fits."""
    return value if len(value) <= width else value[:width].as_signed()


def tree(m: Module, join: Callable[[Value, Value], Value], leaves: Sequence[Value], cycles: int) -> Value:
    """The leaves joined in pairs, a level a clock. Takes `cycles`, at least `ceil_log2(len(leaves))`."""
    for _ in range(cycles):
        pairs = [leaves[i : i + 2] for i in range(0, len(leaves), 2)]
        leaves = [delay(m, join(*pair) if len(pair) == 2 else pair[0], name="tree") for pair in pairs]
    (root,) = leaves
    return root


def select(m: Module, choices: Sequence[Value], index: Value) -> tuple[Value, int]:
    """`choices[index]` through four-way multiplexers, and its latency. `index` must hold still."""
    cycles = 0
    while len(choices) > 1:
        low, high = (index >> 2 * cycles)[0], (index >> 2 * cycles + 1)[0]
        fours = [([*choices[i : i + 4]] * 4)[:4] for i in range(0, len(choices), 4)]
        choices = [delay(m, Mux(high, Mux(low, d, c), Mux(low, b, a)), name="choice") for a, b, c, d in fours]
        cycles += 1
    return choices[0], cycles


def times(value: Value, constant: int) -> Value:
    """A product by shifts and adds, so that a constant never takes a multiplier."""
    terms = [value.shift_left(bit) for bit in range(constant.bit_length()) if constant >> bit & 1]
    return sum(terms[1:], terms[0])


def limb_count(width: int) -> int:
    return max(1, -(-(width - 1) // (DSP_WIDTH - 1)))


def product_latency(a_width: int, b_width: int, count: int = 1) -> int:
    """The cycles that `sum_of_products` needs for `count` pairs of these widths."""
    return 1 + ceil_log2(count * limb_count(a_width) * limb_count(b_width))


def sum_of_products(m: Module, pairs: Sequence[tuple[Value, Value]], width: int, cycles: int) -> Value:
    """The sum of a * b over signed pairs. Wide operands are cut up so that each cycle has one multiplier."""
    terms = [
        (a_shift + b_shift, delay(m, a_limb * b_limb, name="product"))
        for a, b in pairs
        for a_shift, a_limb in _limbs(a)
        for b_shift, b_limb in _limbs(b)
    ]
    terms.sort(key=lambda term: term[0])  # adders are narrowest between terms of one weight
    for _, product in terms:
        # Else Yosys 0.71 packs the registers that follow into iCE40 DSPs, and loses multipliers as it does.
        product.attrs["keep"] = 1
    leaves = [wrap(product.shift_left(shift), width) for shift, product in terms]
    total = Signal(signed(width))
    m.d.comb += total.eq(tree(m, lambda a, b: wrap(a + b, width), leaves, cycles - 1))
    return total


def _limbs(value: Value) -> list[tuple[int, Value]]:
    size = DSP_WIDTH - 1
    top = (limb_count(len(value)) - 1) * size
    return [(low, value[low : low + size]) for low in range(0, top, size)] + [(top, value[top:].as_signed())]


def count(m: Module, event: Value, clear: Value, width: int) -> Value:
    """How often `event` was high, three cycles on. The carry between its halves has a cycle to itself."""
    low = Signal(width // 2)
    high = Signal(width - width // 2)
    counts, carry = delay_flag(m, event, name="counts"), Signal()
    m.d.sync += carry.eq(0)
    with m.If(counts):
        m.d.sync += Cat(low, carry).eq(low + 1)
    with m.If(carry):
        m.d.sync += high.eq(high + 1)
    with m.If(clear):
        m.d.sync += Cat(low, high).eq(0)
    return Cat(low, high)


def quiet(m: Module, active: Value, cycles: int) -> Value:
    """High once `active` has been low for the last `cycles` cycles."""
    remaining = Signal(range(cycles))
    is_quiet = Signal(init=1)
    with m.If(active):
        m.d.sync += [remaining.eq(cycles - 1), is_quiet.eq(0)]
    with m.Elif(remaining != 0):
        m.d.sync += remaining.eq(remaining - 1)
    with m.Else():
        m.d.sync += is_quiet.eq(1)
    return is_quiet
