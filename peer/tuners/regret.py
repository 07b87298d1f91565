"""Sets `refine` beside Optuna, and checks that reports allow for tuning noise. docs/suites.md has its table.

Use:  python peer/tuners/regret.py FOLDER [--development] [--seeds N] [--problem NAME]

It needs Go, Optuna with PyTorch and SciPy, and the data sets. Run again, it does only what FOLDER lacks.
"""

import argparse
import dataclasses
import itertools
import json
import math
import os
import statistics
import subprocess
import warnings
from pathlib import Path

import optuna
from problems import PROBLEMS, TRANSFORMER_RECIPE, Problem, Range, cut_data
from rivals import RIVALS
from runs import Runner

BUDGETS = [5, 10, 20]
USUAL, THRICE = 10, 30

# Scores holds the winner's final score from each tuning seed, for each tuner and budget.
Scores = dict[tuple[str, int], list[float]]


def rival_scores(runner: Runner, problem: Problem, name: str, seed: int) -> dict[int, float]:
    kept = runner.folder / "optuna" / f"{problem.name} {name} {seed}.json"
    if not kept.exists():
        winners = RIVALS[name].winners(runner, problem, seed, [*BUDGETS, THRICE])
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps({budget: runner.final_score(problem, point) for budget, point in winners.items()}))
    return {int(budget): score for budget, score in json.loads(kept.read_text()).items()}


def measure(runner: Runner, problem: Problem, seeds: range) -> Scores:
    scores: Scores = {}
    for seed, name in itertools.product(seeds, RIVALS):
        for budget, score in rival_scores(runner, problem, name, seed).items():
            scores.setdefault((name, budget), []).append(score)
    for seed, budget in itertools.product(seeds, BUDGETS):
        row = runner.rows(runner.refine(problem, budget, seed))[0]
        scores.setdefault(("refine", budget), []).append(float(row["metrics"][problem.metric]["median"]))
    return scores


def regrets(scores: Scores) -> dict[tuple[str, int], float]:
    """The median over tuning seeds of ln(score / best), in percent. The best is the best winner of any tuner."""
    best = min(itertools.chain(*scores.values()))
    return {key: 100 * statistics.median(math.log(score / best) for score in own) for key, own in scores.items()}


def rounded(regret: float) -> str:
    return f"{regret:.{1 if regret < 10 else 0}f}"


def print_regrets(measured: dict[Problem, Scores]) -> None:
    print("| problem | dimensions |", " | ".join(f"{b} runs" for b in BUDGETS), f"| Optuna, {THRICE} runs |")
    print("| --- | ---: |", "---: | " * (len(BUDGETS) + 1))
    ratios: dict[int, list[float]] = {budget: [] for budget in [*BUDGETS, THRICE]}
    for problem, scores in measured.items():
        regret = regrets(scores)
        cells = [" / ".join(rounded(regret[name, b]) for name in ["refine", *RIVALS]) for b in BUDGETS]
        for budget, own in ratios.items():
            ours = regret["refine", USUAL if budget == THRICE else budget]
            own.append(ours / min(regret[name, budget] for name in RIVALS))
        longest = min(regret[name, THRICE] for name in RIVALS)
        print(f"| `{problem.name}` | {len(problem.search)} |", " | ".join(cells), f"| {rounded(longest)} |")
    for name, mean in ("geometric", statistics.geometric_mean), ("arithmetic", statistics.mean):
        print(
            f"| ours over Optuna's better, {name} mean | |", " | ".join(f"{mean(r):.2f}" for r in ratios.values()), "|"
        )


def called_different(runner: Runner, one: Path, other: Path) -> bool:
    differences = [row["difference"] for row in runner.rows(one, other) if row.get("difference")]
    return any(float(d["low"]) > 0 or float(d["high"]) < 0 for d in differences)


def print_false_alarms(runner: Runner, problem: Problem, seeds: range) -> None:
    pairs = list(itertools.combinations([runner.refine(problem, USUAL, seed) for seed in seeds], 2))
    alarms = sum(called_different(runner, *pair) for pair in pairs)
    print(f"{problem.name}: called different from itself in {alarms} of {len(pairs)} pairs of tuning seeds")


def print_power(runner: Runner, muon: Problem) -> None:
    search = muon.search | {"lr": Range(1e-5, 0.1)}
    adamw = dataclasses.replace(muon, name="treebank-adamw", spec=f"adamw:{TRANSFORMER_RECIPE}", search=search)
    tries = [[runner.refine(problem, USUAL, seed) for problem in (adamw, muon)] for seed in range(10)]
    print(
        f"Muon and AdamW: called different in {sum(called_different(runner, *pair) for pair in tries)} of {len(tries)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--development", action="store_true", help="take the problems on which refine was designed")
    parser.add_argument("--seeds", type=int, default=8, help="tuning seeds")
    parser.add_argument("--problem", action="append", help="take only this problem")
    args = parser.parse_args()
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    folder, seeds = args.folder.resolve(), range(args.seeds)
    folder.mkdir(parents=True, exist_ok=True)
    build = ["go", "build", "-o", folder, "./cmd/bench", "./peer/tuners/trials"]
    subprocess.run(build, check=True, cwd=Path(__file__).parents[2])
    cut_data(Path(os.environ["OPTZOO_DATA"]), folder)
    runner = Runner(folder)
    problems = [p for p in PROBLEMS if p.held_out != args.development and p.name in (args.problem or [p.name])]
    for problem in problems:
        problem.write(folder)
    print(f"Optuna {optuna.__version__}. Each cell is refine / {' / '.join(RIVALS)}.\n")
    print_regrets({problem: measure(runner, problem, seeds) for problem in problems})
    print()
    for problem in problems:
        print_false_alarms(runner, problem, seeds)
        if problem.name == "treebank-muon":
            print_power(runner, problem)


if __name__ == "__main__":
    main()
