"""Amortized proximal optimization: of a step size, and of a preconditioner."""

import math
from functools import reduce
from itertools import product

import torch
from torch import Tensor

from first_order import base_rule
from matrix import spans
from problem import Batch, Problem, Step, Weights, backpropagate, square_norm


def apo_lr(
    p: Problem,
    base: str,
    lr: float,
    fsd: float,
    wsd: float,
    interval: int = 10,
    meta_lr: float = 0.1,
    weight_decay: float = 0,
    loss_batch: str = "same",
) -> Step:
    direction = {name: torch.zeros_like(w) for name, w in p.weights().items()}
    opt = base_rule(base, list(direction.values()), 1.0)
    log_lr = torch.tensor(math.log(lr), requires_grad=True)
    meta = torch.optim.RMSprop([log_lr], meta_lr)

    def step(t: int, batch: Batch) -> None:
        p.backward(batch, weight_decay)
        for name, g in p.grads().items():
            direction[name].zero_().grad = g
        opt.step()  # from zero at rate 1, this leaves minus the base rule's direction
        if t % interval == 0:
            meta.zero_grad()
            delta = {name: -log_lr.exp() * d for name, d in direction.items()}
            backpropagate(p.proximal(delta, batch, fsd, wsd, weight_decay, loss_batch))
            meta.step()
        with torch.no_grad():
            for name, w in p.weights().items():
                w += p.pace * log_lr.exp() * direction[name]

    return step


def apo_precond(
    p: Problem,
    lr: float,
    fsd: float,
    wsd: float,
    interval: int = 10,
    meta_lr: float = 1e-3,
    momentum: float = 0.9,
    warmup: int = 0,
    warmup_lr: float = 0.01,
    meta_beta2: float = 0.999,
    meta_eps: float = 1e-8,
    weight_decay: float = 0,
    loss_batch: str = "same",
    precondition: str = "velocity",
    block: int = 0,
    step_limit: float = 1,
) -> Step:
    tiles = []  # the name of a matrix or vector, a part of it, and that part's S, B and A
    for name, w in p.matrices(p.weights()).items():
        for part in product(*(spans(n, block if block and w.dim() == 2 else n) for n in w.shape)):
            sides = [torch.eye(n) for n in w[part].shape] if w.dim() == 2 else []
            tiles.append((name, part, [m.requires_grad_() for m in (torch.ones_like(w[part]), *sides)]))
    meta = torch.optim.Adam([m for _, _, phi in tiles for m in phi], meta_lr, (0.9, meta_beta2), meta_eps)
    velocity = {name: torch.zeros(()) for name, _, _ in tiles}

    def times(V: Tensor, S: Tensor, B: Tensor | None = None, A: Tensor | None = None) -> Tensor:
        return S**2 * V if A is None or B is None else B @ (S**2 * (B.T @ V @ A)) @ A.T

    def preconditioned(v: Weights) -> Weights:
        result = {name: torch.empty_like(x) for name, x in v.items()}
        for name, part, phi in tiles:
            result[name][part] = times(v[name][part], *phi)
        return result

    def accumulate(g: Weights) -> Weights:
        velocity.update({name: momentum * velocity[name] + g[name].detach() for name in g})
        return velocity

    losses: list[float] = []

    def shorten(v: Weights) -> None:
        """Scales v in place to the step limit."""
        mean_loss = reduce(lambda mean, loss: momentum * mean + (1 - momentum) * loss, losses)
        energy = lr / 2 * sum(float((v[name] * d).sum()) for name, d in preconditioned(v).items())
        if energy > step_limit * mean_loss:
            for x in v.values():
                x *= (step_limit * mean_loss / energy) ** 0.5

    def step(t: int, batch: Batch) -> None:
        before = precondition == "velocity"  # whether momentum and weight decay come before P
        penalty = weight_decay if before else 0
        value = p.backward(batch, penalty)
        if step_limit:
            losses.append(float(value + (weight_decay - penalty) / 2 * square_norm(p.weights()).detach()))
        v = {name: g.clone() for name, g in p.matrices(p.grads()).items()}
        if before:
            v = accumulate(v)
        if t % interval == 0:
            meta.zero_grad()
            delta = p.unpack({name: lr * d for name, d in preconditioned(v).items()})
            backpropagate(p.proximal(delta, batch, fsd, wsd, penalty, loss_batch))
            meta.step()
        with torch.no_grad():
            if step_limit and t >= warmup:
                shorten(v)
            d = v if t < warmup else preconditioned(v)
            if not before:
                d = accumulate({name: d[name] + weight_decay * w for name, w in p.matrices(p.weights()).items()})
            for name, change in p.unpack(d).items():
                p.weights()[name] -= (warmup_lr if t < warmup else lr * p.pace) * change

    return step
