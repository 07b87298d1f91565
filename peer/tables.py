"""Writes timings as Markdown tables."""

import itertools
import statistics
from collections.abc import Iterable

from turns import Rounds


def median_time(rounds: Rounds) -> str:
    return duration(statistics.median(rounds))


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def ratios(above: Rounds, below: Rounds) -> Rounds:
    return [a / b for a, b in zip(above, below, strict=True)]


def ratio(above: Rounds, below: Rounds) -> list[str]:
    """The median and the quartiles of the ratios within rounds."""
    low, median, high = statistics.quantiles(ratios(above, below))
    return [f"**{median:.2f}**", f"{low:.2f} to {high:.2f}"]


def table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in itertools.chain([header, ["---"] + ["---:"] * (len(header) - 1)], rows):
        print("|", " | ".join(row), "|", flush=True)
    print(flush=True)
