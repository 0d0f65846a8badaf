"""What is made from the table of options is current."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "docs" / "make_reference.py"


def test_generated_files_are_current():
    files = runpy.run_path(str(SCRIPT))["files"]()
    stale = [path.name for path, text in files.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run docs/make_reference.py"
