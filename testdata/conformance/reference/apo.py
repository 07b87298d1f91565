"""Amortized proximal optimization: of a step size, and of a preconditioner."""

import math

import torch
from torch import Tensor

from first_order import base_rule
from problem import Batch, Problem, Step, Weights, backpropagate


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
                w += log_lr.exp() * direction[name]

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
) -> Step:
    blocks = {}
    for name, w in p.matrices(p.weights()).items():
        sides = [torch.eye(n) for n in w.shape] if w.dim() == 2 else []
        blocks[name] = [m.requires_grad_() for m in (torch.ones_like(w), *sides)]
    meta = torch.optim.Adam([m for block in blocks.values() for m in block], meta_lr, (0.9, meta_beta2), meta_eps)
    velocity = {name: torch.zeros(()) for name in blocks}

    def precondition(V: Tensor, S: Tensor, B: Tensor | None = None, A: Tensor | None = None) -> Tensor:
        return S**2 * V if A is None or B is None else B @ (S**2 * (B.T @ V @ A)) @ A.T

    def update() -> Weights:
        return p.unpack({name: lr * p.pace * precondition(velocity[name], *block) for name, block in blocks.items()})

    def step(t: int, batch: Batch) -> None:
        p.backward(batch, weight_decay)
        for name, g in p.matrices(p.grads()).items():
            velocity[name] = momentum * velocity[name] + g
        if t % interval == 0:
            meta.zero_grad()
            backpropagate(p.proximal(update(), batch, fsd, wsd, weight_decay, loss_batch))
            meta.step()
        with torch.no_grad():
            delta = p.unpack({n: warmup_lr * v for n, v in velocity.items()}) if t < warmup else update()
            for name, w in p.weights().items():
                w -= delta[name]

    return step
