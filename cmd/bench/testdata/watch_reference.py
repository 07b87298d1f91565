"""Prints what --watch should record of one step, from the weights that were saved before and after it, in float64."""

import json
import sys

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

BATCH = 16
BLOCKS = {"0": ["0.weight", "0.bias"], "1.weight": ["1.weight"], "1.bias": ["1.bias"], "3": ["3.weight", "3.bias"]}
BLOCKS |= {"5": ["5.weight", "5.bias"]}
ROLES = {"input": BLOCKS["0"], "vector": ["1.weight", "1.bias"], "hidden": BLOCKS["3"], "output": BLOCKS["5"]}

model = nn.Sequential(
    nn.Linear(2, 7), nn.BatchNorm1d(7), nn.Tanh(), nn.Linear(7, 5), nn.ReLU(), nn.Linear(5, 3)
).double()
shapes = {name: weight.shape for name, weight in model.named_parameters()}
table = torch.from_numpy(np.loadtxt("points.csv", delimiter=",", skiprows=1))
batches = [(rows[:, :2], rows[:, 2].long()) for rows in table.split(BATCH)]


def load(path: str) -> Tensor:
    saved = load_file(path)
    return torch.cat([saved[name].double().flatten() for name in shapes])


def named(vector: Tensor) -> dict[str, Tensor]:
    parts = vector.split([shape.numel() for shape in shapes.values()])
    return {name: part.view(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


def predict(weights: Tensor, x: Tensor) -> Tensor:
    return torch.func.functional_call(model, named(weights), (x,))


def sharpness(weights: Tensor, x: Tensor, y: Tensor) -> float:
    logits = predict(weights, x).flatten()
    jacobian = torch.autograd.functional.jacobian(lambda w: predict(w, x).flatten(), weights)
    hessian = torch.autograd.functional.hessian(lambda z: cross_entropy(z.view(len(y), -1), y), logits)
    return float(torch.linalg.eigvalsh(jacobian.T @ hessian @ jacobian)[-1])


def measure(step: int, before: Tensor, after: Tensor) -> dict[str, dict[str, float]]:
    x, y = batches[(step - 1) % len(batches)]
    gradient = torch.autograd.functional.jacobian(lambda w: cross_entropy(predict(w, x), y), before)
    found = {}
    for part, names in (BLOCKS | ROLES | {"model": list(shapes)}).items():
        g, theta, update = (
            torch.cat([named(v)[name].flatten() for name in names]) for v in (gradient, after, after - before)
        )
        found[part] = {
            "gradient_rms": float(g.square().mean().sqrt()),
            "weight_rms": float(theta.square().mean().sqrt()),
            "update_ratio": float(update.norm() / theta.norm()),
            "cosine": float(-update.dot(g) / update.norm() / g.norm()),
        }
    found["model"]["sharpness"] = sharpness(after, *batches[0])
    return found


print(json.dumps(measure(int(sys.argv[1]), load(sys.argv[2]), load(sys.argv[3]))))
