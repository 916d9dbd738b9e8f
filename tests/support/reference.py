"""The perceptron in exact fractions, written from its definition. It shares no code with the model."""

import math
from fractions import Fraction

HALF = Fraction(1, 2)
ROUND = {
    "half-even": round,
    "half-up": lambda value: math.floor(value + HALF),
    "half-away": lambda value: math.floor(value + HALF) if value > 0 else math.ceil(value - HALF),
    "floor": math.floor,
    "toward-zero": math.trunc,
}


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


class Primal:
    """`x` holds real values that are already on the input grid. The last weight is the bias."""

    def __init__(self, x, y, config):
        self.x, self.y, self.config = [[*row, 1] for row in x], y, config
        self.unit = Fraction(1, 2**config.weight_format.fraction_bits)
        self.edge = 2 ** (config.weight_format.integer_bits - 1)
        self.w = [round(value / self.unit) * self.unit for value in config.init] or [0] * len(self.x[0])
        self.overflows, self.reached = 0, list(self.w)

    def score(self, row):
        return dot(self.w, self.x[row])

    def update(self, row):
        rates = [self.config.rate] * self.config.features + [self.config.bias_rate]
        rounded = ROUND[self.config.rounding]
        steps = [
            rounded(rate * x / self.unit) * self.unit for rate, x in zip(rates, self.x[row], strict=True)
        ]
        sums = [w + self.y[row] * step for w, step in zip(self.w, steps, strict=True)]
        if self.config.overflow == "wrap":
            self.w = [(w + self.edge) % (2 * self.edge) - self.edge for w in sums]
        else:
            self.w = [min(max(w, -self.edge), self.edge - self.unit) for w in sums]
        self.overflows += self.w != sums
        self.reached += sums


class Dual:
    def __init__(self, x, y, config):
        self.y, self.config = y, config
        self.gram = [
            [dot(a, b) if config.degree == 1 else (dot(a, b) + 1) ** config.degree for b in x] for a in x
        ]
        self.alpha, self.bias = [0] * len(y), 0

    def score(self, row):
        return dot([a * y for a, y in zip(self.alpha, self.y, strict=True)], self.gram[row]) + self.bias

    def update(self, row):
        self.alpha[row] += self.config.rate
        self.bias += self.y[row] * self.config.bias_rate


def run(learner):
    """Train. Returns the stop, the count of checks, and (check, row, score) for each update."""
    config, rows = learner.config, len(learner.y)
    checks, updates = 0, []
    restarts, is_first_pass = config.order == "restart", config.order == "sweep-restart"
    while True:
        is_clean = True
        for row in range(rows):
            if checks == config.max_epochs * rows:
                return "limit", checks, updates
            score = learner.score(row)
            checks += 1
            if learner.y[row] * score <= config.update_margin:
                updates.append((checks - 1, row, score))
                learner.update(row)
                is_clean = False
                if restarts:
                    break
        if is_first_pass:
            restarts, is_first_pass = True, False
        elif is_clean:
            return "converged", checks, updates


def pocket(x, y, config):
    """The first weights that had the longest run of right answers."""
    _, checks, updates = run(Primal(x, y, config))
    learner, candidates, since = Primal(x, y, config), [], 0
    for check, row, _ in updates:
        candidates.append((check - since, learner.w))
        learner.update(row)
        since = check + 1
    candidates.append((checks - since, learner.w))
    return max(candidates, key=lambda candidate: candidate[0])[1]
