"""The rules of docs/contributing.md that a compiler does not check."""

import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
ORDER = "base simd linalg design table loss rows penalty solve fit select stream infer model report io api"
LAYERS = ORDER.split()
DEFINITION = re.compile(r"(?:struct|class|union|enum(?: class)?) ([\w:]+)(?: final)? [:{]")
# What a solver would need in order to reach round Rows.
BEHIND_ROWS = re.compile(r"\b(MemoryRows|MomentRows|StreamedRows|\w*Design|Dataset|dynamic_cast)\b")


def sources(*folders):
    paths = (path for folder in folders for path in sorted((ROOT / folder).rglob("*.[ch]pp")))
    return {path.relative_to(ROOT).as_posix(): path.read_text() for path in paths}


def includes_against_the_order(files):
    """The engine includes earlier layers, and the command any. Public headers and the
    Python module include only public headers."""
    found = []
    for name, text in files.items():
        top, folder = name.split("/")[:2]
        allowed = LAYERS[: LAYERS.index(folder) + 1] if top == "src" else LAYERS if top == "cli" else []
        for header in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            if header.split("/")[0] in set(LAYERS) - set(allowed):
                found.append(f"{name} includes {header}")
    return found


def types_defined_twice(files):
    """Two types of one name are undefined behaviour, which neither compiler nor linker reports. clang-format leaves
    just the members of a namespace unindented."""
    places = defaultdict(list)
    for name, text in files.items():
        namespaces = []
        for line in text.splitlines():
            if opened := re.match(r"namespace ?([\w:]*) \{$", line):
                namespaces.append(opened[1])
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif all(namespaces) and (defined := DEFINITION.match(line)):
                places["::".join([*namespaces, defined[1]])].append(name)
    return {name: files for name, files in places.items() if len(files) > 1}


def test_includes_point_to_earlier_layers():
    assert includes_against_the_order(sources("src", "include", "cli", "python/bindings")) == []
    assert includes_against_the_order({"src/design/a.cpp": '#include "base/b.hpp"\n#include "table/c.hpp"'}) == [
        "src/design/a.cpp includes table/c.hpp"
    ]


def test_no_type_is_defined_twice():
    assert types_defined_twice(sources("src", "include", "cli", "python/bindings")) == {}
    text = "namespace a {\nnamespace {\nstruct Own {};\n}  // namespace\nstruct Axis {};\n}  // namespace a"
    assert types_defined_twice({"one": text, "two": text}) == {"a::Axis": ["one", "two"]}


def test_no_solver_reaches_round_its_rows():
    files = sources("src/solve", "src/penalty", "src/loss")
    assert {name: found[0] for name, text in files.items() if (found := BEHIND_ROWS.search(text))} == {}
