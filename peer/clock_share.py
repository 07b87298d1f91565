#!/usr/bin/env python3
"""Runs a suite afresh, and prints the share of the machine's core-seconds that were on optimizers' clocks.

Use:  clock_share.py BENCH SUITE [FLAG...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main(bench: str, *args: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run([bench, "run", *args, "--out", out], stdout=sys.stderr, check=True)
        seconds = time.perf_counter() - start
        trials = [json.loads(file.read_text())["record"] for file in Path(out, "trials").glob("*.json")]
    cores = len(os.sched_getaffinity(0))
    share = sum(trial["seconds"] * trial["key"]["threads"] for trial in trials) / (seconds * cores)
    print(f"{len(trials)} trials in {seconds:.0f} s on {cores} cores, with {share:.1%} on their clocks")


if __name__ == "__main__":
    main(*sys.argv[1:])
