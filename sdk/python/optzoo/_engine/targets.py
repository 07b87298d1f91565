"""Checks that targets fit their loss and the module's output. Both are flattened later, which would hide a misfit."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

import torch
from torch import Tensor

from .padding import NO_LABEL
from .user import Mistake


def check_values(name: str, targets: Tensor, loss: str) -> None:
    values = targets.float()
    if loss == "cross_entropy":
        wrong = ((values < 0) & (values != NO_LABEL)) | (values.frac() != 0)
        refuse(
            name, targets, wrong, f"{loss} takes classes, which are whole numbers from 0, or {NO_LABEL} for no label"
        )
    elif loss == "bce":
        refuse(name, targets, ~((values >= 0) & (values <= 1)), f"{loss} takes targets from 0 to 1")


def refuse(name: str, tensor: Tensor, wrong: Tensor, rule: str) -> None:
    """Names the first value that breaks a rule, if one does."""
    if wrong.any():
        place = tuple(wrong.nonzero()[0].tolist())
        raise Mistake(f"{name} has {tensor[place].item()} in row {place[0]}; {rule}")


def check_shape(output: torch.Size, examples: int, target: Sequence[int], loss: str) -> None:
    """Takes the shape of the output for so many examples, and that of one example's targets."""
    own = [output[0] // examples, *output[1:]]
    if loss == "cross_entropy":
        while len(own) > 1 and own[-1] == 1:  # as after a convolution over the whole image
            own.pop()
        own, rule = own[:-1], "its output must have the shape of y, and then the classes"
    else:
        rule = "they must have the same shape"
    if not _alike(own, target):
        found = f"the module returns {list(output)} for {examples} examples, whose y is {[examples, *target]}"
        raise Mistake(f"{found}; {rule}")


def _alike(one: Sequence[int], other: Sequence[int]) -> bool:
    """Reports whether one shape is the other with some neighbouring axes joined, as [6, 4] is [2, 3, 4]."""
    first, second = ({1, *accumulate(shape, mul)} for shape in (one, other))
    return max(first) == max(second) and (first <= second or second <= first)
