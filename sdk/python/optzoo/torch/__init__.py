"""Joins optzoo and PyTorch, both ways.

`Optimizer` trains a module with any optimizer of the zoo. `adapt` serves a `torch.optim.Optimizer` class as it is:

    from optzoo.torch import adapt

    optzoo.serve(adapt(torch.optim.NAdam, "nadam"))
"""

from optzoo.torch._adapt.adapter import EachStep, Groups, adapt
from optzoo.torch._adapt.model import Turn
from optzoo.torch._loop.optimizer import Optimizer

__all__ = ["EachStep", "Groups", "Optimizer", "Turn", "adapt"]
