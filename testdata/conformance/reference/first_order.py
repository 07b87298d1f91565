"""The optimizers that work element by element."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from problem import Batch, Problem, Step, flatten


def base_rule(name: str, params: list[Tensor], lr: float, **kw: Any) -> torch.optim.Optimizer:
    if name in ("adam", "adamw"):
        betas = (kw.pop("beta1", 0.9), kw.pop("beta2", 0.999))
        return (torch.optim.Adam if name == "adam" else torch.optim.AdamW)(params, lr, betas, **kw)
    if name == "rmsprop":
        return torch.optim.RMSprop(params, lr, **kw)
    if name == "adagrad":
        return torch.optim.Adagrad(params, lr, **kw)
    return torch.optim.SGD(params, lr, kw.pop("momentum", {"sgd": 0, "sgdm": 0.9}[name]), **kw)


def from_torch(name: str) -> Callable[..., Step]:
    def build(p: Problem, lr: float, **kw: Any) -> Step:
        opt = base_rule(name, list(p.model.parameters()), lr, **kw)

        def step(t: int, batch: Batch) -> None:
            p.backward(batch)
            p.step(opt)

        return step

    return build


def lion(p: Problem, lr: float, beta1: float = 0.9, beta2: float = 0.99, weight_decay: float = 0) -> Step:
    means = {name: torch.zeros_like(w) for name, w in p.weights().items()}

    def step(t: int, batch: Batch) -> None:
        p.backward(batch)
        p.descend(lr, {name: g.lerp(means[name], beta1).sign() for name, g in p.grads().items()}, weight_decay)
        for name, g in p.grads().items():
            means[name] = g.lerp(means[name], beta2)

    return step


def schedule_free_adamw(
    p: Problem, lr: float, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, weight_decay: float = 0
) -> Step:
    """The average x is worked out afresh from all the iterates z, each weighed by the highest rate so far, squared."""
    iterates = [flatten(p.weights()).detach()]
    square = torch.zeros_like(iterates[0])
    rates: list[float] = []

    def step(t: int, batch: Batch) -> None:
        p.backward(batch)
        y, g = flatten(p.weights()).detach(), flatten(p.grads())
        square.lerp_(g**2, 1 - beta2)
        rates.append(lr * p.pace)
        z = iterates[-1] - rates[-1] * (g / ((square / (1 - beta2 ** (t + 1))).sqrt() + eps) + weight_decay * y)
        iterates.append(z)
        shares = torch.tensor(rates).cummax(0).values ** 2
        x = shares @ torch.stack(iterates[1:]) / shares.sum()
        p.answer = p.unflatten(x)
        p.model.load_state_dict(p.unflatten(z.lerp(x, beta1)), strict=False)

    return step
