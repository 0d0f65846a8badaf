import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]

LEVELS = ["it's", 'say "hi"', "'); DROP TABLE data; --", "*/ exit(1); /*", "back\\", "\\'", "??/", "new\nline"]
LEVELS += ["größe 1", "%s", "日本😀", "$$"]
TEXT = "note'\"` */ -- \\"
EXPORTED = {
    "ols": {"lambdas": 0},
    "lasso": {"lambdas": 0.01},
    "empty": {"lambdas": 100},
    "derived": {"lambdas": 0.01, "l1_ratio": 0, "log_target": True, "squares": True, "interactions": True},
    "binomial": {"family": "binomial", "lambdas": 0.01, "offset": "shift"},
    "multinomial": {"family": "multinomial", "lambdas": 0.01},
    "poisson": {"family": "poisson", "lambdas": 0.003, "offset": "shift", "exposure": "years"},
    "gamma": {"family": "gamma", "lambdas": 0.003},
    "tweedie": {"family": "tweedie", "lambdas": 0.003, "exposure": "years"},
    "huber": {"family": "huber", "lambdas": 0.003, "offset": "shift"},
    "cox": {"family": "cox", "lambdas": 0.1, "l1_ratio": 0, "offset": "shift"},
}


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


def awkward_rows(rng, rows):
    frame = pd.DataFrame(
        {
            TEXT: rng.choice(np.array([*LEVELS, None]), rows),
            "int": rng.integers(3 * 10**9, 4 * 10**9, rows),
            "2 b": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "2-b": rng.integers(10**8, size=rows) / 100,
            "on": rng.random(rows) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(4000, size=rows) * 6, "h"),
            "grade": rng.choice([1.5, 2, 10], rows),
            "shift": rng.normal(size=rows) / 10,
            "years": rng.uniform(0.5, 2, rows),
        }
    )
    effect = frame[TEXT].map({level: k % 3 for k, level in enumerate(LEVELS)}).fillna(4).astype(float)
    signal = effect + frame["int"] / 1e9 + frame["2 b"].fillna(0) + frame["on"] + (frame["grade"] == 2)
    return frame.assign(y=np.exp(0.1 * (signal + frame["day"].dt.year - 2020 + rng.normal(size=rows))))


@functools.cache
def awkward_case(name):
    from riata import path

    rng, settings = np.random.default_rng(7), EXPORTED[name]
    training = awkward_rows(rng, 300)
    if classes := {"binomial": 2, "multinomial": 5}.get(name):
        training["y"] = pd.qcut(training["y"], classes, LEVELS[:classes]).astype(str)
    fresh = awkward_rows(rng, 40).drop(columns="y").astype({"on": "boolean"})
    fresh.loc[0, [TEXT, "grade"]] = "unseen", 7
    fresh.loc[1, ["grade", "2-b", "day", "on"]] = np.nan, np.nan, pd.NaT, pd.NA
    return path(training, "y", categorical=["grade"], **settings).model(), fresh


# With the scope of a session, pytest would start each database anew for each case.
@pytest.fixture(params=EXPORTED)
def awkward(request):
    """A model of each kind whose names, levels and labels need quoting, and new rows with gaps and unseen levels."""
    return awkward_case(request.param)
