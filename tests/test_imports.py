"""Imports run one way, and the hardware shares no arithmetic with the model that checks it."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ("model", "rtl", "sim", "board", "study", "cli")
MODULES = {
    ".".join(("fixtron", *path.relative_to(ROOT).with_suffix("").parts)): path
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}


def imports_of(module):
    """Every module that it imports, in full, wherever in the file the import stands."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield name if name in MODULES or source == "fixtron" else source


def imported(layer):
    return {name for module in MODULES if module.split(".")[1] == layer for name in imports_of(module)}


def test_subfolders_are_walked():
    assert "fixtron.rtl.blocks.pipeline" in imports_of("fixtron.rtl.bus.register_file")


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_none_above_it(layer):
    layers = {name.split(".")[1] for name in imported(layer) if name.startswith("fixtron.")}
    assert layer in layers
    assert layers <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: set(imports_of(module)) for module in MODULES}).static_order()
    assert set(MODULES) <= set(order)


def test_the_hardware_takes_only_formats_and_configuration_from_the_model():
    modules = {name.removeprefix("fixtron.model.") for name in imported("rtl") if ".model" in name}
    assert modules == {"numbers.config", "numbers.formats", "errors"}


def test_the_model_does_not_import_amaranth():
    assert "amaranth" not in {name.split(".")[0] for name in imported("model")}
