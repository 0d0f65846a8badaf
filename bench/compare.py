"""Times riata beside the installed peers at equal accuracy, and prints a Markdown table.

riata runs at its defaults, but for the epochs of SGD. A peer runs at the loosest setting whose answer agrees with a
very accurate one. Each has a process of its own and all cores; the time is the best of several runs. MB is the peak
memory beyond the input's or, for the whole programs of csv-to-model, all of it.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import riata
from peers.problems import SGD_ALPHA, WORKLOADS, Problem
from peers.tools import TOOLS, Riata

REFERENCE_TOLERANCE = 1e-11
HEADINGS = ["Workload", "Rows x columns", "riata, s", "Fastest peer", "Peer, s", "Lead", "riata, MB", "Peer, MB"]


def write_inputs(problem: Problem) -> None:
    """The reference is riata's certified answer. A peer is timed only if it agrees, which checks both."""
    X, y, job = problem.X, problem.y, problem.workload.job
    if job == "csv":
        header = ",".join([*(f"x{j}" for j in range(X.shape[1])), "y"])
        np.savetxt(problem.csv, np.c_[X, y], fmt="%.7g", delimiter=",", header=header, comments="")
    if job == "sgd":
        answer = riata.Ridge(SGD_ALPHA * len(y), tol=REFERENCE_TOLERANCE).fit(X, y).coef_
    else:
        answer = getattr(Riata(problem), job)(REFERENCE_TOLERANCE)
    np.save(problem.reference, problem.summary(answer))


def trial(python: str, tool: str, problem: Problem, patience: float, limit: float) -> dict[str, Any]:
    request = {"tool": tool, "patience": patience, "folder": str(problem.folder)}
    request |= {"name": problem.name, "seed": problem.seed, "scale": problem.scale}
    search_path = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])])
    try:
        done = subprocess.run(
            [python, "-m", "peers.trial"],
            input=json.dumps(request),
            env=os.environ | {"PYTHONPATH": search_path},
            capture_output=True,
            text=True,
            timeout=limit,
        )
    except subprocess.TimeoutExpired:
        return {"failure": f"stopped after {limit:g} s"}
    if done.returncode != 0:
        return {"failure": (done.stderr.strip() or f"exit status {done.returncode}").splitlines()[-1]}
    result: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return result


def compare(problem: Problem, arguments: argparse.Namespace) -> list[str]:
    """A row of the table. Every trial is logged to standard error."""
    timed: dict[str, dict[str, Any]] = {}
    for tool, kind in TOOLS.items():
        if not hasattr(kind, problem.workload.job) or not (kind is Riata or re.search(arguments.peers, tool)):
            continue
        best = min((result["seconds"] for name, result in timed.items() if name != "riata"), default=arguments.limit)
        python = sys.executable if kind is Riata else arguments.peer_python
        result = trial(python, tool, problem, 2 * best, arguments.limit)
        print(f"{problem.name}, {tool}: {result.get('failure', result)}", file=sys.stderr)
        if "failure" not in result:
            timed[tool] = result

    ours = timed.pop("riata", {})
    peer, theirs = min(timed.items(), key=lambda item: item[1]["seconds"], default=("none", {}))
    seconds = [f"{result['seconds']:.3g}" if result else "" for result in (ours, theirs)]
    megabytes = [f"{result['megabytes']:.0f}" if result else "" for result in (ours, theirs)]
    lead = f"{theirs['seconds'] / ours['seconds']:.1f}x" if ours and theirs else ""
    return [
        problem.name,
        "{:,} x {:,}".format(*problem.shape),
        seconds[0] or "failed",
        peer,
        seconds[1],
        lead,
        *megabytes,
    ]


def hardware() -> str:
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {processors[0]}, {memory:.0f} GB"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"workloads, or the starts of their names: {', '.join(WORKLOADS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows and the columns")
    parser.add_argument("--peers", default="", help="a regular expression for the peers to try; by default all")
    parser.add_argument("--peer-python", default=sys.executable, help="the interpreter that has the peers")
    parser.add_argument("--limit", type=float, default=300, help="seconds allowed to one tool on one workload")
    arguments = parser.parse_args()
    for start in arguments.names:
        if not any(name.startswith(start) for name in WORKLOADS):
            parser.error(f"no workload's name starts with {start!r}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print(f"riata {riata.__version__} on {hardware()}; seed {arguments.seed}, scale {arguments.scale:g}.\n")
    print("| " + " | ".join(HEADINGS) + " |\n" + "|---" * len(HEADINGS) + "|", flush=True)
    failed = False
    for name in WORKLOADS:
        if name.startswith(tuple(arguments.names) or ""):
            with tempfile.TemporaryDirectory() as folder:
                problem = Problem(name, arguments.seed, arguments.scale, Path(folder))
                write_inputs(problem)
                row = compare(problem, arguments)
            print("| " + " | ".join(row) + " |", flush=True)
            failed |= "failed" in row
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
