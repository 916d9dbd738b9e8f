"""Imports run one way, and the hardware shares no arithmetic with the model that checks it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ("model", "rtl", "sim", "study", "cli")


def imported(layer):
    """Every name that the layer's files import, in full, wherever in a file the import stands."""
    for path in (ROOT / layer).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), f"fixtron.{layer}")
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_none_above_it(layer):
    layers = {name.split(".")[1] for name in imported(layer) if name.startswith("fixtron.")}
    assert layer in layers
    assert layers <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_the_hardware_takes_only_formats_and_configuration_from_the_model():
    modules = {name.split(".")[2] for name in imported("rtl") if name.startswith("fixtron.model")}
    assert modules == {"config", "errors", "formats"}


def test_the_model_does_not_import_amaranth():
    assert "amaranth" not in {name.split(".")[0] for name in imported("model")}
