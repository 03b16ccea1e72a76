"""Data flows one way, names mean one thing, and limits say where they come from."""

import ast
import re
from collections import Counter

import pytest
from support import ROOT

PACKAGE = ROOT / "reportgen"
FILES = sorted(PACKAGE.rglob("*.py"))
BASE = ["errors", "arrays", "settings", "results"]
LAYERS = [*BASE, "scoring", "io", "dataset", "predictors", "dependence", "designs", "engine", "audits"]
LAYERS += ["checklists", "render", "workflow", "api", "cli"]
READ_ONLY_A_RESULT = ["checklists", "render"]
SOURCE = re.compile(r"# (Literature|Simulation|Judgement|Budget|Layout)[.:]")
CODES = {"DONE", "UNKNOWN"}


def tree(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def imported_by(path):
    """Each name in full, less the leading 'reportgen'."""
    nodes = [node for node in ast.walk(tree(path)) if isinstance(node, ast.ImportFrom)]
    names = [f"{node.module}.{name.name}".split(".") for node in nodes for name in node.names]
    return [name[1:] for name in names if name[0] == "reportgen"]


def test_every_module_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in FILES} == {
        *LAYERS,
        "__init__",
        "__main__",
    }


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_only_to_earlier_layers(layer):
    files = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    if layer in READ_ONLY_A_RESULT:
        allowed &= {*BASE, *READ_ONLY_A_RESULT}
    assert {name[0] for path in files for name in imported_by(path)} <= allowed


def test_no_audit_imports_another():
    for path in set(PACKAGE.glob("audits/**/*.py")) - {PACKAGE / "audits" / "battery.py"}:
        own = path.relative_to(PACKAGE / "audits").parts[0].removesuffix(".py")
        assert {name[1] for name in imported_by(path) if name[0] == "audits"} <= {own, "audit", "comparisons"}


def test_no_two_types_share_a_name():
    names = Counter(node.name for path in FILES for node in tree(path).body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def is_numeric(node):
    if isinstance(node, ast.Tuple):
        return all(map(is_numeric, node.elts))
    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return is_number or (isinstance(node, ast.BinOp) and is_numeric(node.left))


def test_each_limit_says_where_it_comes_from():
    unexplained = []
    for path in FILES:
        lines = path.read_text(encoding="utf-8").splitlines()
        for node in tree(path).body:
            if isinstance(node, ast.Assign) and is_numeric(node.value):
                own, above = lines[node.lineno - 1], lines[node.lineno - 2]
                if not (SOURCE.search(own) or SOURCE.match(above) or re.match(r"\w+", own)[0] in CODES):
                    unexplained.append(own)
    assert unexplained == []
