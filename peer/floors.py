"""How many times as fast as its fastest peer a step must be, and should be, and what that asks of the CPU."""

import itertools
import statistics
from typing import NamedTuple

from tables import ratios
from turns import Rounds


class Target(NamedTuple):
    floor: float
    goal: float
    operations: int


def operations(batch: int, products: list[int]) -> int:
    """Those of a step, from each layer's multiply-adds for one example. The first layer's input needs no gradient."""
    return 2 * batch * (3 * sum(products) - products[0])


def dense(*widths: int) -> list[int]:
    return [inputs * outputs for inputs, outputs in itertools.pairwise(widths)]


MLP = operations(100, dense(784, 1000, 1000, 10))
AUTOENCODER = operations(1024, dense(784, 1000, 500, 250, 30, 250, 500, 1000, 784))
LENET = operations(128, [28 * 28 * 6 * 5 * 5 * 3, 10 * 10 * 16 * 5 * 5 * 6, *dense(400, 120, 84, 10)])
TARGETS = {
    "step:uci-protein:sgdm": Target(1.6, 2.5, operations(128, dense(9, 100, 100, 1))),
    "step:mnist-mlp:sgdm": Target(1.4, 1.8, MLP),
    "step:mnist-mlp:adam": Target(1.4, 1.8, MLP),
    "step:mnist-autoencoder:sgdm": Target(1.3, 1.5, AUTOENCODER),
    "step:cifar10-lenet:sgdm": Target(3, 4, LENET),
}
HEADER = ["floor", "goal", "the floor", "our share of the peak", "the floor's"]


def verdict(case: str, theirs: Rounds, ours: Rounds, peak: Rounds) -> list[str]:
    """The cells under HEADER, by the median ratio."""
    floor, goal, work = TARGETS[case]
    ratio = statistics.median(ratios(theirs, ours))
    share = work / statistics.median(ours) / statistics.median(peak)
    word = "holds" if ratio >= floor else "**missed**"
    return [f"{floor:g}", f"{goal:g}", word, f"{share:.0%}", f"{share * floor / ratio:.0%}"]
