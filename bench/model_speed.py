"""The golden model beside scikit-learn and NumPy. Each pair must agree before its times are shown."""

import itertools
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import validate_data

from fixtron.model import Dataset, Format, prepare, train
from fixtron.model.estimator import FixedPointPerceptron

EPOCHS = 20
SECONDS_A_ROW = 0.2
MOST_VALUES = 784 * 20_000  # wide shapes get fewer rows, to keep the run short

# Features, and the share of flipped labels, which keep a run going for every epoch.
FEW, SOME, MANY = 0.002, 0.1, 0.3
SHAPES = sorted(
    [*itertools.product((2, 16, 60, 784), (FEW, MANY)), *itertools.product((3, 11, 34, 200), [SOME])]
)
ONE_OF_EACH_WIDTH = [(features, SOME) for features in dict(SHAPES)]


def fit_rows(shapes=SHAPES, sizes=((5000, 8), (5000, 16), (100_000, 8)), classes=2, has_margin=False):
    """The whole `fit` call. `sizes` are rows and input bits."""
    for (features, flipped), (rows, bits) in itertools.product(shapes, sizes):
        rows = min(rows, MOST_VALUES // features)
        ours, rival, x, y = _agreeing(rows, features, bits, flipped, classes, has_margin)
        share = ours.result_.updates / sum(result.checks for result in ours.results_)
        seconds, *rivals = _best_times(partial(ours.fit, x, y), *_both_precisions(rival, x, y))
        work = features, f"{rows:,}", bits, f"{flipped:.1%}", ours.n_iter_, f"{share:.0%}"
        yield *work, *_beside(seconds, min(rivals))


def small_fit_rows(shapes=ONE_OF_EACH_WIDTH, rows=200):
    """On few rows most of scikit-learn's time goes on checks of its input, which we skip for plain arrays."""
    for features, flipped in shapes:
        ours, rival, x, y = _agreeing(rows, features, 8, flipped)
        calls = partial(ours.fit, x, y), partial(_checked_fit, ours, x, y), *_both_precisions(rival, x, y)
        seconds, checked, *rivals = _best_times(*calls)
        matched = f"{checked * 1e3:.2f}", f"{min(rivals) / checked:.1f}x"
        yield features, ours.n_iter_, *_beside(seconds, min(rivals)), *matched


def dual_rows(rows=2000):
    """Beside the quicker of a whole Gram matrix and a kernel row for each update, with our peak memory."""
    for (degree, bits), features, flipped in itertools.product(
        ((1, 8), (2, 8), (3, 4)), (2, 16), (FEW, MANY)
    ):
        ours, rival = _dual_pair(rows, features, bits, flipped, degree, EPOCHS)
        result = ours()
        for keeps_gram in (False, True):
            _require_same(result.alpha, rival(keeps_gram))
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds, *rivals = _best_times(ours, partial(rival, False), partial(rival, True))
        share = f"{result.updates / result.checks:.0%}"
        yield degree, features, share, *_beside(seconds, min(rivals)), f"{peak / 1e6:.1f}"


def cubic_rows(sizes=(4000, 40_000)):
    """Degree 3 on 50 features. These runs are long, so each is made once, and compared afterwards."""
    _dual_pair(1000, 50, 16, SOME, degree=3, epochs=2)[0]()  # compiles
    for rows in sizes:
        ours, rival = _dual_pair(rows, 50, 16, SOME, degree=3, epochs=2)
        (result, seconds), (alpha, rival_seconds) = _timed(ours), _timed(partial(rival, False))
        _require_same(result.alpha, alpha)
        yield f"{rows:,}", f"{result.updates:,}", *_beside(seconds, rival_seconds)


def _agreeing(rows, features, bits, flipped, classes=2, has_margin=False):
    """Our estimator and its rival, fitted to the same weights over the same epochs, and their data."""
    data, inputs = _on_grid(rows, features, bits, flipped, classes)
    config = prepare(data, input_format=inputs, update_margin="auto" if has_margin else 0).config
    margin = float(config.update_margin)
    ours = FixedPointPerceptron(input_format=inputs, max_epochs=EPOCHS, update_margin=margin)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        same_run = {"shuffle": False, "tol": None, "max_iter": ours.fit(data.x, data.y).n_iter_}
    if has_margin:  # the hinge's margin is 1, so its steps and weights are ours over the margin
        rival = SGDClassifier("hinge", penalty=None, learning_rate="constant", eta0=1 / margin, **same_run)
    else:
        rival = Perceptron(**same_run)
    rival.fit(data.x, data.y)
    for name in ("coef_", "intercept_"):
        _require_same(getattr(ours, name), getattr(rival, name) * (margin or 1))
    return ours, rival, data.x, data.y


def _both_precisions(rival, x, y):
    return partial(rival.fit, x, y), partial(rival.fit, x.astype(np.float32), y)


def _checked_fit(ours, x, y):
    unique_labels(y)
    return ours.fit(*validate_data(ours, x, y, accept_sparse="csr", dtype=np.float64, order="C"))


def _dual_pair(rows, features, bits, flipped, degree, epochs):
    data, inputs = _on_grid(rows, features, bits, flipped)
    ours = partial(train, data, form="dual", degree=degree, input_format=inputs, max_epochs=epochs)
    return ours, partial(_numpy_dual, data.x, data.y, degree, epochs)


def _on_grid(rows, features, bits, flipped, classes=2):
    """Rows that their format holds exactly, so that float64 finds the same weights, and that format."""
    rng, inputs = np.random.default_rng(0), Format(1, bits - 1)
    x = rng.integers(inputs.min_code, inputs.max_code + 1, (rows, features), np.int16) * inputs.value(1)
    directions = rng.standard_normal((features, classes))
    y = (x @ (directions / np.linalg.norm(directions, axis=0))).argmax(axis=1)
    wrong = rng.choice(rows, max(1, round(flipped * rows)), replace=False)
    y[wrong] = (y[wrong] + rng.integers(1, classes, len(wrong))) % classes
    return Dataset(x, 2 * y - 1 if classes == 2 else y), str(inputs)


def _numpy_dual(x, y, degree, epochs, keeps_gram):
    """Alpha, in float64 on cached scores: a check is a look-up, and an update adds a row of the kernel."""

    def kernel(points):
        base = points @ x.T
        if degree > 1:
            base += 1
            base *= base if degree == 2 else base * base  # `**` would call pow, which is slower
        base += 1  # the step of the bias
        return base

    gram = kernel(x) if keeps_gram else None
    alpha, scores, signs = [0] * len(y), np.zeros(len(y)), y.tolist()
    cached = memoryview(scores)  # quicker to index than the array
    for _ in range(epochs):
        is_clean = True
        for row, sign in enumerate(signs):
            if sign * cached[row] <= 0:
                (np.add if sign > 0 else np.subtract)(
                    scores, gram[row] if keeps_gram else kernel(x[row]), scores
                )
                alpha[row] += 1
                is_clean = False
        if is_clean:
            break
    return alpha


def _require_same(ours, theirs):
    if not np.array_equal(ours, theirs):
        raise SystemExit(f"the answers differ, so their times mean nothing: {np.subtract(ours, theirs)}")


def _beside(seconds, rival_seconds):
    return f"{seconds * 1e3:,.2f}", f"{rival_seconds * 1e3:,.2f}", f"{rival_seconds / seconds:.1f}x"


def _timed(call):
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def _best_times(*calls):
    """The least time of each call. They take turns, so that a busy machine slows them alike."""
    rounds, end = [], time.perf_counter() + SECONDS_A_ROW
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        while len(rounds) < 3 or time.perf_counter() < end:
            rounds.append([_timed(call)[1] for call in calls])
    return np.min(rounds, axis=0).tolist()
