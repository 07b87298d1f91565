#!/usr/bin/env python3
"""PyTorch optimizers that ask more of the adapter than Adam does."""

import torch

import optzoo
from optzoo.torch import adapt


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


if __name__ == "__main__":
    optzoo.serve(
        adapt(torch.optim.Muon, "torch-muon", groups=matrices),
        adapt(Averaged, "averaged"),
        adapt(Noisy, "noisy"),
    )
