#!/usr/bin/env python3
"""Times optzoo, PyTorch and JAX in alternating runs, and prints the tables of docs/performance.md.

Set-up:  micromamba create -p DIR -c conda-forge python=3.12 pytorch-cpu 'jaxlib=0.10.*=cpu*' jax optax \\
             safetensors grpcio
Use:     compare.py [--rounds N] [--only SECTION...] [--cases TEXT]        on an idle Linux machine, with Go
         compare.py --only floors                                          just the steps that have a floor
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import floors
import jax_speed
import machine
import torch
import torch_speed
from memory import peak_kibibytes
from reference_steps import CYCLE, reference_cycle
from tables import duration, median_time, ratio, table
from turns import TURN_SECONDS, Turn, alternate, in_process

ROOT = Path(__file__).resolve().parents[1]
THREADS = 2

STEPS = [
    "step:uci-protein:sgdm",
    "step:mnist-mlp:sgdm",
    "step:mnist-mlp:adam",
    "step:mnist-autoencoder:sgdm",
    "step:cifar10-lenet:sgdm",
    "step:cifar10-resnet32:sgdm",
    "step:shakespeare-small:adamw",
    "step:shakespeare-gpt:adamw",
]
PRODUCTS = ["gemm:1024x1024x1024", "gemm:100x1000x784"]
CASES = [*STEPS, *PRODUCTS, "cholinv:1000", "eigh:256", "eigh:1000"]
METHODS = [
    "step:mnist-mlp:kfac:lr=0.01,damping=0.01,stats_every=1,inverse_every=10",
    "step:mnist-mlp:shampoo:lr=1e-4,inverse_every=10",
    "step:mnist-mlp:apo-lr:base=sgdm,lr=0.01,fsd=3,wsd=1,interval=10",
    "step:mnist-mlp:apo-precond:lr=0.01,fsd=10,wsd=3,meta_lr=1e-4,interval=10,warmup=0,step_limit=0",
]
RATES = [
    f"step:{task}:{optimizer}"
    for task in ("mnist-mlp", "mnist-autoencoder", "shakespeare-small")
    for optimizer in ("apo-precond", "soap", "muon")
]
MEMORY = ["step:cifar10-resnet32:sgdm", "step:shakespeare-gpt:adamw"]


@dataclass
class Comparison:
    """Each method that is named in SECTIONS or EXCERPTS prints one table."""

    bench: list[str]
    rounds: int
    wanted: str

    def among(self, cases: list[str]) -> list[str]:
        return [case for case in cases if self.wanted in case]

    def ours(self, case: str, *flags: str, **environment: str) -> Turn:
        if case in STEPS:
            case += ":clip_grad=0"  # a task's shipped settings may clip, and the peers don't
        variables = (f"{name}={value}" for name, value in environment.items())
        command = ["env", *variables, *self.bench, "--seconds", str(TURN_SECONDS), *flags, case]
        return lambda: float(json.loads(output(command))[case])

    def products(self, cases: tuple[str, ...]) -> Turn:
        """Their sum, with each timed alone and its operands in cache."""
        distinct = sorted(set(cases))
        command = [*self.bench, "--seconds", str(TURN_SECONDS / len(distinct)), *distinct]

        def turn() -> float:
            seconds = json.loads(output(command))
            return sum(float(seconds[case]) for case in cases)

        return turn

    def peers(self) -> None:
        self.against_fastest(CASES)

    def floors(self) -> None:
        self.against_fastest(list(floors.TARGETS))

    def against_fastest(self, cases: list[str]) -> None:
        names = ["PyTorch eager", "PyTorch compiled", "JAX", "JAX without YNNPACK"]

        def row(case: str) -> list[str]:
            turns = {"PyTorch eager": in_process(torch_speed.work(case, compiled=False))}
            if case in STEPS:  # one library call leaves nothing to compile
                turns["PyTorch compiled"] = in_process(torch_speed.work(case, compiled=True))
                turns["JAX without YNNPACK"] = in_process(*jax_speed.work(case, jax_speed.WITHOUT_YNNPACK))
            turns["JAX"] = in_process(*jax_speed.work(case))
            turns |= {"optzoo": self.ours(case), "peak": self.ours("peak")}
            if (target := floors.TARGETS.get(case)) and target.products:
                turns["products"] = self.products(target.products)
            times = alternate(turns, self.rounds)
            ours, peak, products = times.pop("optzoo"), times.pop("peak"), times.pop("products", None)
            theirs = (median_time(times[name]) if name in times else "" for name in names)
            fastest = min(times.values(), key=statistics.median)
            cells = [f"`{case}`", median_time(ours), *theirs, *ratio(fastest, ours)]
            blank = [""] * len(floors.HEADER)
            return cells + (floors.verdict(case, fastest, ours, peak, products) if target else blank)

        table(["case", "optzoo", *names, "ratio", "its quartiles", *floors.HEADER], map(row, self.among(cases)))

    def peak(self) -> None:
        def row(case: str, isa: str) -> list[str]:
            figures = alternate({name: self.ours(name, OPTZOO_ISA=isa) for name in ("peak", case)}, self.rounds)
            operations = 2 * math.prod(map(int, re.findall(r"\d+", case)))
            rate, peak = operations / statistics.median(figures[case]), statistics.median(figures["peak"])
            return [f"`{case}`", f"`{isa}`", f"{rate / 1e9:.0f}", f"{peak / 1e9:.0f}", f"{rate / peak:.0%}"]

        sets = ["avx512", "avx2"] if torch.backends.cpu.get_cpu_capability() == "AVX512" else ["avx2"]
        rows = (row(case, isa) for isa in sets for case in self.among(PRODUCTS))
        table(["case", "kernels", "GFLOP/s", "FMA peak", "share"], rows)

    def methods(self) -> None:
        pairs = {case: (self.ours(case), in_process(reference_cycle(case), CYCLE)) for case in self.among(METHODS)}
        self.paired(["case", "optzoo", "PyTorch reference", "ratio"], pairs)

    def rate(self) -> None:
        """Each of these optimizers' own arithmetic, against the rate of a large product."""

        def row(case: str) -> list[str]:
            name = "^BenchmarkRate$/" + "/".join(f"^{part}$" for part in case.split(":")[1:])
            flags = [f"-bench={name}", f"-benchtime={self.rounds}x"]
            report = output(["go", "test", "-run=^$", *flags, "./conformance"])
            figures = {unit: float(value) for value, unit in re.findall(r"([\d.]+) (\S+)", report)}
            shares = (f"{figures[unit]:.0f}%" for unit in ("%-in-products", "%-of-GEMM"))
            return [f"`{case}`", duration(figures["own-ms/step"] / 1e3), f"{figures['GFLOP/step']:.3g}", *shares]

        header = ["case", "the optimizer's time", "GFLOP", "of that time in products", "share of the GEMM rate"]
        table(header, map(row, self.among(RATES)))

    def python(self) -> None:
        sdk = ROOT / "sdk" / "python"
        plugin = ["--plugin", str(sdk / "examples" / "adam.py")]
        path = str(Path(sys.executable).parent)
        python = self.ours("step:mnist-mlp:python-adam", *plugin, PYTHONPATH=str(sdk), PATH=path)
        case = "step:mnist-mlp:adam"
        self.paired(["case", "plugin in Go", "plugin in Python", "ratio"], {case: (self.ours(case), python)})

    def threads(self) -> None:
        pairs = {case: (self.ours(case), self.ours(case, "--threads", "1")) for case in self.among(CASES)}
        self.paired(["case", "two threads", "one thread", "speed-up"], pairs)

    def paired(self, header: list[str], pairs: dict[str, tuple[Turn, Turn]]) -> None:
        def row(case: str) -> list[str]:
            first, second = alternate(dict(zip(header[1:3], pairs[case], strict=True)), self.rounds).values()
            return [f"`{case}`", median_time(first), median_time(second), *ratio(second, first)]

        table([*header, "its quartiles"], map(row, pairs))

    def memory(self) -> None:
        commands = {
            "optzoo, host and plugin": [*self.bench, "--seconds", "5"],
            "PyTorch eager": [sys.executable, torch_speed.__file__, "--threads", str(THREADS), "--seconds", "5"],
        }

        def row(case: str) -> list[str]:
            return [
                f"`{case}`",
                *(f"{peak_kibibytes([*command, case]) / 1024:.0f} MiB" for command in commands.values()),
            ]

        table(["case", *commands], map(row, self.among(MEMORY)))

    def boundary(self) -> None:
        benchmark = ["go", "test", "-run=^$", "-bench=Boundary", f"-benchtime={self.rounds}s", "./host/plugin"]
        line = r"Boundary/(\S+?)(?:-\d+)?\s.*?(\S+) boundary-µs/step\s+(\S+) inside-µs/step"
        found = re.findall(line, output(benchmark))
        table(
            ["task, under `sgdm`", "a step inside the host", "the boundary adds"],
            ([f"`{task}`", duration(float(inside) / 1e6), f"{float(extra):.1f} µs"] for task, extra, inside in found),
        )


def output(command: list[str]) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


SECTIONS = ["peers", "peak", "methods", "rate", "threads", "memory", "boundary", "python"]
EXCERPTS = ["floors"]  # rows that a section has too


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--only",
        nargs="+",
        type=lambda name: "peers" if name == "pytorch" else name,
        choices=SECTIONS + EXCERPTS,
        default=SECTIONS,
        help="the tables to print",
    )
    parser.add_argument("--cases", default="", metavar="TEXT", help="only the cases whose names contain this")
    parser.add_argument("--rounds", type=int, default=11)
    args = parser.parse_args()
    if args.rounds < 2:
        parser.error("quartiles need --rounds 2 or more")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])  # JAX takes every core that it may run on
    torch.set_flush_denormal(True)
    torch.set_num_threads(THREADS)
    print(machine.description(), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = str(Path(scratch, "bench"))
        output(["go", "build", "-o", bench, "./cmd/bench"])
        for name in args.only:
            getattr(Comparison([bench, "speed", "--threads", str(THREADS)], args.rounds, args.cases), name)()


if __name__ == "__main__":
    main()
