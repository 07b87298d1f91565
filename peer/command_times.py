#!/usr/bin/env python3
"""Times whole commands of bench, from start to exit, and prints a table."""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from tables import median_time, table
from turns import Rounds

COMMANDS = [
    "list",
    "train uci-protein --opt sgdm --steps 200",
    "train mnist-mlp --opt sgdm --steps 200",
    "train shakespeare-small --opt adamw --steps 200",
    "train cifar10-resnet32 --opt sgdm --steps 50",
    "train csv.toml --opt adam --steps 200",
    "train npz.toml --opt adam --steps 200",
    "run many.toml --out many",
    "report many",
]

TASK = """\
loss = "mse"
data = {{ train = "{file}", target = ["y"], standardize = true, validation = 0.1 }}
model = {{ layers = ["linear:out=64", "relu", "linear:out=auto"] }}
"""

SUITE = """\
trials = 0
seeds = 250
task = [{ task = "curve-1d", steps = 20 }]
optimizer = [{ spec = "sgdm" }, { spec = "adam" }, { spec = "rmsprop" }, { spec = "lion" }]
"""


def write_tasks(folder: Path) -> None:
    random = np.random.default_rng(0)
    header = ",".join([*(f"x{column}" for column in range(30)), "y"])
    np.savetxt(folder / "data.csv", random.normal(size=(500_000, 31)), "%.6g", ",", header=header, comments="")
    np.savez(folder / "data.npz", x=random.random((100_000, 300), np.float32), y=random.random(100_000))
    for kind in "csv", "npz":
        (folder / f"{kind}.toml").write_text(TASK.format(file=f"data.{kind}"))


def measure(bench: Path, command: str, folder: Path, rounds: int) -> list[str]:
    whole: Rounds = []
    training: Rounds = []
    for _ in range(rounds):
        if command.startswith("run"):
            shutil.rmtree(folder / "many", ignore_errors=True)
        start = time.perf_counter()
        output = subprocess.check_output([bench, *command.split(), "--offline"], cwd=folder, text=True)
        whole.append(time.perf_counter() - start)
        training += map(float, re.findall(r"^time +(\S+)s,", output, re.MULTILINE))
    return [f"`{command}`", median_time(whole), median_time(training) if training else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--only", default="", help="a regular expression that chooses the commands; report needs run")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        chosen = [command for command in COMMANDS if re.search(args.only, command)]
        (folder / "many.toml").write_text(SUITE)
        if re.search("csv|npz", " ".join(chosen)):
            write_tasks(folder)
        rows = (measure(args.bench.resolve(), command, folder, args.rounds) for command in chosen)
        table(["command", "from start to exit", "training time"], rows)


if __name__ == "__main__":
    main()
