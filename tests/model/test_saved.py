import json
from pathlib import Path

import numpy as np
import pytest

from fixtron.model import Dataset, FixtronError, SavedModel, load, load_model, train

VERSION_1 = Path(__file__).with_name("version-1.json")


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(result):
        SavedModel.of(result).save(tmp_path / "model.json")
        return load_model(tmp_path / "model.json")

    return through_a_file


def test_version_1_is_still_read():
    model = load_model(VERSION_1)
    assert model.feature_names == ("width", "mass")
    assert (model.perceptron.weights, model.perceptron.bias) == ([1.0, 0.75], -1.0)
    assert model.predict([[4, 2], [1, 2]]) == ["ripe", "green"]


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 0.75, "bias_rate": 2, "init": "0.1,2,3", "rounding": "floor", "pocket": True},
        {"input_format": "Q5.50", "weight_format": "Q8.56", "rate": 2**-6},
        {"form": "dual", "input_format": "Q5.59"},
        {"form": "dual", "update_margin": "1000.1"},
        {"form": "dual", "degree": 3, "rate": 0.5, "shuffle": 1},
    ],
)
def test_a_file_keeps_every_bit(reloaded, options):
    data = load("overlap", rows=50, scale="standard")
    result = train(data, max_epochs=5, **options)
    model, codes = reloaded(result), result.problem.codes
    assert (model.perceptron.config, model.scaling) == (result.problem.config, data.scaling)
    assert model.perceptron.raw_scores(codes).tolist() == result.model.raw_scores(codes).tolist()
    assert model.predict(data.unscaled.x) == [f"{sign:+}" for sign in result.model.predict(data.x)]


@pytest.mark.parametrize("options", [{"update_margin": 3}, {"form": "dual"}, {"form": "dual", "degree": 2}])
def test_a_file_keeps_several_classes(reloaded, options):
    x = [[3, 0], [0, 3], [-3, -3], [4, 1], [1, 4], [-2, -4]]
    result = train(Dataset(x, [0, 1, 2] * 2, ("east", "north", "west")), **options)
    model = reloaded(result)
    assert model.predict(x) == ["east", "north", "west"] * 2
    assert model.perceptron.scores(x).tolist() == result.model.scores(x).tolist()


class Frame:
    """What pandas and Polars frames have in common."""

    def __init__(self, **columns):
        self.data, self.columns = columns, list(columns)

    def __getitem__(self, names):
        return Frame(**{name: self.data[name] for name in names})

    def __array__(self, dtype, copy=None):
        return np.array(list(self.data.values()), dtype).T


def test_a_data_frame_is_matched_by_name(reloaded):
    model = load_model(VERSION_1)
    assert model.predict(Frame(Mass=[2, 2], id=["a", "b"], width=[4, 1])) == ["ripe", "green"]
    with pytest.raises(FixtronError, match="one column named 'width'"):
        model.predict(Frame(mass=[2], height=[4]))
    unnamed = reloaded(train(Dataset([[1, 0], [0, 1]], [1, -1])))
    assert unnamed.predict(Frame(p=[1], q=[0])) == unnamed.predict(Frame(x2=[0], x1=[1])) == ["+1"]


def test_kernel_model_without_support_rows(reloaded):
    result = train(load("xor"), form="dual", degree=2)
    untrained = type(result)(result.problem, "limit", 0, 0, 0, (), 0, (0,) * 4)
    assert reloaded(untrained).predict([[0, 1]]) == ["+1"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rate": 2**-9},
        {"update_margin": "auto"},
        {"weight_format": "Q3.3", "overflow": "wrap"},
        {"input_format": "Q5.50", "weight_format": "Q8.56"},
    ],
)
def test_resuming_equals_one_longer_run(reloaded, options):
    data = load("overlap", rows=50)
    resumed = train(reloaded(train(data, max_epochs=3, **options)).resume(data, max_epochs=4))
    whole = train(data, max_epochs=7, **options)
    assert (resumed.raw_weights, resumed.raw_bias) == (whole.raw_weights, whole.raw_bias)


@pytest.mark.parametrize("scale", [None, "maxabs", "standard"])
@pytest.mark.parametrize("way", ["resume", "predicting"])
def test_later_rows_get_the_models_scaling_in_place_of_their_own(way, scale):
    first = Dataset([[100, 10], [-50, -20]], [1, -1]).scaled("maxabs")
    later = Dataset([[50, 5], [-25, 10]], [1, -1]).scaled(scale)
    problem = getattr(SavedModel.of(train(first)), way)(later)
    assert problem.data.x.tolist() == [[0.5, 0.25], [-0.25, 0.5]]
    assert problem.data.scaling == first.scaling


def test_rows_of_another_width_cannot_take_the_models_scaling():
    model = SavedModel.of(train(load("textbook", scale="maxabs")))
    with pytest.raises(FixtronError, match="other features"):
        model.rescaled(load("not"))


def test_rows_that_name_the_classes_the_other_way_round_are_refused():
    x, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    model = SavedModel.of(train(Dataset(x, y, ("fail", "pass"))))
    assert train(model.resume(Dataset(x, y))).updates == 0
    with pytest.raises(FixtronError, match="other features or classes"):
        model.resume(Dataset(x, y, ("pass", "fail")))


def test_a_safe_weight_format_stays_safe(reloaded):
    data = Dataset([[100], [101]], [-1, 1])
    model = reloaded(train(data, max_epochs=1))
    result = train(model.resume(data, max_epochs=100, rate=1000.5))
    assert result.overflows == 0
    assert result.problem.config.step_scale.denominator == 1
    assert result.raw_range[1] > 2 * model.perceptron.config.weight_format.max_code


def test_a_safe_weight_format_allows_for_a_new_margin(reloaded):
    data = Dataset([[1], [-1]], [1, -1])
    model = reloaded(train(data, max_epochs=1))
    result = train(model.resume(data, update_margin="auto", max_epochs=100))
    assert (result.problem.config.update_margin, result.weights, result.overflows) == (16, [18], 0)


@pytest.mark.parametrize(
    "options", [{"pocket": True}, {"form": "dual"}, {"form": "dual", "input_format": "Q4.60"}]
)
def test_predicting_config(reloaded, options):
    config = reloaded(train(load("textbook"), **options)).predicting_config()
    assert (config.form, config.pocket) == ("primal", False)
    assert [config.weight_format.value(code) for code in config.raw_init] == [1, 1, -3]
    assert config.weight_format.width <= 64


def test_a_kernel_has_no_predicting_config(reloaded):
    with pytest.raises(FixtronError, match="kernel model"):
        reloaded(train(load("xor"), form="dual", degree=2)).predicting_config()


def test_starting_config(reloaded):
    result = train(load("textbook"), rate=0.5)
    config = reloaded(result).starting_config(capacity=100)
    assert (config.raw_init, config.capacity) == ((1, 1, -3), 100)
    assert config.weight_format == result.problem.config.weight_format
    with pytest.raises(FixtronError, match="only the primal form"):
        reloaded(train(load("textbook"), form="dual")).starting_config()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3 model, and this Fixtron reads up to 2"),
        ({"kind": "other"}, "not a Fixtron model"),
        ({"raw_weights": [1]}, "damaged"),
        ({"raw_weights": [1, 0.5]}, "damaged"),
        ({"raw_bias": 2**40}, "damaged .a code is outside"),
        ({"config": {}}, "damaged .* is missing"),
        ({"classes": "ab"}, "damaged"),
        ({"classes": ["a", "b", "c"]}, "damaged"),
        ({"classes": ["a", "\ud800"]}, "damaged .a name holds a lone surrogate"),
        ({"feature_names": ["\udfff", "b"]}, "damaged .a name holds a lone surrogate"),
        ({"version": 2}, "damaged .'input_format_named' is missing"),
        ({"scaling": {"kind": "maxabs", "offset": [0, 0], "scale": [1, 10**30]}}, "damaged .the scaling"),
        ({"scaling": {"kind": "maxabs", "offset": [0, 0], "scale": [1, 0]}}, "damaged"),
    ],
)
def test_bad_file(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(FixtronError, match=message):
        load_model(tmp_path / "bad.json")


def test_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(path, text, **_):
        path.write_bytes(text[:10].encode())
        raise OSError

    (tmp_path / "model.json").write_text("old")
    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(OSError):
        load_model(VERSION_1).save(tmp_path / "model.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_saving_into_a_loop_of_links(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(FixtronError, match="loop of symbolic links"):
        load_model(VERSION_1).save(tmp_path / "loop")
