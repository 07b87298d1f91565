"""How many times as fast as its fastest peer a step must be, and should be."""

import statistics
from typing import NamedTuple

from tables import ratios
from turns import Rounds


class Target(NamedTuple):
    floor: float
    goal: float


TARGETS = {
    "step:uci-protein:sgdm": Target(1.6, 2.5),
    "step:mnist-mlp:sgdm": Target(1.4, 1.8),
    "step:mnist-mlp:adam": Target(1.4, 1.8),
    "step:mnist-autoencoder:sgdm": Target(1.3, 1.5),
    "step:cifar10-lenet:sgdm": Target(3, 4),
}
HEADER = ["floor", "goal", "the floor"]


def verdict(case: str, theirs: Rounds, ours: Rounds) -> list[str]:
    """The cells under HEADER, by the median ratio. They are empty for a case that has no target."""
    if case not in TARGETS:
        return [""] * len(HEADER)
    floor, goal = TARGETS[case]
    return [f"{floor:g}", f"{goal:g}", "holds" if statistics.median(ratios(theirs, ours)) >= floor else "**missed**"]
