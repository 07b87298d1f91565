"""Takes the batches of a user's own loop, and those that a method draws beside them."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from optzoo._engine.batches import Batch, pack

Pair = tuple[Tensor, Tensor]


def moved(x: Tensor, device: torch.device) -> Tensor:
    """The user may refill x as soon as the step returns."""
    if x.is_cpu and device.type == "cuda":
        # The GPU reads it later. PyTorch keeps pinned memory that nobody holds until then.
        return torch.empty_like(x, pin_memory=True).copy_(x.detach()).to(device, non_blocking=True)
    return x.detach().to(device)


def moved_pair(pair: Pair, device: torch.device) -> Pair:
    return moved(pair[0], device), moved(pair[1], device)


def packed(collated: object, device: torch.device) -> Batch:
    """Takes a batch of any structure, whose first tensor has a row for each example."""
    batch = pack(collated, 1)
    examples = next((len(x) for x in batch.tensors if x.ndim), 1)
    return Batch(max(1, examples), batch.structure, [moved(x, device) for x in batch.tensors])


class Samples:
    """Gives some examples of a batch, or the whole of one that can't be cut."""

    def __init__(self, batch: Batch, cuts: bool) -> None:
        self._cuts = cuts and all(len(x) == batch.examples for x in batch.tensors if x.ndim)
        self._batch = batch.copy()
        self.pair, self.triple = self.first(2), self.first(3)

    def first(self, examples: int) -> Batch:
        if not self._cuts:
            return self._batch
        rows = [row % self._batch.examples for row in range(examples)]
        return Batch(examples, self._batch.structure, [x[rows] if x.ndim else x for x in self._batch.tensors])


class Extra:
    """Gives a loader's batches, or cuts pairs of any size from them."""

    def __init__(self, spec: str, loader: Iterable[Any] | None) -> None:
        self._source, self._batches = (spec, loader), self._endlessly(spec, loader)
        self._left: list[Sequence[Tensor]] = []

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy starts from the loader's beginning."""
        return Extra, self._source

    @staticmethod
    def _endlessly(spec: str, loader: Iterable[Any] | None) -> Iterator[Any]:
        if loader is None:
            raise ValueError(f"{spec} draws batches of its own; give it a loader, as in extra=loader")
        if isinstance(loader, DataLoader):
            # With persistent workers it has one iterator, which the user's own loop may be in the middle of.
            loader = copy.copy(loader)
            loader._iterator = None
        while True:
            batch = None
            for batch in loader:
                yield batch
            if batch is None:
                raise ValueError("extra gives no more batches; it must be a list or a loader, which can start again")

    def whole(self) -> Any:
        return next(self._batches)

    def take(self, rows: int) -> Pair:
        while sum(len(x) for x, _ in self._left) < rows:
            x, y = (side.detach().clone() for side in next(self._batches))  # a loader may refill its tensors
            if self._left and x.shape[1:] != self._left[0][0].shape[1:]:
                # Sequences of two lengths can't be joined, so this batch goes round instead.
                copies = -(-rows // len(x))
                self._left = [(x, y)] * copies
            else:
                self._left.append((x, y))
        x, y = self._left[0] if len(self._left) == 1 else map(torch.cat, zip(*self._left, strict=True))
        self._left = [(x[rows:], y[rows:])] if len(x) > rows else []
        return x[:rows], y[:rows]
