"""Times contenders in short alternating turns, so that a machine's changing speed falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

# A shared machine can halve its speed from one second to the next, so turns are short.
TURN_SECONDS = 0.25
# A peer's threads spin for up to 0.2 s after their work, and must not do so in another's turn.
REST_SECONDS = 0.25
LONG_ENOUGH_SECONDS = 2

Turn = Callable[[], float]
Rounds = list[float]
Name = TypeVar("Name")


def alternate(turns: Mapping[Name, Turn], rounds: int) -> dict[Name, Rounds]:
    """Each contender's figures, over rounds in which they take turns."""
    figures: dict[Name, Rounds] = {name: [] for name in turns}
    for _ in range(rounds):
        for name, turn in turns.items():
            figures[name].append(turn())
    return figures


def in_process(run: Callable[[], object], steps: int = 1) -> Turn:
    """The turn of a peer whose every call takes so many steps."""
    repeat(run, 0)

    def turn() -> float:
        times = repeat(run, TURN_SECONDS)
        time.sleep(REST_SECONDS)
        return statistics.median(times) / steps

    return turn


def repeat(run: Callable[[], object], seconds: float) -> list[float]:
    """The times of three calls or more, or of fewer that take long enough."""
    times: list[float] = []
    while sum(times) < (LONG_ENOUGH_SECONDS if len(times) < 3 else seconds):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times
