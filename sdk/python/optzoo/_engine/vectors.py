"""Spares a step the copies of the weights and the gradient into the arena, which take as long as sgdm's own work."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from torch import Tensor

from . import elementwise
from .arithmetic import Arena
from .blocks import Place
from .network import copy_all


@lru_cache(1 << 12)
def _extent(text: str) -> range:
    """Returns the floats that a place of the arena spans. Other text spans none."""
    if text.count(" ") != 4:
        return range(0)
    offset, rows, cols, row_stride, col_stride = map(int, text.split())
    return range(offset, offset + (rows - 1) * row_stride + (cols - 1) * col_stride + 1)


def _overlap(one: str, other: str) -> bool:
    a, b = _extent(one), _extent(other)
    return a.start < b.stop and b.start < a.stop


class Vectors:
    """A vector in the shape of the weights may stay outside the arena, as a tensor for each parameter."""

    def __init__(self, arena: Arena, places: Sequence[Place], size: int) -> None:
        self._arena, self._places, self._column = arena, places, f" {size} 1 1 1"
        self.weights = f"0{self._column}"
        """The place of the weights."""
        self.outside: dict[str, Sequence[Tensor]] = {}
        """By their places, where the arena's content is stale. Only the weights' tensors may be written."""
        self.state_end = 0
        """Where the optimizer's state ends in the arena, and the temporaries begin."""

    def parts(self, vector: str) -> list[Tensor]:
        """Returns each parameter's view of the arena."""
        if (self, vector) not in self._arena.parts:
            self._arena.parts[self, vector] = [place.within(self._arena[vector]) for place in self._places]
        return self._arena.parts[self, vector]

    def assign(self, vector: str, tensors: Sequence[Tensor]) -> None:
        """Gives a vector its value. A temporary may go without ever being copied."""
        self.outside[vector] = tensors
        if _extent(vector).start < self.state_end:
            self.bring_in([vector])

    def bring_in(self, arguments: Iterable[object]) -> None:
        """Copies the vectors that overlap a place among a command's arguments."""
        texts = [each for each in arguments if isinstance(each, str)]
        for vector in [each for each in self.outside if any(_overlap(each, text) for text in texts)]:
            copy_all(self.parts(vector), self.outside.pop(vector))

    def prepare(self, name: str, arguments: Iterable[object]) -> None:
        """Has the arena hold all that a command reads or writes there."""
        self.bring_in(self.outside if name in ("upload", "download") else arguments)

    def forget_from(self, top: int) -> None:
        """Drops the vectors that have been freed, and brings in the rest."""
        self.outside = {vector: tensors for vector, tensors in self.outside.items() if _extent(vector).start < top}
        self.bring_in(self.outside)

    def run(self, chain: Sequence[elementwise.Operation], freed: Sequence[str]) -> None:
        # On a GPU, one kernel for all parameters is worth the copies.
        if not (self._arena.floats.is_cpu and self.outside):
            self.bring_in(each for _, z, tensors, _ in chain for each in (z, *tensors))
            elementwise.run(chain, freed, self._arena)
            return
        for operation in chain:
            self._run(operation)

    def _run(self, operation: elementwise.Operation) -> None:
        """Goes parameter by parameter, if that leaves a vector outside."""
        name, z, tensors, numbers = operation
        operands = [z, *tensors]
        are_whole = all(each.endswith(self._column) for each in operands)
        self.bring_in(each for each in operands if not (are_whole and each in self.outside))
        if self.outside.keys().isdisjoint(operands):
            elementwise.run([operation], (), self._arena)
            return
        sources = [self.outside.get(each) or self.parts(each) for each in tensors]
        if z != self.weights:
            self.outside.pop(z, None)
        for parts in zip(self.outside.get(z) or self.parts(z), *sources, strict=True):
            elementwise.FORMULAS[name].apply(*parts, *numbers)
