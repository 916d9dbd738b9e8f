"""The update rule's arithmetic as logic. It shares no code with the model, so the two can disagree."""

from amaranth import Cat, Const, Mux, Value

from ...model.numbers.formats import Format


def round_right(value: Value, shift: int, rounding: str) -> Value:
    """Signed `value / 2**shift`, rounded. Every mode is a nudge followed by a floor."""
    if shift == 0:
        return value
    half, negative, odd = 1 << (shift - 1), value[-1], value.shift_right(shift)[0]
    nudge = {
        "half-even": Mux(odd, half, half - 1),
        "half-up": Const(half),
        "half-away": Mux(negative, half - 1, half),
        "floor": Const(0),
        "toward-zero": Mux(negative, 2 * half - 1, 0),
    }[rounding]
    return (value + nudge).shift_right(shift)


def add_with_carry(a: Value, b: Value, carry: Value) -> Value:
    """Signed `a + b + carry` on one carry chain."""
    return (Cat(Const(1), a).as_signed() + Cat(carry, b).as_signed()).shift_right(1)


def fit(total: Value, weights: Format, overflow: str) -> tuple[Value, Value]:
    """`total` brought into the weight format, and whether it was outside."""
    top = total[weights.width - 1 :]
    outside = top.any() & ~top.all()
    wrapped = total[: weights.width].as_signed()
    if overflow == "wrap":
        return wrapped, outside
    return Mux(outside, Mux(total[-1], weights.min_code, weights.max_code), wrapped), outside


def tilt(positive: Value, margin: Value) -> Value:
    """What to add to a score, so that its sign bit alone tells `y * score <= margin`.

    That is `margin` for a negative row, and `-margin - 1` for a positive one.
    """
    return Cat(margin ^ positive.replicate(len(margin)), positive).as_signed()


def falls_short(tilted: Value, positive: Value) -> Value:
    return tilted[-1] == positive
