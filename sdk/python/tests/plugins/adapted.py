#!/usr/bin/env python3
"""PyTorch optimizers that ask more of the adapter than Adam does."""

import os
import signal

import torch

import optzoo
from optzoo.torch import adapt

HOST = os.getppid()


def matrices(named):
    return [p for p in named.values() if p.ndim == 2]


class Averaged(torch.optim.SGD):
    """Has the train and eval of a schedule-free optimizer, and answers with half its iterate."""

    evaluating = False

    def eval(self):
        self._rescale(1 if self.evaluating else 0.5)
        self.evaluating = True

    def train(self):
        self._rescale(2 if self.evaluating else 1)
        self.evaluating = False

    def _rescale(self, factor):
        for p in self.param_groups[0]["params"]:
            p.data = p.data * factor


class Noisy(torch.optim.Optimizer):
    """Written as research code is: no annotations, a flat view, and random draws."""

    def __init__(self, params, lr, rounds=2):
        super().__init__(params, {"lr": lr, "rounds": rounds})

    def step(self, closure=None):
        for group in self.param_groups:
            for p in group["params"]:
                for _ in range(group["rounds"]):
                    p.data.view(-1).sub_(p.grad.view(-1) + torch.randn(p.numel()), alpha=group["lr"])


class Curved(torch.optim.Optimizer):
    """Damps its steps by a curvature that only the training loop's calls can give it."""

    def __init__(self, params, lr=0.05, rho=1.0):
        super().__init__(params, {"lr": lr, "rho": rho})

    def update_hessian(self):
        for p in self.param_groups[0]["params"]:
            self.state[p]["hessian"] = p.grad**2

    def step(self, closure=None, examples=1):
        group = self.param_groups[0]
        for p in group["params"]:
            p.data -= group["lr"] * p.grad / (1 + group["rho"] * examples * self.state[p].get("hessian", 0))


def curved_step(optimizer, turn, every=2):
    optimizer.step(examples=turn.batch_size)
    if turn.t % every == 0:
        turn.sampled_backward()
        optimizer.update_hessian()


def look_ahead(optimizer, turn):
    """Is plain descent by two steps, with a sampled gradient between them that must leave no trace."""
    optimizer.step()
    turn.sampled_backward()
    turn.backward()
    optimizer.step()


class Grouped(torch.optim.SGD):
    """Takes all of its settings from its groups."""

    def __init__(self, param_groups):
        super().__init__(param_groups)


def weights_and_biases(named, lr=0.05, bias_lr=0.01):
    biases = [p for p in named.values() if p.ndim < 2]
    return [{"params": matrices(named), "lr": lr}, {"params": biases, "lr": bias_lr}]


class Greek(torch.optim.Optimizer):
    """Keeps its rate as an attribute under another name, and has a warmup and a clip_grad that do nothing."""

    def __init__(self, params, eta=0.05, warmup=0, clip_grad=0.0):
        super().__init__(params, {})
        self.eta = eta

    def step(self, closure):
        closure()
        for p in self.param_groups[0]["params"]:
            p.data -= self.eta * p.grad


class Hoarder(Noisy):
    """Has 3 MiB of state, all of which counts, and can have the host killed."""

    calls = 0

    def step(self, closure=None):
        self.calls += 1
        if str(self.calls) == os.environ.get("KILL_AT"):
            os.kill(HOST, signal.SIGKILL)
        first = self.param_groups[0]["params"][0]
        hoard = self.state[first].setdefault("hoard", torch.zeros(3 << 17, dtype=torch.float64))
        first.data += hoard.add_(torch.randn(len(hoard), dtype=torch.float64)).mean() / self.calls
        super().step()


class Doubling(torch.optim.SGD):
    """Adapts the rate in its groups."""

    def step(self, closure=None):
        super().step()
        for group in self.param_groups:
            group["lr"] *= 2


class MatrixSGD(torch.optim.Optimizer):
    """Has no weight decay, and takes only matrices."""

    def __init__(self, params, lr=0.05):
        super().__init__(params, {"lr": lr})

    def step(self, closure=None):
        for group in self.param_groups:
            for p in group["params"]:
                assert p.ndim == 2
                p.data -= group["lr"] * p.grad


class Forgetful(torch.optim.Optimizer):
    """Has an lr in its groups, and reads only its attribute."""

    def __init__(self, params, lr=0.05):
        super().__init__(params, {"lr": lr})
        self.lr = lr

    def step(self, closure=None):
        for p in self.param_groups[0]["params"]:
            p.data -= self.lr * p.grad


class Rateless(torch.optim.SGD):
    """Chooses its own rate, unless it is given one."""

    def __init__(self, params, lr=None):
        super().__init__(params, lr or 0.1)


def if_wanted(cls, name, **options):
    """Adapting a class takes some steps with it, and a test that trains one has no use for the others."""
    return [adapt(cls, name, **options)] if os.environ.get("WANTED_OPTIMIZER", name) == name else []


if __name__ == "__main__":
    optzoo.serve(
        *if_wanted(torch.optim.Muon, "torch-muon", groups=matrices),
        *if_wanted(Averaged, "averaged"),
        *if_wanted(Noisy, "noisy"),
        *if_wanted(Curved, "curved", each_step=curved_step),
        *if_wanted(Curved, "uncurved"),
        *if_wanted(torch.optim.SGD, "twice", each_step=look_ahead),
        *if_wanted(Grouped, "grouped", groups=weights_and_biases, lr_name=["lr", "bias_lr"]),
        *if_wanted(Greek, "greek", lr_name="eta"),
        *if_wanted(Hoarder, "hoarder"),
        *if_wanted(Rateless, "rateless"),
        *if_wanted(Doubling, "doubling"),
        *if_wanted(Forgetful, "forgetful"),
        *if_wanted(torch.optim.AdamW, "torch-adamw"),
        *if_wanted(torch.optim.Adam, "torch-adam"),
        *if_wanted(torch.optim.SGD, "torch-sgd"),
        *if_wanted(MatrixSGD, "torch-sgd-and-adamw", rest="adamw"),
        *if_wanted(torch.optim.Muon, "muon-and-adamw", rest="adamw"),
    )
