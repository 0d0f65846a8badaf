"""Times one tool on one problem. It runs as a process of its own: a JSON request in, a line of JSON out."""

import ctypes
import json
import re
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from peers.problems import Problem
from peers.tools import TOOLS, Run

MOST_RUNS = 30
SECONDS_OF_RUNS = 3


def resident_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


def run(solve: Callable[[Any], Any], setting: Any) -> Run:
    """Memory is the peak above what the process held before. It is read from Linux's /proc."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = resident_megabytes("VmRSS"), time.perf_counter()
    answer = solve(setting)
    if isinstance(answer, Run):
        return answer
    return Run(answer, time.perf_counter() - start, resident_megabytes("VmHWM") - before)


def best_time(solve: Callable[[Any], Any], setting: Any, budget: float = SECONDS_OF_RUNS) -> float:
    """The least time of as many runs as start within `budget` seconds."""
    end, times = time.perf_counter() + budget, []
    while len(times) < MOST_RUNS and time.perf_counter() < end:
        times.append(run(solve, setting).seconds)
    return min(times)


def trial(name: str, problem: Problem, patience: float) -> dict[str, Any]:
    """Climbs the tool's ladder to the first accurate answer, unless a run takes longer than `patience` seconds."""
    job = problem.workload.job
    ladder = TOOLS[name].ladders.get(job, [None])
    solve = getattr(TOOLS[name](problem), job)
    if job != "csv":  # Imports and just-in-time compilation count for no tool.
        getattr(TOOLS[name](replace(problem, scale=min(problem.scale, 0.01))), job)(ladder[0])
    problem.generate()
    for setting in ladder:
        ctypes.CDLL(None).malloc_trim(0)  # Memory kept from an earlier run would hide this one's needs.
        first = run(solve, setting)
        if problem.is_accurate(first.answer):
            break
        if first.seconds > patience:
            return {"failure": f"not yet accurate after {first.seconds:.3g} s"}
    else:
        return {"failure": "not accurate at any setting"}
    seconds = first.seconds if first.seconds > patience else min(first.seconds, best_time(solve, setting))
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024 if job == "csv" else first.megabytes
    return {"seconds": seconds, "megabytes": megabytes, "setting": setting}


def main() -> None:
    request = json.load(sys.stdin)
    problem = Problem(request["name"], request["seed"], request["scale"], Path(request["folder"]))
    try:
        result = trial(request["tool"], problem, request["patience"])
    except ModuleNotFoundError as error:
        result = {"failure": f"{error.name} is not installed"}
    except NotImplementedError as error:
        result = {"failure": str(error)}
    print("\n" + json.dumps(result))


if __name__ == "__main__":
    main()
