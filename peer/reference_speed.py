#!/usr/bin/env python3
"""Times the PyTorch reference optimizers, and prints one JSON object of median seconds a step.

Use:    reference_speed.py [--threads N] step:mnist-mlp:SPEC...

A time is the mean over ten steps, so it covers a whole refresh cycle of that length.
"""

import argparse
import itertools
import json
import sys
from pathlib import Path

import torch
from torch_speed import TASKS, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "testdata" / "conformance" / "reference"))
from optimizers import OPTIMIZERS, Problem
from train import parse_spec

CYCLE = 10


def step_seconds(case: str) -> float:
    _, task, spec = case.split(":", 2)
    name, settings = parse_spec(spec)
    model, x, y, _ = TASKS[task]()
    extra = (torch.rand_like(x), y)
    step = OPTIMIZERS[name](Problem(model, "cross_entropy", lambda: extra), **settings)
    steps = itertools.count()

    def cycle() -> None:
        for t in itertools.islice(steps, CYCLE):
            step(t, (x, y))

    return median_seconds(cycle, 1.5) / CYCLE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    print(json.dumps({case: step_seconds(case) for case in args.cases}))


if __name__ == "__main__":
    main()
