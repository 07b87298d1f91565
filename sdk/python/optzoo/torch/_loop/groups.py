"""Reads a torch.optim.Optimizer's param_groups, and refuses what the optimizer could not follow."""

import math
from collections.abc import Sequence
from operator import is_
from typing import Any

from torch import Tensor

Group = dict[str, Any]

_LABELS = frozenset({"params", "param_names", "name"})

SPEC_INSTEAD = "set embedding_mult, vector_mult, output_mult or weight_decay_on in the spec"
ONE_GROUP = (
    "param_groups must stay one group with all the model's parameters; for other learning rates or weight decay "
    f"in some of them, {SPEC_INSTEAD}"
)


def learning_rate(groups: Sequence[Group], parameters: Sequence[Tensor]) -> float:
    """Takes the parameters that the group was given."""
    listed = groups[0]["params"] if len(groups) == 1 else None
    if listed is None or len(listed) != len(parameters) or not all(map(is_, listed, parameters)):
        raise ValueError(ONE_GROUP)
    for key in groups[0]:
        if not (key in _LABELS or _is_rate(key)):
            raise ValueError(f"param_groups has {key!r}, but only lr can be set there; the spec sets all else")
    if not 0 <= (rate := float(groups[0]["lr"])) < math.inf:
        raise ValueError(f"the lr in param_groups is {rate}; it must be a finite number from 0")
    return rate


def rescaled(group: Group, old: float, new: float) -> Group:
    """Moves a saved group from one spec's learning rate to another's."""
    return {key: new * (x / old) if _is_rate(key) and new != old else x for key, x in group.items()}


def _is_rate(key: str) -> bool:
    """Besides lr, these are the notes that PyTorch's schedulers keep in a group."""
    return key in ("lr", "initial_lr", "max_lr", "min_lr", "swa_lr")
