"""Lays a module's trainable parameters out in one vector, by the native engine's rule."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from .user import Mistake

HIDDEN, INPUT, OUTPUT, EMBEDDING, VECTOR = range(5)
"""The host's layout.Role."""

Layer = nn.Linear | nn.Conv2d


@dataclass(eq=False)
class Place:
    """Where a tensor lies in a flat vector."""

    name: str
    tensor: Tensor
    offset: int
    strides: list[int]

    def within(self, vector: Tensor, start: int = 0) -> Tensor:
        """Returns its view of the part of the vector from start on."""
        return vector.as_strided(self.tensor.shape, self.strides, vector.storage_offset() + self.offset - start)


@dataclass(eq=False)
class Block:
    name: str
    offset: int
    rows: int
    cols: int
    role: int
    places: list[Place]
    bias: bool = False
    layer: Layer | None = None
    """The one that applies the matrix, if its inputs and signals can be seen."""
    positions: int = 1
    batch_axes: list[int] = field(default_factory=list)
    """Of the layer's input, in each of its calls."""

    @property
    def end(self) -> int:
        return self.offset + self.rows * self.cols


def dense_strides(shape: torch.Size) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def arrange(module: nn.Module) -> list[Block]:
    """Returns the blocks, in PyTorch's order. A tied parameter is in one."""
    owners: dict[Tensor, list[nn.Module]] = defaultdict(list)
    for owner in module.modules():
        for parameter in owner.parameters(recurse=False):
            owners[parameter].append(owner)

    blocks: list[Block] = []
    placed: set[Tensor] = set()
    for name, parameter in module.named_parameters():
        if not parameter.requires_grad or parameter in placed:
            continue
        if parameter.dtype != torch.float32:
            raise Mistake(f"the parameter {name} is {parameter.dtype}, and only float32 is trained; call .float()")
        block = _block(name, parameter, owners, blocks[-1].end if blocks else 0)
        placed.update(place.tensor for place in block.places)
        if block.places:
            blocks.append(block)
    if not blocks:
        raise Mistake("the module has no parameters to train")
    return blocks


def _block(name: str, parameter: Tensor, owners: dict[Tensor, list[nn.Module]], offset: int) -> Block:
    owner, *others = owners[parameter]
    shape = parameter.shape
    table = any(isinstance(each, nn.Embedding | nn.EmbeddingBag) for each in owners[parameter])
    layer = owner if isinstance(owner, Layer) and name.rpartition(".")[2] == "weight" and not table else None
    if not layer and (len(shape) < 2 or min(shape[0], math.prod(shape[1:])) < 2):
        places = [Place(name, parameter, offset, dense_strides(shape))] if parameter.numel() else []
        return Block(name, offset, parameter.numel(), 1, VECTOR, places)

    bias = layer.bias if layer else None
    if bias is not None and not (bias.requires_grad and owners[bias] == [layer]):
        bias = None
    fan_in = math.prod(shape[1:])
    cols = fan_in + (bias is not None)
    # A convolution's columns run (kernel row, kernel column, channel).
    strides = [1, shape[3] * shape[1], shape[1]] if len(shape) == 4 else dense_strides(shape[1:])
    places = [Place(name, parameter, offset, [cols, *strides])] if parameter.numel() else []
    if bias is not None:
        places.append(Place(name.removesuffix("weight") + "bias", bias, offset + fan_in, [cols]))
    block = Block(name.removesuffix(".weight"), offset, shape[0], cols, EMBEDDING if table else HIDDEN, places)
    block.bias = bias is not None
    if layer and not others and _is_plain(layer):
        block.layer = layer
    return block


def _is_plain(layer: Layer) -> bool:
    return type(layer).forward in (nn.Linear.forward, nn.Conv2d.forward) and getattr(layer, "groups", 1) == 1
