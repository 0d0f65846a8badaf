import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def command():
    """The command under test: $RIATA, or else the one that was built last."""
    path = os.environ.get("RIATA") or max(ROOT.glob("build/*/bin/riata"), key=os.path.getmtime)
    return Path(path).resolve()


@pytest.fixture
def riata(command, tmp_path):
    """Runs the command in the test's own folder, and checks its exit status unless `status` is None."""

    def run(*arguments, stdin=None, status=0, **options):
        done = subprocess.run(
            [command, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            cwd=tmp_path,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options},
        )
        done.stdout, done.stderr = ((text or b"").decode(errors="replace") for text in (done.stdout, done.stderr))
        assert status is None or done.returncode == status, done.stderr
        return done

    return run
