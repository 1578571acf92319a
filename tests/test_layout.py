"""The folders form layers, as docs/architecture.md lists them, and no import reaches upward."""

import ast
from graphlib import TopologicalSorter

from tests.builders.paths import ROOT

LAYERS = [
    *("annotator.version", "annotator.errors", "annotator.notes", "annotator.support"),
    *("annotator.genome", "annotator.names", "annotator.scoring", "annotator.spreadsheets"),
    *("annotator.vcf", "annotator.export", "annotator.reports", "annotator.api"),
    *("annotator.commands", "annotator.cli", "annotator.__main__"),
    *("precompute.support", "precompute.sources", "precompute.fetch", "precompute.transcripts"),
    *("precompute.esm", "precompute.stores", "precompute.training", "precompute.recipes"),
    *("precompute.evaluation", "precompute.commands", "precompute.cli"),
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for package in ("annotator", "precompute", "tests")
    for path in (ROOT / package).rglob("*.py")
    if path.name != "__init__.py"
}


def imported_by(module):
    nodes = [node for node in ast.walk(MODULES[module]) if isinstance(node, ast.ImportFrom)]
    names = {name for n in nodes for a in n.names for name in (n.module, f"{n.module}.{a.name}")}
    return names & set(MODULES)


def layer(module):
    return LAYERS.index(".".join(module.split(".")[:2]))


def test_imports_go_only_downward_and_in_no_circle():
    imports = {name: imported_by(name) for name in MODULES if not name.startswith("tests")}
    assert [(a, b) for a in imports for b in imports[a] if layer(b) > layer(a)] == []
    assert len([*TopologicalSorter(imports).static_order()]) == len(imports)


def test_no_test_module_is_imported():
    assert [name for module in MODULES for name in imported_by(module) if ".test_" in name] == []
