"""Imports point down the list in docs/architecture.md, and no model imports another."""

import ast
import re

from conftest import ROOT

from glyphcli.kinds import MODEL_KINDS

PACKAGE = ROOT / "glyphcli"


def imports():
    """Each module and one that it imports, as lists of names below the package."""
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("glyphcli"):
                importer = path.relative_to(PACKAGE).with_suffix("").parts
                yield from ((importer, f"{node.module}.{each.name}".split(".")[1:]) for each in node.names)


def test_imports_point_down():
    table = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n## ")[0]
    cells = re.findall(r"^\| (`.+?) \|", table, re.MULTILINE)
    depths = {name: depth for depth, cell in enumerate(cells) for name in re.findall(r"`(\w+)", cell)}
    assert set(depths) == {path.stem for path in PACKAGE.iterdir() if path.stem[0] != "_"} - {"py"}
    named = [(mine, theirs) for mine, theirs in imports() if mine[0] in depths and theirs[0] in depths]
    assert len(named) > 300
    assert [pair for pair in named if depths[pair[0][0]] > depths[pair[1][0]]] == []


def test_no_model_imports_another():
    folders = {("models", kind.model.split(".")[0]) for kind in MODEL_KINDS.values()}
    pairs = {(tuple(mine[:2]), tuple(theirs[:2])) for mine, theirs in imports()}
    assert {pair for pair in pairs if set(pair) <= folders} == {(folder, folder) for folder in folders}
