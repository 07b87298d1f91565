"""Optuna's two set-ups, given what `refine` is given: the budget, the ranges, and the defaults as a first point."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import optuna
from problems import Point, Problem
from runs import Runner

# Hyperband looks at a run so many times, and may stop it at the first, the third or not at all.
LOOKS = 9
# With Optuna's own ten random starts, a budget of ten would be a random search.
STARTS = 4


@dataclass(frozen=True)
class Rival:
    sampler: Callable[[int], optuna.samplers.BaseSampler]
    prunes: bool

    def winners(self, runner: Runner, problem: Problem, seed: int, budgets: list[int]) -> dict[int, Point]:
        """Runs one study, and returns its best point at the time when each budget ran out."""
        pruner = optuna.pruners.HyperbandPruner(1, LOOKS) if self.prunes else optuna.pruners.NopPruner()
        study = optuna.create_study(study_name=f"{problem.name} {seed}", sampler=self.sampler(seed), pruner=pruner)
        best = runner.defaults(problem)
        study.enqueue_trial(best)
        winners: dict[int, Point] = {}
        spent, least, worst = 0.0, math.inf, -math.inf
        while spent < max(budgets):
            trial = study.ask()
            point = {key: trial.suggest_float(key, r.low, r.high, log=r.log) for key, r in problem.search.items()}
            # One seed for a whole study lets its trials differ by their settings alone, as in a stage of `refine`.
            scores = runner.trial(problem, point, seed=1000 + seed, points=LOOKS if self.prunes else 1)
            losses = [math.log(score + 1e-14) for score in scores]
            looks = stopped_at(trial, losses) if self.prunes else len(losses)
            spent += looks / (LOOKS if self.prunes else 1)
            if looks < len(losses):
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            elif math.isinf(losses[-1]):  # Optuna ignores a failed trial, and learns more from a bad one
                study.tell(trial, max(worst, losses[0] if len(losses) > 1 else 0))
            else:
                study.tell(trial, losses[-1])
                best, least = (point, losses[-1]) if losses[-1] < least else (best, least)
                worst = max(worst, losses[-1])
            winners |= {budget: best for budget in budgets if spent <= budget + 1e-9}
        return winners


def stopped_at(trial: optuna.Trial, losses: list[float]) -> int:
    """Returns how many looks at a run Hyperband would have paid for."""
    for look, loss in enumerate(losses[:-1], 1):
        trial.report(loss, look)
        if trial.should_prune():
            return look
    return len(losses)


RIVALS = {
    "GPSampler": Rival(lambda seed: optuna.samplers.GPSampler(seed=seed, n_startup_trials=STARTS), prunes=False),
    "TPE with Hyperband": Rival(
        lambda seed: optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTS, multivariate=True), prunes=True
    ),
}
