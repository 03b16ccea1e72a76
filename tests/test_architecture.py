"""Data flows one way, so imports point one way."""

import ast

import pytest
from support import ROOT

LAYERS = [
    "errors",
    "arrays",
    "processes",
    "settings",
    "results",
    "data",
    "models",
    "dependence",
    "evaluation",
    "evidence",
]
LAYERS += ["audits", "checklists", "render"]
READ_ONLY_A_RESULT = {"checklists", "render"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_only_to_earlier_layers(layer):
    package = ROOT / "reportgen"
    files = [*package.glob(f"{layer}.py"), *package.glob(f"{layer}/*.py")]
    imported = {
        node.module.split(".")[1] if "." in node.module else node.names[0].name
        for path in files
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("reportgen")
    }
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    if layer in READ_ONLY_A_RESULT:
        allowed -= set(LAYERS[LAYERS.index("data") : LAYERS.index("checklists")])
    assert files
    assert imported <= allowed
