#!/usr/bin/env python3
"""Times a step on bench's PyTorch engine and by both steps of optzoo.torch.Optimizer, against a plain loop.

Use:  engine_overhead.py BENCH [--device cuda] [TASK[:OPTIMIZER]...]

The engine runs the built-in task, and also the same model under a user's own loss function and Dataset.
The plain loop has the fused optimizer, and is also timed with PyTorch's default one. OPTIMIZER is sgdm or adamw.
All loops have their batch on the device already, and the faster of the two memory formats.
A built-in task's step includes making the batch, and the wait for a Dataset is left out.
On a GPU none uses TF32, and only the engine is deterministic. It exits 1 if a ratio is above its mark.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import own_loss_task
import tables
import torch
import torch.nn.functional as F
import torch_speed
import turns
from torch import nn

if TYPE_CHECKING:
    from optzoo.torch import Optimizer

CASES = {
    "cpu": [
        "uci-protein:sgdm",
        "mnist-mlp:sgdm",
        "cifar10-lenet:sgdm",
        "mnist-autoencoder:sgdm",
        "cifar10-resnet32:sgdm",
        "mnist-mlp:adamw",
        "ptb-small:adamw",
    ],
    "cuda": ["cifar10-resnet18:sgdm"],
}
ENGINE, OWN_LOSS, ON_GRADIENTS = "the engine", "your own loss", "`step()`"
CONTENDERS = ENGINE, OWN_LOSS, ON_GRADIENTS, "`step(x, y)`", "PyTorch's default"
FROM_LENET_UP = dict.fromkeys(CASES["cpu"][1:], 1.15)
MARKS = {
    "cpu": {
        ENGINE: {"cifar10-resnet32:sgdm": 1.15, "mnist-autoencoder:sgdm": 1.15},
        OWN_LOSS: FROM_LENET_UP,
        ON_GRADIENTS: FROM_LENET_UP,
    },
    "cuda": {ENGINE: {"cifar10-resnet18:sgdm": 1.3}},
}
# These are the plain loop's, whatever a task ships with.
SPECS = {
    "sgdm": "sgdm:lr=1e-3,weight_decay=0,clip_grad=0,schedule=constant",
    "adamw": "adamw:lr=1e-4,weight_decay=0.01,weight_decay_on=all,clip_grad=0,schedule=constant",
}
LOSS_NAMES: dict[object, str] = {F.mse_loss: "mse", torch_speed.pixel_loss: "bce"}
# A GPU is waited for only after so many steps, as it is in training.
GPU_STEPS = 20

Step = Callable[[], object]


def resnet18() -> torch_speed.Problem:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    blocks = [torch_speed.Residual(a, b) for a, b in itertools.pairwise(widths)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)]
    model = nn.Sequential(torch_speed.conv_bn(3, 64, 3, 1), nn.ReLU(True), *blocks, *head)
    return model, torch_speed.images(128), torch_speed.labels(128), F.cross_entropy


def sequence_loss(logits: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return F.cross_entropy(logits.flatten(0, 1), y.flatten())


def problem(task: str, device: str, memory_format: torch.memory_format) -> torch_speed.Problem:
    model, x, y, loss = (torch_speed.TASKS | {"cifar10-resnet18": resnet18})[task]()
    if len(y) != len(x):  # a language model, whose targets must have a row for each example too
        model, y, loss = nn.Sequential(model, nn.Unflatten(0, (-1, x.shape[1]))), y.view_as(x), sequence_loss
    model.to(device, memory_format=memory_format)  # type: ignore[call-overload]
    return (
        model,
        x.to(device, memory_format=memory_format if x.ndim == 4 else torch.preserve_format),
        y.to(device),
        loss,
    )


def backward_and_step(given: torch_speed.Problem, optimizer: torch.optim.Optimizer) -> Step:
    model, x, y, loss = given

    def step() -> None:
        optimizer.zero_grad()
        loss(model(x), y).backward()  # type: ignore[no-untyped-call]
        optimizer.step()

    return step


def ours(given: torch_speed.Problem, name: str) -> "Optimizer":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "sdk" / "python"))
    from optzoo.torch import Optimizer

    return Optimizer(given[0], SPECS[name], loss=LOSS_NAMES.get(given[3], "cross_entropy"))


def plain_step(given: torch_speed.Problem, name: str) -> Step:
    return backward_and_step(given, torch_speed.OPTIMIZERS[name](given[0].parameters()))


def default_step(given: torch_speed.Problem, name: str) -> Step:
    return backward_and_step(given, torch_speed.OPTIMIZERS[name](given[0].parameters(), fused=None))


def step_on_gradients(given: torch_speed.Problem, name: str) -> Step:
    return backward_and_step(given, ours(given, name))


def step_on_batch(given: torch_speed.Problem, name: str) -> Step:
    optimizer, (_, x, y, _) = ours(given, name), given
    return lambda: optimizer.step(x, y)


LOOPS = plain_step, step_on_gradients, step_on_batch, default_step


def loop_turn(step: Step, device: str) -> turns.Turn:
    def on_gpu() -> None:
        for _ in range(GPU_STEPS):
            step()
        torch.cuda.synchronize(device)

    return turns.in_process(step) if device == "cpu" else turns.in_process(on_gpu, GPU_STEPS)


def engine_turn(bench: str, task: str, name: str, device: str) -> turns.Turn:
    case = f"step:{task}:{SPECS[name]}"
    flags = [f"--device={device}", f"--threads={torch.get_num_threads()}", f"--seconds={turns.TURN_SECONDS}"]
    # The engine must run the PyTorch that the plain loop does.
    env = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    return lambda: float(
        json.loads(subprocess.check_output([bench, "speed", "--engine=torch", *flags, case], env=env))[case]
    )


def race(bench: str, task: str, name: str, device: str, rounds: int, scratch: Path) -> list[turns.Rounds]:
    """The times of the plain loop, and then of the CONTENDERS, all from the same rounds."""
    x = problem(task, "meta", torch.contiguous_format)[1]
    formats = [torch.contiguous_format, torch.channels_last] if x.ndim == 4 else [torch.contiguous_format]
    contenders: dict[object, turns.Turn] = {"engine": engine_turn(bench, task, name, device)}
    for each, loop in itertools.product(formats, LOOPS):
        contenders[loop, each] = loop_turn(loop(problem(task, device, each), name), device)
    for each in formats:
        project = own_loss_task.write(scratch / str(each), task, len(x), each)
        contenders[OWN_LOSS, each] = engine_turn(bench, project, name, device)
    times = turns.alternate(contenders, rounds)
    own_loss, plain, *own = (
        min((times[way, each] for each in formats), key=statistics.median) for way in (OWN_LOSS, *LOOPS)
    )
    return [plain, times["engine"], own_loss, *own]


def report(bench: str, cases: Iterable[str], device: str, rounds: int) -> bool:
    """Prints the table, and reports whether all kept their marks."""
    os.environ["OPTZOO_BENCH"] = bench
    marks, rows, missed = MARKS[device.partition(":")[0]], [], []
    for given in cases:
        task, optimizer = f"{given}:sgdm".split(":")[:2]
        case = f"{task}:{optimizer}"
        with tempfile.TemporaryDirectory() as scratch:
            plain, *others = race(bench, task, optimizer, device, rounds, Path(scratch))
        rows.append([f"`{case}`", tables.median_time(plain)])
        for name, times in zip(CONTENDERS, others, strict=True):
            rows[-1] += tables.ratio(times, plain)
            if statistics.median(tables.ratios(times, plain)) > (mark := marks.get(name, {}).get(case, math.inf)):
                missed.append(f"On {case}, {name} is above its mark of {mark}.\n")
    tables.table(["case", "plain loop", *(each for name in CONTENDERS for each in (name, "quartiles"))], rows)
    sys.stdout.writelines(missed)
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench")
    parser.add_argument("cases", nargs="*", help="default: the usual ones for the device")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_intermixed_args()
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.allow_tf32 = False

    where = f"{args.threads} threads" if args.device == "cpu" else torch.cuda.get_device_name(args.device)
    print(f"PyTorch {torch.__version__}, {where}\n")
    return int(not report(args.bench, args.cases or CASES[args.device.partition(":")[0]], args.device, args.rounds))


if __name__ == "__main__":
    sys.exit(main())
