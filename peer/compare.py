#!/usr/bin/env python3
"""Times optzoo, PyTorch and JAX in alternating runs, and prints the tables of docs/performance.md.

Set-up:  micromamba create -p DIR -c conda-forge python=3.12 pytorch-cpu 'jaxlib=0.10.*=cpu*' jax optax \\
             safetensors grpcio protobuf
Use:     compare.py [--rounds N] [--only SECTION...] [--cases TEXT...] [--float32]    on an idle Linux machine, with Go
"""

import argparse
import itertools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import engine_overhead
import jax_speed
import machine
import torch
import torch_speed
from memory import peak_kibibytes
from reference_steps import CYCLE, reference_cycle
from tables import duration, median_time, ratio, ratios, table
from turns import TURN_SECONDS, Rounds, Turn, alternate, in_process

ROOT = Path(__file__).resolve().parents[1]
THREADS = 2
PRECISIONS = ["float32", "mixed"]
PEERS = ["PyTorch eager", "PyTorch compiled", "JAX", "JAX without YNNPACK"]

STEPS = [
    "step:uci-protein:sgdm",
    "step:mnist-mlp:sgdm",
    "step:mnist-mlp:adam",
    "step:mnist-autoencoder:sgdm",
    "step:cifar10-lenet:sgdm",
    "step:cifar10-resnet32:sgdm",
    "step:shakespeare-small:adamw",
    "step:shakespeare-gpt:adamw",
    "step:ptb-small:adamw",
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
NARROW = ["adamw", "muon", "shampoo", "apo-precond", "soap"]
MEMORY = ["step:cifar10-resnet32:sgdm", "step:shakespeare-gpt:adamw"]


@dataclass
class Comparison:
    """Each method that is named in SECTIONS prints the tables of one question."""

    bench: list[str]
    rounds: int
    wanted: list[str]
    precisions: list[str]

    def among(self, cases: list[str]) -> list[str]:
        return [case for case in cases if any(text in case for text in self.wanted)]

    def ours(self, case: str, *flags: str, **environment: str) -> Turn:
        if case in STEPS:
            case += ":clip_grad=0"  # a task's shipped settings may clip, and the peers don't
        variables = (f"{name}={value}" for name, value in environment.items())
        command = ["env", *variables, *self.bench, "--seconds", str(TURN_SECONDS), *flags, case]
        return lambda: float(json.loads(output(command))[case])

    def race(self, case: str) -> dict[str, dict[str, Rounds]]:
        """The times of each contender in each precision, all from the same rounds."""
        turns: dict[tuple[str, str], Turn] = {}
        for precision in self.precisions if case in STEPS + PRODUCTS else ["float32"]:
            mixed = precision == "mixed"
            turns[precision, "optzoo"] = self.ours(case, "--precision", precision)
            turns[precision, "PyTorch eager"] = in_process(torch_speed.work(case, False, mixed))
            if case in STEPS:  # one library call leaves nothing to compile
                turns[precision, "PyTorch compiled"] = in_process(torch_speed.work(case, True, mixed))
            if mixed and "resnet" in case:  # JAX's would be its float32 step again
                continue
            turns[precision, "JAX"] = in_process(*jax_speed.work(case, mixed))
            if case in STEPS:
                without = jax_speed.work(case, mixed, jax_speed.WITHOUT_YNNPACK)
                turns[precision, "JAX without YNNPACK"] = in_process(*without)
        times: dict[str, dict[str, Rounds]] = {}
        for (precision, name), rounds in alternate(turns, self.rounds).items():
            times.setdefault(precision, {})[name] = rounds
        return times

    def peers(self) -> None:
        def fastest(times: list[dict[str, Rounds]]) -> Rounds:
            return min((each[name] for each in times for name in PEERS if name in each), key=statistics.median)

        def rows(case: str) -> Iterator[list[str]]:
            race = self.race(case)
            for precision, times in race.items():
                cells = [median_time(times[name]) if name in times else "" for name in ["optzoo", *PEERS]]
                in_either, _ = ratio(fastest(list(race.values())), times["optzoo"])
                yield [f"`{case}`", precision, *cells, *ratio(fastest([times]), times["optzoo"]), in_either]

        header = ["case", "precision", "optzoo", *PEERS, "speed-up", "quartiles", "over either precision"]
        table(header, itertools.chain.from_iterable(map(rows, self.among(CASES))))

    def peak(self) -> None:
        def row(case: str, isa: str, precision: str) -> list[str]:
            turns = {name: self.ours(name, "--precision", precision, OPTZOO_ISA=isa) for name in ("peak", case)}
            peaks, times = alternate(turns, self.rounds).values()
            operations = 2 * math.prod(map(int, re.findall(r"\d+", case)))
            share = statistics.median(ratios([operations / seconds for seconds in times], peaks))
            return [f"`{case}`", f"`{isa}`", precision, f"{statistics.median(peaks) / 1e9:.0f}", f"{share:.0%}"]

        kernels = [("avx512", "float32"), ("avx512", "mixed"), ("avx2", "float32")]
        runnable = kernels if torch.backends.cpu.get_cpu_capability() == "AVX512" else kernels[2:]
        rows = (row(case, *each) for each in runnable for case in self.among(PRODUCTS))
        table(["case", "kernels", "precision", "peak, GFLOP/s", "share of the peak"], rows)

    def methods(self) -> None:
        pairs = {case: (self.ours(case), in_process(reference_cycle(case), CYCLE)) for case in self.among(METHODS)}
        self.paired(["case", "optzoo", "PyTorch reference", "ratio"], pairs)

    def narrow(self) -> None:
        """What a preconditioner adds to a step of a model with narrow layers."""
        adamw, *others = (f"step:shakespeare-small:{name}" for name in NARROW)
        cases = self.among(others)
        if not cases:
            return
        # A case of STEPS would lose its clipping, and here all have their shipped settings.
        times = alternate({case: self.ours(f"{case}:clip_grad=1") for case in [adamw, *cases]}, self.rounds)
        rows = ([f"`{case}`", median_time(times[case]), *ratio(times[case], times[adamw])] for case in cases)
        table(["case", "a step", "relative to `adamw`", "quartiles"], rows)

    def rate(self) -> None:
        """Each of these optimizers' own arithmetic, against the rate of a large product."""

        def row(case: str) -> list[str]:
            name = "^BenchmarkRate$/" + "/".join(f"^{part}$" for part in case.split(":")[1:])
            flags = [f"-bench={name}", f"-benchtime={self.rounds}x"]
            report = output(["go", "test", "-run=^$", *flags, "./conformance"])
            figures = {unit: float(value) for value, unit in re.findall(r"([\d.]+) (\S+)", report)}
            share = f"{figures['%-of-GEMM']:.0f}%"
            return [f"`{case}`", duration(figures["own-ms/step"] / 1e3), f"{figures['GFLOP/step']:.3g}", share]

        header = ["case", "the optimizer's time", "GFLOP", "share of the GEMM rate"]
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

    def overhead(self) -> None:
        """In a process of its own, as gRPC aborts one in which JAX has started the same Abseil."""
        if cases := self.among(engine_overhead.CASES["cpu"]):
            flags = [f"--threads={THREADS}", f"--rounds={self.rounds}"]
            if status := subprocess.call([sys.executable, engine_overhead.__file__, self.bench[0], *flags, *cases]):
                raise Failed(f"overhead: {Path(engine_overhead.__file__).name} exited with status {status}")

    def boundary(self) -> None:
        benchmark = ["go", "test", "-run=^$", "-bench=Boundary", f"-benchtime={self.rounds}s", "./host/plugin"]
        line = r"Boundary/(\S+?)(?:-\d+)?\s.*?(\S+) boundary-µs/step\s+(\S+) inside-µs/step"
        found = re.findall(line, output(benchmark))
        table(
            ["task, under `sgdm`", "a step inside the host", "the boundary adds"],
            ([f"`{task}`", duration(float(inside) / 1e6), f"{float(extra):.1f} µs"] for task, extra, inside in found),
        )


class Failed(Exception):
    """A section has crashed or missed a mark. The later ones still run."""


def output(command: list[str]) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


SECTIONS = ["peers", "peak", "methods", "narrow", "rate", "threads", "memory", "overhead", "boundary", "python"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables to print")
    parser.add_argument("--cases", nargs="+", default=[""], metavar="TEXT", help="only cases with one in their names")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--float32", action="store_true", help="leave mixed precision out of the table of peers")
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
        speed = [bench, "speed", "--threads", str(THREADS)]
        comparison = Comparison(speed, args.rounds, args.cases, ["float32"] if args.float32 else PRECISIONS)
        failures = []
        for name in args.only:
            try:
                getattr(comparison, name)()
            except Failed as failure:
                failures.append(str(failure))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
