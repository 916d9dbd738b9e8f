from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import RepeatedStratifiedKFold

from fixtron.model import Dataset, FixtronError, load, prepare, train, train_float
from fixtron.model.learning import runs
from fixtron.study import compare
from fixtron.study.comparison.trials import first_divergence
from fixtron.study.folds import folds, held_out_accuracy

NOISY = load("overlap", rows=60)
IRIS = Dataset(*load_iris(return_X_y=True))


def test_each_point_is_the_run_that_train_makes_in_the_order_given():
    comparison = compare(
        NOISY,
        input_format="Q5.6,Q3.1",
        rounding=["floor", "half-up"],
        weight_format="Q4.2",
        max_epochs=9,
        shuffle=3,
    )
    settings = [(inputs, rounding) for inputs in ("Q5.6", "Q3.1") for rounding in ("floor", "half-up")]
    for point, (inputs, rounding) in zip(comparison.as_dict()["fixed"], settings, strict=True):
        options = {"input_format": inputs, "weight_format": "Q4.2", "rounding": rounding}
        assert train(NOISY, max_epochs=9, shuffle=3, **options).as_dict().items() <= point.items()
    assert comparison.as_dict()["float"]["weights"] == train_float(NOISY, max_epochs=9, shuffle=3).weights


def test_one_list_leaves_the_others_at_their_defaults():
    (point,) = compare(NOISY, overflow="wrap").as_dict()["fixed"]
    assert train(NOISY).as_dict().items() <= point.items()


def test_the_default_grid_runs_from_harmful_to_harmless():
    fixed = compare(load("separable", margin=0.02), max_epochs=50).as_dict()["fixed"]
    assert {point.get("diagnosis") for point in fixed} >= {"input-precision", "step-underflow", None}
    assert fixed[0]["overflows"] and not any(point["clipped"] for point in fixed)
    assert fixed[-1]["first_divergence"] is None


def test_measures_of_a_run_worked_by_hand():
    # Float takes one update, to (2, 0.25). Fixed point clips the 2 to 1.75, then steps by (2, 0).
    data = Dataset([[2, 0.25], [-1, 0]], [1, -1])
    (point,) = compare(data, input_format="Q2.2", weight_format="Q4.0").as_dict()["fixed"]
    assert (point["clipped"], point["steps_rounded_to_zero"], point["first_divergence"]) == (1, 1, None)
    assert point["angle_degrees"] == pytest.approx(np.degrees(np.arctan(1 / 8)))
    assert point["held_out_accuracy"] is None


@pytest.mark.parametrize("inputs", ["Q5.0", "Q5.3", "Q5.9", "Q5.30"])
@pytest.mark.parametrize("data", [NOISY, load("gaussians", rows=100)], ids=["limit", "converged"])
def test_first_divergence_is_the_first_mistake_that_only_one_run_makes(data, inputs, monkeypatch):
    monkeypatch.setattr(runs, "LOG_LENGTH", 37)  # many slices
    problem = prepare(data, input_format=inputs, max_epochs=30)
    fixed, real = (set(learn(problem, trace=True).trace.checks.tolist()) for learn in (train, train_float))
    assert first_divergence(problem) == min(fixed ^ real, default=None)


@pytest.mark.parametrize("order", ["cyclic", "restart"])
def test_the_mistake_curve_stays_short_and_accounts_for_every_update(order):
    trial = compare(NOISY, input_format="Q5.3", order=order, max_epochs=5000).fixed[0].first
    assert len(trial.epochs) <= 120
    assert np.rint(trial.mistakes * np.diff(trial.epochs, prepend=0)).sum() == trial.measures["updates"]


def test_repeats_are_the_shuffles_that_follow_the_first_order():
    (point,) = compare(NOISY, input_format="Q5.3", repeats=3, max_epochs=9).as_dict()["fixed"]
    updates = [train(NOISY, input_format="Q5.3", max_epochs=9, shuffle=seed).updates for seed in (None, 1, 2)]
    assert len(set(updates)) == 3
    assert [each["updates"] for each in point["repeats"]] == updates
    assert list(point["spread"]["updates"].values()) == sorted(updates)


def test_cross_validation_agrees_with_scikit_learn():
    right = 0
    for training, test in RepeatedStratifiedKFold(n_repeats=1, random_state=0).split(NOISY.x, NOISY.y):
        oracle = Perceptron(shuffle=False, tol=None, max_iter=7).fit(NOISY.x[training], NOISY.y[training])
        right += (oracle.predict(NOISY.x[test]) == NOISY.y[test]).sum()
    assert held_out_accuracy(NOISY, True, {"max_epochs": 7}) == right / NOISY.rows


def test_held_out_rows_have_no_say_in_the_scaling():
    x = NOISY.x.copy()
    x[0, 0] = 1000
    scales = [fold.scaling.scale[0] for fold in folds(Dataset(x, NOISY.y).scaled("maxabs"))]
    assert scales.count(1000) == 4 and min(scales) < 10


def test_a_test_set_replaces_cross_validation():
    data = load("gaussians", rows=50)
    flipped = replace(data, test=Dataset(data.x, -data.y))
    assert compare(flipped, input_format="Q5.8").fixed[0].first.measures["held_out_accuracy"] == 0


@pytest.mark.parametrize(
    "options, message",
    [
        ({"input_format": "Q4.4,"}, "not a format"),
        ({"rounding": "floor,up"}, "--rounding must be one of"),
        ({"repeats": 0}, "--repeats"),
        ({"form": "dual", "weight_format": "Q8.8"}, "leave out --weight-format"),
    ],
)
def test_bad_grids_are_refused(options, message):
    with pytest.raises(FixtronError, match=message):
        compare(NOISY, **options)


def test_an_order_after_the_first_that_stops_at_the_limit_is_diagnosed():
    data = load("separable", rows=20, seed=5)
    stops = [train(data, max_epochs=2, shuffle=seed).stop for seed in (None, 1, 2, 3)]
    assert stops[0] == "converged" and "limit" in stops
    comparison = compare(data, rounding="half-even", repeats=4, max_epochs=2)
    ((who, finding),) = comparison.findings()
    assert who == "all" and finding.startswith(f"needs-more-epochs: with --shuffle {stops.index('limit')}, ")
    assert comparison.as_dict()["fixed"][0]["diagnosis"] == "needs-more-epochs"


def test_folds_are_clipped_only_by_a_format_that_was_named():
    x = NOISY.x.copy()
    x[0] = 1000
    data = Dataset(x, NOISY.y)
    assert {point["test_clipped"] for point in compare(data, max_epochs=2).as_dict()["fixed"]} == {0}
    assert compare(data, input_format="Q6.4", max_epochs=2).as_dict()["fixed"][0]["test_clipped"] == 2


def test_the_chosen_grid_holds_the_test_rows():
    data = replace(NOISY, test=Dataset(100 * NOISY.x, NOISY.y))
    assert {point["test_clipped"] for point in compare(data, max_epochs=2).as_dict()["fixed"]} == {0}


def test_the_margin_of_float_does_not_depend_on_the_grid():
    comparison = compare(NOISY, input_format="Q1.0", update_margin="auto", max_epochs=2)
    mean_update = (NOISY.x**2).sum(axis=1).mean() + 1
    assert comparison.as_dict()["float"]["update_margin"] == 2 ** round(np.log2(8 * mean_update))
    assert len({row["margin"] for row in comparison.table()}) == 2


def test_several_classes_agree_with_scikit_learn_on_the_folds():
    counts = 0
    for training, test in RepeatedStratifiedKFold(n_repeats=1, random_state=0).split(IRIS.x, IRIS.y):
        oracle = Perceptron(shuffle=False, tol=None, max_iter=7).fit(IRIS.x[training], IRIS.y[training])
        counts += confusion_matrix(IRIS.y[test], oracle.predict(IRIS.x[test]))
    trial = compare(IRIS, input_format="Q4.4", max_epochs=7).reference.first
    assert trial.confusion.tolist() == counts.tolist()
    assert trial.measures["held_out_accuracy"] == counts.trace() / 150


def test_several_classes_diverge_with_the_first_and_turn_with_the_worst():
    options = {"input_format": "Q4.2", "max_epochs": 20, "shuffle": 1}
    whole, *each = (
        compare(data, **options).as_dict()["fixed"][0] for data in (IRIS, *map(IRIS.of_class, range(3)))
    )
    checks = [one["first_divergence"] for one in each]
    assert whole["first_divergence"] == min(check for check in checks if check is not None)
    assert whole["angle_degrees"] == pytest.approx(max(one["angle_degrees"] for one in each))


def test_the_conclusion_names_the_narrowest_setting_that_is_good_enough():
    # With no fraction bits the two rows merge. Q1.3 is the narrower of the two formats that part them.
    close = Dataset([[0.25], [0.375]], [-1, 1])
    comparison = compare(close, input_format="Q1.6,Q1.0,Q1.3", weight_format="Q6.6")
    assert comparison.narrowest is comparison.fixed[2]
    assert (
        "is Q1.3 inputs (4 bits) with Q6.6 weights (12 bits): 100.00% of the training"
        in comparison.conclusion
    )
    assert "add --repeats" in comparison.conclusion
    assert compare(close, input_format="Q1.0").conclusion.startswith("No setting is within a point")


def test_the_conclusion_sets_the_differences_against_those_of_row_order():
    data = load("separable", rows=60)
    data = replace(data, x=data.x / 4)  # Q1.0 rounds every value to zero
    assert (
        "in 1 of 2 settings, but not in that one"
        in compare(data, input_format="Q1.0,Q1.12", repeats=3).conclusion
    )
    assert "in 1 of 1 setting, including that one" in compare(data, input_format="Q1.0", repeats=3).conclusion
    assert "No setting differs" in compare(data, input_format="Q1.12", repeats=3).conclusion
