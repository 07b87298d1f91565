#!/usr/bin/env python3
"""Times optzoo and PyTorch in alternating runs, and prints the tables of docs/performance.md.

Use:    compare.py [--rounds N] [SECTION...]        on an idle Linux machine, with Go and PyTorch
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TORCH = [sys.executable, str(HERE / "torch_speed.py")]
REFERENCE = [sys.executable, str(HERE / "reference_speed.py")]

STEPS = [
    "step:uci-protein:sgdm",
    "step:mnist-mlp:sgdm",
    "step:mnist-mlp:adam",
    "step:mnist-autoencoder:sgdm",
    "step:cifar10-lenet:sgdm",
    "step:cifar10-resnet32:sgdm",
]
PRODUCTS = ["gemm:1024x1024x1024", "gemm:100x1000x784"]
CASES = [*STEPS, *PRODUCTS, "cholinv:1000", "eigh:256", "eigh:1000"]
METHODS = [
    "step:mnist-mlp:kfac:lr=0.01,damping=0.01,stats_every=1,inverse_every=10",
    "step:mnist-mlp:shampoo:lr=1e-4,inverse_every=10",
    "step:mnist-mlp:apo-lr:base=sgdm,lr=0.01,fsd=3,wsd=1,interval=10",
    "step:mnist-mlp:apo-precond:lr=0.01,fsd=10,wsd=3,meta_lr=1e-4,interval=10,warmup=0",
]

Times = dict[str, float]


@dataclass
class Comparison:
    bench: list[str]
    rounds: int

    def alternate(self, cases: Sequence[str], *commands: list[str]) -> list[Times]:
        """Each command's median figures, over rounds in which the commands take turns."""
        rounds = [[json.loads(output([*command, *cases])) for command in commands] for _ in range(self.rounds)]
        by_command = zip(*rounds, strict=True)
        return [{key: statistics.median(run[key] for run in runs) for key in runs[0]} for runs in by_command]

    def pytorch(self) -> None:
        avx2 = ["env", "OPTZOO_ISA=avx2", *self.bench]
        ours, narrow, eager, compiled = self.alternate(CASES, [*self.bench, "peak"], avx2, TORCH, [*TORCH, "--compile"])
        best = {case: min(eager[case], compiled[case]) for case in CASES}
        table(
            ["case", "optzoo", "PyTorch eager", "PyTorch compiled", "ratio", "ratio with AVX2"],
            (
                [
                    f"`{case}`",
                    duration(ours[case]),
                    duration(eager[case]),
                    duration(compiled[case]) if case in STEPS else "",
                    f"**{best[case] / ours[case]:.2f}**",
                    f"{best[case] / narrow[case]:.2f}",
                ]
                for case in CASES
            ),
        )
        rates = {case: 2 * math.prod(map(int, re.findall(r"\d+", case))) / ours[case] for case in PRODUCTS}
        table(
            ["case", "GFLOP/s", f"share of the FMA peak, {ours['peak'] / 1e9:.0f} GFLOP/s"],
            ([f"`{case}`", f"{rate / 1e9:.0f}", f"{rate / ours['peak']:.0%}"] for case, rate in rates.items()),
        )

    def methods(self) -> None:
        ours, theirs = self.alternate(METHODS, self.bench, REFERENCE)
        ratios(["optimizer", "optzoo", "PyTorch reference", "ratio"], ours, theirs)

    def python(self) -> None:
        sdk = HERE.parent / "sdk" / "python"
        environment = ["env", f"PYTHONPATH={sdk}", f"PATH={Path(sys.executable).parent}"]
        command = [*environment, *self.bench, "--plugin", str(sdk / "examples" / "adam.py")]
        go, python = "step:mnist-mlp:adam", "step:mnist-mlp:python-adam"
        rounds = [json.loads(output([*command, go, python])) for _ in range(2 * self.rounds)]
        times = [statistics.median(run[case] for run in rounds) for case in (go, python)]
        table(
            ["task", "Adam in Go", "Adam in Python", "ratio"],
            [["`mnist-mlp`", *map(duration, times), f"{times[1] / times[0]:.2f}"]],
        )

    def threads(self) -> None:
        two, one = self.alternate(CASES, self.bench, [*self.bench, "--threads", "1"])
        ratios(["case", "two threads", "one thread", "speed-up"], two, one)

    def memory(self) -> None:
        case = "step:cifar10-resnet32:sgdm"
        runs = {
            "optzoo, host and plugin, 5 s": [*self.bench, "--seconds", "5"],
            "optzoo, host and plugin, 60 s": [*self.bench, "--seconds", "60"],
            "PyTorch eager, 5 s": [*TORCH, "--seconds", "5"],
        }
        table(
            [f"`{case}`", "peak resident memory"],
            ([name, f"{peak_kibibytes([*command, case]) / 1024:.0f} MiB"] for name, command in runs.items()),
        )

    def boundary(self) -> None:
        benchmark = ["go", "test", "-run=^$", "-bench=Boundary", f"-benchtime={3 * self.rounds}s", "./host/plugin"]
        found = re.findall(r"Boundary/(\S+)-\d+\s.*?(\S+) boundary-µs/step\s+(\S+) inside-µs/step", output(benchmark))
        table(
            ["task, under `sgdm`", "a step inside the host", "the boundary adds"],
            ([f"`{task}`", duration(float(inside) / 1e6), f"{float(extra):.1f} µs"] for task, extra, inside in found),
        )


def output(command: list[str]) -> str:
    return subprocess.run(command, cwd=HERE.parent, check=True, stdout=subprocess.PIPE, text=True).stdout


def peak_kibibytes(command: list[str]) -> int:
    """The highest sum of the resident high-water marks of a command and its children. Shared pages count in each."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # a process may end while it is read
                lists = Path(f"/proc/{process.pid}/task").glob("*/children")
                family = [str(process.pid), *(pid for children in lists for pid in children.read_text().split())]
                statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in family)
                peak = max(peak, sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))))
            time.sleep(0.2)
    return peak


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def ratios(header: list[str], ours: Times, theirs: Times) -> None:
    pairs = ((case, ours[case], theirs[case]) for case in ours)
    table(header, ([f"`{case}`", duration(a), duration(b), f"{b / a:.2f}"] for case, a, b in pairs))


def table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


SECTIONS = ["pytorch", "methods", "threads", "memory", "boundary", "python"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", choices=SECTIONS)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = str(Path(scratch, "bench"))
        output(["go", "build", "-o", bench, "./cmd/bench"])
        for name in args.sections or SECTIONS:
            getattr(Comparison([bench, "speed", "--threads", "2"], args.rounds), name)()


if __name__ == "__main__":
    main()
