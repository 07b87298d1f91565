"""Checks what a task's `[data] torch` function returns, and gives it the form of the host's data.Tensors."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from . import portrait, targets
from .user import Mistake

SPLITS = ("train", "validation", "test")
_LARGEST_WHOLE = 1 << 24  # up to which float32 holds every integer


def check_keys(given: object, *others: str) -> None:
    if not isinstance(given, Mapping) or "train" not in given or not set(given) <= {*SPLITS, *others}:
        found = f"the keys {list(given)}" if isinstance(given, Mapping) else f"a {type(given).__name__}"
        optional = ", ".join(f'"{key}"' for key in (*SPLITS[1:], *others))
        raise Mistake(f'it must return a dict with "train", and may add {optional}; found {found}')


def gather(given: Any, loss: str, most_values: int) -> tuple[dict[str, Any], list[Tensor]]:
    """Returns the description, and then all inputs and all targets."""
    check_keys(given)
    splits = {name: _pair(name, given[name]) for name in SPLITS if name in given}
    x, y = splits["train"]
    for name, pair in splits.items():
        for side, tensor, like in zip("xy", pair, (x, y), strict=True):
            if tensor.shape[1:] != like.shape[1:] or tensor.is_floating_point() != like.is_floating_point():
                raise Mistake(f"{side} of {name} is {kind(tensor)}, and {side} of train is {kind(like)}")
    if (values := sum(tensor.numel() for pair in splits.values() for tensor in pair)) > most_values:
        raise Mistake(f"it returns {values} values; the limit is {most_values}, but a TensorDataset has none")
    for name, pair in splits.items():
        for side, tensor in zip("xy", pair, strict=True):
            _check_storable(f"{side} of {name}", tensor)
        targets.check_values(f"y of {name}", pair[1], loss)

    rows = {name: len(pair[0]) for name, pair in splits.items()}
    arrays = [torch.cat([pair[side].float() for pair in splits.values()]) for side in (0, 1)]
    return {
        "Rows": sum(rows.values()),
        "ValidationRows": rows.get("validation", 0),
        "TestRows": rows.get("test", 0),
        "Shape": list(x.shape[1:]),
        "TargetShape": list(y.shape[1:]),
        "Type": "float32" if x.is_floating_point() else str(x.dtype).removeprefix("torch."),
        "Sketch": portrait.sketch(arrays[:1]) + portrait.sketch(arrays[1:]),
        "Sizes": [array.numel() for array in arrays],
    }, arrays


def kind(value: object) -> str:
    return f"{value.dtype} {list(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"


def _pair(name: str, given: object) -> tuple[Tensor, Tensor]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise Mistake(f"{name} is a {type(given).__name__}; it must be a Dataset, or a pair of tensors, (x, y)")
    try:
        x, y = (torch.as_tensor(side).detach().cpu() for side in given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Mistake(f"{name} must be a pair of tensors or arrays, (x, y): {error}") from None
    if not (x.ndim and y.ndim and len(x) == len(y) and x.numel() and y.numel()):
        raise Mistake(f"{name} has x of {list(x.shape)} and y of {list(y.shape)}; each needs a row for every example")
    return x, y


def _check_storable(name: str, tensor: Tensor) -> None:
    if tensor.is_complex():
        raise Mistake(f"{name} is {tensor.dtype}, and only real numbers are stored; give torch.view_as_real of it")
    if tensor.is_floating_point():
        targets.refuse(name, tensor, ~tensor.float().isfinite(), "every value must be finite in float32")
    else:
        too_large = tensor.long().abs() > _LARGEST_WHOLE
        targets.refuse(name, tensor, too_large, f"an integer may be at most {_LARGEST_WHOLE} in size")
