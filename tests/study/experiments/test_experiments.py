from functools import cache

import pytest

from fixtron.model import Format, load
from fixtron.study import run_experiments, write_experiments
from fixtron.study.experiments import generalisation, learning_rule, noisy_labels
from fixtron.study.experiments.catalogue import EXPERIMENTS
from fixtron.study.experiments.findings import history, perceptron_loss, run, state


@cache
def findings(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generalisation, "SEEDS", 12)
        patch.setattr(noisy_labels, "DRAWS", 6)
        return run_experiments(name)[name]


def column(name, title, table=None):
    tables = findings(name).tables
    return [row[title] for row in tables[table or next(iter(tables))]]


def shares(name, title):
    return [float(text.removesuffix("%")) for text in column(name, title)]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_writes_a_figure_its_tables_and_a_page(name, tmp_path):
    written = write_experiments({name: findings(name)}, tmp_path)
    assert written == sorted(tmp_path.iterdir())
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(tmp_path.glob("*.csv"))) == len(findings(name).tables)
    assert findings(name).conclusion in (tmp_path / f"{name}.md").read_text()


def test_dual_gives_the_textbook_tables():
    assert [list(row.values())[1:] for row in findings("dual").tables["gram"]] == [
        [18, 21, 6],
        [21, 25, 7],
        [6, 7, 2],
    ]
    assert (
        column("dual", "primal row", "updates")
        == column("dual", "dual row", "updates")
        == [0, 2, 2, 2, 0, 2, 2]
    )
    assert column("dual", "alpha", "rates")[1::2] == ["(2, 0, 5)", "(6, 0, 16)", "(12, 0, 33)"]


@pytest.mark.parametrize("numbers", ["float", "fixed"])
def test_the_replayed_history_ends_where_the_run_does(numbers):
    result = run(numbers, load("gaussians"), init=[10] * 3, shuffle=1, trace=True)
    assert history(result)[-1].tolist() == state(result)
    assert perceptron_loss(result)[0] > perceptron_loss(result)[-1] == 0


def test_float_and_fixed_point_converge_alike():
    assert column("convergence", "updates") == [8, 8]
    assert column("convergence", "last loss") == ["0", "0"]


def test_eight_bit_inputs_cost_under_a_point_on_held_out_rows():
    real, fixed = shares("cross-validation", "float"), shares("cross-validation", "fixed")
    assert real[:5] == fixed[:5] == [100] * 5
    assert real[5:] != fixed[5:] and abs(sum(real[5:]) - sum(fixed[5:])) / 5 < 1


def test_the_starts_reach_different_separators():
    assert column("init", "updates")[1::2] == [19, 34]
    assert set(column("init", "stop")) == {"converged"}
    assert len(set(column("init", "w, b"))) == 4


def test_the_rare_class_pays_for_imbalance():
    errors = shares("imbalance", "error on +1")
    assert min(errors[-2:]) > max(errors[:2] + shares("imbalance", "error on -1"))


def test_the_pocket_helps_in_cyclic_order():
    pairs = list(zip(shares("inseparable", "pocket"), shares("inseparable", "last weights"), strict=True))
    assert all(pocket > last for pocket, last in pairs[2:])


def test_only_the_kernel_learns_xor_in_hardware():
    assert column("gates", "stop") == ["converged"] * 3 + ["inseparable", "converged"]
    assert column("gates", "hardware updates") == column("gates", "float updates")
    assert column("gates", "learnt")[:4] == [
        "w = (3, 2), b = -4",
        "w = (2, 2), b = -1",
        "w = (-2), b = 1",
        "w = (0, 0), b = 0",
    ]
    assert findings("gates").match


def test_the_rate_conclusion_follows_the_numbers(monkeypatch):
    outcomes = column("rate", "narrow outcome")
    assert list(dict.fromkeys(outcomes)) == ["step-underflow", "converged", "weight-overflow"]
    assert set(column("rate", "exact updates")) == {19}
    assert "weight-overflow" in findings("rate").conclusion
    monkeypatch.setattr(learning_rule, "NARROW_WEIGHTS", Format(20, 3))
    assert "weight-overflow" not in learning_rule.rate().conclusion


def test_the_margin_beats_the_plain_rule_on_noisy_rows_at_every_width():
    plain, _, margin = (shares("margin", "test accuracy")[first : first + 6] for first in (0, 6, 12))
    assert min(margin) > max(plain)


def test_the_margin_follows_a_noisy_stream_better():
    assert column("drift", "wrong labels")[2:] == ["10%"] * 2
    plain, margin = shares("drift", "accuracy")[2:]
    assert margin > plain + 5
