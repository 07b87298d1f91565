"""The proximal family, by dense matrices and exact solves, and L-BFGS."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.func import jacrev

from problem import Batch, Problem, Step, backpropagate, call, flatten


def gauss_newton(p: Problem, x: Tensor, loss: Callable[[Tensor], Tensor]) -> Tensor:
    """JᵀHJ, for a function of the model's outputs."""
    theta = flatten(p.weights()).detach()
    out = call(p.model, p.unflatten(theta), x)
    J = jacrev(lambda v: call(p.model, p.unflatten(v), x).flatten())(theta)
    matrix: Tensor = J.T @ jacrev(jacrev(lambda v: loss(v.view_as(out))))(out.flatten()) @ J
    return matrix


def solve(p: Problem, lr: float, matrix: Tensor, damping: float) -> None:
    p.descend(lr, p.unflatten(torch.linalg.solve(matrix + damping * torch.eye(len(matrix)), flatten(p.grads()))))


def hessian_free(p: Problem, lr: float, damping: float, weight_decay: float = 0, **solver: float) -> Step:
    def step(t: int, batch: Batch) -> None:
        p.backward(batch, weight_decay)
        solve(p, lr, gauss_newton(p, batch[0], partial(p.loss, y=batch[1])), damping + weight_decay)

    return step


def natural_gradient(p: Problem, lr: float, damping: float, weight_decay: float = 0, **solver: float) -> Step:
    def step(t: int, batch: Batch) -> None:
        p.backward(batch, weight_decay)
        x = p.extra_batch()[0]
        old = call(p.model, p.weights(), x).detach()
        solve(p, lr, gauss_newton(p, x, partial(p.discrepancy, old=old)), damping)

    return step


def ppm(p: Problem, fsd: float, wsd: float, lr: float = 1, weight_decay: float = 0, **solver: float) -> Step:
    def step(t: int, batch: Batch) -> None:
        delta = torch.zeros_like(flatten(p.weights()), requires_grad=True)
        inner: torch.optim.Optimizer = torch.optim.LBFGS(
            [delta], max_iter=200, tolerance_change=1e-14, line_search_fn="strong_wolfe"
        )

        def closure() -> float:
            inner.zero_grad()
            q = p.proximal(p.unflatten(delta), batch, fsd, wsd, weight_decay)
            backpropagate(q)
            return q.item()

        inner.step(closure)
        p.descend(lr, p.unflatten(delta))

    return step


def lbfgs(p: Problem, lr: float, line_search: str, history: int = 10, weight_decay: float = 0) -> Step:
    assert line_search == "none", "torch's line search is another one"
    opt = torch.optim.LBFGS(p.model.parameters(), lr, max_iter=1, history_size=history)

    def step(t: int, batch: Batch) -> None:
        p.step(opt, lambda: p.backward(batch, weight_decay))

    return step
