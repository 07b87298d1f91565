"""The problems on which tuners are compared: small, so that a full run takes a fraction of a second, but real."""

import gzip
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Point = dict[str, float]


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = True

    def inside(self, value: float) -> float:
        if self.low < value < self.high:
            return value
        return math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2


@dataclass(frozen=True, eq=False)
class Problem:
    """An optimizer to tune on a task. Only those that are not `held_out` were used to design `refine`."""

    name: str
    held_out: bool
    task: str
    spec: str
    search: dict[str, Range]
    metric: str = "validation_loss"

    @property
    def steps(self) -> int:
        return int(re.findall(r"^steps = (\d+)", self.task, re.MULTILINE)[0])

    @property
    def task_file(self) -> str:
        return f"{self.name}-task.toml"

    def write(self, folder: Path) -> Path:
        """Writes the task and a suite of one row into a folder that `cut_data` has filled, and returns the suite."""
        (folder / self.task_file).write_text(self.task)
        lines = [
            f'metric = "{self.metric}"\npoints = 1',
            f'[[task]]\ntask = "{self.task_file}"\nname = "task"',
            f'[[optimizer]]\nspec = "{self.spec}"\ntune = []',
            *(
                f"search.{key} = {{ low = {r.low}, high = {r.high}, log = {json.dumps(r.log)} }}"
                for key, r in self.search.items()
            ),
        ]
        suite = folder / f"{self.name}.toml"
        suite.write_text("\n".join(lines) + "\n")
        return suite


def task(loss: str, steps: int, batch: int, data: str, layers: str, model: str = "") -> str:
    layer_list = json.dumps(layers.split())
    return f'loss = "{loss}"\nsteps = {steps}\nbatch = {batch}\n[data]\n{data}\n[model]\nlayers = {layer_list}\n{model}'


def transformer(text: str, layers: int, width: int) -> str:
    blocks = "transformer:heads=2 " * layers
    data = f'text = "{text}"\ncontext = 16\nvalidation = 0.15'
    return task("cross_entropy", 320, 12, data, f"embedding:out={width} {blocks} layernorm linear:out=auto,bias=false")


def classifier(pictures: str, shape: list[int], layers: str, steps: int = 320) -> str:
    data = f'train = "{pictures}"\ntarget = ["y"]\nvalidation = 1000'
    return task("cross_entropy", steps, 32, data, f"{layers} linear:out=10", f"input = {shape}")


def regression(dataset: str, steps: int) -> str:
    data = f'dataset = "{dataset}"\nvalidation = 0.2'
    return task("mse", steps, 64, data, "linear:out=48 relu linear:out=48 relu linear:out=1")


def autoencoder(layers: str) -> str:
    data = 'train = "digits.npz"\ndrop = ["y"]\nreconstruct = true\nstandardize = false'
    return task("bce", 400, 32, data, f"{layers} linear:out=196", "input = [196]")


def noiseless(inputs: int, layer: str, steps: int) -> str:
    return task("mse", steps, 1, 'dataset = "zeros"', layer, f"input = [{inputs}]")


TRANSFORMER_RECIPE = "schedule=wsd,clip_grad=1,weight_decay_on=matrices"
TRANSFORMER_RANGES = {
    "warmup_share": Range(0.01, 0.3),
    "decay_share": Range(0.2, 1, log=False),
    "weight_decay": Range(1e-3, 1),
    "embedding_mult": Range(1, 100),
    "vector_mult": Range(1, 30),
    "output_mult": Range(0.2, 5),
}
APO_TERMS = {"fsd": Range(0.01, 30), "wsd": Range(1e-4, 10)}
CONVOLUTIONS = "conv:out=8,size=3,pad=1 relu maxpool:size=2 conv:out=16,size=3,pad=1 relu maxpool:size=2 flatten"

PROBLEMS = [
    Problem(
        "shakespeare-adamw",
        held_out=False,
        task=transformer("shakespeare.txt", layers=1, width=32),
        spec=f"adamw:{TRANSFORMER_RECIPE}",
        search={"lr": Range(1e-5, 0.1), **TRANSFORMER_RANGES},
    ),
    Problem(
        "digits-sgdm",
        held_out=False,
        task=classifier("digits.npz", [1, 14, 14], CONVOLUTIONS),
        spec="sgdm:schedule=cosine",
        search={"lr": Range(1e-4, 1), "weight_decay": Range(1e-5, 1e-1), "momentum": Range(0.5, 0.99, log=False)},
    ),
    Problem(
        "protein-kfac",
        held_out=False,
        task=regression("uci-protein", 640),
        spec="kfac",
        search={"lr": Range(1e-3, 1), "damping": Range(1e-5, 1)},
        metric="train_loss",
    ),
    Problem(
        "autoencoder-adam",
        held_out=False,
        task=autoencoder("linear:out=64 sigmoid linear:out=16 linear:out=64 sigmoid"),
        spec="adam",
        search={"lr": Range(1e-5, 0.1)},
        metric="train_loss",
    ),
    Problem(
        "rosenbrock-adam",
        held_out=False,
        task=noiseless(1, "rosenbrock", 1000),
        spec="adam:schedule=linear",
        search={"lr": Range(1e-3, 10), "beta1": Range(0.5, 0.99, log=False)},
        metric="train_loss",
    ),
    Problem(
        "digits-apo-lr",
        held_out=False,
        task=classifier("digits.npz", [196], "linear:out=48 relu linear:out=48 relu", steps=1280),
        spec="apo-lr:lr=1e-4",
        search=APO_TERMS,
    ),
    Problem(
        "treebank-muon",
        held_out=True,
        task=transformer("treebank.txt", layers=2, width=24),
        spec=f"muon:adam_lr=2e-3,{TRANSFORMER_RECIPE}",
        search={"lr": Range(1e-4, 0.3), **TRANSFORMER_RANGES},
    ),
    Problem(
        "cifar-adamw",
        held_out=True,
        task=classifier("photos.npz", [3, 8, 8], CONVOLUTIONS),
        spec="adamw:schedule=cosine",
        search={"lr": Range(1e-5, 0.1), "weight_decay": Range(1e-3, 3), "warmup_share": Range(0.01, 0.3)},
    ),
    Problem(
        "parkinsons-apo-precond",
        held_out=True,
        task=regression("uci-parkinsons", 960),
        spec="apo-precond",
        search={"lr": Range(0.01, 0.3), **APO_TERMS, "meta_lr": Range(3e-5, 3e-3)},
        metric="train_loss",
    ),
    Problem(
        "autoencoder-kfac",
        held_out=True,
        task=autoencoder("linear:out=32 tanh linear:out=8 linear:out=32 tanh"),
        spec="kfac:stats_every=5,inverse_every=40",
        search={"lr": Range(1e-3, 1), "damping": Range(1e-5, 1)},
        metric="train_loss",
    ),
    Problem(
        "pendulum-sgdm",
        held_out=True,
        task=noiseless(2, "pendulum:steps=50", 160),
        spec="sgdm",
        search={"lr": Range(0.03, 30)},
        metric="train_loss",
    ),
    Problem(
        "parkinsons-apo-lr",
        held_out=True,
        task=regression("uci-parkinsons", 1280),
        spec="apo-lr:lr=1e-4",
        search=APO_TERMS,
        metric="train_loss",
    ),
]

PICTURES, CHARACTERS = 4000, 60_000


def cut_data(data: Path, folder: Path) -> None:
    """Writes small parts of the data sets in `data`, with the pictures scaled down."""
    shakespeare = next(data.glob("**/input.txt"), data / "tinyshakespeare.txt")
    (folder / "shakespeare.txt").write_bytes(shakespeare.read_bytes()[:CHARACTERS])
    (folder / "treebank.txt").write_bytes((data / "ptb/ptb.train.txt").read_bytes()[:CHARACTERS])

    def idx(name: str, header: int, size: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((data / "mnist" / name).read_bytes()), np.uint8, PICTURES * size, header)

    digits = idx("train-images-idx3-ubyte.gz", 16, 784).reshape(-1, 14, 2, 14, 2).mean((2, 4), dtype=np.float32)
    np.savez(folder / "digits.npz", x=digits.reshape(PICTURES, -1) / 255, y=idx("train-labels-idx1-ubyte.gz", 8, 1))

    records = np.fromfile(data / "cifar-10-batches-bin/data_batch_1.bin", np.uint8).reshape(-1, 3073)[:PICTURES]
    photos = records[:, 1:].reshape(-1, 3, 8, 4, 8, 4).mean((3, 5), dtype=np.float32)
    np.savez(folder / "photos.npz", x=photos.reshape(PICTURES, -1) / 255, y=records[:, 0])
