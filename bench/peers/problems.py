"""The workloads, and what equal accuracy means for each job."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from peers import synthetic
from peers.synthetic import Floats

Job = Literal["path", "cv", "ols", "loo", "lars", "diagnose", "sgd", "csv"]

FOLDS = 10
RIDGE_ALPHAS = np.logspace(-1, 6, 50)
SGD_ALPHA = 1e-4


class Workload(NamedTuple):
    job: Job
    rows: int
    cols: int
    data: Literal["chain", "pathways", "documents"] = "chain"
    layout: Literal["C", "F", "csr", "csc"] = "C"
    correlation: float = 0.5
    last_lambda: float = 1e-2  # As a share of the least λ that keeps every coefficient at zero.
    steps: int = 100
    l1_ratio: float = 1


WORKLOADS = {
    "path-tall": Workload("path", 200_000, 200, last_lambda=1e-4),
    "path-wide": Workload("path", 500, 50_000, "pathways", "F", 0.3),
    "path-correlated": Workload("path", 2_000, 2_000, "chain", "F", 0.95, last_lambda=1e-3),
    "path-sparse": Workload("path", 20_000, 100_000, "documents", "csc"),
    "path-enet": Workload("path", 1_000, 20_000, "pathways", l1_ratio=0.5),
    "fit-wide": Workload("path", 1_000, 50_000, "chain", "F", 0.6, last_lambda=0.05, steps=1),
    "fit-sparse": Workload("path", 100_000, 500_000, "documents", "csc", last_lambda=2e-3, steps=1),
    "cv-tall": Workload("cv", 100_000, 200, last_lambda=1e-3),
    "cv-wide": Workload("cv", 300, 20_000, "pathways", "F", 0.3),
    "cv-small": Workload("cv", 440, 10, last_lambda=1e-3),
    "ols": Workload("ols", 500_000, 100),
    "ridge-loo-tall": Workload("loo", 50_000, 300),
    "ridge-loo-wide": Workload("loo", 1_000, 20_000, "pathways", correlation=0.3),
    "lars": Workload("lars", 5_000, 800),
    "diagnose": Workload("diagnose", 100_000, 40),
    "sgd-dense": Workload("sgd", 1_000_000, 100),
    "sgd-sparse": Workload("sgd", 300_000, 100_000, "documents", "csr"),
    "csv-to-model": Workload("csv", 400_000, 50),
}


@dataclass(frozen=True)
class Problem:
    """A workload at one seed and scale. Each process makes the data for itself."""

    name: str
    seed: int
    scale: float
    folder: Path

    @property
    def workload(self) -> Workload:
        return WORKLOADS[self.name]

    @property
    def shape(self) -> tuple[int, int]:
        return max(40, round(self.scale * self.workload.rows)), max(4, round(self.scale * self.workload.cols))

    @property
    def csv(self) -> Path:
        return self.folder / f"{self.name}.csv"

    @property
    def reference(self) -> Path:
        """Holds the `summary` of a very accurate answer."""
        return self.folder / f"{self.name}.npy"

    @cached_property
    def X(self) -> Any:
        random, workload = np.random.default_rng([self.seed, 0]), self.workload
        if workload.data == "documents":
            return synthetic.documents(random, *self.shape).asformat(workload.layout)
        X = getattr(synthetic, workload.data)(random, *self.shape, workload.correlation)
        return np.asfortranarray(X) if workload.layout == "F" else np.ascontiguousarray(X)

    @cached_property
    def y(self) -> Floats:
        return synthetic.target(np.random.default_rng([self.seed, 1]), self.X)

    @cached_property
    def lambdas(self) -> Floats:
        workload = self.workload
        first = np.abs((self.y - self.y.mean()) @ self.X).max() / len(self.y) / workload.l1_ratio
        powers = np.linspace(0, 1, workload.steps) if workload.steps > 1 else np.ones(1)
        lambdas: Floats = first * workload.last_lambda**powers
        return lambdas

    @cached_property
    def splits(self) -> list[tuple[Any, Any]]:
        rows = np.arange(self.shape[0])
        parts = np.array_split(np.random.default_rng([self.seed, 2]).permutation(rows), FOLDS)
        return [(np.delete(rows, part), np.sort(part)) for part in parts]

    def generate(self) -> None:
        """Makes the inputs now, so that no tool's time includes that."""
        needed = {"csv": [], "path": ["lambdas"], "cv": ["lambdas", "splits"]}.get(self.workload.job, ["y"])
        for name in needed:
            getattr(self, name)

    def summary(self, answer: Any) -> Floats:
        """The numbers by which answers are compared."""
        job = self.workload.job
        if job == "path":
            return self._objectives(answer, self.lambdas, self.workload.l1_ratio)
        if job == "sgd":
            return self._objectives(np.atleast_2d(answer), np.array([SGD_ALPHA]), 0)
        if job == "lars":  # Knots may split or merge at rounding level, so the line through them is sampled.
            knots, coefs = answer[0][::-1], sparse.csr_array(answer[1]).toarray()[::-1]
            samples = knots[-1] * np.linspace(0, 1, 50) ** 4
            return np.concatenate([np.interp(samples, knots, coef) for coef in coefs.T])
        return np.asarray(answer, dtype=float)

    def _objectives(self, coefs: Any, lambdas: Floats, mix: float) -> Floats:
        """In units of the empty model's objective. A path that was cut short counts as its last fit from there on."""
        coefs, objectives = sparse.csr_array(coefs), []
        for step, strength in enumerate(lambdas):
            coef = coefs[[min(step, coefs.shape[0] - 1)]].toarray()[0]
            penalty = 2 * mix * np.abs(coef).sum() + (1 - mix) * coef @ coef
            objectives.append((np.var(self.y - self.X @ coef) + strength * penalty) / self.y.var())
        return np.array(objectives)

    def is_accurate(self, answer: Any) -> bool:
        found, reference = self.summary(answer), np.load(self.reference)
        allowed = {
            "path": 1e-6,
            "sgd": 1e-3,
            "cv": 1e-3 * np.abs(reference),
            "loo": 1e-7 * np.abs(reference),
            "diagnose": 1e-6 * np.abs(reference),
            "ols": 1e-9 * np.abs(reference).max(),
            "lars": 1e-6 * np.abs(reference).max(),
            "csv": 5e-2 * np.abs(reference).max(),  # Each tool has its own grid and folds.
        }
        return bool(np.all(np.abs(found - reference) <= allowed[self.workload.job]))
