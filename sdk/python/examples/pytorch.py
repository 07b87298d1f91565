#!/usr/bin/env python3
"""Serves some of PyTorch's own optimizers."""

import torch

import optzoo
from optzoo.torch import adapt

if __name__ == "__main__":
    optzoo.serve(
        adapt(torch.optim.Adam, "torch-adam"),
        adapt(torch.optim.NAdam, "torch-nadam"),
        adapt(torch.optim.LBFGS, "torch-lbfgs", max_iter=2, history_size=10, line_search_fn="strong_wolfe"),
        adapt(torch.optim.Adafactor, "torch-adafactor"),
        name="pytorch",
    )
