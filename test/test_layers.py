"""Imports point one way, and only the nodes know of ROS."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "beluga_mab"
LAYERS = [
    {"common"},
    {"bandit", "field", "vehicle", "link"},
    {"perception"},
    {"sim", "analysis"},
    {"sensing"},
    {"planning"},
    {"components"},
    {"mission"},
    {"study", "bringup"},
    {"console"},
    {"nodes"},
    {"cli"},
]
MAY_IMPORT = {
    layer: set().union(*LAYERS[:rank]) for rank, peers in enumerate(LAYERS) for layer in peers
}
MAY_IMPORT["perception"] = {"common", "vehicle"}
MAY_IMPORT["nodes"] |= {"msg", "action"}
ROS = ("rclpy", "rcl_interfaces", "builtin_interfaces")


def imports(layer):
    for path in (SOURCE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, [*node.module.split("."), a.name]) for a in node.names)


def test_every_layer_has_a_rule():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == MAY_IMPORT.keys()


@pytest.mark.parametrize("layer", sorted(MAY_IMPORT))
def test_a_layer_imports_only_those_below_it(layer):
    allowed = MAY_IMPORT[layer] | {layer}
    wrong = [
        (f, name)
        for f, name in imports(layer)
        if name[0] == "beluga_mab" and name[1] not in allowed
    ]
    assert wrong == []


@pytest.mark.parametrize("layer", sorted(MAY_IMPORT.keys() - {"nodes"}))
def test_only_the_nodes_import_ros(layer):
    wrong = [(f, n) for f, n in imports(layer) if n[0] in ROS or n[0].endswith(("_msgs", "_srvs"))]
    assert wrong == []
