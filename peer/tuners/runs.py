"""Runs a problem's trials: whole suites through `bench run`, and single trials for Optuna."""

import json
import math
import statistics
import subprocess
from pathlib import Path
from typing import Any

from problems import Point, Problem


class Runner:
    """It works in a folder that holds `bench`, `trials` and the problems' data."""

    def __init__(self, folder: Path) -> None:
        self.bench, self.folder = folder / "bench", folder
        command = [folder / "trials", self.bench]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def refine(self, problem: Problem, budget: int, seed: int) -> Path:
        """Tunes and runs the problem's one row, unless that is done, and returns the folder of results."""
        out = self.folder / "results" / f"{problem.name}-{budget}-{seed}"
        if not (out / "bench.txt").exists():
            flags = [f"--trials={budget}", f"--tuning-seed={seed}", "--threads=1", "--jobs=1", f"--out={out}"]
            command: list[Path | str] = [self.bench, "--offline", "run", problem.write(self.folder), *flags]
            if (run := subprocess.run(command, check=False, capture_output=True, text=True)).returncode:
                raise SystemExit(run.stderr)
        return out

    def rows(self, *results: Path) -> Any:
        """The rows of the one table in a JSON report."""
        report = subprocess.run([self.bench, "report", *results, "--format=json"], check=True, capture_output=True)
        (task,) = json.loads(report.stdout)["tasks"]
        return task["rows"]

    def defaults(self, problem: Problem) -> Point:
        """The first point of `refine`: each default that lies inside its range, and otherwise the middle."""
        optimizers = json.loads(subprocess.check_output([self.bench, "list", "--json"]))["optimizers"]
        (optimizer,) = (o for o in optimizers if o["name"] == problem.spec.split(":")[0])
        preset = {h["name"]: h["default"] for h in optimizer["hyperparameters"]}
        return {key: r.inside(float(preset[key])) for key, r in problem.search.items()}

    def trial(self, problem: Problem, point: Point, seed: int, points: int = 1) -> list[float]:
        """Returns the scores at so many points of a run. The last is over the whole split, or inf after a failure."""
        assert self.server.stdin and self.server.stdout
        settings = ",".join(f"{key}={value}" for key, value in point.items())
        request = {
            "task": str(self.folder / problem.task_file),
            "spec": f"{problem.spec}{',' if ':' in problem.spec else ':'}{settings}",
            "seed": seed,
            "steps": problem.steps,
            "points": points,
            "tracked": problem.metric.split("_")[0],
            "phase": "tuning",
            "threads": 1,
        }
        print(json.dumps(request), file=self.server.stdin, flush=True)
        result = json.loads(self.server.stdout.readline())
        along: list[float] = result["history"]["scores"][problem.metric][1:points]
        return [*along, result["final"][problem.metric] if result["status"] == "ok" else math.inf]

    def final_score(self, problem: Problem, point: Point) -> float:
        """The median over the final seeds, as a report has it."""
        return statistics.median(self.trial(problem, point, seed)[-1] for seed in range(1, 7))
