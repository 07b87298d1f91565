#!/usr/bin/env python3
"""Times a step of sgdm through bench's PyTorch engine beside a plain PyTorch loop, and prints their ratio.

Use:  engine_overhead.py BENCH [--device cuda] [TASK...]

The plain loop has its batch on the device already, the fused optimizer, and the faster of the two memory formats.
The engine's step includes making the batch. On a GPU neither uses TF32, and only the engine is deterministic.
It exits 1 if a ratio is above its mark.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import tables
import torch
import torch.nn.functional as F
import torch_speed
import turns
from torch import nn

MARKS = {"cpu": {"cifar10-resnet32": 1.15, "mnist-autoencoder": 1.15}, "cuda": {"cifar10-resnet18": 1.3}}
# A GPU is waited for only after so many steps, as it is in training.
GPU_STEPS = 20


def resnet18() -> torch_speed.Problem:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    blocks = [torch_speed.Residual(a, b) for a, b in itertools.pairwise(widths)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)]
    model = nn.Sequential(torch_speed.conv_bn(3, 64, 3, 1), nn.ReLU(True), *blocks, *head)
    return model, torch_speed.images(128), torch_speed.labels(128), F.cross_entropy


def plain_turn(task: str, device: str, memory_format: torch.memory_format) -> turns.Turn:
    model, x, y, loss = (torch_speed.TASKS | {"cifar10-resnet18": resnet18})[task]()
    model.to(device, memory_format=memory_format)  # type: ignore[call-overload]
    x, y = x.to(device, memory_format=memory_format if x.ndim == 4 else torch.preserve_format), y.to(device)
    optimizer, steps = torch_speed.OPTIMIZERS["sgdm"](model.parameters()), 1 if device == "cpu" else GPU_STEPS

    def run() -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            loss(model(x), y).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
        if device != "cpu":
            torch.cuda.synchronize(device)

    return turns.in_process(run, steps)


def engine_turn(bench: str, task: str, device: str, threads: int) -> Callable[[], float]:
    case = f"step:{task}:sgdm:lr=1e-3"
    command = [bench, "speed", "--engine=torch", f"--device={device}", f"--threads={threads}", "--seconds=1", case]
    # The engine must run the PyTorch that the plain loop does.
    env = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    return lambda: float(json.loads(subprocess.check_output(command, env=env))[case])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench")
    parser.add_argument("tasks", nargs="*", help="default: those that have a mark on the device")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_intermixed_args()
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.allow_tf32 = False

    marks, rows, missed = MARKS[args.device.partition(":")[0]], [], False
    for task in args.tasks or marks:
        plain = {
            str(each): plain_turn(task, args.device, each) for each in (torch.contiguous_format, torch.channels_last)
        }
        times = turns.alternate(
            plain | {"engine": engine_turn(args.bench, task, args.device, args.threads)}, args.rounds
        )
        ours, theirs = times["engine"], min((times[name] for name in plain), key=statistics.median)
        missed |= statistics.median(tables.ratios(ours, theirs)) > marks.get(task, float("inf"))
        medians = map(tables.median_time, (ours, theirs))
        rows.append([f"`{task}`", *medians, *tables.ratio(ours, theirs), str(marks.get(task, ""))])
    where = f"{args.threads} threads" if args.device == "cpu" else torch.cuda.get_device_name(args.device)
    print(f"PyTorch {torch.__version__}, {where}\n")
    tables.table(["step of `sgdm`", "engine", "plain loop", "ratio", "quartiles", "mark"], rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
