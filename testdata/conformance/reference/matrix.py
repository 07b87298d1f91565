"""The optimizers that whiten or orthogonalize a layer's gradient: Shampoo, SOAP and Muon."""

import math
from itertools import product
from unittest import mock

import torch
from torch import Tensor

from problem import Batch, Problem, Step


def spans(length: int, longest: int) -> list[slice]:
    """Cuts a side into the fewest even spans."""
    count = -(-length // longest)
    return [slice(i * length // count, (i + 1) * length // count) for i in range(count)]


def shampoo(
    p: Problem,
    lr: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    inverse_every: int = 10,
    block: int = 1024,
    weight_decay: float = 0,
) -> Step:
    averages: dict[tuple[str, str], Tensor] = {}
    roots: dict[str, tuple[Tensor, Tensor]] = {}

    def average(t: int, key: tuple[str, str], beta: float, x: Tensor) -> Tensor:
        averages[key] = beta * averages.get(key, 0) + (1 - beta) * x
        return averages[key] / (1 - beta ** (t + 1))

    def inverse_fourth_root(m: Tensor) -> Tensor:
        values, vectors = torch.linalg.eigh(m)
        root: Tensor = vectors * (values.clamp(min=0) + eps) ** -0.25 @ vectors.T
        return root

    def whiten(t: int, tile: str, g: Tensor, m: Tensor) -> Tensor:
        L, R = average(t, (tile, "L"), beta2, g @ g.T), average(t, (tile, "R"), beta2, g.T @ g)
        if t % inverse_every == 0:
            roots[tile] = inverse_fourth_root(L), inverse_fourth_root(R)
        return roots[tile][0] @ m @ roots[tile][1]

    def step(t: int, batch: Batch) -> None:
        p.backward(batch)
        direction = {}
        for name, g in p.matrices(p.grads()).items():
            m, v = average(t, (name, "m"), beta1, g), average(t, (name, "v"), beta2, g * g)
            direction[name] = adam = m / (v.sqrt() + 1e-8)
            if g.dim() == 2:
                d = torch.empty_like(g)
                for tile in product(*(spans(side, block) for side in g.shape)):
                    whitened = whiten(t, f"{name} {tile}", g[tile], m[tile])
                    d[tile] = whitened * adam[tile].norm() / (whitened.norm() + 1e-16)
                direction[name] = d
        p.descend(lr, p.unpack(direction), weight_decay)

    return step


def soap(
    p: Problem,
    lr: float,
    beta1: float = 0.95,
    beta2: float = 0.95,
    eps: float = 1e-8,
    basis_every: int = 10,
    max_side: int = 10_000,
    weight_decay: float = 0.01,
    shapes: str = "tensor",
) -> Step:
    """Each layer as one matrix. A vector is a column that is not rotated, and so takes Adam's step."""
    assert shapes == "layer", "the authors' weights cover shapes=tensor"
    sizes = {name: w.shape for name, w in p.matrices(p.weights()).items()}
    means = {name: torch.zeros(shape).view(shape[0], -1) for name, shape in sizes.items()}
    squares = {name: torch.zeros_like(m) for name, m in means.items()}
    factors = {name: [torch.zeros(side, side) for side in m.shape] for name, m in means.items()}
    bases = {name: [torch.eye(side) for side in m.shape] for name, m in means.items()}

    def direction(t: int, name: str, G: Tensor) -> Tensor:
        P, Q = bases[name]
        M = means[name].lerp_(G, 1 - beta1) / (1 - beta1**t)
        V = squares[name].lerp_((P.T @ G @ Q) ** 2, 1 - beta2)
        return (P @ (P.T @ M @ Q / (V.sqrt() + eps)) @ Q.T).view(sizes[name]) * math.sqrt(1 - beta2**t)

    def learn(t: int, name: str, G: Tensor) -> None:
        for side, gram in enumerate((G @ G.T, G.T @ G)):
            if len(sizes[name]) == 2 and len(gram) <= max_side:
                factor = factors[name][side].lerp_(gram, 1 - beta2)
                if t == 0:
                    bases[name][side] = torch.linalg.eigh(factor).eigenvectors.flip(1)
                elif t % basis_every == 0:
                    basis = bases[name][side]
                    order = (basis.T @ factor @ basis).diag().argsort(descending=True)
                    bases[name][side] = torch.linalg.qr(factor @ basis[:, order]).Q
                    squares[name] = squares[name].index_select(side, order)

    def step(t: int, batch: Batch) -> None:
        p.backward(batch)
        gradients = {name: g.view_as(means[name]) for name, g in p.matrices(p.grads()).items()}
        if t > 0:
            p.descend(lr, p.unpack({name: direction(t, name, G) for name, G in gradients.items()}))
            p.descend(lr * weight_decay, p.weights())
        for name, G in gradients.items():
            learn(t, name, G)

    return step


def newton_schulz_in_bfloat16(m: Tensor, coefficients: tuple[float, float, float], steps: int, eps: float) -> Tensor:
    """Muon's iteration with the factors of each product rounded, and nothing else: X ← (cC² + (a − b²/4c)I)X."""

    def rounded(x: Tensor) -> Tensor:
        return x.float().to(torch.bfloat16).to(x.dtype)

    if m.shape[0] > m.shape[1]:
        return newton_schulz_in_bfloat16(m.T, coefficients, steps, eps).T
    (a, b, c), identity = coefficients, torch.eye(len(m))
    x: Tensor = m / (m.norm() + eps)
    for _ in range(steps):
        x = rounded(x)
        shifted = rounded(x @ x.T + b / (2 * c) * identity)
        x = rounded(c * shifted @ shifted + (a - b * b / (4 * c)) * identity) @ x
    return x


def muon(
    p: Problem,
    lr: float,
    adam_lr: float = 3e-4,
    momentum: float = 0.95,
    nesterov: bool = True,
    ns_steps: int = 5,
    ns_precision: str = "float32",
    layers: str = "hidden",
    weight_decay: float = 0,
    adam_weight_decay: float = 0,
) -> Step:
    """torch.optim.Muon on flattened weights, and torch.optim.AdamW on the rest.

    The authors' weights cover a first convolution under layers=hidden, and one with more outputs than fan-in.
    """
    weights, names = p.weights(), [f"{name}.weight" for name in p.layers()]
    flat = {name: weights[name].detach().flatten(1) for name in (names if layers == "all" else names[:-1])}
    orthogonal = torch.optim.Muon(flat.values(), lr, weight_decay, momentum, nesterov, ns_steps=ns_steps)
    rest = [w for name, w in weights.items() if name not in flat]
    adamw = torch.optim.AdamW(rest, adam_lr, (0.9, 0.95), 1e-10, adam_weight_decay)

    def step(t: int, batch: Batch) -> None:
        p.backward(batch)
        for name, w in flat.items():
            w.grad = p.grads()[name].flatten(1)
        # torch iterates in bfloat16, whose rounding would hide any error under a few percent.
        exact = mock.patch.object(Tensor, "bfloat16", Tensor.clone)
        ours = mock.patch("torch.optim._muon._zeropower_via_newtonschulz", newton_schulz_in_bfloat16)
        with ours if ns_precision == "bfloat16" else exact:
            p.step(orthogonal)
        p.step(adamw)

    return step
