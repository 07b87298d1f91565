"""Shows what Linear and Conv2d layers multiply, and the gradients at their outputs, as rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .blocks import Block
from .user import Unfit


class Call(NamedTuple):
    input: Tensor
    output: Tensor


@contextmanager
def tapping(layers: Iterable[nn.Module]) -> Iterator[dict[nn.Module, list[Call]]]:
    """Yields the calls of each layer, which come in the order of their last."""
    calls: dict[nn.Module, list[Call]] = defaultdict(list)

    def tap(layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], output: Tensor) -> Tensor:
        calls[layer] = [*calls.pop(layer, []), Call((*args, *kwargs.values())[0].detach(), output)]
        return output.clone()  # which the module is free to change in place

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(tap, with_kwargs=True, prepend=True))
        yield calls


def irregular(block: Block) -> Unfit:
    return Unfit(f"needs the inputs and signals of {block.name}, and how often that is applied depends on the batch")


def inputs(block: Block, calls: Sequence[Call], examples: int, chosen: slice) -> Tensor:
    """Returns a row for each position of the chosen examples, which ends with 1 under a bias."""
    parts = _of_examples(block, [call.input for call in calls], examples, chosen)
    if isinstance(block.layer, nn.Conv2d):
        parts = [_patches(block.layer, part) for part in parts]
    rows = _joined(parts)
    return F.pad(rows, (0, 1), value=1) if block.bias else rows


def signals(block: Block, gradients: Sequence[Tensor], examples: int, chosen: slice) -> Tensor:
    """Returns a row for each position of the chosen examples."""
    parts = _of_examples(block, gradients, examples, chosen)
    return _joined([part.movedim(2, 4) for part in parts] if isinstance(block.layer, nn.Conv2d) else parts)


def _of_examples(block: Block, tensors: Sequence[Tensor], examples: int, chosen: slice) -> list[Tensor]:
    pairs = list(zip(tensors, block.batch_axes, strict=False))
    if len(tensors) != len(block.batch_axes) or any(x.shape[axis] % examples for x, axis in pairs):
        raise irregular(block)
    return [torch.unflatten(x.movedim(axis, 0), 0, (examples, x.shape[axis] // examples))[chosen] for x, axis in pairs]


def _joined(parts: Sequence[Tensor]) -> Tensor:
    parts = [part.flatten(1, -2) for part in parts]
    return (torch.cat(parts, 1) if len(parts) > 1 else parts[0]).flatten(0, 1).float()


def _patches(layer: nn.Conv2d, images: Tensor) -> Tensor:
    """Takes the images of each example, and returns a row for each of its windows."""
    mode = "constant" if layer.padding_mode == "zeros" else layer.padding_mode
    x = F.pad(images.flatten(0, 1), layer._reversed_padding_repeated_twice, mode)
    for axis, size, stride, dilation in zip((2, 3), layer.kernel_size, layer.stride, layer.dilation, strict=True):
        x = x.unfold(axis, dilation * (size - 1) + 1, stride)[..., ::dilation]
    return x.movedim(1, 5).reshape(len(images), -1, layer.weight[0].numel())
