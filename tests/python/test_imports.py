"""The package's modules import each other in one direction, also for their annotations and inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import riata

FILES = {file.stem: file for file in Path(riata.__file__).parent.glob("*.py")}


def imported(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = ".".join(filter(None, ["riata" * bool(node.level), node.module]))
            names |= {f"riata.{alias.name}" for alias in node.names} if module == "riata" else {module}
    inside = {name.removeprefix("riata.") for name in names if name.partition(".")[0] == "riata"} - {"_core"}
    return {name if name in FILES else "__init__" for name in inside}


def test_there_is_no_cycle():
    graph = {name: imported(file) for name, file in FILES.items()}
    assert "_plots" in graph["_results"]
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)
