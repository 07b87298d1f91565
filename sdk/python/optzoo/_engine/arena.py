"""The device's copy of the host's stack of tensors."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from . import elementwise
from .blocks import Place, views
from .network import copy_all

_MOST_VIEWS = 1 << 16


@lru_cache(1 << 12)
def _extent(text: str) -> range:
    """Returns the floats that a place of the arena spans. Other text spans none."""
    if text.count(" ") != 4:
        return range(0)
    offset, rows, cols, row_stride, col_stride = map(int, text.split())
    return range(offset, offset + (rows - 1) * row_stride + (cols - 1) * col_stride + 1)


@lru_cache(1 << 12)
def _overlap(one: str, other: str) -> bool:
    a, b = _extent(one), _extent(other)
    return a.start < b.stop and b.start < a.stop


class Arena(dict[str, Tensor]):
    """Gives views by their places: "offset rows columns stride stride".

    A vector in the shape of the weights may stay outside, as a tensor for each parameter. That spares a step the copies
    of the weights and the gradient, which take as long as sgdm's own work.
    """

    def __init__(self, device: torch.device, places: Sequence[Place]) -> None:
        self.floats = torch.empty(0, dtype=torch.float32, device=device)
        self._places, self._column = places, f" {sum(place.tensor.numel() for place in places)} 1 1 1"
        self._parts: dict[tuple[str, Place], list[Tensor]] = {}
        self.weights = f"0{self._column}"
        """The place of the weights."""
        self.outside: dict[str, Sequence[Tensor]] = {}
        """By their places, where the arena's content is stale. Only the weights' tensors may be written."""
        self.outside_from = math.inf
        """The offset from which a gradient may stay outside."""
        self._unwritten: Sequence[Tensor] | None = None
        """Lent weights, for as long as the arena has the same."""

    def __missing__(self, place: str) -> Tensor:
        if len(self) >= _MOST_VIEWS:
            self.clear()
        offset, rows, cols, *strides = map(int, place.split())
        self[place] = self.floats.as_strided((rows, cols), strides, offset)
        return self[place]

    def version(self) -> object:
        """Changes whenever a view is written, or the arena moves."""
        return self.floats.numel(), self.floats._version

    def reserve(self, size: int) -> None:
        if size > self.floats.numel():
            old, self.floats = self.floats, self.floats.new_empty(size)
            self.floats[: len(old)] = old
            self.clear()
            self._parts.clear()

    def parts(self, vector: str, places: Sequence[Place] = ()) -> list[Tensor]:
        """Returns each parameter's view of a vector, which holds those of the places, or else all."""
        places = places or self._places
        if (key := (vector, places[0])) not in self._parts:
            self._parts[key] = views(places, self[vector])
        return self._parts[key]

    def keep_gradient(self, vector: str, places: Sequence[Place], gradients: Sequence[Tensor]) -> None:
        """One that stays outside may go without ever being copied."""
        if places is self._places and _extent(vector).start >= self.outside_from:
            self.outside[vector] = gradients
        else:
            copy_all(self.parts(vector, places), gradients)

    def lend_weights(self, copies: Sequence[Tensor]) -> None:
        """Takes tensors that hold what the arena does, and has them written in its place."""
        self.outside[self.weights] = self._unwritten = copies

    def bring_in(self, arguments: Iterable[object]) -> None:
        """Copies the vectors that overlap a place among a command's arguments."""
        if self.outside:
            for vector in {v for x in arguments if isinstance(x, str) for v in self.outside if _overlap(v, x)}:
                if (tensors := self.outside.pop(vector)) is not self._unwritten:
                    copy_all(self.parts(vector), tensors)

    def forget_from(self, top: int) -> None:
        """Drops the vectors that have been freed, and brings in the rest but for the weights."""
        self.outside = {vector: tensors for vector, tensors in self.outside.items() if _extent(vector).start < top}
        self.bring_in(self.outside.keys() - {self.weights})

    def run(self, chain: Sequence[elementwise.Operation], freed: Sequence[str]) -> None:
        # On a GPU, one kernel for all parameters is worth the copies.
        if elementwise.can_fuse(self.floats) or not self.outside:
            self.bring_in(each for _, z, tensors, _ in chain for each in (z, *tensors))
            elementwise.run(chain, freed, self)
            return
        for operation in chain:
            self._run(operation)

    def _run(self, operation: elementwise.Operation) -> None:
        """Goes parameter by parameter, if that leaves a vector outside."""
        name, z, tensors, numbers = operation
        operands = [z, *tensors]
        # PyTorch rounds a power by its position in the tensor.
        may_split = name != "POW" and all(each.endswith(self._column) for each in operands)
        self.bring_in([each for each in operands if not (may_split and each in self.outside)])
        if self.outside.keys().isdisjoint(operands):
            elementwise.run([operation], (), self)
            return
        sources = [self.outside.get(each) or self.parts(each) for each in tensors]
        if z == self.weights:
            self._unwritten = None
        else:
            self.outside.pop(z, None)
        apply = elementwise.FORMULAS[name].apply
        for parts in zip(self.outside.get(z) or self.parts(z), *sources, strict=True):
            apply(*parts, *numbers)
