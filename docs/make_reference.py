"""Writes what is made from the engine's table of options: the reference page, and the types of Python's keywords.

Run it with a built package, as in `.venv/bin/python docs/make_reference.py`.
"""

from itertools import groupby
from pathlib import Path

from riata import _core

ROOT = Path(__file__).parents[1]
Type = _core.OptionType

PAGE_HEAD = """\
# Options

<!-- Made by docs/make_reference.py from the table in src/api. -->

Each option has one meaning, default and range in the command, in Python's functions and in C++. In Python, `None`
stands for the default, and a value of the wrong type is refused. [The command](command.md) lists the flags that only it
has, and [Python](python.md) the parameters of the estimators.

- A list is `A,B` in the command, where the flag may also be repeated.
- *By term* is one value for all terms, or values by name: `--lower 0,age=-1` or `lower={"age": -1}`. A text column's
  name covers all its levels, and `district=Centre` names one of them. Python and C++ also take a value for each term.
- In Python, a role such as `groups` is a column's name or the values themselves.
"""

MODULE_HEAD = '''\
"""The types of the keywords. Made by docs/make_reference.py from the engine's table of options."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

#: One value for all terms, a value for each, or values by the name of a column or term.
PerTerm = ArrayLike | Mapping[str, float] | None
'''

WORDS = {
    Type.flag: "on or off",
    Type.integer: "whole number",
    Type.number: "number",
    Type.numbers: "numbers",
    Type.term_values: "by term",
    Type.text: "name",
    Type.names: "names",
    Type.texts: "strings",
    Type.own: "",
}
ANNOTATIONS = {
    Type.flag: "bool",
    Type.integer: "int",
    Type.number: "float",
    Type.numbers: "ArrayLike",
    Type.term_values: "PerTerm",
    Type.text: "str",
    Type.names: "list[str]",
}


def code(text):
    return f"`{text}`" if text else ""


def page_row(row):
    values = ", ".join(map(code, row.choices)) or WORDS[row.type]
    usual = {True: "on", False: "off"}[row.default] if isinstance(row.default, bool) else row.usual
    other, choices = row.need
    need = f" Needs {code(other)}{' to be ' * bool(choices)}{' or '.join(map(code, choices))}." if other else ""
    cells = [
        *map(code, (row.flag, row.keyword, row.field)),
        f"{values}: {row.range}" if row.range else values,
        code(usual) if row.choices else usual,
        row.help + need,
    ]
    return f"| {' | '.join(cells)} |\n"


def page():
    rows = _core.all_options()
    groups = list(dict.fromkeys(row.group for row in rows))
    text = PAGE_HEAD
    for group, members in groupby(sorted(rows, key=lambda row: groups.index(row.group)), lambda row: row.group):
        text += f"\n## {group}\n\n| Flag | Python | C++ | Values | Default | Meaning |\n|---|---|---|---|---|---|\n"
        text += "".join(map(page_row, members))
    return text


def alias(row):
    return row.name.title().replace("_", "")


def typed_dict(name, doc, rows):
    types = {}
    for row in rows:
        types.setdefault(row.keyword, []).append(alias(row) if row.choices else ANNOTATIONS[row.type])
    fields = "".join(f"    {keyword}: {' | '.join(kinds)} | None\n" for keyword, kinds in types.items())
    return f'\n\nclass {name}(TypedDict, total=False):\n    """{doc}"""\n\n{fields}'


def module():
    terms, fit = (
        [row for row in _core.options_of(owner) if row.keyword and row.type != Type.own]
        for owner in (_core.Transforms(), _core.Options())
    )
    choice = [row for row in fit if row.group == "Choosing λ"]
    words = {alias(row): ", ".join(f'"{word}"' for word in row.choices) for row in terms + fit if row.choices}
    return (
        MODULE_HEAD
        + "".join(f"{name} = Literal[{choices}]\n" for name, choices in words.items())
        + typed_dict("TransformKeywords", "Terms derived from the columns.", terms)
        + typed_dict("SolvingKeywords", "The problem, and how it is solved.", [r for r in fit if r not in choice])
        + typed_dict("ChoiceKeywords", "How λ is chosen.", choice)
    )


def files():
    return {ROOT / "docs" / "options.md": page(), ROOT / "python" / "riata" / "_keywords.py": module()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
