"""The engine's folders are layers, and each includes only those before it."""

import re
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "src"
LAYERS = (
    *("base", "simd", "linalg", "design", "table", "rows", "loss", "penalty", "solve"),
    *("fit", "select", "stream", "infer", "model", "report", "io", "api"),
)


def test_includes_point_to_earlier_layers():
    backward = [
        f"{file.relative_to(SOURCES)} includes {layer}/{header}"
        for file in SOURCES.rglob("*.[ch]pp")
        for layer, header in re.findall(r'#include "(\w+)/(.+)"', file.read_text())
        if layer != "riata" and LAYERS.index(layer) > LAYERS.index(file.relative_to(SOURCES).parts[0])
    ]
    assert backward == []
